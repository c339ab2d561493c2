"""Breadth-first enumeration of states with their remaining networks.

A transition is an action, with all the decompositions that lead down to it. Its probability sums over those:
a place passes its share on to the places that its ready leaves lead to, until what is left is negligible. A node costs
one move for each rule that applies on the way down.
"""

cimport cython
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport EMPTY, MAX_NESTING, Ready
from plansight.compiler.tasks._pool cimport Pool, cells, empty, intern, size
from plansight.compiler.tasks._progression cimport PLACE_CELLS, Place, Progression, Range

import numpy as np

cdef enum:
    MAX_DESCENT = 500_000  # Steps between one action and the next. Left recursion takes any number.
    MAX_SWEPT = 1_000_000_000

cdef double SETTLED = 1e-14  # Round a cycle of decompositions, what is less than this share of the sum is dropped.

ctypedef fused element:
    int
    double


cdef object copied(vector[element]& values):
    values.push_back(0)  # Cython has no view of nothing.
    array = np.array(<element[:values.size()]>values.data())[:values.size() - 1]
    values.pop_back()
    return array


@cython.final
cdef class Expansion:
    cdef readonly int n_expanded
    cdef readonly bint unbounded
    cdef Progression progression
    cdef Place start
    cdef Pool nodes, places, edges
    cdef vector[Ready] ready
    cdef vector[int] queue, offsets, targets, actions, finished
    cdef vector[double] pending, settled, weights, probabilities, endings

    def __init__(self, Progression progression):
        self.progression = progression
        progression.start(&self.start, -1)
        cdef Range options = progression.options(progression.root, 0)[0]
        if options.end - options.first == 1:  # So that a return to the initial network is a return to node 0.
            progression.decompose(&self.start, Ready(self.start.network, 0), progression.listed[options.first].rule)
        empty(&self.nodes)
        intern(&self.nodes, <int*>&self.start, 2)
        self.offsets.push_back(0)

    @property
    def n_nodes(self):
        return size(&self.nodes)

    @property
    def n_transitions(self):
        return self.targets.size()

    def advance(self, long long work):
        """Expand nodes until none is left, about `work` steps are done, or one proves `unbounded`."""
        with nogil:
            while work > 0 and self.n_expanded < size(&self.nodes) and not self.unbounded:
                work -= self._descend(self.n_expanded)
                self._file_edges()
                self.n_expanded += 1

    def tables(self):
        """Each node's state and network; then its offsets, targets, actions, probabilities, endings and goal flags."""
        arrays = copied(self.offsets), copied(self.targets), copied(self.actions), copied(self.probabilities)
        return copied(self.nodes.cells).reshape(-1, 2), *arrays, copied(self.endings), copied(self.finished) > 0

    cdef int _descend(self, int node) except -1 nogil:
        cdef Place place = self.start, after
        cdef Range options
        cdef Ready ready
        cdef size_t head = 0, steps = 0
        cdef int number, i
        cdef double share
        place.state, place.network = cells(&self.nodes, node)[0], cells(&self.nodes, node)[1]
        empty(&self.places)
        empty(&self.edges)
        self.queue.clear()
        self.pending.clear()
        self.settled.clear()
        self.weights.clear()
        self.endings.push_back(0)
        self.finished.push_back(False)
        self._reach(&place, 1)
        while head < self.queue.size():
            number = self.queue[head]
            head += 1
            place = (<const Place*>cells(&self.places, number))[0]
            share, self.pending[number] = self.pending[number], 0
            self.settled[number] += share
            steps += 1 + self.progression.networks.n_ready(place.network)
            if steps > MAX_DESCENT or self.progression.networks.depth(place.network) > MAX_NESTING:
                self.unbounded = True
                break
            if place.network == EMPTY and self.progression.at_goal(place.state):
                self.endings[node] += share
                self.finished[node] = True
            self.progression.list_focus(&place, &self.ready)
            share /= max(1, <int>self.ready.size())
            for ready in self.ready:
                after = place
                if ready.leaf >= self.progression.n_actions:
                    options = self.progression.options(ready.leaf, place.state)[0]
                    steps += options.end - options.first
                    for i in range(options.first, options.end):
                        after = place
                        self.progression.decompose(&after, ready, self.progression.listed[i].rule)
                        self._reach(&after, share * self.progression.listed[i].probability)
                elif self.progression.act(&after, ready):
                    after.first = ready.leaf
                    i = intern(&self.edges, <int*>&after, 3)
                    self.weights.resize(size(&self.edges))
                    self.weights[i] += share
        return steps

    cdef int _reach(self, const Place* place, double share) except -1 nogil:
        cdef int number = intern(&self.places, <const int*>place, PLACE_CELLS)
        if number == <int>self.pending.size():
            self.pending.push_back(0)
            self.settled.push_back(0)
        elif self.pending[number] == 0 and share <= SETTLED * self.settled[number]:
            return 0
        if self.pending[number] == 0:
            self.queue.push_back(number)
        self.pending[number] += max(share, 1e-300)
        return 0

    cdef int _file_edges(self) except -1 nogil:
        cdef vector[pair[int, int]] order
        cdef int edge
        for edge in range(size(&self.edges)):
            order.push_back(pair[int, int](cells(&self.edges, edge)[2], edge))
        sort(order.begin(), order.end())
        for edge in range(size(&self.edges)):
            self.actions.push_back(order[edge].first)
            self.targets.push_back(intern(&self.nodes, cells(&self.edges, order[edge].second), 2))
            self.probabilities.push_back(self.weights[order[edge].second])
        self.offsets.push_back(self.targets.size())
        return 0


def survival(const int[::1] offsets, const int[::1] targets, const double[::1] probabilities, endings):
    """Each node's probability of finishing: v = endings + P v, by sweeps from the last node to the first.

    A sweep is O(transitions), and one settles a graph whose transitions all lead to later nodes.
    """
    chances = np.array(endings)
    cdef const double[::1] at_once = endings
    cdef double[::1] values = chances
    cdef long long work = 0
    cdef bint changed = True
    cdef int node, edge
    cdef double value
    with nogil:
        while changed and work < MAX_SWEPT:
            changed = False
            work += values.shape[0] + targets.shape[0]
            for node in range(values.shape[0] - 1, -1, -1):
                value = at_once[node]
                for edge in range(offsets[node], offsets[node + 1]):
                    value += probabilities[edge] * values[targets[edge]]
                changed |= value - values[node] > SETTLED * value
                values[node] = max(value, 1e-250) if value else 0
    return chances
