"""Cheapest paths in CSR graphs, from many sources at once."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from plansight._cpu cimport prefetch

import numpy as np

cdef struct Waiting:
    double cost
    int state


cdef inline double rank_of(double cost, double scale) noexcept nogil:
    """cost · scale, rounded to a whole number."""
    return (cost * scale + 4503599627370496.0) - 4503599627370496.0


cdef inline int bucket_of(double cost, double least) noexcept nogil:
    """0 if they are equal, else one more than the highest bit in which they differ. Bits order as the numbers do."""
    cdef uint64_t one, other
    memcpy(&one, &cost, 8)
    memcpy(&other, &least, 8)
    one ^= other
    cost = <int64_t>(one & ~(one >> 1))  # Its exponent is that bit. The mask keeps it from rounding up.
    memcpy(&other, &cost, 8)
    return <int>(other >> 52) - 1022 if one else 0


def reverse(const int[::1] offsets, const int[::1] targets):
    """The transitions into each state, in CSR form: offsets, sources, and each one's place among `targets`."""
    cdef int n_states = offsets.shape[0] - 1, state, edge, at
    starts = np.zeros(n_states + 2, np.int32)
    origins, places = np.empty((2, targets.shape[0]), np.int32)
    cdef int[::1] free = starts, sources = origins, edges = places
    with nogil:
        for edge in range(targets.shape[0]):
            free[targets[edge] + 2] += 1
        for state in range(n_states):
            free[state + 2] += free[state + 1]
        for state in range(n_states):
            for edge in range(offsets[state], offsets[state + 1]):
                at = free[targets[edge] + 1]
                free[targets[edge] + 1] += 1
                sources[at], edges[at] = state, edge
    return starts[:n_states + 1], origins, places


def lower(const int[::1] offsets, const int[::1] targets, const double[::1] prices, double[::1] costs):
    """Dijkstra's algorithm, in place: costs[v] = min(costs[v], costs[u] + price) over the edges from u to v.

    One price stands for all. The queue is a radix heap on costs rounded to a cheap edge's price, so states come out in
    batches. The few that a cheaper edge then improves come out again. The time is close to O(edges).
    """
    sample = np.asarray(prices[::prices.shape[0] // 1000 + 1])
    sample = np.sort(sample[(sample > 1e-100) & (sample < INFINITY)])
    cdef double scale = 1 / sample[len(sample) // 10] if len(sample) else 1
    cdef vector[vector[Waiting]] buckets = vector[vector[Waiting]](65)
    cdef vector[Waiting] taken
    cdef Py_ssize_t each = prices.shape[0] > 1, i, size
    cdef double least = 0, cost
    cdef int state, edge, level = 0
    with nogil:
        for state in range(costs.shape[0]):
            if costs[state] < INFINITY:
                buckets[bucket_of(rank_of(costs[state], scale), least)].push_back(Waiting(costs[state], state))
        while level < 65:
            if buckets[level].empty():
                level += 1
                continue
            taken.clear()
            taken.swap(buckets[level])
            size = taken.size()
            if level:
                least, level = INFINITY, 0
                for i in range(size):
                    least = min(least, rank_of(taken[i].cost, scale))
                for i in range(size):
                    buckets[bucket_of(rank_of(taken[i].cost, scale), least)].push_back(taken[i])
                continue
            for i in range(size):
                if i + 12 < size:  # Nearly all the time goes in waiting for memory, so each load is asked for early.
                    prefetch(&offsets[taken[i + 12].state])
                    prefetch(&costs[taken[i + 12].state])
                    prefetch(&targets[0] + offsets[taken[i + 8].state])
                    prefetch(&prices[0] + each * offsets[taken[i + 8].state])
                    for edge in range(offsets[taken[i + 3].state], offsets[taken[i + 3].state + 1]):
                        prefetch(&costs[targets[edge]])
                state = taken[i].state
                if costs[state] == taken[i].cost:
                    for edge in range(offsets[state], offsets[state + 1]):
                        cost = taken[i].cost + prices[each * edge]
                        if cost < costs[targets[edge]]:
                            costs[targets[edge]] = cost
                            buckets[bucket_of(rank_of(cost, scale), least)].push_back(Waiting(cost, targets[edge]))
