cimport cython

from plansight.runtime.parsing._frames cimport Frames

cdef enum:
    STRIDE = 16  # Boundaries from one row of `holding` to the next.


@cython.final
cdef class Bounds:
    cdef Frames frames
    cdef object automaton
    cdef bint derivations
    cdef double[:, ::1] entering, leaving  # (nodes, boundaries) and (states, boundaries)
    cdef double[:, ::1] holding  # (boundaries / STRIDE, nodes)
