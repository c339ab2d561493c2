"""Path sums by propagating gains. `_agenda.pxd` describes the interface."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight._logarithms cimport NEGLIGIBLE, plus

import numpy as np

cdef enum:
    MAX_POPS = 50000  # Of one key. A cycle of probability 0.999 has converged by then, and one of 1 never would.


@cython.final
cdef class Agenda:
    def __init__(self, bint summing):
        self.summing = summing

    cdef int add(self, int key, double value, int rank) except -1 nogil:
        """Keys of a higher rank are popped first, and others in turn."""
        if key >= <int>self.entries.size():
            self.entries.resize(2 * key + 1, Entry(-INFINITY, -INFINITY, 0))
        cdef Entry* entry = &self.entries[key]
        if value <= entry.total + (-NEGLIGIBLE if self.summing else 1e-12) or entry.pops > MAX_POPS:
            return 0
        if entry.total == -INFINITY:
            self.touched.push_back(key)
        if entry.pending == -INFINITY:
            self.ticket += 1
            self.queue.push(pair[int64_t, int]((<int64_t>rank << 40) - self.ticket, key))
        entry.total, entry.pending = plus(entry.total, value, self.summing), plus(entry.pending, value, self.summing)
        return 0

    cdef bint pop(self, int* key, double* gain) noexcept nogil:
        if self.queue.empty():
            return False
        key[0] = self.queue.top().second
        self.queue.pop()
        cdef Entry* entry = &self.entries[key[0]]
        gain[0], entry.pending = entry.pending, -INFINITY
        entry.pops += 1
        return True

    cdef void clear(self) noexcept nogil:
        """After the last pop."""
        cdef int key
        for key in self.touched:
            self.entries[key] = Entry(-INFINITY, -INFINITY, 0)
        self.touched.clear()
        self.ticket = 0


def closures(
    const int[::1] offsets,
    const int[::1] targets,
    const double[::1] weights,
    const int[::1] sources,
    const unsigned char[::1] wanted,
    bint summing,
    size_t limit,
):
    """The wanted nodes that each source leads to: its place, the node, and the weight. None past `limit` of them."""
    cdef Agenda agenda = Agenda(summing)
    cdef vector[int] owners, nodes
    cdef vector[double] totals
    cdef int source, node, edge
    cdef double gain
    with nogil:
        for source in range(sources.shape[0]):
            agenda.add(sources[source], 0, 0)
            while agenda.pop(&node, &gain):
                for edge in range(offsets[node], offsets[node + 1]):
                    agenda.add(targets[edge], gain + weights[edge], 0)
            for node in agenda.touched:
                if wanted[node]:
                    owners.push_back(source)
                    nodes.push_back(node)
                    totals.push_back(agenda.entries[node].total)
            agenda.clear()
            if nodes.size() > limit:
                break
    return None if nodes.size() > limit else (np.array(owners, np.int32), np.array(nodes, np.int32), np.array(totals))
