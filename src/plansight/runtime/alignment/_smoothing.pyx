"""Joining forward and backward scores into posterior probabilities: past · future / evidence, at O(1) a node."""

from libc.math cimport INFINITY

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport exp_of, larger
from plansight.runtime.alignment._chances cimport find_highest, least_chance


cdef dispatched smooth_row(
    Py_ssize_t size, const double* past, const double* future, bint linear, double weight, double* row
) noexcept nogil:
    cdef double least = 1e10 * least_chance(), peak, total = 0, score
    cdef Py_ssize_t i
    if linear:
        find_highest(size, row, &peak)
        for i in range(size):
            score = past[i] * future[i] / larger(exp_of(weight * (row[i] - peak)), least_chance() * least_chance())
            row[i] = score if (past[i] > least) & (future[i] > least) else 0  # The floor is no probability.
    else:
        for i in range(size):
            score = past[i] + future[i] - weight * row[i]
            row[i] = score if row[i] > -INFINITY else -INFINITY
        find_highest(size, row, &peak)
        for i in range(size):
            row[i] = exp_of(row[i] - peak)
    for i in range(size):
        total += row[i]
    total = 1 / total
    for i in range(size):
        row[i] *= total


def smooth(const double[:, ::1] past, const double[:, :] future, bint linear, double weight, double[:, ::1] scores):
    """Replace each node's evidence by its posterior. Both trellises have counted the evidence, so once is taken off.

    Each row of `future` must be contiguous, though the rows may run backward in memory.
    """
    cdef Py_ssize_t frame
    with nogil:
        for frame in range(scores.shape[0]):
            smooth_row(scores.shape[1], &past[frame, 0], &future[frame, 0], linear, weight, &scores[frame, 0])
