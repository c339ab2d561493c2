"""RRT*, rooted at a destination, so that one tree answers for every start.

A sample joins the tree under the cheapest node that it sees, among its neighbours and their ancestors; and neighbours
that it makes cheaper are rewired. Samples are the obstacles' corners and random free points. They are taken in the
order in which a flood from the root meets them, and steered along that flood, so no door is too narrow to be found.

Growing takes O(the lattice's points) for the flood, and for each sample a few collision checks; so does a query.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport uint8_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight.runtime.motion._space cimport Box, Point, FreeSpace

from threading import Lock

import numpy as np

cdef enum:
    NEIGHBOURS = 14
    ANCESTORS = 3
    NONE = -1
    ROOT = 5
    WALL = 6

cdef struct Node:
    Point at
    double cost
    int parent, child, sibling
    int neighbour  # The next in its bucket.
    int mark

ctypedef pair[double, int] Ranked


cdef inline double _between(Point a, Point b) noexcept nogil:
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y))


cdef void _pace(const vector[Point]& corners, double step, int count, double* out) noexcept nogil:
    """Write x and y of the first points along a path. Those past its end are its end."""
    cdef Point p = corners[0]
    cdef size_t at = 1
    cdef double left, gap
    cdef int j
    for j in range(count):
        out[2 * j], out[2 * j + 1], left = p.x, p.y, step
        while at < corners.size():
            gap = _between(p, corners[at])
            if gap > left:
                p = Point(p.x + (corners[at].x - p.x) * left / gap, p.y + (corners[at].y - p.y) * left / gap)
                break
            p, left, at = corners[at], left - gap, at + 1


@cython.final
cdef class PathTree:
    cdef FreeSpace space
    cdef object lock  # Queries use the tree's scratch space.
    cdef Box before_root, before_node  # What last stood in the way to each.
    cdef vector[Node] nodes
    cdef vector[int] buckets, near, stack
    cdef vector[Ranked] ranked
    cdef vector[uint8_t] flood  # For each point of the lattice, 1 + the step towards the root, ROOT or WALL.
    cdef int steps[4]
    cdef int columns, rows, mark
    cdef double side

    def __init__(self, FreeSpace space, double x, double y, const double[::1] draws, int sweeps):
        """The root must be settled. `draws`, from 0 to 1, choose the random samples."""
        cdef vector[int] order, ranks
        cdef vector[Ranked] samples
        cdef vector[vector[int]] hidden  # The nodes that each node is known not to see.
        cdef vector[Point] points = space.corners
        cdef int i, site, _
        self.space, self.lock = space, Lock()
        self.before_root = self.before_node = Box(0, 0, 1, 1)
        self.steps[:] = [1, -1, space.columns, -space.columns]
        with nogil:
            self._flood(space.site(Point(x, y)), &order)
            ranks.resize(space.regions.size())
            for i in range(<int>order.size()):
                ranks[order[i]] = i
            for i in range(min(draws.shape[0], <Py_ssize_t>order.size() // 4)):
                points.push_back(space.point(order[<size_t>(draws[i] * order.size())]))
            for i in range(<int>points.size()):
                site = space.site(points[i])
                if site >= 0 and self.flood[site] != WALL:
                    samples.push_back(Ranked(ranks[site], i))
            sort(samples.begin(), samples.end())
            self.side = max(1.0, space.spacing * sqrt(2.0 * order.size() / (samples.size() + 1)))
            self.columns, self.rows = <int>(space.width / self.side) + 1, <int>(space.height / self.side) + 1
            self.buckets.resize(self.columns * self.rows, NONE)
            self._add(Point(x, y), NONE)
            for i in range(<int>samples.size()):
                self._extend(points[samples[i].second])
            hidden.resize(self.nodes.size())
            for _ in range(sweeps):
                if not self._sweep(hidden.data()):
                    break

    def __len__(self):
        return self.nodes.size()

    def path(self, double x, double y):
        """From a point to the root, as an array (corners, 2). None if there is no way."""
        cdef vector[Point] corners
        with self.lock:
            if self._route(Point(x, y), &corners, True) == INFINITY:
                return None
        return np.array([(corners[i].x, corners[i].y) for i in range(<int>corners.size())])

    def ahead(self, const double[:, ::1] starts, double step, int every, double[::1] lengths, double[:, :, ::1] paths):
        """Write the length of the path from each start; and for `every` few, its first points, `step` apart."""
        cdef vector[Point] corners
        cdef Py_ssize_t i
        with self.lock, nogil:
            for i in range(starts.shape[0]):
                lengths[i] = self._route(Point(starts[i, 0], starts[i, 1]), &corners, False)
                if paths.shape[1] and i % every == 0:
                    _pace(corners, step, paths.shape[1], &paths[i // every, 0, 0])

    cdef int _flood(self, int root, vector[int]* order) except -1 nogil:
        """Breadth first, with no branch to guess wrongly. Lists the lattice's points that it meets."""
        cdef Py_ssize_t size = self.space.regions.size(), done = 0, count = 1, site, i
        order.resize(size + 1)
        self.flood.resize(size)
        cdef const int* regions = self.space.regions.data()
        cdef uint8_t* flood = self.flood.data()
        cdef int* met = order.data()
        cdef int k, fresh
        for i in range(size):
            flood[i] = 0 if regions[i] == regions[root] else WALL
        met[0], flood[root] = root, ROOT
        while done < count:
            for k in range(4):
                met[count] = site = met[done] - self.steps[k]
                fresh = flood[site] == 0
                flood[site] += fresh * (1 + k)
                count += fresh
            done += 1
        order.resize(count)
        return 0

    cdef double _route(self, Point p, vector[Point]* corners, bint thorough) except -1 nogil:
        """A query leaves the tree as it is, so answers do not depend on what was asked before."""
        cdef int node = 0, site = self.space.site(p), i
        cdef double length = 0
        corners.assign(1, p)
        if site < 0 or self.flood[site] == WALL:
            return INFINITY
        if not self.space.passes(p, self.nodes[0].at, &self.before_root):
            node = self._choose(p, INFINITY, self.nodes.size() if thorough else NEIGHBOURS)
        if node == NONE:
            node = self._steer(site, corners)
        while node != NONE:
            corners.push_back(self.nodes[node].at)
            node = self.nodes[node].parent
        for i in range(1, <int>corners.size()):
            length += _between(corners[0][i - 1], corners[0][i])
        return length

    cdef int _steer(self, int site, vector[Point]* corners) except -2 nogil:
        """Follow the flood until the tree is in sight, and return its node. Needless corners are left out."""
        cdef int node = NONE
        cdef Point p
        while node == NONE:
            p = self.space.point(site)
            if corners.size() > 1 and self.space.clear(corners[0][corners.size() - 2], p, self.space.radius):
                corners.pop_back()
            corners.push_back(p)
            if self.flood[site] == ROOT:
                return 0
            node = self._choose(p, INFINITY, NEIGHBOURS)
            site += self.steps[self.flood[site] - 1]
        return node

    cdef int _extend(self, Point p) except -1 nogil:
        cdef vector[Point] corners
        cdef int parent = self._choose(p, INFINITY, NEIGHBOURS)
        if parent == NONE:
            corners.push_back(p)
            parent = self._steer(self.space.site(p), &corners)
            while corners.size() > 1:
                parent = self._add(corners.back(), parent)
                corners.pop_back()
        return self._rewire(self._add(p, parent))

    cdef int _sweep(self, vector[int]* hidden) except -1 nogil:
        """Give each node, nearest the root first, the choice that it would have if it came now. Counts the changes."""
        cdef vector[Ranked] order
        cdef int i, node, parent, changes = 0
        for node in range(1, <int>self.nodes.size()):
            order.push_back(Ranked(self.nodes[node].cost, node))
        sort(order.begin(), order.end())
        for i in range(<int>order.size()):
            node = order[i].second
            parent = self._choose(self.nodes[node].at, self.nodes[node].cost - 1e-6, 2 * NEIGHBOURS, hidden + node)
            if parent != NONE:
                changes += 1
                self._move(node, parent)
                changes += self._rewire(node)
        return changes

    cdef int _choose(self, Point p, double bound, size_t count, vector[int]* hidden=NULL) except -2 nogil:
        """The node in sight through which `p` is cheapest, if that is below `bound`. Fills `near`."""
        cdef int node, i, _
        cdef double cost
        self._find_near(p, count)
        self.ranked.clear()
        self.mark += 1
        for i in range(<int>hidden.size() if hidden != NULL else 0):
            self.nodes[hidden[0][i]].mark = self.mark
        for i in range(<int>self.near.size()):
            node = self.near[i]
            for _ in range(ANCESTORS + 1):
                if node == NONE:
                    break
                if self.nodes[node].mark != self.mark:
                    self.nodes[node].mark = self.mark
                    cost = self.nodes[node].cost + _between(p, self.nodes[node].at)
                    if cost < bound:
                        self.ranked.push_back(Ranked(cost, node))
                node = self.nodes[node].parent
        sort(self.ranked.begin(), self.ranked.end())
        for i in range(<int>self.ranked.size()):
            if self.space.passes(p, self.nodes[self.ranked[i].second].at, &self.before_node):
                return self.ranked[i].second
            if hidden != NULL:
                hidden.push_back(self.ranked[i].second)
        return NONE

    cdef int _rewire(self, int node) except -1 nogil:
        cdef int other, i, changes = 0
        cdef Point p = self.nodes[node].at
        for i in range(<int>self.near.size()):
            other = self.near[i]
            if self.nodes[node].cost + _between(p, self.nodes[other].at) < self.nodes[other].cost - 1e-6:
                if self.space.passes(p, self.nodes[other].at, &self.before_node):
                    changes += 1
                    self._move(other, node)
        return changes

    cdef int _find_near(self, Point p, size_t count) except -1 nogil:
        """Whole rings of buckets, until they hold `count` nodes."""
        cdef int column = <int>(p.x / self.side), row = <int>(p.y / self.side), ring = 0, x, y, node
        self.near.clear()
        count = min(count, self.nodes.size())
        while ring < 2 or self.near.size() < count:
            for y in range(max(0, row - ring), min(self.rows, row + ring + 1)):
                x = column - ring
                while x <= column + ring:
                    node = self.buckets[y * self.columns + x] if 0 <= x < self.columns else NONE
                    while node != NONE:
                        self.near.push_back(node)
                        node = self.nodes[node].neighbour
                    x += 1 if y == row - ring or y == row + ring else 2 * ring
            ring += 1
        return 0

    cdef int _add(self, Point p, int parent) except -1 nogil:
        cdef int node = self.nodes.size(), bucket = <int>(p.y / self.side) * self.columns + <int>(p.x / self.side)
        self.nodes.push_back(Node(p, 0, NONE, NONE, NONE, self.buckets[bucket], 0))
        self.buckets[bucket] = node
        if parent != NONE:
            self._move(node, parent)
        return node

    cdef int _move(self, int node, int parent) except -1 nogil:
        """Hang a node under another parent, and pass its new cost down."""
        cdef Node* nodes = self.nodes.data()
        cdef int* link
        if nodes[node].parent != NONE:
            link = &nodes[nodes[node].parent].child
            while link[0] != node:
                link = &nodes[link[0]].sibling
            link[0] = nodes[node].sibling
        nodes[node].parent, nodes[node].sibling = parent, nodes[parent].child
        nodes[parent].child = node
        self.stack.assign(1, node)
        while not self.stack.empty():
            node = self.stack.back()
            self.stack.pop_back()
            nodes[node].cost = nodes[nodes[node].parent].cost + _between(nodes[node].at, nodes[nodes[node].parent].at)
            node = nodes[node].child
            while node != NONE:
                self.stack.push_back(node)
                node = nodes[node].sibling
        return 0
