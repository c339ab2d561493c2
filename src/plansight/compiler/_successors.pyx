"""The successor generator over packed states. `_successors.pxd` describes its interface.

Each operator is filed under the rarest atom that it needs, so expanding a state costs one test of a few words for
each operator filed under a true atom.
"""

cimport cython
from libc.stdint cimport uint64_t
from libcpp.vector cimport vector

from plansight._cpu cimport lowest_bit

import numpy as np


cdef inline bint satisfies(Successors self, const Condition* condition, const uint64_t* world) noexcept nogil:
    cdef uint64_t wrong = 0
    cdef const Test* test = self.tests.data() + condition.tests
    cdef const Test* end = self.tests.data() + condition.tests_end
    cdef int i
    while test < end:
        wrong |= (world[test.word] & test.mask) ^ test.want
        test += 1
    if condition.negated < condition.negated_end and not wrong:
        for i in range(condition.negated, condition.negated_end):
            if self.holds(self.negated[i], world):
                return False
    return not wrong


cdef inline void mark(Successors self, Workspace* space, int atom) noexcept nogil:
    """Mark the applicable operators among those filed under `atom`."""
    cdef const Watcher* watcher = self.watchers.data() + self.watcher_offsets[atom]
    cdef const Watcher* end = self.watchers.data() + self.watcher_offsets[atom + 1]
    cdef uint64_t applicable
    while watcher < end:
        applicable = satisfies(self, &watcher.precondition, space.world.data())
        space.marks[watcher.number >> 6] |= applicable << (watcher.number & 63)
        watcher += 1


cdef inline int prepare_to_apply(Successors self, Workspace* space) except -1 nogil:
    """Enough for all but `expand`, and at a cost that does not grow with the number of operators."""
    space.world.resize(self.world_words)
    space.fired.resize(self.most_effects)
    return 0


