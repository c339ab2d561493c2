cimport cython
from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

cdef enum:  # What is known of a state.
    UNDECIDED
    MOVING
    RESTING  # Some layer has arrived.


@cython.final
cdef class Policy:
    cdef const int[::1] offsets, targets
    cdef const double[::1] prices
    cdef const double[:, ::1] to_go
    cdef const uint8_t[:, ::1] arrived
    cdef double beta, lapse
    cdef Py_ssize_t layers, width  # Rows are padded, as _mass.pxd explains.
    cdef double[:, ::1] chances, rests  # Of each transition, and of staying in each state that is RESTING.
    cdef uint8_t[::1] kinds
    cdef vector[double] scratch
    cdef object __weakref__

    cdef void decide(self, const int* states, Py_ssize_t count) noexcept nogil
    cdef void _decide(self, int state) noexcept nogil
