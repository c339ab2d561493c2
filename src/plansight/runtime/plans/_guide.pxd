cimport cython
from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport Networks

cdef enum:
    MAX_AHEAD = 30  # How many calls and subtasks ahead an item looks for the next observation.

# What a network's leaves add up to. The first two are logarithms.
cdef struct Traits:
    double survival, guide, skip, length, deadline
    bint silent
    int stamp  # Of the observation that `lead` is for.
    double lead

# What follows a ready leaf in its own branch of a network: its lead, and the skip of all else in the network.
cdef struct Sequel:
    double lead, skip


cdef inline double faint() noexcept nogil:
    """A hope that cannot be ruled out."""
    return 1e-12


@cython.final
cdef class Guide:
    cdef Networks networks
    cdef vector[Traits] symbols, terms
    cdef const double* leads
    cdef int stamp

    cdef void aim(self, const double* leads) noexcept nogil
    cdef const Traits* traits(self, int term) except NULL nogil
    cdef double lead(self, int term) except -1 nogil
    cdef int follow(self, int term, int slot, Sequel* sequel) except -1 nogil
