"""Prefix and sentence probabilities of any context-free grammar (Stolcke 1995), in log space.

An item's `inner` is the weight of what its rule has read, and a goal's `forward` that of the prefix up to its being
predicted. Their product, over the items that await a label, is the weight of the prefix that ends in that label. Left
recursion and cycles of rules are summed by an agenda. A prefix fixes the state, so guards are tested as tasks are
predicted. A column costs the square of the prefix's length at worst, and usually only the size of the grammar.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libcpp.algorithm cimport sort
from libcpp.vector cimport vector

from plansight._logarithms cimport plus
from plansight.compiler.sentences._agenda cimport Agenda
from plansight.compiler.tasks._progression cimport Progression, Range

cdef enum:
    ENDLESS = 1 << 29
    MAX_SWEEPS = 100000


cdef bint by_awaited(const Item& a, const Item& b) noexcept nogil:
    return a.awaited < b.awaited


@cython.final
cdef class Chart:
    def __init__(self, rules, const double[::1] biases, bint prior, bint summing):
        """Rules weigh their `biases` and, with `prior`, their probabilities. Without `summing`, the best counts."""
        self.progression, self.agenda = Progression(rules.model), Agenda(summing)
        self.prior, self.summing, self.n_actions, self.biases = prior, summing, rules.n_actions, biases
        self.offsets, self.symbols, self.shortest = rules.offsets, rules.symbols, rules.shortest
        self.predicted.resize(rules.n_symbols, -1)
        self.restart()

    cdef int restart(self) except -1 nogil:
        """Column 0 is the empty prefix's, and goal 0 the root."""
        self.items.clear()
        self.goals.clear()
        self.columns.clear()
        self.places.clear()
        self.agenda.add(self._goal(self.progression.root, 0), 0, 0)
        return self._predict(0, 0, 0, self._empty(self.progression.root, 0))

    cdef int extend(self, int column, int label) except -1 nogil:
        """The new column, for a label that `expect` gave."""
        cdef Column before = self.columns[column]
        cdef int state = self.progression.after(before.state, label), at, goal
        cdef size_t first = self.items.size()
        cdef double gain, sentence = -INFINITY
        cdef Item item
        self.places.clear()
        for at in range(self._find(before.first, before.end, label), self._find(before.first, before.end, label + 1)):
            item = self.items[at]
            item.dot += 1
            self._advance(item, state, True)
        while self.agenda.pop(&goal, &gain):  # The latest goals first, so that each is seldom completed twice.
            if goal == 0:
                sentence = plus(sentence, gain, self.summing)
            for at in range(self.goals[goal].first, self.goals[goal].end):
                item = self.items[at]
                item.dot, item.inner = item.dot + 1, item.inner + gain
                self._advance(item, state, True)
        self.agenda.clear()
        return self._predict(state, before.depth + 1, first, sentence)

    cdef int expect(self, int column, vector[Expected]* found) except -1 nogil:
        cdef Column here = self.columns[column]
        cdef const Item* item
        cdef int at
        found.clear()
        for at in range(here.first, self._find(here.first, here.end, self.n_actions)):
            item = &self.items[at]
            if found.empty() or found.back().label != item.awaited:
                if self.progression.after(here.state, item.awaited) < 0:
                    continue
                found.push_back(Expected(item.awaited, ENDLESS, -INFINITY))
            found.back().forward = plus(found.back().forward, self.goals[item.goal].forward + item.inner, self.summing)
            found.back().rest = min(found.back().rest, self._rest(item))
        return 0

    cdef int _advance(self, Item item, int state, bint completing) except -1 nogil:
        """Add an item, and those that follow if the tasks that it awaits are empty."""
        cdef int* place
        while item.inner > -INFINITY:
            self.work += 4
            if item.dot == self.offsets[item.rule + 1]:
                return self.agenda.add(item.goal, item.inner, self.goals[item.goal].depth) if completing else 0
            item.awaited = self.symbols[item.dot]
            place = &self.places[<int64_t>item.goal << 32 | item.dot] if completing else NULL
            if completing and place[0]:
                self.items[place[0] - 1].inner = plus(self.items[place[0] - 1].inner, item.inner, self.summing)
            else:
                self.items.push_back(item)
                if completing:
                    place[0] = self.items.size()
            item.dot, item.inner = item.dot + 1, item.inner + self._empty(item.awaited, state)
        return 0

    cdef int _predict(self, int state, int depth, size_t first, double sentence) except -1 nogil:
        """Finish the column whose items begin at `first`. Until they are sorted, a goal's range is its own items."""
        cdef size_t first_goal = 0 if depth == 0 else self.goals.size(), at
        cdef int goal, option, rule, rest
        cdef double gain
        cdef Range options
        cdef Item item
        for at in range(first, self.items.size()):
            item = self.items[at]
            if item.awaited >= self.n_actions:
                gain = self.goals[item.goal].forward + item.inner
                self.agenda.add(self._goal(item.awaited, depth), gain, 0)
        while self.agenda.pop(&goal, &gain):
            if self.goals[goal].first < 0:
                options = self.progression.options(self.goals[goal].symbol, state)[0]
                self.goals[goal].first = self.items.size()
                for option in range(options.first, options.end):
                    rule = self.progression.listed[option].rule
                    self._advance(Item(0, self.offsets[rule], rule, goal, self._weight(option)), state, False)
                self.goals[goal].end = self.items.size()
            self.work += 2 + self.goals[goal].end - self.goals[goal].first
            for option in range(self.goals[goal].first, self.goals[goal].end):
                item = self.items[option]
                if item.awaited >= self.n_actions:
                    self.agenda.add(self._goal(item.awaited, depth), gain + item.inner, 0)

        cdef bint changed = True
        while changed:
            changed = False
            for at in range(first, self.items.size()):
                if self.items[at].awaited >= self.n_actions:
                    goal, rest = self.predicted[self.items[at].awaited], self._rest(&self.items[at])
                    if rest < self.goals[goal].rest:
                        self.goals[goal].rest, changed = rest, True
        sort(self.items.begin() + first, self.items.end(), by_awaited)
        for at in range(first_goal, self.goals.size()):
            goal = self.goals[at].symbol
            self.goals[at].forward, self.predicted[goal] = self.agenda.entries[at].total, -1
            self.goals[at].first = self._find(first, self.items.size(), goal)
            self.goals[at].end = self._find(first, self.items.size(), goal + 1)
        self.agenda.clear()
        sentence = sentence if self.progression.at_goal(state) else -INFINITY
        self.columns.push_back(Column(state, depth, first, self.items.size(), sentence))
        return self.columns.size() - 1

    cdef int _goal(self, int symbol, int depth) except -1 nogil:
        if self.predicted[symbol] < 0:
            self.predicted[symbol] = self.goals.size()
            self.goals.push_back(Goal(symbol, depth, -1, -1, 0 if self.goals.empty() else ENDLESS, -INFINITY))
        return self.predicted[symbol]

    cdef double _empty(self, int symbol, int state) except? 1 nogil:
        """The weight of a task's coming to nothing in a state: the least fixed point over the tasks that it may use."""
        cdef int64_t key = <int64_t>state << 32
        if self.shortest[symbol]:
            return -INFINITY
        if self.empties.count(key | symbol):
            return self.empties[key | symbol]
        cdef vector[int] tasks
        cdef int option, rule, at, task
        cdef size_t done
        cdef double total, weight
        cdef Range options
        cdef bint changed
        tasks.push_back(symbol)
        self.empties[key | symbol] = -INFINITY
        for _ in range(MAX_SWEEPS):
            changed, done = False, 0
            while done < tasks.size():
                task, total, done = tasks[done], -INFINITY, done + 1
                options = self.progression.options(task, state)[0]
                for option in range(options.first, options.end):
                    rule, weight = self.progression.listed[option].rule, self._weight(option)
                    for at in range(self.offsets[rule], self.offsets[rule + 1]):
                        if self.shortest[self.symbols[at]]:
                            weight = -INFINITY
                            break
                        if not self.empties.count(key | self.symbols[at]):
                            self.empties[key | self.symbols[at]], changed = -INFINITY, True
                            tasks.push_back(self.symbols[at])
                        weight += self.empties[key | self.symbols[at]]
                    total = plus(total, weight, self.summing)
                changed |= total > self.empties[key | task] + 1e-15
                self.empties[key | task] = min(total, 0)
            if not changed:
                break
        return self.empties[key | symbol]

    cdef double _weight(self, int option) noexcept nogil:
        cdef double bias = self.biases[self.progression.listed[option].rule]
        return bias + self.progression.listed[option].log_probability if self.prior else bias

    cdef int _rest(self, const Item* item) noexcept nogil:
        """The fewest labels that must follow the symbol that an item awaits."""
        cdef int at, rest = self.goals[item.goal].rest
        for at in range(item.dot + 1, self.offsets[item.rule + 1]):
            rest = min(rest + self.shortest[self.symbols[at]], ENDLESS)
        return rest

    cdef int _find(self, int first, int end, int symbol) noexcept nogil:
        """The first item that awaits this symbol or a later one."""
        cdef int middle
        while first < end:
            middle = (first + end) // 2
            if self.items[middle].awaited < symbol:
                first = middle + 1
            else:
                end = middle
        return first
