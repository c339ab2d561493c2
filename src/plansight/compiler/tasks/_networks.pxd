# Task networks as shared terms, so that equal networks have one number and a step copies only what it changes.
#
# A term that is not negative is a *leaf*: a symbol, with a level in its high bits (see `Progression.relabel`). Any
# other is `~row`, and the row is a shape and then its parts. A SEQUENCE has two, of which the first is no sequence. A
# shape with orderings keeps its finished parts in place, as EMPTY.
#
# A leaf is *ready* if nothing is left before it. Its *slot* is its place among the ready leaves, from left to right.

cimport cython
from libcpp.vector cimport vector

from plansight.compiler.tasks._pool cimport Pool

cdef enum:
    EMPTY = -1
    SEQUENCE = 0
    UNORDERED = 1
    LEVEL_SHIFT = 24
    SYMBOL_MASK = (1 << LEVEL_SHIFT) - 1
    MAX_NESTING = 2000  # Callers give up on deeper terms, since the methods here recurse.

cdef struct Ready:
    int leaf
    int slot  # Of the first twin, where unordered neighbours are equal: doing either leaves the same to do.


@cython.final
cdef class Networks:
    cdef Pool terms
    cdef vector[int] widths, depths, stack
    cdef vector[char] waits  # Beside `terms.cells`: whether a part has something left before it.
    cdef const int[::1] shape_offsets, earlier, later

    cdef int n_ready(self, int term) noexcept nogil
    cdef int depth(self, int term) noexcept nogil
    cdef int list_ready(self, int term, vector[Ready]* out) except -1 nogil
    cdef int replace(self, int term, int slot, int by) except? -2 nogil
    cdef int build(self, int shape, size_t mark) except? -2 nogil
    cdef int _chain(self, int head, int tail) except? -2 nogil
    cdef int _intern(self, const int* row, int n) except? -2 nogil
