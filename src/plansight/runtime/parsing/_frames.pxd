# How labels are spread over frames. Boundary b lies before frame b, so there are frames + 1 of them.

cimport cython

cdef enum:
    MAX_STAGES = 16

cdef struct Progress:  # The weight of each place that a segment may have reached.
    double stages[MAX_STAGES]
    double done, background


@cython.final
cdef class Frames:
    cdef readonly int n_frames
    cdef int background
    cdef bint summing, ongoing, bounded
    cdef const double[:, ::1] scores
    cdef const int[::1] rows, stages
    cdef const double[::1] stays, goes
    cdef double[:, ::1] entering, holding, leaving

    cdef void begin(self, Progress* progress, int label) noexcept nogil
    cdef double step(self, Progress* progress, int label, int frame, double entry) noexcept nogil
    cdef double largest(self, const Progress* progress, int label) noexcept nogil
