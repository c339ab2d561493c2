"""The parsing probability f(l, t) = y_t(k)·(f(l, t−1) + f(l⁻, t−1)), in log space. It costs frames × stages a label.

With durations a label is a chain of stages, each held for a geometric time, and without them one stage that costs
nothing. The background may follow any label, or the empty prefix, whose label is −1.
"""

cimport cython
from libc.math cimport INFINITY, fabs
from libc.string cimport memcpy

from plansight._cpu cimport dispatched
from plansight._logarithms cimport plus
from plansight.runtime._vector cimport exp_of, larger, log_of_normal

import numpy as np


@cython.final
cdef class Frames:
    def __init__(self, scores, pace, bint summing, bint ongoing):
        """`scores` is (columns, frames). With `summing` the segmentations are summed, and else the best one counts."""
        self.scores, self.n_frames, self.summing, self.ongoing = scores, scores.shape[1], summing, ongoing
        self.rows, self.stages, self.stays, self.goes = pace.columns, pace.stages, pace.stays, pace.goes
        self.background = len(pace.columns) - 1 if pace.has_background else -1
        self.nothing.resize(BLOCK, -INFINITY)

    def parsing(self, sentence):
        """log f(l, t) for each frame, and the log-probability that the frames' sentence begins with l."""
        cdef double[::1] before, row = np.full(self.n_frames + 1, -np.inf)
        cdef Progress progress
        cdef int label = -1, frame
        cdef double prefix = -INFINITY
        for label in (-1, *sentence):
            before, row = row, np.empty(self.n_frames + 1)
            row[0] = self.begin(&progress, label)
            for frame in range(0, self.n_frames, BLOCK):
                self.take(&progress, label, frame, min(frame + BLOCK, self.n_frames), &before[0], &row[0])
        if label < 0:
            return np.asarray(row[1:]), 0.0
        for frame in range(self.n_frames):
            prefix = plus(prefix, before[frame] + self.scores[self.rows[label], frame], self.summing)
        return np.asarray(row[1:]), prefix

    cdef double begin(self, Progress* progress, int label) noexcept nogil:
        """Returns the weight of being done with the label before any frame."""
        cdef int stage
        for stage in range(MAX_STAGES):
            progress.stages[stage] = -INFINITY
        progress.background = -INFINITY
        return 0 if label < 0 else -INFINITY

    cdef void take(
        self, Progress* progress, int label, int first, int end, const double* entries, double* row
    ) noexcept nogil:
        """Take in at most BLOCK frames. By boundary, `entries` has the weight of the label's beginning, or is NULL for
        none, and `row` gets that of being done with it."""
        cdef double spare[2][BLOCK + 1]
        cdef int n = end - first, back = self.background, count = self.stages[label] if label >= 0 else 0, stage, at
        cdef const double* source = entries + first if entries else self.nothing.data()
        cdef double* held = spare[1]
        cdef double go = 0
        for stage in range(count):
            held = spare[stage & 1]
            held[0] = progress.stages[stage]
            hold(held, source, go, self.stays[label], &self.scores[self.rows[label], first], n, self.summing)
            source, go, progress.stages[stage] = held, self.goes[label], held[n]
        if not count:
            memcpy(held + 1, self.nothing.data(), n * sizeof(double))
            held[0] = -INFINITY if first else 0
        for at in range(1, n + 1):
            row[first + at] = held[at] + go
        if back >= 0:
            source, held = held, spare[count & 1]
            held[0], go = progress.background, go + self.goes[back]
            hold(held, source, go, self.stays[back], &self.scores[self.rows[back], first], n, self.summing)
            progress.background = held[n]
            merge(row + first + 1, held + 1, n, self.summing)
        if self.ongoing and end == self.n_frames:  # The last label may still be under way.
            row[end] = progress.background
            for stage in range(count):
                row[end] = plus(row[end], progress.stages[stage], self.summing)

    cdef double largest(self, const Progress* progress, int label) noexcept nogil:
        cdef int stage
        cdef double best = progress.background
        for stage in range(self.stages[label] if label >= 0 else 0):
            best = max(best, progress.stages[stage])
        return best


cdef dispatched hold(
    double* held, const double* entries, double go, double stay, const double* scores, int n, bint summing
) noexcept nogil:
    """held[t + 1] = scores[t] + (held[t] + stay ⊕ entries[t] + go).

    The sum is the best path's weight times a factor from 1 to n + 1. So no exp or log waits for the frame before.
    """
    cdef double leads[BLOCK]
    cdef double kept[BLOCK]
    cdef double factors[BLOCK]
    cdef double best = held[0], factor = 1
    cdef int t
    for t in range(n):
        leads[t] = (best + stay) - (entries[t] + go)
        best = larger(best + (stay + scores[t]), entries[t] + go + scores[t])
        held[t + 1] = best
    if summing:
        for t in range(n):
            factor = exp_of(-fabs(leads[t]))
            kept[t], factors[t] = 1 if leads[t] > 0 else factor, factor if leads[t] > 0 else 1
        factor = 1
        for t in range(n):
            factor = factor * kept[t] + factors[t]
            factors[t] = factor
        for t in range(n):
            held[t + 1] += log_of_normal(factors[t])
