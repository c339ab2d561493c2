"""What several goal seekers do in each state.

A layer is one seeker, with costs-to-go h. From a state s at which it has not arrived, it takes the transition e with

    P(e | s) = (1 − lapse) · softmax_e(−β · (price[e] + h[target[e]])) + lapse / degree(s).

Where it has arrived, it stays but for a lapse. A state's probabilities are computed when it is first left, in
O(degree · layers), so an action log touches little of a large graph.
"""

cimport cython
from libc.math cimport INFINITY, exp
from libc.stdint cimport uint8_t

from plansight.runtime._vector cimport LANES

import numpy as np

from plansight.runtime.workspace import borrow


@cython.final
cdef class Policy:
    def __init__(self, graph, to_go, arrived, double beta, double lapse, prices):
        self.offsets, self.targets, self.prices = graph.offsets, graph.targets, prices
        self.to_go, self.arrived, self.beta, self.lapse = to_go, arrived.view(np.uint8), beta, lapse
        self.layers = to_go.shape[1]
        self.width = self.layers if self.layers <= 2 else 4 if self.layers <= 4 else (self.layers - 1 | LANES - 1) + 1
        shapes = (graph.n_transitions + 1, self.width), (graph.n_states, self.width)
        self.chances, self.rests = borrow(self, np.float64, *shapes)
        self.kinds = np.zeros(graph.n_states, np.uint8)
        self.scratch.resize(3 * self.layers)

    def choices(self, int state, Py_ssize_t layer):
        """The probability of each transition from a state."""
        self.decide(&state, 1)
        return [self.chances[edge, layer] for edge in range(self.offsets[state], self.offsets[state + 1])]

    cdef void decide(self, const int* states, Py_ssize_t count) noexcept nogil:
        cdef const uint8_t* kinds = &self.kinds[0]
        cdef Py_ssize_t i
        for i in range(count):
            if kinds[states[i]] == UNDECIDED:
                self._decide(states[i])

    cdef void _decide(self, int state) noexcept nogil:
        cdef int first = self.offsets[state], end = self.offsets[state + 1], edge
        cdef double* sums = self.scratch.data()
        cdef double* lapses = sums + self.layers
        cdef double* best = lapses + self.layers
        cdef double regret, staying = 1 - self.lapse if first < end else 1
        cdef Py_ssize_t k
        self.kinds[state] = MOVING
        for k in range(self.layers):
            sums[k], best[k] = 0, INFINITY
            lapses[k] = self.lapse / (end - first) if self.to_go[state, k] < INFINITY else 0
            if self.arrived[state, k]:
                self.kinds[state] = RESTING
        for k in range(self.width if self.kinds[state] == RESTING else 0):
            self.rests[state, k] = staying if k < self.layers and self.arrived[state, k] else 0
        for edge in range(first, end):
            for k in range(self.layers, self.width):
                self.chances[edge, k] = 0
            for k in range(self.layers):
                self.chances[edge, k] = self.prices[edge] + self.to_go[self.targets[edge], k]
                best[k] = min(best[k], self.chances[edge, k])
        for edge in range(first, end):
            for k in range(self.layers):
                regret = self.chances[edge, k] - best[k]
                if self.arrived[state, k] or not regret < INFINITY:
                    self.chances[edge, k] = 0
                else:
                    self.chances[edge, k] = exp(-self.beta * regret) if regret else 1
                sums[k] += self.chances[edge, k]
        for k in range(self.layers):
            sums[k] = (1 - self.lapse) / sums[k] if sums[k] else 0
        for edge in range(first, end):
            for k in range(self.layers):
                self.chances[edge, k] = self.chances[edge, k] * sums[k] + lapses[k]
