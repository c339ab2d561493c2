cimport cython
from libc.stdint cimport int64_t, uint64_t
from libcpp.vector cimport vector

from plansight.compiler.grounder._relation cimport Index, Relation

cdef struct Pattern:
    int relation
    bint positive
    vector[int] terms  # Places in `Database.binding`.

# What is known of one pattern under the current binding.
cdef struct Cursor:
    uint64_t bound  # The columns whose terms have values.
    Index* index
    int row  # The newest row that matches.
    int matches

cdef struct Query:
    vector[Pattern] body
    vector[Pattern] heads
    bint projects  # Some variables of the body are in no head.
    vector[Cursor] cursors  # One for each pattern at each depth of the search.


@cython.final
cdef class Database:
    cdef vector[Relation] relations
    cdef vector[Query] queries
    cdef vector[int] binding  # The objects, each bound to itself, and then the variables.
    cdef int n_objects
    cdef int fresh  # In a round of `saturate`, the pattern that must match a new row.
    cdef int64_t rows, steps, next_watch
    cdef object watch

    cdef Pattern pattern(self, tuple literal)
    cdef int find(self, const Pattern* pattern) noexcept nogil
    cdef int run(self, int query) except -1 nogil
    cdef int step(self, size_t work) except -1 nogil
    cdef int _start(self, Query* query) except -1 nogil
    cdef int _search(self, Query* query, int depth) except -1 nogil
    cdef int _try(self, Query* query, int depth, int chosen, int row) except -1 nogil
    cdef int _look(self, Query* query, int position, Cursor* cursor) except -1 nogil
    cdef bint _heads_bound(self, const Query* query) noexcept nogil
