"""Exact collision checks on a grid, and a lattice of free points that tells what is connected to what.

Two neighbours on the lattice that are both free see each other, as a square is nearest to one end of such a step.
A table of sums tells in O(1) how many cells of a box are blocked. A check halves its segment, and so costs
O(log length) for each obstacle that it passes closely.
"""

cimport cython
from libc.math cimport M_PI, cos, fabs, floor, sin, sqrt

import numpy as np

cdef double TOUCH = 1e-7  # So near counts as touching, whatever rounding does to a path on its way into metres.
cdef double MARGIN = 1e-3  # Between a corner's samples and collision.


cdef inline double _to_box(Point p, Box box) noexcept nogil:
    """The square of the distance."""
    cdef double dx = max(0.0, max(box.left - p.x, p.x - box.right)), dy = max(0.0, max(box.low - p.y, p.y - box.high))
    return dx * dx + dy * dy


cdef inline bint _touches(Point a, Point b, double radius, Box box) noexcept nogil:
    """A segment crosses a box, or else they are nearest at an end of the one or a corner of the other."""
    cdef double dx = b.x - a.x, dy = b.y - a.y, limit = radius * radius, length = dx * dx + dy * dy
    cdef double width = box.right - box.left, height = box.high - box.low, x, y
    cdef double across = box.left + box.right - a.x - b.x, up = box.low + box.high - a.y - b.y
    # The distance of the box from the segment's line, times twice the segment's length. It is negative if they cross.
    cdef double aside = fabs(dx * up - dy * across) - fabs(dx) * height - fabs(dy) * width
    cdef int corner
    if aside > 0 and aside * aside > 4 * limit * length:
        return False
    if aside <= 0 and fabs(across) <= fabs(dx) + width and fabs(up) <= fabs(dy) + height:
        return True
    for corner in range(4):
        x, y = (box.right if corner & 1 else box.left) - a.x, (box.high if corner & 2 else box.low) - a.y
        if 0 < x * dx + y * dy < length and (x * dy - y * dx) ** 2 <= limit * length:
            return True
    return _to_box(a, box) <= limit or _to_box(b, box) <= limit


