"""Whole intents from labels that still have undecided leaves. It costs a sort of its members for each way to one."""

cimport cython
from libcpp.algorithm cimport sort
from libcpp.unordered_map cimport unordered_map
from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport SYMBOL_MASK
from plansight.compiler.tasks._pool cimport cells, intern, width
from plansight.compiler.tasks._progression cimport Progression

import numpy as np

# A leaf that is being decided, and how to go back to before it.
cdef struct Branch:
    int leaf, rule, end, best
    size_t n_members, n_open
    int head
    double share

cdef struct Open:
    int leaf, following


@cython.final
cdef class Decider:
    """Shares out a label's weight by `chances`: each rule's probability, given that its task is finished."""

    cdef Progression progression
    cdef const double[::1] chances
    cdef unordered_map[int, double] counts
    cdef unordered_map[int, int] bests
    cdef vector[double] weights
    cdef vector[int] found, members, scratch
    cdef vector[Open] leaves  # Linked lists of undecided leaves, which branches share.

    def __init__(self, Progression progression, const double[::1] chances):
        self.progression, self.chances = progression, chances

    def count(self, const int[::1] labels):
        """The ways to decide them."""
        cdef double total = 0, product
        cdef int at, i
        for at in range(labels.shape[0]):
            product = 1
            for i in range(width(&self.progression.labels, labels[at])):
                product *= self._count(cells(&self.progression.labels, labels[at])[i])
            total += product
        return total

    def decide(self, const int[::1] labels, const double[::1] weights, double least, long long budget):
        """The whole labels and their weights; None past the budget. Below `least`, only the best rule is followed."""
        cdef int at, label
        cdef long long left = budget
        for at in range(labels.shape[0] if least else 0):  # Listing costs far more than finding that they are too many.
            left = self._decide(labels[at], weights[at], least, left, False)
        if not left:
            return None
        for at in range(labels.shape[0]):
            budget = self._decide(labels[at], weights[at], least, budget, True)
        whole, totals = np.empty(self.found.size(), np.int32), np.empty(self.found.size())
        cdef int[::1] whole_view = whole
        cdef double[::1] totals_view = totals
        for at in range(<int>self.found.size()):
            label = self.found[at]
            whole_view[at], totals_view[at], self.weights[label] = label, self.weights[label], 0
        self.found.clear()
        return (whole, totals) if budget > 0 else None

    cdef long long _decide(self, int label, double share, double least, long long budget, bint listing) except -1:
        """Depth first. Returns what is left of the budget."""
        cdef vector[Branch] branches
        cdef Branch* branch
        cdef int head, i
        self.members.clear()
        self.leaves.clear()
        self.scratch.clear()
        for i in range(width(&self.progression.labels, label)):
            self.scratch.push_back(cells(&self.progression.labels, label)[i])
        head = self._take_scratch(-1)
        while budget > 0:
            budget -= 1
            if head < 0:
                budget -= self.members.size() // 16
                if listing:
                    self._add(share)
            else:
                branches.push_back(
                    Branch(self.leaves[head].leaf, 0, 0, -1, self.members.size(), self.leaves.size(), 0, share)
                )
                branch = &branches.back()
                branch.head, branch.rule = self.leaves[head].following, self._first_rule(branch.leaf)
                branch.end = self._first_rule(branch.leaf + 1)
                branch.best = self._best_rule(branch.leaf)
                if branch.best >= 0 and share * self.chances[branch.best] < least:
                    branch.rule, branch.end = branch.best, branch.best + 1
            while not branches.empty():
                branch = &branches.back()
                if branch.rule == branch.end:
                    branches.pop_back()
                    continue
                i, share = branch.rule, branch.share * self.chances[branch.rule]
                branch.rule += 1
                if i == branch.best or (self.chances[i] and share >= least):
                    self.members.resize(branch.n_members)
                    self.leaves.resize(branch.n_open)
                    self.scratch.clear()
                    self.progression.list_members(branch.leaf, i, &self.scratch)
                    head = self._take_scratch(branch.head)
                    break
            else:
                break
        return max(budget, 0)

    cdef int _take_scratch(self, int head) except -2:
        for leaf in self.scratch:
            if leaf <= SYMBOL_MASK:
                self.members.push_back(leaf)
            else:
                self.leaves.push_back(Open(leaf, head))
                head = self.leaves.size() - 1
        return head

    cdef int _add(self, double share) except -1:
        self.scratch = self.members
        sort(self.scratch.begin(), self.scratch.end())
        cdef int label = intern(&self.progression.labels, self.scratch.data(), self.scratch.size())
        if label >= <int>self.weights.size():
            self.weights.resize(2 * label + 1)
        if not self.weights[label]:
            self.found.push_back(label)
        self.weights[label] += max(share, 1e-300)
        return 0

    cdef double _count(self, int leaf) except -1:
        cdef vector[int] members
        cdef double total = 0, product
        cdef int rule
        if leaf <= SYMBOL_MASK:
            return 1
        if not self.counts.count(leaf):
            for rule in range(self._first_rule(leaf), self._first_rule(leaf + 1)):
                members.clear()
                self.progression.list_members(leaf, rule, &members)
                product = 1
                for member in members:
                    product = min(product * self._count(member), 1e100)
                total += product
            self.counts[leaf] = total
        return self.counts[leaf]

    cdef int _best_rule(self, int leaf) except -2:
        """−1 if none has a chance."""
        cdef int rule, best = -1
        if not self.bests.count(leaf):
            for rule in range(self._first_rule(leaf), self._first_rule(leaf + 1)):
                if self.chances[rule] > (self.chances[best] if best >= 0 else 0):
                    best = rule
            self.bests[leaf] = best
        return self.bests[leaf]

    cdef int _first_rule(self, int leaf) noexcept:
        cdef int task = (leaf & SYMBOL_MASK) - self.progression.n_actions
        return self.progression.rule_offsets[self.progression.choice_offsets[task]]
