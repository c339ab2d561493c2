"""Dynamic time warping: D[i, j] = |a[i] − b[j]|² + min(D[i−1, j−1], D[i−1, j], D[i, j−1]), in O(n·m) time.

The rows are taken in tiles of WIDTH strips, a strip to a vector lane. Each lane runs one column behind the one above,
so lanes meet once a column, and all other loads are of what the same lane stored.
"""

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBuffer_Release, PyObject_GetBuffer
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched, inlined
from plansight.runtime._vector cimport real

import numpy as np

cdef enum:
    WIDTH = 32
    MAX_STRIP = 32  # Rows. A tile then fits the first cache.
    MAX_SINGLE = 8192  # Frames. Longer sums lose too much in float32.

cdef uint64_t HUGE = 0x54B249AD2594C37DULL  # The bits of 1e100.

cdef struct Job:
    const double* a
    const double* b
    Py_ssize_t n, m, dimensions, band
    bint open_end, tracing
    Py_ssize_t strip, below, above, span  # Row i meets the columns i − below to i + above, and a tile `span` of them.
    Py_ssize_t end  # The column where the path ends.
    double total

cdef struct Space:
    vector[double] numbers
    vector[uint8_t] moves  # By tile, step, row and lane: 0 from the diagonal, 1 from above, more from the left.
    vector[Py_ssize_t] path  # From its end.


cdef inline inlined _sweep(Job* job, Py_ssize_t top, const real* a, const real* b, real* column, real* edge,
                           uint8_t* moves, Py_ssize_t dimensions, bint banded, bint tracing) noexcept nogil:
    """One tile. `b` is reversed. `edge[j]` comes as the row above the tile, and leaves as the tile's last row."""
    cdef real cost[WIDTH]
    cdef real up[WIDTH]
    cdef real diagonal[WIDTH]
    cdef real skew[WIDTH]
    cdef real passed[WIDTH + 1]
    cdef real before[WIDTH]
    cdef int came[WIDTH]
    cdef Py_ssize_t strip = job.strip, stride = job.m + 2 * WIDTH, j, row, k
    cdef Py_ssize_t rows = min(job.n - top, WIDTH * strip), last_lane = (rows - 1) // strip
    cdef Py_ssize_t first = max(0, top - job.below), end = min(job.m, top + rows + job.above)
    cdef real* last = column + (rows - 1) % strip * WIDTH + last_lane
    cdef real* cells
    cdef real gap, left, best, low, high
    cdef int lane
    for k in range(strip * WIDTH):
        column[k] = INFINITY
    for lane in range(WIDTH):
        before[lane] = passed[lane + 1] = INFINITY
        skew[lane] = lane * <int>(strip + 1)
    before[0], edge[first - 1] = edge[first - 1], INFINITY
    for j in range(first, end + last_lane):
        passed[0] = edge[j]
        for lane in range(WIDTH):
            diagonal[lane] = before[lane]
            up[lane] = before[lane] = passed[lane]
        for row in range(strip):
            cells = column + row * WIDTH
            for lane in range(WIDTH):
                gap = a[row * dimensions * WIDTH + lane] - b[lane - j]
                cost[lane] = gap * gap
            for k in range(1, dimensions):
                for lane in range(WIDTH):
                    gap = a[(row * dimensions + k) * WIDTH + lane] - b[k * stride + lane - j]
                    cost[lane] += gap * gap
            if banded:
                low, high = j - top - row - job.above, j - top - row + job.below
                for lane in range(WIDTH):
                    cost[lane] = cost[lane] if (skew[lane] >= low) & (skew[lane] <= high) else <real>INFINITY
            if tracing:
                for lane in range(WIDTH):
                    best = up[lane] if up[lane] < diagonal[lane] else diagonal[lane]
                    came[lane] = <int>(2 * (cells[lane] < best)) | (up[lane] < diagonal[lane])
                for lane in range(WIDTH):
                    moves[lane] = came[lane]
                moves += WIDTH
            for lane in range(WIDTH):
                left = cells[lane]
                best = left if left < diagonal[lane] else diagonal[lane]
                best = up[lane] if up[lane] < best else best
                cells[lane] = up[lane] = best + cost[lane]
                diagonal[lane] = left
        for lane in range(WIDTH):
            passed[lane + 1] = up[lane]
        if j - last_lane >= first:
            edge[j - last_lane] = last[0]


