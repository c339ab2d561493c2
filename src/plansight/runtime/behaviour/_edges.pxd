cimport cython
from libcpp.vector cimport vector

# One way to reach a node between two frames, by one edge or by two.
cdef struct Route:
    double probability  # Under P or P·P, without the rates of staying and skipping.
    int source
    int via  # -1 for one edge.
    int first_edge, last_edge  # The same for one edge.


@cython.final
cdef class Edges:
    cdef readonly int n_nodes, width
    cdef const int[::1] order, slices, first, degrees, sources, labels
    cdef const double[::1] probabilities
    cdef dict copies

    cdef int routes_to(self, int node, bint skipping, vector[Route]* routes) except -1 nogil