@cython.final
cdef class Successors:
    def __init__(self, tables, const double[::1] frequency):
        """`frequency` guesses how often each atom is true. It affects speed only."""
        self.n_atoms = tables.n_atoms
        self.n_operators = len(tables.preconditions)
        self.words = max(1, (tables.n_atoms + 63) // 64)
        self.world_words = self.words + (tables.n_derived + 63) // 64
        self.effect_offsets = tables.effect_offsets
        self.most_effects = np.diff(tables.effect_offsets).max(initial=0)
        self.axiom_heads, self.axiom_bodies, self.strata = tables.axiom_heads, tables.axiom_bodies, tables.strata
        self._pack_conditions(tables.condition_offsets, tables.condition_items)
        self._pack_effects(tables)
        self._file_operators(tables, frequency)
        self.constant_strata = np.count_nonzero(tables.strata[:, 2])
        self.constant_world.resize(self.world_words)
        self._derive(self.constant_world.data(), 0, self.constant_strata)

    def after(self, const uint64_t[::1] state, int number):
        """The successor under an applicable operator, and the cost of getting there."""
        cdef Workspace space
        successor = np.empty(self.words, np.uint64)
        cdef uint64_t[::1] out = successor
        prepare_to_apply(self, &space)
        self.enter(&space, &state[0])
        return successor, self.apply(&space, number, &out[0])

    def meets(self, const uint64_t[::1] state, int condition):
        """`satisfy`, for one state."""
        cdef Workspace space
        prepare_to_apply(self, &space)
        self.enter(&space, &state[0])
        return self.holds(condition, space.world.data())

    def applicable(self, const uint64_t[::1] state):
        """The operators that apply."""
        cdef Workspace space
        self.prepare(&space)
        return [space.operators[i] for i in range(self.expand(&space, &state[0]))]

    def worlds(self, const uint64_t[:, ::1] states):
        """The states with their derived atoms: shape (states, world_words)."""
        cdef Workspace space
        worlds = np.empty((states.shape[0], self.world_words), np.uint64)
        cdef uint64_t[:, ::1] out = worlds
        cdef Py_ssize_t state, word
        with nogil:
            prepare_to_apply(self, &space)
            for state in range(states.shape[0]):
                self.enter(&space, &states[state, 0])
                for word in range(self.world_words):
                    out[state, word] = space.world[word]
        return worlds

    def satisfy(self, const uint64_t[:, ::1] states, int condition):
        """Whether the condition holds in each state."""
        cdef Workspace space
        flags = np.empty(states.shape[0], np.uint8)
        cdef unsigned char[::1] out = flags
        cdef Py_ssize_t state
        with nogil:
            prepare_to_apply(self, &space)
            for state in range(states.shape[0]):
                self.enter(&space, &states[state, 0])
                out[state] = self.holds(condition, space.world.data())
        return flags.view(np.bool_)

    cdef int prepare(self, Workspace* space) except -1 nogil:
        space.marks.resize((self.n_operators + 63) // 64)
        space.operators.resize(self.n_operators)
        return prepare_to_apply(self, space)

    cdef void enter(self, Workspace* space, const uint64_t* state) noexcept nogil:
        """Make `space.world` the world of this state."""
        cdef int word
        for word in range(self.world_words):
            space.world[word] = state[word] if word < self.words else self.constant_world[word]
        if self.world_words > self.words:
            self._derive(space.world.data(), self.constant_strata, self.strata.shape[0])

    cdef bint holds(self, int condition, const uint64_t* world) noexcept nogil:
        return satisfies(self, &self.conditions[condition], world)

    cdef int expand(self, Workspace* space, const uint64_t* state) noexcept nogil:
        """Enter the state, list the operators that apply in `space.operators`, and return their number."""
        cdef int word, count = 0
        cdef uint64_t bits
        self.enter(space, state)
        mark(self, space, self.n_atoms)
        for word in range(self.words):
            bits = state[word] & self.watched[word]
            while bits:
                mark(self, space, 64 * word + lowest_bit(bits))
                bits &= bits - 1
        for word in range(<int>space.marks.size()):
            bits, space.marks[word] = space.marks[word], 0
            while bits:
                space.operators[count] = 64 * word + lowest_bit(bits)
                count += 1
                bits &= bits - 1
        return count

    cdef double apply(self, Workspace* space, int number, uint64_t* successor) noexcept nogil:
        """Write the successor of the state last entered, and return the cost. Deletes apply before adds."""
        cdef const uint64_t* world = space.world.data()
        cdef const Effect* effect
        cdef const Change* change
        cdef int last = self.effect_offsets[number + 1] - 1, fired = 0, i, j
        cdef double cost = self.effects[last].cost
        for i in range(self.words):
            successor[i] = world[i]
        for i in range(self.effect_offsets[number], last):
            effect = &self.effects[i]
            if satisfies(self, &self.conditions[effect.condition], world):
                space.fired[fired] = i
                fired += 1
                cost += effect.cost
                for j in range(effect.changes, effect.changes_end):
                    successor[self.changes[j].word] &= self.changes[j].keep
        for j in range(self.effects[last].changes, self.effects[last].changes_end):
            change = &self.changes[j]
            successor[change.word] = (successor[change.word] & change.keep) | change.add
        for i in range(fired):
            effect = &self.effects[space.fired[i]]
            for j in range(effect.changes, effect.changes_end):
                successor[self.changes[j].word] |= self.changes[j].add
        return cost

    cdef int _bit(self, int atom) noexcept nogil:
        return atom if atom < self.n_atoms else 64 * self.words + atom - self.n_atoms

    cdef void _derive(self, uint64_t* world, int first, int end) noexcept nogil:
        cdef int stratum, axiom, bit
        cdef bint again
        for stratum in range(first, end):
            again = True
            while again:
                again = False
                for axiom in range(self.strata[stratum - 1, 0] if stratum else 0, self.strata[stratum, 0]):
                    bit = self._bit(self.axiom_heads[axiom])
                    if not world[bit >> 6] >> (bit & 63) & 1 and self.holds(self.axiom_bodies[axiom], world):
                        world[bit >> 6] |= 1ULL << (bit & 63)
                        again = self.strata[stratum, 1]

    cdef int _pack_conditions(self, const int[::1] offsets, const int[::1] items) except -1:
        """Merge the literals of each condition into one test for each word."""
        cdef vector[int] test_of = vector[int](self.world_words, -1)
        cdef Condition condition
        cdef Test* test
        cdef int row, at, word
        cdef uint64_t bit, want
        for row in range(offsets.shape[0] - 1):
            condition.tests, condition.negated = self.tests.size(), self.negated.size()
            for at in range(offsets[row], offsets[row + 1]):
                if items[at] < 0:
                    self.negated.push_back(~items[at])
                    continue
                word, bit = self._bit(items[at] >> 1) >> 6, 1ULL << (self._bit(items[at] >> 1) & 63)
                want = 0 if items[at] & 1 else bit
                if test_of[word] < condition.tests:
                    test_of[word] = self.tests.size()
                    self.tests.push_back(Test(0, 0, word))
                test = &self.tests[test_of[word]]
                if test.mask & bit and test.want & bit != want:  # Both an atom and its negation.
                    self.tests.push_back(Test(0, 1, word))
                else:
                    test.mask |= bit
                    test.want |= want
            condition.tests_end, condition.negated_end = self.tests.size(), self.negated.size()
            self.conditions.push_back(condition)
        return 0

    cdef int _pack_effects(self, tables) except -1:
        cdef const int[::1] offsets = tables.change_offsets, literals = tables.changes
        cdef const int[::1] conditions = tables.effect_conditions
        cdef const double[::1] costs = tables.effect_costs
        cdef vector[int] change_of = vector[int](self.words, -1)
        cdef int effect, first, at, atom
        for effect in range(conditions.shape[0]):
            first = self.changes.size()
            for at in range(offsets[effect], offsets[effect + 1]):
                atom = literals[at] >> 1
                if change_of[atom >> 6] < first:
                    change_of[atom >> 6] = self.changes.size()
                    self.changes.push_back(Change(~0ULL, 0, atom >> 6))
                if literals[at] & 1:
                    self.changes[change_of[atom >> 6]].keep &= ~(1ULL << (atom & 63))
                else:
                    self.changes[change_of[atom >> 6]].add |= 1ULL << (atom & 63)
            self.effects.push_back(Effect(costs[effect], conditions[effect], first, self.changes.size()))
        return 0

    cdef int _file_operators(self, tables, const double[::1] frequency) except -1:
        cdef const int[::1] offsets = tables.condition_offsets, items = tables.condition_items
        cdef const int[::1] preconditions = tables.preconditions
        cdef vector[int] rarest = vector[int](self.n_operators, self.n_atoms)
        cdef vector[int] filled
        cdef int number, at, atom
        self.watcher_offsets.resize(self.n_atoms + 2)
        self.watched.resize(self.words)
        for number in range(self.n_operators):
            for at in range(offsets[preconditions[number]], offsets[preconditions[number] + 1]):
                atom = items[at] >> 1
                if 0 <= atom < self.n_atoms and not items[at] & 1:
                    if rarest[number] == self.n_atoms or frequency[atom] < frequency[rarest[number]]:
                        rarest[number] = atom
            self.watcher_offsets[rarest[number] + 1] += 1
        for atom in range(self.n_atoms + 1):
            if self.watcher_offsets[atom + 1] and atom < self.n_atoms:
                self.watched[atom >> 6] |= 1ULL << (atom & 63)
            self.watcher_offsets[atom + 1] += self.watcher_offsets[atom]
        filled = self.watcher_offsets
        self.watchers.resize(self.n_operators)
        for number in range(self.n_operators):
            self.watchers[filled[rarest[number]]].precondition = self.conditions[preconditions[number]]
            self.watchers[filled[rarest[number]]].number = number
            filled[rarest[number]] += 1
        return 0
