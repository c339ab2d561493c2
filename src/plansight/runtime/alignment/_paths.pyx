"""Single paths: following a trellis back, the greedy method, and the best route between two given nodes.

Each looks only at the edges around the path: O(degree) a frame, or O(degree²) when frames may be skipped.
"""

from libc.math cimport INFINITY, log
from libcpp.vector cimport vector

from plansight._cpu cimport prefetch
from plansight.runtime._vector cimport LANES, real
from plansight.runtime.behaviour._edges cimport Edges, Route

import numpy as np

cpdef enum:
    # In place of the node that a route passes through:
    DIRECT = -1
    STAYED = -2
    UNCONNECTED = -3


cdef inline double chance(const Route* route, double stay, double skip) noexcept nogil:
    return (1 - stay) * (1 - skip if route.via == DIRECT else skip) * route.probability


cdef double best_route(
    const Route* routes, int count, int source, int target, double stay, double skip, int* via
) noexcept nogil:
    """The probability of the best route from `source` among those to `target`. A tie goes to the shorter."""
    cdef double best = stay if source == target else 0
    cdef int i
    via[0] = STAYED if best else UNCONNECTED
    for i in range(count):
        if routes[i].source == source and chance(&routes[i], stay, skip) > best:
            best, via[0] = chance(&routes[i], stay, skip), routes[i].via
    return best


def backtrack(Edges edges, const real[:, ::1] rows, timings, int[:, :] paths, const real[:, ::1] edge_scores=None):
    """Given the last node of each lane's path, fill in the others: the best one in each row of a Viterbi trellis.

    No pointers are stored going forward; each choice is made again from the scores. A tie goes to staying, then to
    the shorter route, then to the lower node. For one lane, `edge_scores[i]` scores the way from row i to the next.
    Lanes take turns, so that each one's next scores come from memory while the others choose.
    """
    cdef const double[:, ::1] rates = np.array([(*timing, log(timing[0])) for timing in timings])
    cdef double stay, skip, weight, best, score
    cdef Py_ssize_t lanes = rows.shape[1] // edges.width, frame, lane
    cdef bint on_edges = edge_scores is not None
    cdef vector[Route] routes
    cdef const Route* route
    cdef int node, i
    with nogil:
        for frame in range(paths.shape[1] - 2, -1, -1):
            for lane in range(paths.shape[0]):
                stay, skip, weight, node = rates[lane, 0], rates[lane, 1], rates[lane, 2], paths[lane, frame + 1]
                best = rows[frame, node * lanes + lane] + rates[lane, 3]
                if on_edges:
                    best += weight * edge_scores[frame, edge_scores.shape[1] - 1]
                for i in range(edges.routes_to(node, skip > 0, &routes)):
                    route = &routes[i]
                    score = rows[frame, route.source * lanes + lane]
                    if score <= best and not on_edges:
                        continue
                    score += log(chance(route, stay, skip))
                    if on_edges:
                        score += weight * edge_scores[frame, edges.labels[route.last_edge]]
                        if route.via != DIRECT:
                            score += weight * edge_scores[frame, edges.labels[route.first_edge]]
                    if score > best:
                        best, node = score, route.source
                paths[lane, frame] = node
                if frame and lanes > 1:
                    prefetch(&rows[frame - 1, node * lanes])
                    for i in range(edges.degrees[node]):
                        prefetch(&rows[frame - 1, edges.sources[edges.first[node] + LANES * i] * lanes])


def detours(Edges edges, const double[:, ::1] rows, timing, const int[::1] path):
    """Each other node from which a path's next one can be reached: rows of the score lost, the frame and the node."""
    cdef double stay = timing[0], skip = timing[1], taken, score
    cdef vector[Route] routes
    cdef vector[double] found
    cdef vector[int] last_seen = vector[int](edges.width, -1)
    cdef int frame, count, i, source, target, via
    with nogil:
        for frame in range(path.shape[0] - 1):
            source, target = path[frame], path[frame + 1]
            count, last_seen[source] = edges.routes_to(target, skip > 0, &routes), frame
            taken = rows[frame, source] + log(best_route(routes.data(), count, source, target, stay, skip, &via))
            for i in range(count + 1):
                source = routes[i].source if i < count else target
                if last_seen[source] != frame:
                    last_seen[source] = frame
                    score = log(best_route(routes.data(), count, source, target, stay, skip, &via))
                    score += rows[frame, source]
                    if score > -INFINITY:
                        found.push_back(max(0, taken - score))
                        found.push_back(frame)
                        found.push_back(source)
    return np.array(found).reshape(-1, 3)


