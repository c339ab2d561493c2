"""Proving mutex groups by induction: one atom at most is true at first, and no operator can make a second true."""

cimport cython
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    ALWAYS = 0
    NONE = -1


@cython.final
cdef class Prover:
    cdef const int[::1] offsets, items, preconditions, effect_offsets, conditions, change_offsets, changes, initial
    cdef const int[::1] firsts  # Each predicate's first atom.
    cdef const int[:, ::1] rows
    cdef int n_atoms, n_objects, width
    # Of the present candidate. Its atoms are `members`, in order of their groups.
    cdef vector[vector[int]] positions  # By predicate.
    cdef vector[int] members, starts, groups, seen

    def __init__(self, tables, atoms):
        self.offsets, self.items = tables.condition_offsets, tables.condition_items
        self.preconditions, self.effect_offsets = tables.preconditions, tables.effect_offsets
        self.conditions, self.change_offsets = tables.effect_conditions, tables.change_offsets
        self.changes, self.initial, self.rows = tables.changes, tables.initial, atoms.rows
        self.firsts = atoms.rows[:, 0].searchsorted(np.arange(len(atoms.heads) + 1)).astype(np.int32)
        self.n_atoms, self.n_objects = tables.n_atoms + tables.n_derived, len(atoms.objects)
        self.positions.resize(len(atoms.heads))

    def attempt(self, candidate, size_t most_broken):
        """The atoms of each proved group of two or more; and an even sample of the groups that an effect may break,
        each as the objects that name it and the rows of the atoms which that effect deletes.

        `candidate` is sorted. O(its atoms + the size of all effects), as a rule.
        """
        cdef vector[int] n_true, operators, effects, broken
        cdef int predicate, atom, group, at, i
        self.members.clear()
        for predicate, positions in candidate:
            self.positions[predicate], self.width = positions, len(positions)
            for atom in range(self.firsts[predicate], self.firsts[predicate + 1]):
                self.members.push_back(atom)
        with nogil:
            self._partition()
            self._find_threats(operators, effects)
            n_true.resize(operators.size())
            for at in range(self.initial.shape[0]):
                if self.groups[self.initial[at]] != NONE:
                    n_true[self.groups[self.initial[at]]] += 1
        proved, lessons = [], []
        for group in range(<int>n_true.size()):
            if n_true[group] > 1:
                continue
            if operators[group] != NONE:
                broken.push_back(group)
            elif self.starts[group + 1] - self.starts[group] > 1:
                proved.append([self.members[at] for at in range(self.starts[group], self.starts[group + 1])])
        for at in range(0, broken.size(), broken.size() // most_broken + 1):
            group = broken[at]
            key = [self._shared(self.members[self.starts[group]], i) for i in range(self.width)]
            lessons.append((key, self._deletions(operators[group], effects[group])))
        return proved, lessons

    cdef int _shared(self, int atom, int place) noexcept nogil:
        """One of the objects that name the atom's group."""
        return self.rows[atom, 1 + self.positions[self.rows[atom, 0]][place]]

    cdef int _partition(self) except -1 nogil:
        """Sort the members by radix, and number their groups."""
        cdef vector[int] places, unsorted
        cdef int place, atom, at
        for place in range(self.width):
            places.assign(self.n_objects + 2, 0)  # The first is for padding, which a stored file may have anywhere.
            unsorted = self.members
            for atom in unsorted:
                places[self._shared(atom, place) + 2] += 1
            for at in range(self.n_objects + 1):
                places[at + 1] += places[at]
            for atom in unsorted:
                at = self._shared(atom, place) + 1
                self.members[places[at]] = atom
                places[at] += 1
        self.groups.assign(self.n_atoms, <int>NONE)
        self.starts.assign(1, 0)
        for at in range(<int>self.members.size()):
            for place in range(self.width if at else 0):
                if self._shared(self.members[at], place) != self._shared(self.members[at - 1], place):
                    self.starts.push_back(at)
                    break
            self.groups[self.members[at]] = self.starts.size() - 1
        self.starts.push_back(self.members.size())
        return 0

    cdef int _find_threats(self, vector[int]& operators, vector[int]& effects) except -1 nogil:
        """For each group, the first operator that may break it, and by which effect."""
        cdef int number, effect, at, group
        operators.assign(self.starts.size() - 1, <int>NONE)
        effects.resize(operators.size())
        for number in range(self.preconditions.shape[0]):
            for effect in range(self.effect_offsets[number], self.effect_offsets[number + 1]):
                for at in range(self.change_offsets[effect], self.change_offsets[effect + 1]):
                    group = NONE if self.changes[at] & 1 else self.groups[self.changes[at] >> 1]
                    if group != NONE and operators[group] == NONE and not self._safe(number, effect, self.changes[at]):
                        operators[group], effects[group] = number, effect
        return 0

    cdef list _deletions(self, int number, int effect):
        """The rows of the atoms that are deleted when `effect` fires."""
        cdef int fired, at, column
        rows = []
        for fired in {effect, self.effect_offsets[number + 1] - 1}:
            for at in range(self.change_offsets[fired], self.change_offsets[fired + 1]):
                if self.changes[at] & 1:
                    rows.append([self.rows[self.changes[at] >> 1, column] for column in range(self.rows.shape[1])])
        return rows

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
        return 0 < <int>self.seen.size() == self.starts[group + 1] - self.starts[group] - 1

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
