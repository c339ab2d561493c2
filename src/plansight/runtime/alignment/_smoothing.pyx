"""Joining forward and backward scores into posterior probabilities."""

from libc.math cimport INFINITY

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport exp_of, larger


cdef dispatched smooth_row(
    Py_ssize_t size, const double* past, const double* future, double weight, double* row
) noexcept nogil:
    cdef double peak = -INFINITY, total = 0, score
    cdef Py_ssize_t i
    for i in range(size):
        score = past[i] + future[i] - weight * row[i]
        row[i] = score if row[i] > -INFINITY else -INFINITY
    for i in range(size):
        peak = larger(peak, row[i])
    for i in range(size):
        row[i] = exp_of(row[i] - peak)
    for i in range(size):
        total += row[i]
    total = 1 / total
    for i in range(size):
        row[i] *= total


def smooth(const double[:, ::1] past, const double[:, :] future, double weight, double[:, ::1] scores):
    """Replace each node's evidence by its posterior. Both trellises have counted the evidence, so once is taken off.

    Each row of `future` must be contiguous, though the rows may run backward in memory.
    """
    cdef Py_ssize_t frame
    with nogil:
        for frame in range(scores.shape[0]):
            smooth_row(scores.shape[1], &past[frame, 0], &future[frame, 0], weight, &scores[frame, 0])
