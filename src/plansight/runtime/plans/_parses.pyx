"""What a chart's items add up to: the weight of each label, and the events of derivations."""

cimport cython
from libc.math cimport INFINITY, log
from libcpp.vector cimport vector

from plansight._logarithms cimport add_logs
from plansight.compiler.tasks._pool cimport Pool, cells, empty, intern
from plansight.runtime.plans._chart cimport NOTHING, Chart, Flow, Item, Step

import numpy as np

# What has come up to a call or a label. `step` ends its best part, which goes on in the call `below` if there is one.
cdef struct Sum:
    double total, pending, best
    int step, below


cdef inline Sum nothing() noexcept:
    return Sum(-INFINITY, -INFINITY, -INFINITY, NOTHING, NOTHING)


@cython.final
cdef class Outlook:
    """The weight of each label in a frame, times the estimated chance of finishing. O(the waiters under way)."""

    cdef Chart chart
    cdef vector[Sum] calls, labels
    cdef Pool met  # The label of each of `labels`.
    cdef double scale

    def __init__(self, Chart chart, int frame):
        cdef Item item
        cdef int call, at, last = -1, _sweep
        cdef double share
        cdef bint again = True
        self.chart, self.scale = chart, chart.scales[frame]
        for item in chart.frames[frame]:
            last = max(last, item.place.owner)
        self.calls.resize(chart.calls.size() if last >= 0 else 0, nothing())
        empty(&self.met)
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
        cdef size_t at
        for at in range(self.labels.size()):
            if self.labels[at].pending > -INFINITY:
                rows.push_back(cells(&self.met, at)[0])
                rows.push_back(self.labels[at].pending + self.scale)
                rows.push_back(self.labels[at].best)
        return np.array(<double[:rows.size()]>rows.data())[1:].reshape(-1, 3)

    def steps(self, int label):
        """Where the best derivation of a label has got to, in each of the calls that are under way."""
        cdef Sum part = self._of_label(label)[0]
        steps = [part.step]
        while part.below != NOTHING:
            part = self.calls[part.below]
            steps.append(part.step)
        return steps

    cdef Sum* _of_label(self, int label) except NULL:
        cdef int at = intern(&self.met, &label, 1)
        if at == <int>self.labels.size():
            self.labels.push_back(nothing())
        return &self.labels[at]

    cdef int _add(self, const Item* item, double share, double best, int below) except -1:
        cdef int owner = item.place.owner
        cdef Sum* into = &self.calls[owner] if owner >= 0 else self._of_label(~owner)
        cdef double survival = self.chart.guide.traits(item.place.network).survival
        into.pending = add_logs(into.pending, share + log(item.weight) + survival)
        best += item.best + survival
        if best > into.best + 1e-9:
            into.best, into.step, into.below = best, item.step, below
        return 0


def events(Chart chart, steps):
    """The best derivations of these steps, one after another: a row (slot, rule or ~action, frame) an event."""
    cdef vector[int] stack = steps, rows = [0]
    while not stack.empty():
        unwind(chart.steps[stack.back()], stack, rows)
    return forwards(rows)


cdef int unwind(Step step, vector[int]& stack, vector[int]& rows) except -1:
    """Replace the top of the stack by what leads to it. Events come out from the last to the first."""
    stack.pop_back()
    if step.slot != NOTHING:
        rows.push_back(step.frame)
        rows.push_back(step.rule)
        rows.push_back(step.slot)
    if step.previous != NOTHING:
        stack.push_back(step.previous)
    if step.child != NOTHING:
        stack.push_back(step.child)
    return 0


cdef object forwards(vector[int]& rows):
    return np.array(<int[:rows.size()]>rows.data())[:0:-1].reshape(-1, 3).copy()


@cython.final
cdef class Flows:
    """All the derivations in a recording chart. A step came about by each flow into it in proportion to its amount."""

    cdef Chart chart
    cdef vector[double] totals
    cdef vector[int] first, following

    def __init__(self, Chart chart):
        cdef int at, target
        self.chart = chart
        self.totals.resize(chart.steps.size())
        self.first.resize(chart.steps.size(), NOTHING)
        for at in range(<int>chart.flows.size()):
            target = chart.flows[at].target
            self.totals[target] += chart.flows[at].amount
            self.following.push_back(self.first[target])
            self.first[target] = at

    def draw(self, int end, random):
        """The events of a derivation of a step. `random()` gives a number from 0 to 1."""
        cdef vector[int] stack = [end], rows = [0]
        cdef int at
        cdef double left
        while not stack.empty():
            at, left = self.first[stack.back()], random() * self.totals[stack.back()]
            while at != NOTHING and self.following[at] != NOTHING and left > self.chart.flows[at].amount:
                left, at = left - self.chart.flows[at].amount, self.following[at]
            unwind(self.chart.steps[0] if at == NOTHING else self.chart.flows[at].step, stack, rows)
        return forwards(rows)

    def expected_uses(self, const int[::1] ends, const double[::1] shares):
        """The rules in the derivations that end in these steps with these probabilities: with states and counts."""
        cdef vector[double] pending = vector[double](self.totals.size())
        counts, listed = np.zeros(self.following.size()), np.empty((2, self.following.size()), np.int32)
        cdef double[::1] uses = counts
        cdef int[:, ::1] rows = listed
        cdef const Flow* flow
        cdef int step, at
        cdef double share, part
        cdef bint again = True
        for step in range(ends.shape[0]):
            pending[ends[step]] += shares[step]
        while again:
            again = False
            for step in range(<int>pending.size() - 1, -1, -1):
                if pending[step] > 1e-10:
                    share, pending[step], at, again = pending[step], 0, self.first[step], True
                    while at != NOTHING:
                        flow = &self.chart.flows[at]
                        part = share * flow.amount / self.totals[step]
                        if flow.step.slot != NOTHING and flow.step.rule >= 0:
                            uses[at] += part
                            rows[0, at], rows[1, at] = flow.step.rule, flow.state
                        if flow.step.previous != NOTHING:
                            pending[flow.step.previous] += part
                        if flow.step.child != NOTHING:
                            pending[flow.step.child] += part
                        at = self.following[at]
        return listed[0, counts > 0], listed[1, counts > 0], counts[counts > 0]