def find_routes(Edges edges, const int[::1] path, timing):
    """For each gap of a path, the probability of its best route, and the node that this passes through."""
    cdef double stay = timing[0], skip = timing[1]
    cdef Py_ssize_t gap, n_gaps = path.shape[0] - 1
    probabilities, passed = np.empty(n_gaps), np.empty(n_gaps, np.int32)
    cdef double[::1] chances = probabilities
    cdef int[::1] vias = passed
    cdef vector[Route] routes
    cdef int count
    with nogil:
        for gap in range(n_gaps):
            count = edges.routes_to(path[gap + 1], skip > 0, &routes)
            chances[gap] = best_route(routes.data(), count, path[gap], path[gap + 1], stay, skip, &vias[gap])
    return probabilities, passed


def first_edges(const int[::1] offsets, const int[::1] targets, const int[::1] sources, const int[::1] ends):
    """In a CSR graph, the first edge from each source to its end, which must be one of its successors."""
    found = np.empty(sources.shape[0], np.int32)
    cdef int[::1] edges = found
    cdef Py_ssize_t i
    with nogil:
        for i in range(sources.shape[0]):
            edges[i] = offsets[sources[i]]
            while edges[i] < offsets[sources[i] + 1] - 1 and targets[edges[i]] != ends[i]:
                edges[i] += 1
    return found


def top_k(const double[:, ::1] scores, int[:, ::1] nodes, double[:, ::1] values):
    """Write each frame's best nodes and their scores, best first. A tie goes to the lower node."""
    cdef Py_ssize_t k = nodes.shape[1], frame, node, place
    with nogil:
        for frame in range(scores.shape[0]):
            for node in range(scores.shape[1]):
                if node < k or scores[frame, node] > values[frame, k - 1]:
                    place = min(node, k - 1)
                    while place and scores[frame, node] > values[frame, place - 1]:
                        nodes[frame, place], values[frame, place] = nodes[frame, place - 1], values[frame, place - 1]
                        place -= 1
                    nodes[frame, place], values[frame, place] = node, scores[frame, node]


def greedy(
    Edges edges, const int[::1] degrees, const int[:, ::1] nodes, const double[:, ::1] values, timing, int start
):
    """The greedy path through each frame's best nodes, from `start` if that is not negative.

    A move counts by its rate of staying or skipping, but not by how many successors its source has. So with neither,
    this is the published method, in which only the evidence chooses among edges.
    """
    cdef double stay = timing[0], skip = timing[1], weight = timing[2], best, score, rate
    cdef Py_ssize_t n_frames = nodes.shape[0], k = nodes.shape[1], frame, i, j
    found = np.array(nodes[:, 0])
    cdef int[::1] path = found
    cdef vector[Route] routes
    cdef bint known = start >= 0
    cdef int count, source, via, given
    if known:
        path[0] = start
    with nogil:
        for frame in range(n_frames - 1):
            best, given = -INFINITY, path[frame]
            for j in range(k):
                count = edges.routes_to(nodes[frame + 1, j], skip > 0, &routes)
                for i in range(1 if known else k):
                    source = given if known else nodes[frame, i]
                    rate = best_route(routes.data(), count, source, nodes[frame + 1, j], stay, skip, &via)
                    score = log(rate if via == STAYED else rate * degrees[source])
                    score += weight * (values[frame + 1, j] + (0 if known else values[frame, i]))
                    if score > best + 1e-12:
                        best, path[frame], path[frame + 1] = score, source, nodes[frame + 1, j]
            known = best > -INFINITY
    return found
