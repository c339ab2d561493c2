# Where a round walker can be. Lengths are in cells, and cell (x, y) is the closed square from there to (x + 1, y + 1).

cimport cython
from libc.stdint cimport uint8_t
from libcpp.vector cimport vector

cdef struct Point:
    double x, y

# The cells from (left, low) up to (right, high), which is excluded.
cdef struct Box:
    int left, low, right, high


@cython.final
cdef class FreeSpace:
    cdef const uint8_t[:, ::1] blocked
    cdef vector[int] sums  # Blocked cells below and to the left of each corner.
    cdef readonly double radius, spacing
    cdef readonly int width, height, columns, rows
    cdef vector[int] regions  # Of the lattice's points, which are `spacing` apart. 0 where the walker does not fit.
    cdef vector[Point] corners

    cdef bint clear(self, Point a, Point b, double radius) noexcept nogil
    cdef bint passes(self, Point a, Point b, Box* obstacle) noexcept nogil
    cdef bint _clear(self, Point a, Point b, double radius, Box* obstacle) noexcept nogil
    cdef bint _misses(self, Point a, Point b, double radius, Box box, Box* obstacle) noexcept nogil
    cdef int _count(self, Box box) noexcept nogil
    cdef bint _is_inside(self, Point p) noexcept nogil
    cdef Point point(self, int site) noexcept nogil
    cdef int site(self, Point p) noexcept nogil
    cdef int nearest(self, Point p, int region, double limit, bint in_view) noexcept nogil
    cdef bint _in_view(self, Point place, Point stand) noexcept nogil
    cdef int _label(self) except -1 nogil
    cdef int _find_corners(self) except -1 nogil
