"""What a network can be expected to do whatever the state, from the same of its symbols. It orders a chart's turns.

A network's *skip* is how readily all of it goes unseen, and its *lead* how readily it comes to an action that may be
seen next. Each term's traits are worked out once, and its lead once an observation, from those of its parts.
"""

cimport cython
from libc.math cimport INFINITY

from plansight.compiler.tasks._networks cimport EMPTY, SEQUENCE, SYMBOL_MASK, Networks
from plansight.compiler.tasks._pool cimport cells, width


@cython.final
cdef class Guide:
    def __init__(self, Networks networks, const double[:, ::1] traits):
        """`traits` has a row for each symbol."""
        cdef Py_ssize_t i
        self.networks = networks
        self.symbols.reserve(traits.shape[0])
        for i in range(traits.shape[0]):
            self.symbols.push_back(
                Traits(traits[i, 0], traits[i, 1], traits[i, 2], traits[i, 3], traits[i, 4], traits[i, 5] > 0, 0, 0)
            )

    cdef void aim(self, const double* leads) noexcept nogil:
        """At another observation, with a lead for each symbol."""
        self.leads, self.stamp = leads, self.stamp + 1

    cdef const Traits* traits(self, int term) except NULL nogil:
        cdef Traits total
        cdef const Traits* part
        cdef int row, i
        if term >= 0:
            return &self.symbols[term & SYMBOL_MASK]
        for row in range(<int>self.terms.size(), ~term + 1):  # Parts are older than what they make up.
            total = Traits(0, 0, 1, 0, INFINITY, False, 0, 0)
            for i in range(1, width(&self.networks.terms, row)):
                part = self.traits(cells(&self.networks.terms, row)[i])
                total.survival += part.survival
                total.guide += part.guide
                total.skip = max(total.skip * part.skip, 1e-100) if total.skip and part.skip else 0
                total.length += part.length
                total.deadline = min(total.deadline, part.deadline)
                total.silent |= part.silent and not self.networks.waits[self.networks.terms.offsets[row] + i]
            self.terms.push_back(total)
        return &self.terms[~term]

    cdef double lead(self, int term) except -1 nogil:
        """How readily a network comes to an action that may be seen next. `traits` must have met it."""
        if term >= 0:
            return self.leads[term & SYMBOL_MASK]
        if self.terms[~term].stamp == self.stamp:
            return self.terms[~term].lead
        cdef const int* row = cells(&self.networks.terms, ~term)
        cdef int shape = row[0], pair = self.networks.shape_offsets[shape], rest = term, i, _step = 0
        cdef double value = 0, reach = 1
        cdef double reaches[64]
        if shape == SEQUENCE:
            for _step in range(MAX_AHEAD):
                value = max(value, reach * self.lead(row[1]))
                reach, rest = reach * self.traits(row[1]).skip, row[2]
                if reach <= value or rest >= 0 or cells(&self.networks.terms, ~rest)[0] != SEQUENCE:
                    break
                row = cells(&self.networks.terms, ~rest)
            if reach > value:
                value = max(value, reach * (faint() if _step == MAX_AHEAD - 1 else self.lead(rest)))
        else:
            for i in range(width(&self.networks.terms, ~term) - 1):
                reach = 1
                while pair < self.networks.shape_offsets[shape + 1] and self.networks.later[pair] == i:
                    rest = self.networks.earlier[pair]
                    reach = min(reach, (reaches[rest] if rest < 64 else 1) * self.traits(row[1 + rest]).skip)
                    pair += 1
                if i < 64:
                    reaches[i] = reach
                if reach > value and row[1 + i] != EMPTY:
                    value = max(value, reach * self.lead(row[1 + i]))
        self.terms[~term].lead, self.terms[~term].stamp = value, self.stamp
        return value

    cdef int follow(self, int term, int slot, Sequel* sequel) except -1 nogil:
        """What would follow the ready leaf in a slot, without building the network that is left."""
        sequel[0] = Sequel(0, 1)
        if term >= 0:
            return 0
        cdef int first = self.networks.terms.offsets[~term], at, part
        cdef double others = 1, waiting = 0
        for at in range(first + 1, self.networks.terms.offsets[~term + 1]):
            part = self.networks.terms.cells[at]
            if self.networks.waits[at]:
                waiting = max(waiting, self.lead(part))
            elif slot >= 0:
                slot -= self.networks.n_ready(part)
                if slot < 0:
                    self.follow(part, slot + self.networks.n_ready(part), sequel)
                    continue
            others *= self.traits(part).skip
        sequel.lead, sequel.skip = max(sequel.lead, sequel.skip * waiting), max(sequel.skip * others, 1e-100)
        return 0
