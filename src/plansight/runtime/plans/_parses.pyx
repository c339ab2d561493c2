"""What a chart's items add up to: the weight of each intent, and the events of the best derivation."""

cimport cython
from libc.math cimport INFINITY, log
from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport SYMBOL_MASK
from plansight.compiler.tasks._pool cimport cells, size, width
from plansight.compiler.tasks._progression cimport Progression
from plansight.runtime.plans._chart cimport NOTHING, Chart, Flow, Item, Step
from plansight.runtime.plans._logarithms cimport add_logs

import numpy as np

# What has come up to a call or a label. `step` ends its best part, which goes on in the call `below` if there is one.
cdef struct Sum:
    double total, pending, best
    int step, below


@cython.final
cdef class Outlook:
    """The weight of each label in a frame, times the estimated chance of finishing. O(the waiters under way)."""

    cdef Chart chart
    cdef vector[Sum] calls, labels
    cdef double scale

    def __init__(self, Chart chart, int frame):
        cdef Sum nothing = Sum(-INFINITY, -INFINITY, -INFINITY, NOTHING, NOTHING)
        cdef Item item
        cdef int call, at, last = -1, _sweep
        cdef double share
        cdef bint again = True
        self.chart, self.scale = chart, chart.scales[frame]
        for item in chart.frames[frame]:
            last = max(last, item.place.owner)
        self.calls.resize(chart.calls.size() if last >= 0 else 0, nothing)
        self.labels.resize(size(&chart.progression.labels), nothing)
        for item in chart.frames[frame]:
            self._add(&item, 0, 0, NOTHING)
        for _sweep in range(2000):  # Only left recursion takes more than a few.
            again = False
            for call in range(<int>self.calls.size() - 1, -1, -1):
                share = self.calls[call].pending
                if share > self.calls[call].total - (7 if chart.pruned else 30):
                    again = True
                    self.calls[call].pending = -INFINITY
                    self.calls[call].total = add_logs(self.calls[call].total, share)
                    at = chart.calls[call].waiters
                    while at != NOTHING:
                        self._add(&chart.waiters[at], share, self.calls[call].best, call)
                        at = chart.waiters[at].link
            if not again:
                break

    def rows(self):
        """A row for each label that has weight: the label, its log weight, and the best path's."""
        cdef vector[double] rows = [0]
        cdef size_t label
        for label in range(self.labels.size()):
            if self.labels[label].pending > -INFINITY:
                rows.push_back(label)
                rows.push_back(self.labels[label].pending + self.scale)
                rows.push_back(self.labels[label].best)
        return np.array(<double[:rows.size()]>rows.data())[1:].reshape(-1, 3)

    def steps(self, int label):
        """Where the best derivation of a label has got to, in each of the calls that are under way."""
        cdef Sum part = self.labels[label]
        steps = [part.step]
        while part.below != NOTHING:
            part = self.calls[part.below]
            steps.append(part.step)
        return steps

    cdef int _add(self, const Item* item, double share, double best, int below) except -1:
        cdef int owner = item.place.owner
        cdef Sum* into = &self.calls[owner] if owner >= 0 else &self.labels[~owner]
        cdef double survival = self.chart.traits(item.place.network).survival
        into.pending = add_logs(into.pending, share + log(item.weight) + survival)
        best += item.best + survival
        if best > into.best + 1e-9:
            into.best, into.step, into.below = best, item.step, below
        return 0


