# An Earley chart over a tree of prefixes: a column is extended by a label, and stays for its other continuations.

cimport cython
from libc.stdint cimport int64_t
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from plansight.compiler.sentences._agenda cimport Agenda
from plansight.compiler.tasks._progression cimport Progression

cdef struct Item:
    int awaited, dot, rule  # `dot` is the awaited symbol's place among all rules' symbols.
    int goal
    double inner

cdef struct Goal:  # A task that was predicted in a column.
    int symbol, depth
    int first, end  # The items that await it.
    int rest  # The fewest labels that must follow it.
    double forward

cdef struct Column:
    int state, depth, first, end  # Its items are in order of the awaited symbol.
    double sentence

cdef struct Expected:
    int label, rest
    double forward


@cython.final
cdef class Chart:
    cdef Progression progression
    cdef Agenda agenda
    cdef bint prior, summing
    cdef int n_actions
    cdef int64_t work
    cdef const int[::1] offsets, symbols, shortest
    cdef const double[::1] biases
    cdef vector[Item] items
    cdef vector[Goal] goals
    cdef vector[Column] columns
    cdef vector[int] predicted
    cdef unordered_map[int64_t, int] places
    cdef unordered_map[int64_t, double] empties

    cdef int restart(self) except -1 nogil
    cdef int extend(self, int column, int label) except -1 nogil
    cdef int expect(self, int column, vector[Expected]* found) except -1 nogil
    cdef int _advance(self, Item item, int state, bint completing) except -1 nogil
    cdef int _predict(self, int state, int depth, size_t first, double sentence) except -1 nogil
    cdef int _goal(self, int symbol, int depth) except -1 nogil
    cdef double _empty(self, int symbol, int state) except? 1 nogil
    cdef double _weight(self, int option) noexcept nogil
    cdef int _rest(self, const Item* item) noexcept nogil
    cdef int _find(self, int first, int end, int symbol) noexcept nogil
