"""Successors of states with task networks. `_progression.pxd` describes the interface.

An option's probability is its method's share of the weights that apply, times its share of that method's bindings.
Options and outcomes are worked out once for each state and symbol; after that a step costs a look-up and a `replace`.
"""

cimport cython
from libc.math cimport log
from libc.stdint cimport uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport EMPTY, LEVEL_SHIFT, SYMBOL_MASK
from plansight.compiler.tasks._pool cimport cells, empty, intern, size, width

import numpy as np

cdef enum:
    UNKNOWN = 0x7FFFFFFF


@cython.final
cdef class Progression:
    def __init__(self, model):
        """The initial state is number 0."""
        hierarchy = model.hierarchy
        self.networks, self.successors = Networks(hierarchy), model.successors
        self.n_actions, self.n_own, self.goal = model.n_actions, model.n_actions + model.n_tasks, model.tables.goal
        self.root, self.preconditions = model.n_symbols - 1, model.tables.preconditions
        self.choice_offsets, self.choice_shapes = hierarchy.choice_offsets, hierarchy.choice_shapes
        self.choice_weights, self.choice_bindings = model.choice_weights, hierarchy.choice_bindings
        self.factor_offsets, self.factors = hierarchy.factor_offsets, hierarchy.factors
        self.tally_offsets, self.tally_conditions = hierarchy.tally_offsets, hierarchy.tally_conditions
        self.rule_offsets, self.rule_choices = hierarchy.rule_offsets, hierarchy.rule_choices
        self.guards, self.shares = hierarchy.guards, hierarchy.shares
        self.subtask_offsets, self.subtasks = hierarchy.subtask_offsets, hierarchy.subtasks
        self.instances.resize(self.guards.shape[0], UNKNOWN)
        self.successor.resize(self.successors.words)
        self.successors.prepare(&self.space)
        empty(&self.states)
        empty(&self.asked)
        empty(&self.labels)
        cdef const uint64_t[::1] initial = model.packed_initial_state
        self._enter(&initial[0])

    @property
    def n_bytes(self):
        """Roughly what has been remembered."""
        cdef size_t n = self.networks.terms.cells.size() + self.labels.cells.size() + 4 * self.worlds.size()
        return 6 * n + 40 * size(&self.networks.terms) + 48 * size(&self.asked) + 24 * self.listed.size()

    def aim(self, intent):
        """Set the intent that labels must fit, as sorted symbols; None for any."""
        self.aimed, self.intent = intent is not None, intent or []

    def packed_states(self, const int[::1] numbers):
        cdef int words = self.successors.words
        packed = np.empty((numbers.shape[0], words), np.uint64)
        cdef uint64_t[:, ::1] out = packed
        cdef Py_ssize_t i
        for i in range(numbers.shape[0]):
            memcpy(&out[i, 0], cells(&self.states, numbers[i]), words * sizeof(uint64_t))
        return packed

    def costs(self, const int[::1] states, const int[::1] actions):
        """What each action costs in its state."""
        prices = np.empty(states.shape[0])
        cdef double[::1] out = prices
        cdef Py_ssize_t i
        for i in range(states.shape[0]):
            out[i] = self._apply(states[i], actions[i])
        return prices

    def after_each(self, const int[::1] actions):
        """The initial state, and those after each action for as long as they apply."""
        cdef vector[int] states = [0]
        cdef Py_ssize_t i
        for i in range(actions.shape[0]):
            if actions[i] < 0 or self.after(states.back(), actions[i]) < 0:
                break
            states.push_back(self.after(states.back(), actions[i]))
        return np.array(<int[:states.size()]>states.data())

    def expected_choices(self, const int[::1] tasks, const int[::1] states, const double[::1] counts):
        """How often each choice is made, if each task is decomposed so many times in its state."""
        expected = np.zeros(self.choice_weights.shape[0])
        cdef double[::1] out = expected
        cdef Py_ssize_t i
        cdef int choice
        cdef double total
        for i in range(tasks.shape[0]):
            total = 0
            for choice in range(self.choice_offsets[tasks[i]], self.choice_offsets[tasks[i] + 1]):
                total += self.choice_weights[choice] if self._bindings(choice, states[i]) else 0
            for choice in range(self.choice_offsets[tasks[i]], self.choice_offsets[tasks[i] + 1]):
                if self._bindings(choice, states[i]):
                    out[choice] += counts[i] * self.choice_weights[choice] / total
        return expected

    def label_members(self, const int[::1] labels):
        """The offsets and the members of some labels."""
        cdef vector[int] offsets = [0], members = [0]
        cdef Py_ssize_t i, j
        for i in range(labels.shape[0]):
            for j in range(width(&self.labels, labels[i])):
                members.push_back(cells(&self.labels, labels[i])[j])
            offsets.push_back(members.size() - 1)
        return np.array(<int[:offsets.size()]>offsets.data()), np.array(<int[:members.size()]>members.data())[1:]

    cdef int start(self, Place* place, int depth) except -1:
        """The root in the initial state. Labels follow the intent at `depth`; with -1 there is only one."""
        cdef int leaf = self.root | (depth + 1) << LEVEL_SHIFT
        place[0] = Place(0, leaf, 0, 0, ~intern(&self.labels, &leaf, depth >= 0), -1)
        return 0

    cdef long long take_effort(self) noexcept nogil:
        """What new states and options have cost since the last call, in moves, so that budgets bound memory too."""
        cdef long long effort = self.effort
        self.effort = 0
        return effort

    cdef bint at_goal(self, int state) noexcept nogil:
        return self.holds(self.goal, state)

    cdef bint holds(self, int condition, int state) noexcept nogil:
        return not condition or self.successors.holds(condition, &self.worlds[state * <size_t>self.space.world.size()])

    cdef int list_focus(self, const Place* place, vector[Ready]* ready) except -1 nogil:
        ready.clear()
        self.networks.list_ready(place.network, ready)
        if place.count:
            ready.erase(ready.begin(), ready.begin() + place.first)
            ready.resize(place.count)
        return 0

    cdef int after(self, int state, int action) except -2 nogil:
        """The next state; -1 if the action does not apply."""
        if not self.holds(self.preconditions[action], state):
            return -1
        cdef int asked = self._ask(state, action)
        if self.answers[asked].first == UNKNOWN:
            self._apply(state, action)
            self.answers[asked].first = self._enter(self.successor.data())
        return self.answers[asked].first

    cdef int act(self, Place* place, Ready ready) except -1 nogil:
        cdef int state = self.after(place.state, ready.leaf)
        if state < 0:
            return False
        place.state, place.first, place.count = state, 0, 0
        place.network = self.networks.replace(place.network, ready.slot, EMPTY)
        return True

    cdef const Range* options(self, int leaf, int state) except NULL nogil:
        cdef int task = (leaf & SYMBOL_MASK) - self.n_actions, choice, at, rule
        cdef int first = self.choice_offsets[task], end = self.choice_offsets[task + 1]
        if self.factor_offsets[first] == self.factor_offsets[end]:  # They are the same in every state.
            state = 0
        cdef int asked = self._ask(state, leaf & SYMBOL_MASK)
        if self.answers[asked].first != UNKNOWN:
            return &self.answers[asked]
        cdef Range found = Range(self.listed.size(), 0)
        cdef double total = 0, bindings, weight
        for choice in range(first, end):
            weight, bindings = self.choice_weights[choice], self._bindings(choice, state)
            if bindings and weight:
                total += weight
                for rule in range(self.rule_offsets[choice], self.rule_offsets[choice + 1]):
                    if self.holds(self.guards[rule], state):
                        self.listed.push_back(Option(rule, weight * self.shares[rule] / bindings, 0))
        found.end = self.listed.size()
        self.effort += (found.end - found.first) // 4 + (self.rule_offsets[end] - self.rule_offsets[first]) // 32
        for at in range(found.first, found.end):
            self.listed[at].probability /= total
            self.listed[at].log_probability = log(self.listed[at].probability)
        self.answers[asked] = found
        return &self.answers[asked]

    cdef int instance(self, int leaf, int rule) except? -2 nogil:
        """The network of a rule's subtasks."""
        if leaf <= SYMBOL_MASK and self.instances[rule] != UNKNOWN:
            return self.instances[rule]
        cdef size_t mark = self.networks.stack.size()
        cdef int at
        for at in range(self.subtask_offsets[rule], self.subtask_offsets[rule + 1]):
            self.networks.stack.push_back(self._member(leaf, self.subtasks[at]))
        cdef int term = self.networks.build(self.choice_shapes[self.rule_choices[rule]], mark)
        if leaf <= SYMBOL_MASK:
            self.instances[rule] = term
        return term

    cdef int decompose(self, Place* place, Ready ready, int rule) except -1 nogil:
        cdef int term = self.instance(ready.leaf, rule)
        place.network = self.networks.replace(place.network, ready.slot, term)
        place.first, place.count = ready.slot, self.networks.n_ready(term)
        if place.count == 0 or place.count == self.networks.n_ready(place.network):
            place.first = place.count = 0
        if ready.leaf > SYMBOL_MASK:
            place.owner = ~self.relabel(~place.owner, ready.leaf, rule)
        return 0

    cdef int relabel(self, int label, int leaf, int rule) except -1 nogil:
        """The label once an undecided leaf is decomposed.

        A label is a sorted multiset of leaves: the members of the intent so far, and then the *undecided* leaves, which
        lie above it. Their level is one more than the number of the user's tasks from them down to the intent.
        """
        cdef int i, member
        cdef bint removed = False
        self.members.clear()
        for i in range(width(&self.labels, label)):
            member = cells(&self.labels, label)[i]
            if member == leaf and not removed:
                removed = True
            else:
                self.members.push_back(member)
        self.list_members(leaf, rule, &self.members)
        sort(self.members.begin(), self.members.end())
        return intern(&self.labels, self.members.data(), self.members.size())

    cdef int list_members(self, int leaf, int rule, vector[int]* members) except -1 nogil:
        """Append what takes an undecided leaf's place in a label."""
        cdef int i, first = self.subtask_offsets[rule], end = self.subtask_offsets[rule + 1]
        for i in range(first, end):
            members.push_back(self._member(leaf, self.subtasks[i]))
        if first == end and leaf & SYMBOL_MASK < self.n_own:  # A leaf of the tree counts as itself.
            members.push_back(leaf & SYMBOL_MASK)
        return 0

    cdef bint fits(self, int label, bint wholly) noexcept nogil:
        """Whether what the label has decided is part of the intent that is aimed at, or all of it."""
        cdef const int* members = cells(&self.labels, label)
        cdef size_t at = 0
        cdef int i
        for i in range(width(&self.labels, label) if self.aimed else 0):
            if members[i] > SYMBOL_MASK:
                break
            while at < self.intent.size() and self.intent[at] < members[i]:
                at += 1
            if at == self.intent.size() or self.intent[at] != members[i]:
                return False
            at += 1
        return not (self.aimed and wholly) or width(&self.labels, label) == <int>self.intent.size()

    cdef double _bindings(self, int choice, int state) noexcept nogil:
        cdef double bindings = self.choice_bindings[choice]
        cdef int factor, at, holding
        for factor in range(self.factor_offsets[choice], self.factor_offsets[choice + 1]):
            holding = 0
            for at in range(self.tally_offsets[self.factors[factor]], self.tally_offsets[self.factors[factor] + 1]):
                holding += self.holds(self.tally_conditions[at], state)
            bindings *= holding
        return bindings

    cdef int _member(self, int leaf, int symbol) noexcept nogil:
        """The leaf of a subtask."""
        cdef int level = (leaf >> LEVEL_SHIFT) - (leaf & SYMBOL_MASK < self.n_own)
        if symbol < self.n_actions or level < 1 + (symbol < self.n_own):
            return symbol
        return symbol | level << LEVEL_SHIFT

    cdef double _apply(self, int state, int action) noexcept nogil:
        cdef size_t words = self.space.world.size()
        memcpy(self.space.world.data(), &self.worlds[state * words], words * sizeof(uint64_t))
        return self.successors.apply(&self.space, action, self.successor.data())

    cdef int _enter(self, const uint64_t* state) except -1 nogil:
        cdef int row[2]
        cdef int word
        self.members.clear()
        for word in range(self.successors.words):
            memcpy(row, state + word, sizeof(uint64_t))
            self.members.push_back(row[0])
            self.members.push_back(row[1])
        cdef int number = intern(&self.states, self.members.data(), self.members.size())
        if number * self.space.world.size() == self.worlds.size():
            self.effort += self.successors.words // 4
            self.successors.enter(&self.space, state)
            self.worlds.insert(self.worlds.end(), self.space.world.begin(), self.space.world.end())
        return number

    cdef int _ask(self, int state, int symbol) except -1 nogil:
        cdef int row[2]
        row[0], row[1] = state, symbol
        cdef int asked = intern(&self.asked, row, 2)
        if asked == <int>self.answers.size():
            self.answers.push_back(Range(UNKNOWN, 0))
        return asked