@cython.final
cdef class FreeSpace:
    def __init__(self, const uint8_t[:, ::1] blocked, double radius, int fineness):
        """`blocked` is indexed [y, x], and its border is blocked. The lattice has `fineness` points to a side."""
        cdef int x, y, run, stride = blocked.shape[1] + 1
        self.blocked, self.radius, self.spacing = blocked, radius, 1.0 / fineness
        self.height, self.width = blocked.shape[0], blocked.shape[1]
        self.columns, self.rows = (self.width - 1) * fineness + 1, (self.height - 1) * fineness + 1
        with nogil:
            self.sums.resize(stride * (self.height + 1))
            for y in range(self.height):
                run = 0
                for x in range(self.width):
                    run += blocked[y, x]
                    self.sums[(y + 1) * stride + x + 1] = self.sums[y * stride + x + 1] + run
            self._label()
            self._find_corners()

    def are_clear(self, const double[:, ::1] starts, const double[:, ::1] ends, double radius):
        flags = np.empty(starts.shape[0], np.uint8)
        cdef uint8_t[::1] out = flags
        cdef Py_ssize_t i
        with nogil:
            for i in range(starts.shape[0]):
                out[i] = self.clear(Point(starts[i, 0], starts[i, 1]), Point(ends[i, 0], ends[i, 1]), radius)
        return flags.view(bool)

    def settle(self, const double[:, ::1] points, int region, double limit, bint in_view):
        """Each point if the walker fits there, or else the nearest within `limit` where it does; and their regions.

        A `region` other than 0 is the only one allowed. Where there is no such point, the region returned is 0.
        """
        settled, regions = np.array(points), np.zeros(points.shape[0], np.int32)
        cdef double[:, ::1] out = settled
        cdef int[::1] found = regions
        cdef Py_ssize_t i
        cdef int site
        cdef Point p
        with nogil:
            for i in range(points.shape[0]):
                p = Point(points[i, 0], points[i, 1])
                site = self.site(p)
                if site < 0 or (region and self.regions[site] != region):
                    site = self.nearest(p, region, limit, in_view)
                    p = self.point(site) if site >= 0 else p
                out[i, 0], out[i, 1], found[i] = p.x, p.y, self.regions[site] if site >= 0 else 0
        return settled, regions

    cdef bint clear(self, Point a, Point b, double radius) noexcept nogil:
        """Whether all of the segment is farther than `radius` from every blocked cell."""
        cdef Box obstacle
        return self._is_inside(a) and self._is_inside(b) and self._clear(a, b, radius + TOUCH, &obstacle)

    cdef bint passes(self, Point a, Point b, Box* obstacle) noexcept nogil:
        """`clear`, for the walker. The `obstacle` that stopped the last segment often stops the next, and so is tried
        first. Any blocked box will do to begin with.
        """
        if not (self._is_inside(a) and self._is_inside(b)) or _touches(a, b, self.radius + TOUCH, obstacle[0]):
            return False
        return self._clear(a, b, self.radius + TOUCH, obstacle)

    cdef bint _clear(self, Point a, Point b, double radius, Box* obstacle) noexcept nogil:
        """Halves the segment until the box around it is empty or small."""
        cdef Box box
        box.left, box.low = <int>max(0.0, min(a.x, b.x) - radius), <int>max(0.0, min(a.y, b.y) - radius)
        box.right = <int>min(<double>self.width, max(a.x, b.x) + radius + 1)
        box.high = <int>min(<double>self.height, max(a.y, b.y) + radius + 1)
        if not self._count(box):
            return True
        cdef Point middle = Point((a.x + b.x) / 2, (a.y + b.y) / 2)
        if self.blocked[<int>middle.y, <int>middle.x]:
            obstacle[0] = Box(<int>middle.x, <int>middle.y, <int>middle.x + 1, <int>middle.y + 1)
            return False
        if fabs(a.x - b.x) + fabs(a.y - b.y) > 4 + 2 * radius:
            return self._clear(a, middle, radius, obstacle) and self._clear(middle, b, radius, obstacle)
        return self._misses(a, b, radius, box, obstacle)

    cdef bint _misses(self, Point a, Point b, double radius, Box box, Box* obstacle) noexcept nogil:
        """Tries each run of blocked cells in the box, together with the rows above it that are as blocked."""
        cdef Box run = Box(0, 0, 0, 0)
        cdef const uint8_t* row
        cdef int x, y, left
        for y in range(box.low, box.high):
            row, x = &self.blocked[y, 0], box.left if self._count(Box(box.left, y, box.right, y + 1)) else box.right
            while x < box.right:
                left = x
                while x < box.right and row[x]:
                    x += 1
                if left < x and not (run.left <= left and x <= run.right and y < run.high):
                    run = Box(left, y, x, y + 1)
                    while run.high < box.high and self._count(Box(left, run.high, x, run.high + 1)) == x - left:
                        run.high += 1
                    if _touches(a, b, radius, run):
                        obstacle[0] = run
                        return False
                x += 1
        return True

    cdef inline int _count(self, Box box) noexcept nogil:
        cdef const int* low = self.sums.data() + box.low * (self.width + 1)
        cdef const int* high = self.sums.data() + box.high * (self.width + 1)
        return high[box.right] - high[box.left] - low[box.right] + low[box.left]

    cdef inline bint _is_inside(self, Point p) noexcept nogil:
        return 0 < p.x < self.width and 0 < p.y < self.height

    cdef Point point(self, int site) noexcept nogil:
        return Point(0.5 + site % self.columns * self.spacing, 0.5 + site // self.columns * self.spacing)

    cdef int site(self, Point p) noexcept nogil:
        """A point of the lattice close by, to which the walker can go straight from `p`; or -1."""
        cdef int site, k
        if not self.clear(p, p, self.radius):
            return -1
        cdef int first = <int>((p.y - 0.5) / self.spacing) * self.columns + <int>((p.x - 0.5) / self.spacing)
        for k in range(4):
            site = first + (k & 1) + (k >> 1) * self.columns
            if self.regions[site] and self.clear(p, self.point(site), self.radius):
                return site
        return -1

    cdef int nearest(self, Point p, int region, double limit, bint in_view) noexcept nogil:
        """The nearest free point of the lattice within `limit`, or -1. It searches square rings, outwards."""
        cdef int column = <int>min(self.columns - 1.0, max(0.0, floor((p.x - 0.5) / self.spacing + 0.5)))
        cdef int row = <int>min(self.rows - 1.0, max(0.0, floor((p.y - 0.5) / self.spacing + 0.5)))
        cdef int ring = 0, best = -1, x, y, site
        cdef Point q = self.point(row * self.columns + column)
        cdef double least = limit * limit, outside = (q.x - p.x) ** 2 + (q.y - p.y) ** 2 - 1, squares
        while (max(0, ring - 1) * self.spacing) ** 2 + outside < least and ring < max(self.rows, self.columns):
            for y in range(max(0, row - ring), min(self.rows, row + ring + 1)):
                x = column - ring
                while x <= column + ring:
                    site = y * self.columns + x
                    if 0 <= x < self.columns and self.regions[site] and region in (0, self.regions[site]):
                        q = self.point(site)
                        squares = (q.x - p.x) ** 2 + (q.y - p.y) ** 2
                        if squares < least and (not in_view or self._in_view(p, q)):
                            least, best = squares, site
                    x += 1 if y == row - ring or y == row + ring else 2 * ring
            ring += 1
        return best

    cdef bint _in_view(self, Point place, Point stand) noexcept nogil:
        """Whether nothing is between them but the obstacle, if any, that the place is on."""
        cdef int i, steps = 1 + <int>(4 * sqrt((stand.x - place.x) ** 2 + (stand.y - place.y) ** 2))
        cdef Point p
        for i in range(steps + 1):
            p = Point(place.x + (stand.x - place.x) * i / steps, place.y + (stand.y - place.y) * i / steps)
            if self.clear(p, p, 0):
                return self.clear(p, stand, 0)
        return False

    cdef int _label(self) except -1 nogil:
        cdef int site, x, y, k, other, count = 0
        cdef int[4] steps = [1, -1, self.columns, -self.columns]
        cdef vector[int] stack
        cdef Point p
        self.regions.resize(self.rows * self.columns)
        for y in range(self.rows):
            for x in range(self.columns):
                p = Point(0.5 + x * self.spacing, 0.5 + y * self.spacing)
                if not self.blocked[<int>p.y, <int>p.x] and self.clear(p, p, self.radius):
                    self.regions[y * self.columns + x] = -1
        for site in range(self.rows * self.columns):
            if self.regions[site] < 0:
                count += 1
                self.regions[site] = count
                stack.push_back(site)
            while not stack.empty():
                other = stack.back()
                stack.pop_back()
                for k in range(4):
                    if self.regions[other + steps[k]] < 0:
                        self.regions[other + steps[k]] = count
                        stack.push_back(other + steps[k])
        return 0

    cdef int _find_corners(self) except -1 nogil:
        """Shortest paths bend only around convex corners. The samples make a polygon about the walker's circle."""
        cdef int x, y, k, east, north, n = 1 if self.radius < 0.02 else 3
        cdef double angle, distance = (self.radius + MARGIN) / cos(M_PI / 4 / n)
        cdef Point p
        for y in range(1, self.height):
            for x in range(1, self.width):
                east = self.blocked[y - 1, x] + self.blocked[y, x]
                if east + self.blocked[y - 1, x - 1] + self.blocked[y, x - 1] == 1:
                    north = self.blocked[y, x - 1] + self.blocked[y, x]
                    for k in range(n):
                        angle = M_PI / 4 * (2 * k + 1) / n
                        p.x = x + (1 - 2 * east) * distance * cos(angle)
                        p.y = y + (1 - 2 * north) * distance * sin(angle)
                        if self.clear(p, p, self.radius):
                            self.corners.push_back(p)
        return 0
