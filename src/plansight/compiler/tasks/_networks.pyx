"""Task networks. `_networks.pxd` describes the terms. A step costs the sizes of the terms around the leaf."""

cimport cython
from libcpp.vector cimport vector

from plansight.compiler.tasks._pool cimport cells, empty, intern, size, width

import numpy as np


@cython.final
cdef class Networks:
    def __init__(self, hierarchy):
        cdef int shape = UNORDERED
        self.shape_offsets, self.earlier, self.later = hierarchy.shape_offsets, hierarchy.earlier, hierarchy.later
        empty(&self.terms)
        self._intern(&shape, 1)  # EMPTY

    def table(self):
        """The offsets and the cells of all the rows."""
        return (
            np.array(<int[:self.terms.offsets.size()]>self.terms.offsets.data()),
            np.array(<int[:self.terms.cells.size()]>self.terms.cells.data()),
        )

    cdef int n_ready(self, int term) noexcept nogil:
        return 1 if term >= 0 else self.widths[~term]

    cdef int depth(self, int term) noexcept nogil:
        return 0 if term >= 0 else self.depths[~term]

    cdef int list_ready(self, int term, vector[Ready]* out) except -1 nogil:
        """Append the ready leaves. Slots count from the start of `out`."""
        cdef int at, first, n, _i
        cdef const int* parts = self.terms.cells.data()
        if term >= 0:
            out.push_back(Ready(term, out.size()))
            return 0
        first = self.terms.offsets[~term]
        for at in range(first + 1, self.terms.offsets[~term + 1]):
            if parts[first] == UNORDERED and at > first + 1 and parts[at] == parts[at - 1]:
                n = self.n_ready(parts[at])
                for _i in range(n):
                    out.push_back(Ready(out[0][out.size() - n].leaf, out[0][out.size() - n].slot))
            elif not self.waits[at] and parts[at] != EMPTY:
                self.list_ready(parts[at], out)
        return 0

    cdef int replace(self, int term, int slot, int by) except? -2 nogil:
        """The network with another in the place of a ready leaf."""
        if term >= 0:
            return by
        cdef int first = self.terms.offsets[~term], shape = self.terms.cells[first], at, part
        cdef size_t mark = self.stack.size()
        for at in range(first + 1, self.terms.offsets[~term + 1]):
            part = self.terms.cells[at]
            if slot >= 0 and not self.waits[at]:
                slot -= self.n_ready(part)
                if slot < 0:
                    part = self.replace(part, slot + self.n_ready(part), by)
            self.stack.push_back(part)
        return self.build(shape, mark)

    cdef int build(self, int shape, size_t mark) except? -2 nogil:
        """The term whose parts are on the stack above `mark`, which are taken off."""
        cdef size_t end = self.stack.size(), at
        cdef int term = EMPTY, left = 0, part, i
        if shape == SEQUENCE:
            for at in range(end - mark):
                term = self._chain(self.stack[end - 1 - at], term)
        else:
            self.stack.push_back(shape)
            for at in range(mark, end):
                part = self.stack[at]
                if part != EMPTY:
                    term = part
                    left += 1
                if shape == UNORDERED and part < 0 and cells(&self.terms, ~part)[0] == UNORDERED:
                    for i in range(1, width(&self.terms, ~part)):
                        self.stack.push_back(cells(&self.terms, ~part)[i])
                else:
                    self.stack.push_back(part)
            if left > 1:
                term = self._intern(&self.stack[end], self.stack.size() - end)
        self.stack.resize(mark)
        return term

    cdef int _chain(self, int head, int tail) except? -2 nogil:
        if head == EMPTY or tail == EMPTY:
            return tail if head == EMPTY else head
        cdef size_t mark = self.stack.size()
        cdef int row[3]
        while head < 0 and cells(&self.terms, ~head)[0] == SEQUENCE:
            self.stack.push_back(cells(&self.terms, ~head)[1])
            head = cells(&self.terms, ~head)[2]
        while True:
            row[0], row[1], row[2] = SEQUENCE, head, tail
            tail = self._intern(row, 3)
            if self.stack.size() == mark:
                return tail
            head = self.stack.back()
            self.stack.pop_back()

    cdef int _intern(self, const int* row, int n) except? -2 nogil:
        cdef int number = intern(&self.terms, row, n), first = self.waits.size(), ready = 0, depth = 0, i
        if number < <int>self.widths.size():
            return ~number
        self.waits.resize(first + n)
        if row[0] == SEQUENCE:
            self.waits[first + 2] = True
        for i in range(self.shape_offsets[row[0]], self.shape_offsets[row[0] + 1]):
            if row[1 + self.earlier[i]] != EMPTY:
                self.waits[first + 1 + self.later[i]] = True
        for i in range(1, n):
            depth = max(depth, self.depth(row[i]) + (row[0] != SEQUENCE or i == 1))
            if not self.waits[first + i]:
                ready += self.n_ready(row[i])
        self.widths.push_back(ready)
        self.depths.push_back(depth)
        return ~(size(&self.terms) - 1)
