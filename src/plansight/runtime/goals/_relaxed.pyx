"""The delete relaxation, as rules over facts.

Fact `l` is the literal `l`, so an atom and its negation may both be reached. Then come the goals, and then the
negations of conditions, which stand for disjunctions. Rule `e` is the effect `e`; the others are free. A fact costs

    cost[f] = min(start[f], min over rules that give f of price + Σ cost[needed]),

the additive heuristic, and the cheapest rules form the relaxed plans of Hoffmann and Nebel (JAIR 2001). Exploring
takes O(rules' sizes + facts · log facts), and serves every goal. One object must not be shared between threads.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.queue cimport priority_queue

import numpy as np

cdef float MOST = 1e30  # Additive costs can double at each step.


cdef inline int64_t entry(float cost, int fact) noexcept nogil:
    """The queue gives its largest first, and the bits of a positive float order as it does."""
    cdef uint32_t bits
    memcpy(&bits, &cost, 4)
    return -(<int64_t>bits << 32 | fact)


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
        self.n_facts = self.first_goal + goals.shape[0]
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
        self.prices.resize(preconditions.shape[0])
        self.operator_seen.resize(preconditions.shape[0])

    def explore(self, const float[::1] starts, const float[::1] prices):
        """`starts` has what each fact costs without any rule, and `prices` what each operator does."""
        with nogil:
            self.costs.assign(&starts[0], &starts[0] + self.n_facts)
            self.prices.assign(start_of(prices), start_of(prices) + prices.shape[0])
            self._explore()

    def estimates(self, const uint64_t[:, ::1] states, const float[::1] prices, double[:, ::1] out):
        """Write the cost of a relaxed plan from each state to each goal."""
        cdef int state, goal, fact
        with nogil:
            self.prices.assign(start_of(prices), start_of(prices) + prices.shape[0])
            for state in range(states.shape[0]):
                self._enter(&states[state, 0])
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

    def plans(self, int n_goals, const float[::1] prices, float[:, ::1] used=None, float[:, ::1] touched=None):
        """The cost of a relaxed plan for each goal, at these prices. It adds 1 to its row of `used` for each of its
        operators, and of `touched` for each fact that it needs.
        """
        totals = np.empty(n_goals)
        cdef double[::1] total = totals
        cdef bint counting = used is not None
        cdef int goal, fact, rule, at
        with nogil:
            for goal in range(n_goals):
                fact = self.first_goal + goal
                total[goal] = self._trace(&fact, 1, start_of(prices))
                if not counting:
                    continue
                for rule in self.plan:
                    if self.rules[rule].number >= 0 and self.operator_seen[self.rules[rule].number] == self.stamp:
                        self.operator_seen[self.rules[rule].number] = 0
                        used[goal, self.rules[rule].number] += 1
                    for at in range(self.rules[rule].needs, self.rules[rule].gives):
                        if self.fact_seen[self.lists[at]] == self.stamp:
                            self.fact_seen[self.lists[at]] = 0
                            touched[goal, self.lists[at]] += 1
        return totals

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

    cdef int _enter(self, const uint64_t* state) except -1 nogil:
        """Explore from a packed state. Derived atoms count as false, and are derived again."""
        cdef int atom
        self.costs.assign(self.n_facts, INFINITY)
        for atom in range(self.first_goal // 2):
            self.costs[2 * atom + (atom >= self.n_atoms or not state[atom >> 6] >> (atom & 63) & 1)] = 0
        return self._explore()

    cdef int _explore(self) except -1 nogil:
        """From the start costs in `costs`."""
        cdef priority_queue[int64_t] queue
        cdef float* costs = self.costs.data()
        cdef const int* lists = self.lists.data()
        cdef Progress* progress
        cdef Rule* rule
        cdef int fact, at, given
        cdef int64_t top
        cdef float cost
        self.progress = self.initial
        self.supporters.assign(self.n_facts, -1)
        self.stack = self.unconditional  # The rules that have all that they need.
        for fact in range(self.n_facts):
            if costs[fact] == 0:  # Most facts are free, and need not wait their turn.
                for at in range(self.user_offsets[fact], self.user_offsets[fact + 1]):
                    self.progress[self.users[at]].missing -= 1
                    if not self.progress[self.users[at]].missing:
                        self.stack.push_back(self.users[at])
            elif costs[fact] < INFINITY:
                queue.push(entry(costs[fact], fact))
        while True:
            for given in self.stack:
                rule = &self.rules[given]
                cost = min(MOST, self.progress[given].cost + (self.prices[rule.number] if rule.number >= 0 else 0))
                for at in range(rule.gives, rule.end):
                    if cost < costs[lists[at]]:
                        costs[lists[at]], self.supporters[lists[at]] = cost, given
                        if self.user_offsets[lists[at]] < self.user_offsets[lists[at] + 1]:
                            queue.push(entry(cost, lists[at]))
            self.stack.clear()
            if queue.empty():
                return 0
            top, fact = queue.top(), <int>(-queue.top() & 0x7FFFFFFF)
            queue.pop()
            if top == entry(costs[fact], fact):
                for at in range(self.user_offsets[fact], self.user_offsets[fact + 1]):
                    progress = &self.progress[self.users[at]]
                    progress.cost += costs[fact]
                    progress.missing -= 1
                    if not progress.missing:
                        self.stack.push_back(self.users[at])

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
        self.rules.push_back(Rule(needs, gives, self.lists.size(), number))
        self.initial.push_back(Progress(0, gives - needs))
        return 0

    cdef int _index(self) except -1:
        """List the rules that need each fact."""
        cdef int number, at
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
        self.rule_seen.resize(self.rules.size())
        self.fact_seen.resize(self.n_facts)
        return 0
