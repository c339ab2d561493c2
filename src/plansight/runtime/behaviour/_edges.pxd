cimport cython
from libcpp.vector cimport vector

# One way to reach a node between two frames, by one edge or by two.
cdef struct Route:
    double probability  # Under P or P·P, without the rates of staying and skipping.
    int source
    int via  # -1 for one edge.
    int first_edge, last_edge  # The same for one edge.

# What decides the probability of an edge.
cdef enum:
    BY_EDGE
    BY_SOURCE
    BY_TARGET


@cython.final
cdef class Edges:
    cdef readonly int n_nodes, width
    cdef int weighing
    cdef const int[::1] order, slices, first, degrees, sources, bare_sources, labels
    cdef const double[::1] probabilities, shares
    cdef dict copies

    cdef bint _share(self, const int[::1] nodes, const double[::1] probabilities) except -1
    cdef int routes_to(self, int node, bint skipping, vector[Route]* routes) except -1 nogil
