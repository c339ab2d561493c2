"""The delete relaxation, as rules over facts.

Fact `l` is the literal `l`, so an atom and its negation may both be reached. Then come the goals, and then the
negations of conditions, which stand for disjunctions. Rule `e` is the effect `e`; the others are free. A fact costs

    cost[f] = min(start[f], min over rules that give f of price + Σ cost[needed]),

the additive heuristic, and the cheapest rules form the relaxed plans of Hoffmann and Nebel (JAIR 2001). Exploring
takes O(rules' sizes + facts · log facts), and serves every goal. One object must not be shared between threads.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport pop_heap, push_heap

import numpy as np

cdef float MOST = 1e30  # Additive costs can double at each step.


cdef inline int64_t entry(float cost, int fact) noexcept nogil:
    """The queue gives its largest first, and the bits of a positive float order as it does."""
    cdef uint32_t bits
    memcpy(&bits, &cost, 4)
    return -(<int64_t>bits << 32 | fact)


cdef inline int offer(
    float cost, const int* users, const int* offsets, Progress* progress, int* fired, int count
) noexcept nogil:
    """Give a fact to the rules that need it, and list those that then have all, with no branch to guess wrongly."""
    cdef Py_ssize_t at
    cdef int rule, missing
    for at in range(offsets[0], offsets[1]):
        rule = users[at]
        missing = progress[rule].missing - 1
        progress[rule].cost, progress[rule].missing, fired[count] = progress[rule].cost + cost, missing, rule
        count += missing == 0
    return count


@cython.final
cdef class Relaxed:
    def __init__(self, tables, const int[::1] goals):
        cdef const int[::1] effect_offsets = tables.effect_offsets, conditions = tables.effect_conditions
        cdef const int[::1] preconditions = tables.preconditions, heads = tables.axiom_heads
        cdef const int[::1] change_offsets = tables.change_offsets, changes = tables.changes
        cdef const int[::1] bodies = tables.axiom_bodies
        cdef int number, effect, at, row, needs, gives, item
        self.offsets, self.items = tables.condition_offsets, tables.condition_items
        self.n_atoms, self.first_goal = tables.n_atoms, 2 * (tables.n_atoms + tables.n_derived)
        self.n_goals, self.n_facts = goals.shape[0], self.first_goal + goals.shape[0]
        self.negations.assign(self.offsets.shape[0], -1)
        for number in range(preconditions.shape[0]):
            for effect in range(effect_offsets[number], effect_offsets[number + 1]):
                needs = self.lists.size()
                self._need(preconditions[number])
                gives = self._need(conditions[effect])
                for at in range(change_offsets[effect], change_offsets[effect + 1]):
                    self.lists.push_back(changes[at])
                self._close(needs, gives, number)
        for at in range(goals.shape[0] + heads.shape[0]):
            needs, number = self.lists.size(), at - goals.shape[0]
            gives = self._need(goals[at] if number < 0 else bodies[number])
            self.lists.push_back(self.first_goal + at if number < 0 else 2 * heads[number])
            self._close(needs, gives, -1)
        while not self.pending.empty():  # A condition is false if any one of its items is.
            row = self.pending.back()
            self.pending.pop_back()
            for at in range(self.offsets[row], self.offsets[row + 1]):
                needs, item = self.lists.size(), self.items[at]
                if item < 0:
                    self._need(~item)
                else:
                    self.lists.push_back(item ^ 1)
                self.lists.push_back(self.negations[row])
                self._close(needs, self.lists.size() - 1, -1)
        self._index()
        self.operator_seen.resize(preconditions.shape[0])

    def explore(self, const float[::1] starts, const float[::1] prices):
        """`starts` has what each fact costs without any rule, and `prices` what each operator does."""
        with nogil:
            self.costs.assign(&starts[0], &starts[0] + self.n_facts)
            self._explore(start_of(prices), True)

    def distances(self, const float[::1] starts, const float[::1] prices):
        """The cost of a relaxed plan for each goal."""
        totals = np.empty(self.n_goals)
        cdef double[::1] total = totals
        cdef int fact
        with nogil:
            self.costs.assign(&starts[0], &starts[0] + self.n_facts)
            self._explore(start_of(prices), False)
            for fact in range(self.first_goal, self.first_goal + self.n_goals):
                total[fact - self.first_goal] = self._trace(&fact, 1, start_of(prices))
        return totals

    def estimates(self, const uint64_t[:, ::1] states, const float[::1] prices, double[:, ::1] out):
        """Write the cost of a relaxed plan from each state to each goal."""
        cdef int state, goal, fact
        with nogil:
            for state in range(states.shape[0]):
                self._enter(&states[state, 0], start_of(prices))
                for goal in range(out.shape[1]):
                    fact = self.first_goal + goal
                    out[state, goal] = self._trace(&fact, 1, start_of(prices))

    def ready(self, const int[::1] rules):
        """The additive cost of what each of these rules needs."""
        totals = np.empty(rules.shape[0])
        cdef double[::1] total = totals
        cdef Py_ssize_t i
        for i in range(rules.shape[0]):
            total[i] = INFINITY if self.progress[rules[i]].missing else self.progress[rules[i]].cost
        return totals

    def sample(self, const float[::1] starts, const float[:, ::1] draws, const float[::1] prices, const int[::1] goals):
        """Relaxed plans at each row of prices in `draws`. For each of these goals: their mean cost at the true
        `prices`, and the share of them that use each operator and that need each fact.
        """
        totals = np.zeros(len(goals))
        uses, needs = np.zeros((len(goals), len(prices)), np.float32), np.zeros((len(goals), self.n_facts), np.float32)
        cdef double[::1] total = totals
        cdef float[:, ::1] used = uses, needed = needs
        cdef float share = 1.0 / draws.shape[0]
        cdef int draw, goal, fact, rule, at
        for draw in range(draws.shape[0]):
            PyErr_CheckSignals()
            with nogil:
                self.costs.assign(&starts[0], &starts[0] + self.n_facts)
                self._explore(start_of(draws[draw]), False)
                for goal in range(goals.shape[0]):
                    fact = self.first_goal + goals[goal]
                    total[goal] += self._trace(&fact, 1, start_of(prices))
                    for rule in self.plan:
                        if self.rules[rule].number >= 0 and self.operator_seen[self.rules[rule].number] == self.stamp:
                            self.operator_seen[self.rules[rule].number] = 0
                            used[goal, self.rules[rule].number] += share
                        for at in range(self.rules[rule].needs, self.rules[rule].gives):
                            if self.fact_seen[self.lists[at]] == self.stamp:
                                self.fact_seen[self.lists[at]] = 0
                                needed[goal, self.lists[at]] += share
        return totals / draws.shape[0], uses, needs

    def prepare(self, int rule, const float[::1] prices, float[::1] starts):
        """Make free in `starts` all that a relaxed plan for a rule's needs brings about, and return its cost."""
        cdef Rule own = self.rules[rule]
        cdef double total = self._trace(self.lists.data() + own.needs, own.gives - own.needs, start_of(prices))
        cdef int at
        for rule in self.plan:
            for at in range(self.rules[rule].gives, self.rules[rule].end):
                if self.lists[at] < self.first_goal:
                    starts[self.lists[at]] = 0
        for at in self.assumed:
            starts[at] = 0
        return total

    cdef int _enter(self, const uint64_t* state, const float* prices) except -1 nogil:
        """Explore from a packed state up to the goals. Derived atoms count as false, and are derived again."""
        cdef int atom
        self.costs.assign(self.n_facts, INFINITY)
        for atom in range(self.first_goal // 2):
            self.costs[2 * atom + (atom >= self.n_atoms or not state[atom >> 6] >> (atom & 63) & 1)] = 0
        return self._explore(prices, False)

    cdef int _explore(self, const float* prices, bint whole) except -1 nogil:
        """From the start costs in `costs`. Unless `whole`, it stops once every goal has its cost."""
        self.progress = self.initial
        self.supporters.assign(self.n_facts, -1)
        self.queue.clear()
        cdef float* costs = self.costs.data()
        cdef const int* lists = self.lists.data()
        cdef const int* offsets = self.user_offsets.data()
        cdef int* fired = self.fired.data()  # The rules that have all that they need.
        cdef const Rule* rule
        cdef int fact, at, i, count = 0, goals_left = self.n_goals + whole
        cdef int64_t top
        cdef float cost
        for i in self.unconditional:
            fired[count], count = i, count + 1
        for fact in range(self.n_facts):
            if costs[fact] == 0:  # Most facts are free, and need not wait their turn.
                count = offer(0, self.users.data(), offsets + fact, self.progress.data(), fired, count)
            elif costs[fact] < INFINITY and offsets[fact] < offsets[fact + 1]:
                self.queue.push_back(entry(costs[fact], fact))
                push_heap(self.queue.begin(), self.queue.end())
        while True:
            for i in range(count):
                rule = &self.rules[fired[i]]
                cost = min(MOST, self.progress[fired[i]].cost + (prices[rule.number] if rule.number >= 0 else 0))
                for at in range(rule.gives, rule.idle):
                    fact = lists[at]
                    if cost < costs[fact]:
                        costs[fact], self.supporters[fact] = cost, fired[i]
                        if offsets[fact] == offsets[fact + 1]:
                            goals_left -= 1
                        else:
                            self.queue.push_back(entry(cost, fact))
                            push_heap(self.queue.begin(), self.queue.end())
            if self.queue.empty() or not goals_left:
                return 0
            pop_heap(self.queue.begin(), self.queue.end())
            top, fact, count = self.queue.back(), <int>(-self.queue.back() & 0x7FFFFFFF), 0
            self.queue.pop_back()
            if top == entry(costs[fact], fact):
                count = offer(costs[fact], self.users.data(), offsets + fact, self.progress.data(), fired, 0)

    cdef double _trace(self, const int* facts, int count, const float* prices) except -1 nogil:
        """Follow the cheapest rules back from these facts. An operator is paid for once."""
        cdef double total = 0
        cdef Rule* rule
        cdef int fact, number, at
        self.stamp += 1
        self.plan.clear()
        self.assumed.clear()
        self.stack.assign(facts, facts + count)
        while not self.stack.empty():
            fact = self.stack.back()
            self.stack.pop_back()
            if self.fact_seen[fact] == self.stamp:
                continue
            self.fact_seen[fact], number = self.stamp, self.supporters[fact]
            if number < 0:
                total += self.costs[fact]
                if 0 < self.costs[fact] < INFINITY:
                    self.assumed.push_back(fact)
            elif self.rule_seen[number] != self.stamp:
                self.rule_seen[number], rule = self.stamp, &self.rules[number]
                self.plan.push_back(number)
                if rule.number >= 0 and self.operator_seen[rule.number] != self.stamp:
                    self.operator_seen[rule.number] = self.stamp
                    total += prices[rule.number]
                for at in range(rule.needs, rule.gives):
                    self.stack.push_back(self.lists[at])
        return total

    cdef int _need(self, int row) except -1:
        """Append the facts of a condition to `lists`, and return its size."""
        cdef int at, item
        for at in range(self.offsets[row], self.offsets[row + 1]):
            item = self.items[at]
            if item < 0 and self.negations[~item] < 0:
                self.negations[~item] = self.n_facts
                self.n_facts += 1
                self.pending.push_back(~item)
            self.lists.push_back(item if item >= 0 else self.negations[~item])
        return self.lists.size()

    cdef int _close(self, int needs, int gives, int number) except -1:
        if not gives - needs:
            self.unconditional.push_back(self.rules.size())
        self.rules.push_back(Rule(needs, gives, gives, self.lists.size(), number))
        self.initial.push_back(Progress(0, gives - needs))
        return 0

    cdef int _index(self) except -1:
        """List the rules that need each fact, and put the facts that are needed first among those that a rule gives."""
        cdef int number, at, fact
        cdef Rule* rule
        self.user_offsets.assign(self.n_facts + 2, 0)
        for number in range(<int>self.rules.size()):
            for at in range(self.rules[number].needs, self.rules[number].gives):
                self.user_offsets[self.lists[at] + 2] += 1
        for at in range(self.n_facts):
            self.user_offsets[at + 2] += self.user_offsets[at + 1]
        self.users.resize(self.user_offsets.back())
        for number in range(<int>self.rules.size()):
            for at in range(self.rules[number].needs, self.rules[number].gives):
                self.users[self.user_offsets[self.lists[at] + 1]] = number
                self.user_offsets[self.lists[at] + 1] += 1
        for number in range(<int>self.rules.size()):
            rule = &self.rules[number]
            for at in range(rule.gives, rule.end):
                fact = self.lists[at]
                if fact >= self.first_goal or self.user_offsets[fact] < self.user_offsets[fact + 1]:
                    self.lists[at], self.lists[rule.idle] = self.lists[rule.idle], fact
                    rule.idle += 1
        self.fired.resize(self.rules.size() + 1)
        self.rule_seen.resize(self.rules.size())
        self.fact_seen.resize(self.n_facts)
        return 0
