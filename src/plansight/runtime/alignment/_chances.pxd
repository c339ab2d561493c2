# Rows of probabilities, whose sums need no logarithm for each node.
#
# A row is scaled to a peak of one and raised to a floor, so nothing underflows. It is then an upper bound, which is off
# only if paths that were once 230 nats behind come to matter.

from libc.math cimport INFINITY, log

from plansight._cpu cimport inlined
from plansight.runtime._vector cimport LANES, exp_of, given, is_probability, larger, log_of_normal


cdef inline double least_chance() noexcept nogil:
    return 1e-100


cdef inline inlined find_highest(Py_ssize_t size, const given* values, double* highest) noexcept nogil:
    cdef given best[LANES]
    cdef Py_ssize_t i, k
    for k in range(LANES):
        best[k] = values[max(0, size - 1 - k)]
    for i in range(size // LANES):
        for k in range(LANES):
            best[k] = larger(best[k], values[LANES * i + k])
    highest[0] = -INFINITY
    for k in range(LANES):
        highest[0] = larger(highest[0], <double>best[k])


cdef inline inlined weigh(
    Py_ssize_t size, const given* values, double floor, double weight, double* row, double* gain, int* valid
) noexcept nogil:
    """Multiply a row by a frame's tempered evidence, and scale it. With a `floor`, the values are probabilities.

    `gain` is the logarithm of the peak that was divided out; −inf if the frame is too surprising to be told from zero.
    """
    cdef double least = least_chance(), top = 0, peak, value
    cdef Py_ssize_t i
    cdef int within = 1
    if floor > 0 and weight == 1:
        for i in range(size):
            within &= is_probability(values[i])
            row[i] *= larger(<double>values[i], floor)
    elif floor > 0:
        for i in range(size):
            within &= is_probability(values[i])
            value = weight * log_of_normal(larger(<double>values[i], floor))
            row[i] *= larger(exp_of(value), least * least)
    else:
        find_highest(size, values, &top)
        for i in range(size):
            row[i] *= larger(exp_of(weight * (values[i] - top)), least * least)
    valid[0] &= within
    find_highest(size, row, &peak)
    gain[0] = weight * top + log(peak) if peak > least else -INFINITY
    value = 1 / larger(peak, least)
    for i in range(size):
        row[i] = larger(row[i] * value, least)
