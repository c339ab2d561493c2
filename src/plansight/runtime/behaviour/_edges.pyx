"""The edges into each node, in the sliced layout that the trellis kernels sweep.

Nodes are ordered by in-degree and cut into slices of LANES. A slice stores the first edge of each of its nodes, then
the second of each, and so on, padded with edges of probability zero. So the sweep has no branch that depends on a
node, and works on LANES nodes at once.

A random walker's edges from one node are equally likely. Such a node is weighed once, and its edges need no weights.
In `bare_sources` the padding then comes from `width`, which is no node.
"""

cimport cython
from libcpp.vector cimport vector

from plansight.runtime._vector cimport LANES

import numpy as np

cdef enum:
    WINDOW = 4096  # Nodes are reordered only this far, which keeps the locality of their numbering.


@cython.final
cdef class Edges:
    """`width` is the number of nodes, padded to whole slices."""

    def __init__(self, int n_nodes, const int[::1] sources, targets, const double[::1] probabilities, labels):
        cdef const int[::1] owners = targets, given = labels
        self.n_nodes, self.width = n_nodes, (n_nodes + LANES - 1) // LANES * LANES
        degrees = np.bincount(targets, minlength=self.width).astype(np.int32)
        order = np.lexsort([-degrees, np.arange(self.width) // WINDOW]).astype(np.int32)
        slices = np.concatenate([[0], np.cumsum(degrees[order[::LANES]], dtype=np.int64) * LANES])
        if slices[len(slices) - 1] >= 2**31:
            raise OverflowError("too many edges")
        first = np.empty(self.width, np.int32)
        first[order] = np.repeat(slices[:len(slices) - 1], LANES) + np.arange(self.width) % LANES
        self.order, self.slices, self.first, self.degrees = order, slices.astype(np.int32), first, degrees

        cdef Py_ssize_t size = slices[len(slices) - 1] + 1, edge
        cdef int[::1] free = first.copy(), placed = np.zeros(size, np.int32)
        cdef int[::1] placed_labels = np.zeros(1 if labels is None else size, np.int32)
        cdef double[::1] weights = np.zeros(size)
        cdef bint labelled = labels is not None
        cdef int at
        with nogil:
            for edge in range(sources.shape[0]):
                at = free[owners[edge]]
                free[owners[edge]] += LANES
                placed[at], weights[at] = sources[edge], probabilities[edge]
                if labelled:
                    placed_labels[at] = given[edge]
        self.sources, self.probabilities, self.labels = placed, weights, placed_labels if labelled else None
        self.copies, self.weighing = {}, BY_EDGE
        if self._share(sources, probabilities):
            self.weighing = BY_SOURCE
        elif self._share(owners, probabilities):
            self.weighing = BY_TARGET
        if self.weighing != BY_EDGE:
            self.bare_sources = np.where(np.asarray(weights) > 0, placed, np.int32(self.width))

    cdef bint _share(self, const int[::1] nodes, const double[::1] probabilities) except -1:
        """Whether the edges of each of these nodes have one probability, which is then its share."""
        cdef double[::1] shares = np.zeros(self.width)
        cdef Py_ssize_t edge
        for edge in range(nodes.shape[0]):
            if shares[nodes[edge]] and shares[nodes[edge]] != probabilities[edge]:
                return False
            shares[nodes[edge]] = probabilities[edge] or shares[nodes[edge]]
        self.shares = shares
        return True

    def weights(self, dtype, bint logarithms, int weighing):
        """The probabilities of the edges in the order of the layout, or the nodes' shares, as a kernel wants them."""
        key = dtype, logarithms, weighing
        if key not in self.copies:
            given = self.probabilities if weighing == BY_EDGE else self.shares
            with np.errstate(divide="ignore"):
                self.copies[key] = np.asarray(np.log(given) if logarithms else given, dtype)
        return self.copies[key]

    cdef int routes_to(self, int node, bint skipping, vector[Route]* routes) except -1 nogil:
        """List the routes of one edge, and then, if `skipping`, those of two. Returns their number."""
        cdef int direct = self.degrees[node], count = direct, i, j, edge, inner, via
        cdef Route* route
        if skipping:
            for i in range(direct):
                count += self.degrees[self.sources[self.first[node] + LANES * i]]
        if <int>routes.size() < count:
            routes.resize(count)
        route = routes.data()
        for i in range(direct):
            edge = self.first[node] + LANES * i
            route[i] = Route(self.probabilities[edge], self.sources[edge], -1, edge, edge)
        route += direct
        for i in range(direct if skipping else 0):
            edge = self.first[node] + LANES * i
            via = self.sources[edge]
            for j in range(self.degrees[via]):
                inner = self.first[via] + LANES * j
                route[0] = Route(
                    self.probabilities[inner] * self.probabilities[edge], self.sources[inner], via, inner, edge
                )
                route += 1
        return count


def random_walk(const int[::1] offsets, const int[::1] targets):
    """Each state's distinct successors other than itself, or itself if it has none: their counts, and the list."""
    cdef int n_states = offsets.shape[0] - 1, state, edge
    counts, listed = np.zeros(n_states, np.int32), np.empty(targets.shape[0] + n_states, np.int32)
    cdef int[::1] degrees = counts, successors = listed
    cdef vector[int] seen_from = vector[int](n_states, -1)
    cdef Py_ssize_t size = 0
    with nogil:
        for state in range(n_states):
            seen_from[state] = state
            for edge in range(offsets[state], offsets[state + 1]):
                if seen_from[targets[edge]] != state:
                    seen_from[targets[edge]] = state
                    successors[size + degrees[state]] = targets[edge]
                    degrees[state] += 1
            if not degrees[state]:
                successors[size], degrees[state] = state, 1
            size += degrees[state]
    return counts, listed[:size]
