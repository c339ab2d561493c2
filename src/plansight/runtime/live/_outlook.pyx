"""What comes next: each action's probability, and the actions in order."""

from libc.math cimport rint
from libcpp.algorithm cimport sort
from libcpp.pair cimport pair
from libcpp.vector cimport vector

import numpy as np

cdef double FAINT = 1e-15  # A state that is less likely cannot matter to an action that is listed.


def at_random(graph, const double[::1] chances):
    """total[a] = Σ chances[s] / degree(s), over the transitions by `a`. O(states + the likely states' transitions)."""
    totals = np.zeros(graph.model.n_actions)
    cdef const int[::1] offsets = graph.offsets, actions = graph.actions
    cdef double[::1] total = totals
    cdef double share, faint = FAINT
    cdef Py_ssize_t state, edge
    with nogil:
        for state in range(chances.shape[0]):
            if chances[state] > faint:
                share = chances[state] / (offsets[state + 1] - offsets[state])
                for edge in range(offsets[state], offsets[state + 1]):
                    total[actions[edge]] += share
    return totals


def ranked(const double[::1] chances, double least):
    """The places of those above `least`, best first, and their values to 12 decimals. A tie goes to the lower place."""
    cdef vector[pair[double, int]] order
    cdef int at
    for at in range(chances.shape[0]):
        if chances[at] > least:
            order.push_back(pair[double, int](rint(-1e12 * chances[at]), at))
    sort(order.begin(), order.end())
    return [each.second for each in order], [each.first / -1e12 for each in order]
