"""Passes over all the edges or states of a graph. Arrays of values are (states, layers)."""

from libc.math cimport log

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport LANES, exp_of

cdef double FAINTEST = 1e-250  # Less is dropped, before it can become a subnormal number, which is slow.


cdef dispatched spread(
    Py_ssize_t n_edges, Py_ssize_t layers, const int* sources, const int* targets, const double* weights,
    const double* values, double factor, double* total,
) noexcept nogil:
    cdef double sums[4]
    cdef const double* value
    cdef double* into
    cdef Py_ssize_t edge, first, k
    for edge in range(n_edges):
        value, into, first = values + sources[edge] * layers, total + targets[edge] * layers, 0
        while first + 4 <= layers:  # A fixed width is vectorised with no checks.
            for k in range(4):
                sums[k] = into[first + k] + factor * weights[first + k] * value[first + k]
            for k in range(4):
                into[first + k] = sums[k]
            first += 4
        for k in range(3):
            if first + k < layers:
                into[first + k] += factor * weights[first + k] * value[first + k]
        weights += layers


cdef dispatched share_out(Py_ssize_t size, double* logs, double peak, double* chances, double* scale) noexcept nogil:
    cdef double sums[LANES]
    cdef double total = 0, shift
    cdef Py_ssize_t i, k
    for i in range(size):
        chances[i] = exp_of(logs[i] - peak)
    for k in range(LANES):
        sums[k] = chances[size - 1 - k] if k < size % LANES else 0
    for i in range(size // LANES):
        for k in range(LANES):
            sums[k] += chances[LANES * i + k]
    for k in range(LANES):
        total += sums[k]
    scale[0] = shift = peak + log(total)
    total = 1 / total
    for i in range(size):
        logs[i] -= shift
        chances[i] *= total


def normalise(double[::1] logs, double peak, double[::1] chances):
    """Make the first `len(chances)` of `logs`, whose highest is `peak`, those of `chances`. Returns their log-sum."""
    cdef double scale
    with nogil:
        share_out(chances.shape[0], &logs[0], peak, &chances[0], &scale)
    return scale


def hop(
    const int[::1] sources, const int[::1] targets, const double[:, ::1] weights, const double[:, ::1] values,
    double factor, double[:, ::1] total,
):
    """total[targets[e], k] += factor · weights[e, k] · values[sources[e], k]. O(edges · layers)."""
    with nogil:
        spread(
            sources.shape[0], values.shape[1], &sources[0], &targets[0], &weights[0, 0], &values[0, 0], factor,
            &total[0, 0],
        )


def rescale(double[:, ::1] values, const double[::1] rows, const double[::1] columns):
    """values[s, k] *= rows[s] · columns[k]"""
    cdef Py_ssize_t state, k
    cdef double value, row, faintest = FAINTEST
    with nogil:
        for state in range(values.shape[0]):
            row = rows[state]
            for k in range(values.shape[1]):
                value = values[state, k] * row * columns[k]
                values[state, k] = value if value > faintest else 0
