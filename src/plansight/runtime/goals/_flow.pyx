"""The flow of probability along a state graph, for several goal seekers side by side.

A layer is one seeker, with costs-to-go h. From a state s at which it has not arrived, it takes the transition e with

    P(e | s) = (1 − lapse) · softmax_e(−β · (price[e] + h[target[e]])) + lapse / degree(s).

A state's probabilities are computed when it is first left. Mass is kept for the listed states alone, so a step costs
O(their transitions · layers): next to nothing for an action log, however large the graph.
"""

cimport cython
from libc.math cimport INFINITY, exp
from libcpp.vector cimport vector

from plansight._cpu cimport inlined

import numpy as np


@cython.final
cdef class Flow:
    """`pour`, `push` and `pull` add to a total, which `take` hands over. Masses have shape (states listed, layers)."""

    cdef const int[::1] offsets, targets, actions
    cdef const double[::1] prices
    cdef const double[:, ::1] to_go
    cdef const unsigned char[:, ::1] arrived
    cdef double beta, lapse
    cdef Py_ssize_t layers
    cdef double[:, ::1] policy, total
    cdef int[::1] rows  # Where each state's transitions start in `policy`, plus one; 0 until they are computed.
    cdef int[::1] slots  # The same for `total`. Both fill from the front, so memory that is not needed is not touched.
    cdef int n_rows
    cdef vector[int] listed
    cdef vector[double] scratch

    def __init__(self, graph, to_go, arrived, double beta, double lapse, prices):
        self.offsets, self.targets, self.actions, self.prices = graph.offsets, graph.targets, graph.actions, prices
        self.to_go, self.arrived, self.beta, self.lapse = to_go, arrived.view(np.uint8), beta, lapse
        self.layers = to_go.shape[1]
        self.policy, self.total = np.empty((graph.n_transitions + 1, self.layers)), np.empty(to_go.shape)
        self.rows, self.slots = np.zeros((2, graph.n_states), np.int32)
        self.scratch.resize(3 * self.layers)

    def choices(self, int state):
        """The probability of each transition from a state: shape (transitions, layers)."""
        self._policy(state)
        cdef int first = self.rows[state] - 1
        return np.asarray(self.policy[first:first + self.offsets[state + 1] - self.offsets[state]])

    def pour(self, const int[::1] states, const double[:, ::1] mass, double factor, bint resting=False):
        """Mass that stays where it is. With `resting`, only that of the seekers that have arrived and do not lapse."""
        cdef Py_ssize_t i, k
        cdef double* into
        cdef double staying
        with nogil:
            for i in range(states.shape[0]):
                if not resting:
                    add(self.layers, factor, &mass[i, 0], NULL, self._total(states[i]))
                    continue
                staying = factor * (1 - self.lapse if self.offsets[states[i]] < self.offsets[states[i] + 1] else 1)
                for k in range(self.layers):
                    if self.arrived[states[i], k]:
                        into = self._total(states[i])
                        into[k] += staying * mass[i, k]

    def push(self, const int[::1] states, const double[:, ::1] mass, double factor, const double[::1] likelihoods):
        """Mass that takes a transition, weighed by the likelihood of its action, if those are given."""
        cdef bint weighed = likelihoods is not None
        cdef const double* policy
        cdef double weight = factor
        cdef Py_ssize_t i
        cdef int edge
        with nogil:
            for i in range(states.shape[0]):
                policy = self._policy(states[i])
                for edge in range(self.offsets[states[i]], self.offsets[states[i] + 1]):
                    if weighed:
                        weight = factor * likelihoods[self.actions[edge]]
                    if weight:
                        add(self.layers, weight, &mass[i, 0], policy, self._total(self.targets[edge]))
                    policy += self.layers

    def pull(
        self, const int[::1] states, const double[:, ::1] mass, double factor, const double[::1] likelihoods, backward
    ):
        """The transpose of `push`, along the graph `backward`."""
        cdef const int[::1] offsets = backward.offsets, sources = backward.sources, edges = backward.edges
        cdef bint weighed = likelihoods is not None
        cdef const double* policy
        cdef double weight = factor
        cdef Py_ssize_t i
        cdef int at
        with nogil:
            for i in range(states.shape[0]):
                for at in range(offsets[states[i]], offsets[states[i] + 1]):
                    if weighed:
                        weight = factor * likelihoods[self.actions[edges[at]]]
                    if weight:
                        policy = self._policy(sources[at]) + (edges[at] - self.offsets[sources[at]]) * self.layers
                        add(self.layers, weight, &mass[i, 0], policy, self._total(sources[at]))

    def take(self, double least):
        """The states with more than `least` in some layer, and their mass."""
        found, masses = np.empty(self.listed.size(), np.int32), np.empty((self.listed.size(), self.layers))
        cdef int[::1] states = found
        cdef double[:, ::1] mass = masses
        cdef Py_ssize_t count = 0, i, k
        cdef double most
        with nogil:
            for i in range(states.shape[0]):
                self.slots[self.listed[i]], states[count], most = 0, self.listed[i], 0
                for k in range(self.layers):
                    mass[count, k] = self.total[i, k]
                    most = max(most, self.total[i, k])
                count += most > least
            self.listed.clear()
        return found[:count], masses[:count]

    def spending(self, const int[::1] states, const double[:, ::1] mass, int n_actions):
        """How much of the mass takes each action."""
        totals = np.zeros(n_actions)
        cdef double[::1] total = totals
        cdef const double* policy
        cdef Py_ssize_t i, k
        cdef int edge
        with nogil:
            for i in range(states.shape[0]):
                policy = self._policy(states[i])
                for edge in range(self.offsets[states[i]], self.offsets[states[i] + 1]):
                    for k in range(self.layers):
                        total[self.actions[edge]] += mass[i, k] * policy[k]
                    policy += self.layers
        return totals

    cdef inline double* _total(self, int state) except NULL nogil:
        cdef Py_ssize_t k
        if not self.slots[state]:
            for k in range(self.layers):
                self.total[self.listed.size(), k] = 0
            self.listed.push_back(state)
            self.slots[state] = self.listed.size()
        return &self.total[self.slots[state] - 1, 0]

    cdef inline const double* _policy(self, int state) noexcept nogil:
        if not self.rows[state]:
            self._decide(state)
        return &self.policy[self.rows[state] - 1, 0]

    cdef void _decide(self, int state) noexcept nogil:
        cdef int first = self.offsets[state], degree = self.offsets[state + 1] - first, row = self.n_rows, i
        cdef double* sums = self.scratch.data()
        cdef double* lapses = sums + self.layers
        cdef double* best = lapses + self.layers
        cdef double regret
        cdef Py_ssize_t k
        self.rows[state], self.n_rows = row + 1, row + degree
        for k in range(self.layers):
            sums[k], best[k] = 0, INFINITY
            lapses[k] = self.lapse / degree if self.to_go[state, k] < INFINITY else 0
        for i in range(degree):
            for k in range(self.layers):
                self.policy[row + i, k] = self.prices[first + i] + self.to_go[self.targets[first + i], k]
                best[k] = min(best[k], self.policy[row + i, k])
        for i in range(degree):
            for k in range(self.layers):
                regret = self.policy[row + i, k] - best[k]
                if self.arrived[state, k] or not regret < INFINITY:
                    self.policy[row + i, k] = 0
                else:
                    self.policy[row + i, k] = exp(-self.beta * regret) if regret else 1
                sums[k] += self.policy[row + i, k]
        for k in range(self.layers):
            sums[k] = (1 - self.lapse) / sums[k] if sums[k] else 0
        for i in range(degree):
            for k in range(self.layers):
                self.policy[row + i, k] = self.policy[row + i, k] * sums[k] + lapses[k]


cdef inline inlined add(
    Py_ssize_t size, double factor, const double* mass, const double* shares, double* total
) noexcept nogil:
    """In pieces of a fixed size, each of which is a vector: a loop over so few numbers would be left scalar."""
    cdef Py_ssize_t at = 0
    while at + 4 <= size:
        add_piece(4, at, factor, mass, shares, total)
        at += 4
    if size & 2:
        add_piece(2, at, factor, mass, shares, total)
    if size & 1:
        add_piece(1, size - 1, factor, mass, shares, total)


cdef inline inlined add_piece(
    int size, Py_ssize_t at, double factor, const double* mass, const double* shares, double* total
) noexcept nogil:
    cdef double sums[4]
    cdef int k
    for k in range(size):
        sums[k] = factor * mass[at + k]
    if shares != NULL:
        for k in range(size):
            sums[k] *= shares[at + k]
    for k in range(size):
        sums[k] += total[at + k]
    for k in range(size):
        total[at + k] = sums[k]
