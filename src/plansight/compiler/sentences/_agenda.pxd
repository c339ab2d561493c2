# Sums, or maxima, over all paths of a graph that may have cycles, in log space.
#
#     agenda.add(source, 0, 0)
#     while agenda.pop(&key, &gain):
#         for each edge out of key: agenda.add(target, gain + weight, 0)
#
# Only what a key has gained since it was last popped is passed on, until gains are too small to show in a double.

cimport cython
from libc.stdint cimport int64_t
from libcpp.queue cimport priority_queue
from libcpp.utility cimport pair
from libcpp.vector cimport vector

cdef struct Entry:
    double total, pending
    int pops


@cython.final
cdef class Agenda:
    cdef bint summing
    cdef vector[Entry] entries
    cdef vector[int] touched
    cdef priority_queue[pair[int64_t, int]] queue
    cdef int64_t ticket

    cdef int add(self, int key, double value, int rank) except -1 nogil
    cdef bint pop(self, int* key, double* gain) noexcept nogil
    cdef void clear(self) noexcept nogil