@cython.final
cdef class Decider:
    """Shares out the weight of labels with undecided leaves, by each rule's probability given that it finishes."""

    cdef Progression progression
    cdef const double[::1] chances
    cdef vector[double] weights
    cdef vector[int] found

    def __init__(self, Progression progression, const double[::1] chances):
        self.progression, self.chances = progression, chances

    def decide(self, const int[::1] labels, const double[::1] weights, double least, long long budget):
        """The whole labels and their weights; None past the budget. Below `least`, only the best rule is followed."""
        cdef vector[int] stack
        cdef vector[double] shares
        cdef int label, last, leaf, task, rule, best
        cdef double share
        cdef Progression progression = self.progression
        for label in range(labels.shape[0]):
            stack.push_back(labels[label])
            shares.push_back(weights[label])
        while not stack.empty() and budget > 0:
            label, share = stack.back(), shares.back()
            stack.pop_back()
            shares.pop_back()
            budget -= 1 + width(&progression.labels, label) // 16
            last = width(&progression.labels, label) - 1
            leaf = cells(&progression.labels, label)[last] if last >= 0 else 0
            if leaf <= SYMBOL_MASK:
                if label >= <int>self.weights.size():
                    self.weights.resize(2 * label + 1)
                if not self.weights[label]:
                    self.found.push_back(label)
                self.weights[label] += max(share, 1e-300)
                continue
            task, best = (leaf & SYMBOL_MASK) - progression.n_actions, -1
            for rule in range(self._first_rule(task), self._first_rule(task + 1)):
                if self.chances[rule] > (self.chances[best] if best >= 0 else 0):
                    best = rule
            for rule in range(self._first_rule(task), self._first_rule(task + 1)):
                if rule == best or (self.chances[rule] and share * self.chances[rule] >= least):
                    stack.push_back(progression.relabel(label, leaf, rule))
                    shares.push_back(share * self.chances[rule])
        whole, totals = np.empty(self.found.size(), np.int32), np.empty(self.found.size())
        cdef int[::1] whole_view = whole
        cdef double[::1] totals_view = totals
        for rule in range(<int>self.found.size()):
            label = self.found[rule]
            whole_view[rule], totals_view[rule], self.weights[label] = label, self.weights[label], 0
        self.found.clear()
        return (whole, totals) if stack.empty() else None

    cdef int _first_rule(self, int task) noexcept:
        return self.progression.rule_offsets[self.progression.choice_offsets[task]]


def events(Chart chart, steps):
    """The derivations that end in these steps, one after another: a row (slot, rule or ~action, frame) an event."""
    cdef vector[int] stack = steps, rows = [0]
    cdef Step step
    while not stack.empty():  # From the last event to the first.
        step = chart.steps[stack.back()]
        stack.pop_back()
        if step.slot != NOTHING:
            rows.push_back(step.frame)
            rows.push_back(step.rule)
            rows.push_back(step.slot)
        if step.previous != NOTHING:
            stack.push_back(step.previous)
        if step.child != NOTHING:
            stack.push_back(step.child)
    return np.array(<int[:rows.size()]>rows.data())[:0:-1].reshape(-1, 3).copy()


def expected_uses(Chart chart, const int[::1] ends, const double[::1] shares):
    """The rules in the derivations that end in these steps with these probabilities: each with a state and a count.

    What passes through a step goes back to each of the flows into it, in proportion to their amounts.
    """
    cdef size_t n_steps = chart.steps.size(), i
    cdef vector[double] totals = vector[double](n_steps), pending = vector[double](n_steps)
    cdef vector[int] first = vector[int](n_steps, NOTHING), following = vector[int](chart.flows.size())
    counts, listed = np.zeros(chart.flows.size()), np.empty((2, chart.flows.size()), np.int32)
    cdef double[::1] uses = counts
    cdef int[:, ::1] rows = listed
    cdef Flow flow
    cdef int step, at
    cdef double share, part
    cdef bint again = True
    for i in range(chart.flows.size()):
        flow = chart.flows[i]
        totals[flow.target] += flow.amount
        following[i], first[flow.target], rows[0, i], rows[1, i] = first[flow.target], i, flow.rule, flow.state
    for step in range(ends.shape[0]):
        pending[ends[step]] += shares[step]
    while again:
        again = False
        for step in range(<int>n_steps - 1, -1, -1):
            if pending[step] > 1e-10:
                share, pending[step], at, again = pending[step], 0, first[step], True
                while at != NOTHING:
                    flow = chart.flows[at]
                    part = share * flow.amount / totals[step]
                    uses[at] += part
                    if flow.previous != NOTHING:
                        pending[flow.previous] += part
                    if flow.child != NOTHING:
                        pending[flow.child] += part
                    at = following[at]
    taken = (listed[0] >= 0) & (counts > 0)
    return listed[0, taken], listed[1, taken], counts[taken]
