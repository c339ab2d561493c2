cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

# Gives some facts once it has all that it needs. Both are ranges of `Relaxed.lists`.
cdef struct Rule:
    int needs, gives, idle, end  # From `idle` on, it gives facts that nothing needs.
    int number  # Of its operator; -1 for a rule that is free.

cdef struct Progress:
    float cost
    int missing


@cython.final
cdef class Relaxed:
    cdef readonly int n_facts, first_goal
    cdef int n_atoms, n_goals
    cdef vector[Rule] rules
    cdef vector[int] lists, user_offsets, users, unconditional, pending, negations
    cdef vector[Progress] initial, progress
    cdef vector[float] costs
    cdef vector[int] supporters, fired
    cdef vector[int64_t] queue
    cdef vector[int64_t] rule_seen, fact_seen, operator_seen
    cdef int64_t stamp
    cdef vector[int] plan, stack, assumed  # The rules of the last plan traced, and the facts that it starts from.
    cdef const int[::1] offsets, items

    cdef int _enter(self, const uint64_t* state, const float* prices) except -1 nogil
    cdef int _explore(self, const float* prices, bint whole) except -1 nogil
    cdef double _trace(self, const int* facts, int count, const float* prices) except -1 nogil
    cdef int _need(self, int row) except -1
    cdef int _close(self, int needs, int gives, int number) except -1
    cdef int _index(self) except -1


cdef inline const float* start_of(const float[::1] prices) noexcept nogil:
    """A model may have no operator."""
    return &prices[0] if prices.shape[0] else NULL
