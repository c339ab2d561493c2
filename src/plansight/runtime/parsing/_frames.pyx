"""The parsing probability f(l, t) = y_t(k)·(f(l, t−1) + f(l⁻, t−1)), and bounds on the frames still to come.

With durations a label is a chain of stages, each held for a geometric time, and without them one stage that costs
nothing. The background may follow any label, or the empty prefix, whose label is −1.
"""

cimport cython
from libc.math cimport INFINITY
from libcpp.vector cimport vector

from plansight._logarithms cimport plus

import numpy as np


@cython.final
cdef class Frames:
    def __init__(self, scores, pace, bint summing, bint ongoing):
        """`scores` is (columns, frames). With `summing` the segmentations are summed, and else the best one counts."""
        self.scores, self.n_frames, self.summing, self.ongoing = scores, scores.shape[1], summing, ongoing
        self.rows, self.stages, self.stays, self.goes = pace.columns, pace.stages, pace.stays, pace.goes
        self.background = len(pace.columns) - 1 if pace.has_background else -1

    def parsing(self, sentence):
        """log f(l, t) for each frame, and the log-probability that the frames' sentence begins with l."""
        cdef double[::1] row = np.full(self.n_frames + 1, -np.inf)
        cdef Progress progress
        cdef int label, frame
        cdef double entry, following, prefix = 0
        for label in (-1, *sentence):
            self.begin(&progress, label)
            entry, row[0], prefix = row[0], progress.done, -INFINITY if label >= 0 else 0
            for frame in range(self.n_frames):
                if label >= 0:
                    prefix = plus(prefix, entry + self.scores[self.rows[label], frame], self.summing)
                following, row[frame + 1] = row[frame + 1], self.step(&progress, label, frame, entry)
                entry = following
        return np.asarray(row[1:]), prefix

    def bound(self, automaton, const double[::1] finals, bint derivations, bint summing):
        """Fill in the most that the frames from each boundary on can add: on `entering` a node, while `holding` its
        label, and on `leaving` for a state.

        If `summing`, segmentations are summed, but at each boundary only the best next label counts. That is at least
        any one sentence's sum, and less than all sentences'. Arcs with one label are summed if `derivations` are.
        The cost is frames × (arcs + nodes × stages).
        """
        cdef const int[::1] labels = automaton.labels, afters = automaton.afters
        cdef const int[::1] offsets = automaton.offsets, nodes = automaton.nodes
        cdef const double[::1] weights = automaton.weights
        cdef int n_nodes = labels.shape[0], n_states = finals.shape[0], last = self.n_frames, back = self.background
        if not self.bounded:
            self.entering, self.holding = np.empty((2, n_nodes, last + 1))
            self.leaving, self.bounded = np.empty((n_states, last + 1)), True
        cdef vector[double] held = vector[double](n_nodes * MAX_STAGES, -INFINITY), entered = vector[double](n_nodes)
        cdef vector[double] waiting = vector[double](n_states, -INFINITY), done = vector[double](n_states)
        cdef int boundary, node, state, arc, label, stage
        cdef double best, total, score, onward, before
        cdef double* stages
        with nogil:
            for boundary in range(last, -1, -1):
                for node in range(n_nodes):
                    score = self.scores[self.rows[labels[node]], boundary] if boundary < last else -INFINITY
                    self.entering[node, boundary] = entered[node] = score + held[node * MAX_STAGES]
                for state in range(n_states):
                    best, total, label = finals[state] if boundary == last else -INFINITY, -INFINITY, -1
                    for arc in range(offsets[state], offsets[state + 1]):
                        score = weights[arc] + entered[nodes[arc]]
                        total = plus(total, score, derivations) if labels[nodes[arc]] == label else score
                        best, label = max(best, total), labels[nodes[arc]]
                    self.leaving[state, boundary] = done[state] = best
                    if back >= 0:
                        onward = self.scores[self.rows[back], min(boundary, last - 1)] + waiting[state]
                        done[state] = plus(best, self.goes[back] + onward, summing)
                        waiting[state] = plus(best, self.stays[back] + onward, summing)
                for node in range(n_nodes):
                    label, state, stages = labels[node], afters[node], &held[node * MAX_STAGES]
                    score = self.scores[self.rows[label], boundary] if boundary < last else -INFINITY
                    best, onward = waiting[state], done[state]
                    for stage in range(self.stages[label] - 1, -1, -1):
                        before = score + stages[stage]
                        stages[stage] = plus(self.stays[label] + before, self.goes[label] + onward, summing)
                        if boundary == last and self.ongoing:
                            stages[stage] = finals[state]
                        best, onward = max(best, stages[stage]), before
                    self.holding[node, boundary] = best

    cdef void begin(self, Progress* progress, int label) noexcept nogil:
        cdef int stage
        for stage in range(MAX_STAGES):
            progress.stages[stage] = -INFINITY
        progress.done, progress.background = 0 if label < 0 else -INFINITY, -INFINITY

    cdef double step(self, Progress* progress, int label, int frame, double entry) noexcept nogil:
        """Take in a frame, at which the label begins with weight `entry`. Returns the weight of being done with it."""
        cdef int stage, back = self.background, count = self.stages[label] if label >= 0 else 0
        cdef double onward, total
        if back >= 0:
            total = plus(progress.background + self.stays[back], progress.done + self.goes[back], self.summing)
            progress.background = total + self.scores[self.rows[back], frame]
        for stage in range(count):
            onward = progress.stages[stage] + self.goes[label]
            total = plus(progress.stages[stage] + self.stays[label], entry, self.summing)
            progress.stages[stage], entry = total + self.scores[self.rows[label], frame], onward
        progress.done = progress.stages[count - 1] + self.goes[label] if count else -INFINITY
        if not self.ongoing or frame + 1 < self.n_frames:
            return plus(progress.done, progress.background, self.summing)
        total = progress.background  # The last label may still be under way.
        for stage in range(count):
            total = plus(total, progress.stages[stage], self.summing)
        return total

    cdef double largest(self, const Progress* progress, int label) noexcept nogil:
        cdef int stage
        cdef double best = progress.background
        for stage in range(self.stages[label] if label >= 0 else 0):
            best = max(best, progress.stages[stage])
        return best
