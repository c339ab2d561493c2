"""The induction step for mutex groups: can an operator make a second atom of a group true?"""

cimport cython
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    ALWAYS = 0


@cython.final
cdef class Prover:
    cdef const int[::1] offsets, items, preconditions, effect_offsets, conditions, change_offsets, changes
    cdef const int[::1] groups, sizes
    cdef vector[int] seen

    def __init__(self, tables):
        self.offsets, self.items = tables.condition_offsets, tables.condition_items
        self.preconditions, self.effect_offsets = tables.preconditions, tables.effect_offsets
        self.conditions, self.change_offsets = tables.effect_conditions, tables.change_offsets
        self.changes = tables.changes

    def threats(self, const int[::1] groups, const int[::1] sizes):
        """For each group, an operator and its effect that may break it, or -1s. O(size of the effects), as a rule.

        `groups` gives each atom's group, derived atoms included, or -1; `sizes` counts each group's atoms.
        """
        found = np.full((sizes.shape[0], 2), -1, np.int32)
        cdef int[:, ::1] threats = found
        cdef int number, effect, at, group
        self.groups, self.sizes = groups, sizes
        with nogil:
            for number in range(self.preconditions.shape[0]):
                for effect in range(self.effect_offsets[number], self.effect_offsets[number + 1]):
                    for at in range(self.change_offsets[effect], self.change_offsets[effect + 1]):
                        group = -1 if self.changes[at] & 1 else groups[self.changes[at] >> 1]
                        if group >= 0 and threats[group, 0] < 0 and not self._safe(number, effect, self.changes[at]):
                            threats[group, 0], threats[group, 1] = number, effect
        return found

    cdef int _safe(self, int number, int effect, int added) except -1 nogil:
        """Given at most one true atom of the group before, `added` is the only one after."""
        cdef int group = self.groups[added >> 1], other, at, literal
        cdef int precondition = self.preconditions[number], certain = self.effect_offsets[number + 1] - 1
        cdef int needed = self._needed(self.conditions[effect], group, self._needed(precondition, group, -1))
        if needed == -2:
            return True
        for other in range(self.effect_offsets[number], certain + 1):
            for at in range(self.change_offsets[other], self.change_offsets[other + 1]):
                literal = self.changes[at]
                if literal != added and not literal & 1 and self.groups[literal >> 1] == group:
                    if self._needed(self.conditions[other], group, needed) != -2:  # Both may fire.
                        return False
        if needed >= 0:
            return needed == added or self._deleted(number, effect, needed)
        # No atom is known to be the true one, so each of the others must be false afterwards.
        self.seen.clear()
        self._see_denied(precondition, added)
        self._see_denied(self.conditions[effect], added)
        for at in range(self.change_offsets[self.effect_offsets[number]], self.change_offsets[certain + 1]):
            literal = self.changes[at] ^ 1
            if not literal & 1 and self.groups[literal >> 1] == group and self._deleted(number, effect, literal):
                self._see(literal, added)
        # A lone atom counts as threatened, so that the search looks for its partners.
        return 0 < <int>self.seen.size() == self.sizes[group] - 1

    cdef int _needed(self, int condition, int group, int known) noexcept nogil:
        """The group's literal that the condition, or `known`, requires: -1 for none, -2 for two, which cannot be."""
        cdef int at, literal
        for at in range(self.offsets[condition], self.offsets[condition + 1]):
            literal = self.items[at]
            if literal >= 0 and not literal & 1 and self.groups[literal >> 1] == group and literal != known:
                known = literal if known == -1 else -2
        return known

    cdef bint _deleted(self, int number, int effect, int literal) noexcept nogil:
        """Whether an atom that is true is sure to be deleted when `effect` fires."""
        cdef int other, at, row
        for other in range(self.effect_offsets[number], self.effect_offsets[number + 1]):
            row = self.conditions[other]
            if row == ALWAYS or self._same(row, self.conditions[effect]) or (
                self.offsets[row + 1] - self.offsets[row] == 1 and self.items[self.offsets[row]] == literal
            ):
                for at in range(self.change_offsets[other], self.change_offsets[other + 1]):
                    if self.changes[at] == literal ^ 1:
                        return True
        return False

    cdef bint _same(self, int row, int other) noexcept nogil:
        cdef int at, shift = self.offsets[other] - self.offsets[row]
        if self.offsets[other + 1] - self.offsets[row + 1] != shift:
            return False
        for at in range(self.offsets[row], self.offsets[row + 1]):
            if self.items[at] != self.items[at + shift]:
                return False
        return True

    cdef int _see_denied(self, int condition, int added) except -1 nogil:
        cdef int at
        for at in range(self.offsets[condition], self.offsets[condition + 1]):
            if self.items[at] >= 0 and self.items[at] & 1:
                self._see(self.items[at] ^ 1, added)
        return 0

    cdef int _see(self, int literal, int added) except -1 nogil:
        cdef int earlier
        if literal != added and self.groups[literal >> 1] == self.groups[added >> 1]:
            for earlier in self.seen:
                if earlier == literal:
                    return 0
            self.seen.push_back(literal)
        return 0
