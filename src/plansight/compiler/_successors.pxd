# The successor interface, for building tables and for expanding on demand.
#
# A *state* is `words` 64-bit words, with one bit for each atom. A *world* is a state followed by the bits of its
# derived atoms. A `Successors` never changes, so threads may share one, each with a `Workspace` of its own:
#
#     successors.prepare(&space)
#     for i in range(successors.expand(&space, state)):
#         cost = successors.apply(&space, space.operators[i], successor)

cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

# Holds where `world[word] & mask == want`.
cdef struct Test:
    uint64_t mask, want
    int word

# Holds where its tests do, and none of its negated conditions.
cdef struct Condition:
    int tests, tests_end
    int negated, negated_end

cdef struct Change:
    uint64_t keep, add
    int word

cdef struct Effect:
    double cost
    int condition
    int changes, changes_end

# An operator, filed under one atom that it needs.
cdef struct Watcher:
    Condition precondition
    int number

cdef struct Workspace:
    vector[uint64_t] world
    vector[uint64_t] marks  # A bit for each operator, which puts the applicable ones in order without a sort.
    vector[int] operators
    vector[int] fired


@cython.final
cdef class Successors:
    cdef readonly int words, world_words
    cdef int n_atoms, n_operators, most_effects, constant_strata
    cdef vector[Test] tests
    cdef vector[int] negated
    cdef vector[Condition] conditions
    cdef vector[Change] changes
    cdef vector[Effect] effects
    cdef vector[Watcher] watchers
    cdef vector[int] watcher_offsets  # By atom; last come the operators that need none.
    cdef vector[uint64_t] watched, constant_world
    cdef const int[::1] effect_offsets, axiom_heads, axiom_bodies
    cdef const int[:, ::1] strata

    cdef int prepare(self, Workspace* space) except -1 nogil
    cdef void enter(self, Workspace* space, const uint64_t* state) noexcept nogil
    cdef bint holds(self, int condition, const uint64_t* world) noexcept nogil
    cdef int expand(self, Workspace* space, const uint64_t* state) noexcept nogil
    cdef double apply(self, Workspace* space, int number, uint64_t* successor) noexcept nogil
    cdef int _bit(self, int atom) noexcept nogil
    cdef void _derive(self, uint64_t* world, int first, int end) noexcept nogil
    cdef int _pack_conditions(self, const int[::1] offsets, const int[::1] items) except -1
    cdef int _pack_effects(self, tables) except -1
    cdef int _file_operators(self, tables, const double[::1] frequency) except -1
