# How labels are spread over frames. Boundary b lies before frame b, so there are frames + 1 of them.

cimport cython
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport exp_of, larger, log_of_normal, smaller

cdef enum:
    MAX_STAGES = 16
    BLOCK = 256  # The most frames that are taken at a time.

cdef struct Progress:  # The weight of each place that a segment may have reached.
    double stages[MAX_STAGES]
    double background


cdef inline dispatched merge(double* into, const double* other, int n, bint summing) noexcept nogil:
    """`plus`, for n pairs at a time."""
    cdef int i
    cdef double high
    for i in range(n if summing else 0):
        high = larger(into[i], other[i])
        into[i] = high + log_of_normal(1 + exp_of(smaller(into[i], other[i]) - high))
    for i in range(0 if summing else n):
        into[i] = larger(into[i], other[i])


@cython.final
cdef class Frames:
    cdef readonly int n_frames
    cdef int background
    cdef bint summing, ongoing
    cdef const double[:, ::1] scores
    cdef const int[::1] rows, stages
    cdef const double[::1] stays, goes
    cdef vector[double] nothing  # A block of −inf.

    cdef double begin(self, Progress* progress, int label) noexcept nogil
    cdef void take(
        self, Progress* progress, int label, int first, int end, const double* entries, double* row
    ) noexcept nogil
    cdef double largest(self, const Progress* progress, int label) noexcept nogil