cdef dispatched _sweep_single(Job* job, Py_ssize_t top, const float* a, const float* b, float* column, float* edge,
                              uint8_t* moves) noexcept nogil:
    if job.band >= 0 or (job.tracing and job.dimensions != 2):
        _sweep(job, top, a, b, column, edge, moves, job.dimensions, job.band >= 0, job.tracing)
    elif job.tracing:
        _sweep(job, top, a, b, column, edge, moves, 2, False, True)
    elif job.dimensions == 2:
        _sweep(job, top, a, b, column, edge, moves, 2, False, False)
    else:
        _sweep(job, top, a, b, column, edge, moves, job.dimensions, False, False)


cdef dispatched _sweep_double(Job* job, Py_ssize_t top, const double* a, const double* b, double* column, double* edge,
                              uint8_t* moves) noexcept nogil:
    _sweep(job, top, a, b, column, edge, moves, job.dimensions, job.band >= 0, job.tracing)


cdef double _fill(Job* job, Space* space, real* column) except -1 nogil:
    """Sets `total` and `end`. Returns about the largest coordinate, measured from the middle frame of `a`."""
    cdef Py_ssize_t d = job.dimensions, tile = WIDTH * job.strip, stride = job.m + 2 * WIDTH, i, j, k, row, top = 0
    cdef real* a = column + tile
    cdef real* b = a + tile * d + WIDTH + job.m - 1
    cdef real* edge = a + tile * d + stride * d + 1
    cdef const double* centre = job.a + job.n // 2 * d
    cdef uint8_t* moves = NULL
    cdef const double* source
    cdef real* target
    cdef Py_ssize_t jump = job.strip * d
    cdef double reach = 0, middle
    cdef int lane
    for k in range(d):
        for j in range(WIDTH):
            b[k * stride + 1 + j] = b[k * stride - job.m - j] = INFINITY
        for j in range(job.m):
            b[k * stride - j] = <real>(job.b[j * d + k] - centre[k])
        for i in range(0, job.n, 4):
            reach = max(reach, fabs(job.a[i * d + k] - centre[k]))
    for j in range(job.m + WIDTH):
        edge[j] = INFINITY
    (edge - 1)[0] = 0
    while top < job.n:
        for k in range(d):
            middle = centre[k]
            for row in range(job.strip):
                source, target = job.a + (top + row) * d + k, a + (row * d + k) * WIDTH
                for lane in range(min(WIDTH, (job.n - top - row + job.strip - 1) // job.strip)):
                    target[lane] = <real>(source[lane * jump] - middle)
        if job.tracing:
            moves = space.moves.data() + top * job.span
        if real is float:
            _sweep_single(job, top, a, b, column, edge, moves)
        else:
            _sweep_double(job, top, a, b, column, edge, moves)
        top += tile
        if tile * job.span > 1 << 24:
            with gil:
                PyErr_CheckSignals()
    job.end = job.m - 1
    if job.open_end:
        job.end = max(0, job.n - 1 - job.below)
        for j in range(job.end, job.m):
            if edge[j] < edge[job.end]:
                job.end = j
    job.total = edge[job.end]
    return reach


cdef void _lay_out(Job* job) noexcept nogil:
    """A band is widened by the difference of the lengths, so that there always is a path."""
    job.below, job.above = job.n, job.m
    job.strip = min((job.n + WIDTH - 1) // WIDTH, MAX_STRIP)
    if job.band >= 0:
        job.below = job.band + max(0, job.n - job.m)
        job.above = job.band + (0 if job.open_end else max(0, job.m - job.n))
        job.strip = min(job.strip, 2 + (job.below + job.above) // (4 * WIDTH))
    job.span = min(job.m, WIDTH * job.strip + job.below + job.above) + WIDTH


cdef int _solve(Job* job, Space* space) except -1 nogil:
    """In float32, and again in float64 if the distance is too small beside the coordinates, or out of range."""
    cdef Py_ssize_t tile = WIDTH * job.strip, size = (tile + job.m + 2 * WIDTH) * (job.dimensions + 1)
    cdef double reach
    space.numbers.resize(size // 2 + 9)
    if job.tracing:
        space.moves.resize((job.n + tile - 1) // tile * tile * job.span)
    if job.n + job.m <= MAX_SINGLE:
        reach = _fill(job, space, <float*>((<size_t>space.numbers.data() + 63) & ~<size_t>63))
        if 1e-7 * reach * reach * job.n + 1e-20 < job.total < 1e36:
            return 0
    space.numbers.resize(size + 8)
    _fill(job, space, <double*>((<size_t>space.numbers.data() + 63) & ~<size_t>63))
    return 0


cdef double _trace(Job* job, Space* space) except -1 nogil:
    """Solves, fills `path`, and returns the mean distance along it."""
    job.tracing = True
    _solve(job, space)
    cdef Py_ssize_t i = job.n - 1, j = job.end, tile = WIDTH * job.strip, d = job.dimensions, k
    cdef Py_ssize_t top = i - i % tile, lane = i % tile // job.strip, row = i % job.strip
    cdef double total = 0, squares
    cdef int move
    space.path.clear()
    while True:
        space.path.push_back(j)
        space.path.push_back(i)
        squares = 0
        for k in range(d):
            squares += (job.a[i * d + k] - job.b[j * d + k]) * (job.a[i * d + k] - job.b[j * d + k])
        total += sqrt(squares)
        if i == 0 and j == 0:
            return 2 * total / space.path.size()
        k = top * job.span + ((j + lane - max(0, top - job.below)) * job.strip + row) * WIDTH + lane
        move = 2 if i == 0 else 1 if j == 0 else space.moves[k]
        j -= move != 1
        if move < 2:
            i, row = i - 1, row - 1
            if row < 0:
                lane, row = lane - 1, job.strip - 1
            if lane < 0:
                top, lane = top - tile, WIDTH - 1


cdef Py_ssize_t _copy(object frames, vector[double]* out) except -1:
    """The number of dimensions; 0 for anything but a float64 array of one or two axes, with moderate numbers."""
    cdef Py_buffer view
    cdef Py_ssize_t d = 0, i, k
    cdef uint64_t bits, unsound = 0
    cdef double* values
    if type(frames) is not ARRAY or frames.dtype is not DOUBLE:
        return 0
    PyObject_GetBuffer(frames, &view, PyBUF_RECORDS_RO)
    try:
        if 1 <= view.ndim <= 2 and view.len:
            d = view.shape[1] if view.ndim == 2 else 1
            out.resize(view.shape[0] * d)
            values = out.data()
            if view.strides[0] == 8 * d and view.strides[d > 1] == 8:
                memcpy(values, view.buf, view.len)
            else:
                for k in range(d):
                    for i in range(view.shape[0]):
                        memcpy(values + i * d + k, <char*>view.buf + i * view.strides[0] + k * view.strides[d > 1], 8)
            for i in range(view.shape[0] * d):
                memcpy(&bits, values + i, 8)  # Integers vectorise here, where comparisons do not.
                unsound |= HUGE - (bits & 0x7FFFFFFFFFFFFFFFULL)
    finally:
        PyBuffer_Release(&view)
    return 0 if unsound >> 63 else d


cdef object ARRAY = np.ndarray, DOUBLE = np.dtype(float)


@cython.final
cdef class Pair:
    """Copies of two sequences. `distance` is negative if they are not fit for the kernel."""

    cdef vector[double] a, b
    cdef Job job
    cdef readonly double distance

    def __cinit__(self, a, b, Py_ssize_t band, bint open_end):
        cdef Space space
        cdef Py_ssize_t d = _copy(a, &self.a)
        self.distance = -1
        if d and d == _copy(b, &self.b):
            self.job = _job(self.a.data(), self.a.size() // d, self.b.data(), self.b.size() // d, d, band, open_end)
            with nogil:
                _solve(&self.job, &space)
            self.distance = sqrt(self.job.total)

    @property
    def n_cells(self):
        return self.job.n * self.job.span

    def trace(self):
        """The path, and the mean distance along it."""
        cdef Space space
        cdef Job job = self.job
        cdef double mean
        cdef Py_ssize_t i, n
        with nogil:
            mean = _trace(&job, &space)
        n = space.path.size()
        path = np.empty((n // 2, 2), np.intp)
        cdef Py_ssize_t[:, ::1] out = path
        for i in range(n // 2):
            out[i, 0], out[i, 1] = space.path[n - 1 - 2 * i], space.path[n - 2 - 2 * i]
        return path, mean


cdef Job _job(const double* a, Py_ssize_t n, const double* b, Py_ssize_t m, Py_ssize_t d, Py_ssize_t band,
              bint open_end) noexcept nogil:
    cdef Job job = Job(a, b, n, m, d, min(band, n + m), open_end, False, 0, 0, 0, 0, 0, 0)
    _lay_out(&job)
    return job


def mean_distances(const double[:, :, ::1] tracks, const double[:, :, :, ::1] predictions):
    """Of each `tracks[i]` from each `predictions[k, i]`, with an open end."""
    means = np.empty((predictions.shape[0], tracks.shape[0]))
    cdef double[:, ::1] out = means
    cdef Space space
    cdef Job job
    cdef Py_ssize_t i, k
    with nogil:
        for k in range(predictions.shape[0]):
            for i in range(tracks.shape[0]):
                job = _job(&tracks[i, 0, 0], tracks.shape[1], &predictions[k, i, 0, 0], predictions.shape[2],
                           tracks.shape[2], -1, True)
                out[k, i] = _trace(&job, &space)
    return means
