"""The most that the frames from each boundary on can add: on `entering` a node, while `holding` its label, and on
`leaving` for a state.

    entering(node, t) = y_t(label) × held(node, t + 1)
    leaving(state, t) = max over labels of Σ over their arcs of weight × entering(node, t)
    held(node, t)     = stay × entering(node, t) + go × leaving(its state, t)

Segmentations are summed, but at each boundary only the best next label counts. That is at least any one sentence's sum,
and less than all sentences'. The cost is frames × (arcs + nodes × stages), in loops across the nodes.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY

from plansight.runtime.parsing._frames cimport Frames, merge

import numpy as np

from plansight.support.arrays import offsets_of, owners

cdef enum:
    TILE = 64  # Boundaries that are written out together, since the tables have time along their rows.


@cython.final
cdef class Rows:
    """A sparse matrix, stored as every row's first entry, then every row's second, and so on. So that each such layer
    is a dense loop, the rows are sorted from the longest, and `places` says where each went."""

    cdef const int[::1] layers, columns
    cdef const double[::1] weights
    cdef double[::1] terms
    cdef object places

    def __init__(self, rows, columns, weights, n_rows):
        """Of entries that are in order of row."""
        sizes = np.bincount(rows, minlength=n_rows)
        self.places = np.argsort(np.argsort(-sizes, kind="stable")).astype(np.int32)
        layers = np.arange(len(rows)) - offsets_of(sizes)[rows]
        order = np.lexsort([self.places[rows], layers])
        self.layers, self.columns, self.weights = offsets_of(np.bincount(layers)), columns[order], weights[order]
        self.terms = np.empty(len(rows) + 1)

    cdef void apply(self, const double* values, double* out, int n_rows, bint summing) noexcept nogil:
        """out[row] = ⊕ over its entries of weight + values[column]"""
        cdef const int* columns = &self.columns[0] if self.columns.shape[0] else NULL
        cdef double* terms = &self.terms[0]
        cdef int at, filled = self.layers[1] if columns else 0
        for at in range(filled):
            out[at] = self.weights[at] + values[columns[at]]
        for at in range(filled, n_rows):
            out[at] = -INFINITY
        for at in range(filled, self.columns.shape[0]):
            terms[at] = self.weights[at] + values[columns[at]]
        for at in range(1, self.layers.shape[0] - 1):
            merge(out, terms + self.layers[at], self.layers[at + 1] - self.layers[at], summing)


@cython.final
cdef class Bounds:
    def __init__(self, Frames frames, automaton, bint derivations):
        """Arcs with one label are summed if `derivations` are."""
        self.frames, self.automaton, self.derivations = frames, automaton, derivations
        self.entering = np.empty((len(automaton.labels), frames.n_frames + 1))
        self.leaving = np.empty((len(automaton.finals), frames.n_frames + 1))
        self.holding = np.empty((frames.n_frames // STRIDE + 1, len(automaton.labels)))

    def fill(self, bint summing):
        """Without `summing`, only the best path counts. Returns the bound on all the frames."""
        cdef Frames frames = self.frames
        labels, afters, offsets, nodes, weights, finals = self.automaton
        cdef int n_nodes = len(labels), n_states = len(finals), last = frames.n_frames, back = frames.background
        sources = owners(offsets)
        opens = (np.diff(sources, prepend=-1) | np.diff(labels[nodes], prepend=-1)) != 0
        cdef int n_groups = opens.sum()  # Of the arcs that have the same state and label.
        cdef Rows by_label = Rows(opens.cumsum() - 1, nodes, weights, n_groups)
        cdef Rows by_state = Rows(sources[opens], by_label.places, np.zeros(n_groups), n_states)
        cdef const int[::1] places = by_state.places, states = by_state.places[afters]
        cdef const int[::1] rows = np.take(frames.rows, labels), counts = np.take(frames.stages, labels)
        cdef const double[::1] stays = np.take(frames.stays, labels), goes = np.take(frames.goes, labels)
        cdef const double[::1] ends = finals[np.argsort(by_state.places)]
        cdef int n_stages = np.max(counts, initial=1), boundary, node, state, stage
        cdef double[:, ::1] held = np.full((n_stages + 1, n_nodes + 1), -np.inf)
        cdef double[:, ::1] entered = np.empty((TILE, n_nodes + 1)), left = np.empty((TILE, n_states))
        cdef double[::1] scores = np.full(n_nodes, -np.inf), onward = np.empty(n_nodes + 1)
        cdef double[::1] groups = np.empty(n_groups + 1)
        cdef double[:, ::1] gaps = np.full((2, n_states), -np.inf)
        cdef double* waiting = &gaps[0, 0]  # While the background lasts.
        cdef double* leaving
        cdef double* done = NULL  # At a label's end, whether or not the background follows.
        cdef double score
        with nogil:
            for boundary in range(last, -1, -1):
                for node in range(n_nodes if boundary < last else 0):
                    scores[node] = frames.scores[rows[node], boundary]
                for node in range(n_nodes):
                    entered[boundary % TILE, node] = scores[node] + held[0, node]
                done = leaving = &left[boundary % TILE, 0]
                by_label.apply(&entered[boundary % TILE, 0], &groups[0], n_groups, self.derivations)
                by_state.apply(&groups[0], leaving, n_states, False)
                if boundary == last:
                    merge(leaving, &ends[0], n_states, False)
                if back >= 0:
                    done, score = &gaps[1, 0], frames.scores[frames.rows[back], min(boundary, last - 1)]
                    for state in range(n_states):
                        done[state] = waiting[state] + (score + frames.goes[back])
                        waiting[state] += score + frames.stays[back]
                    merge(done, leaving, n_states, summing)
                    merge(waiting, leaving, n_states, summing)
                for stage in range(n_stages):
                    for node in range(n_nodes):
                        score = scores[node] + held[stage + 1, node] if stage + 1 < counts[node] else done[states[node]]
                        onward[node] = goes[node] + score
                    for node in range(n_nodes):
                        held[stage, node] += stays[node] + scores[node]
                    merge(&held[stage, 0], &onward[0], n_nodes, summing)
                    for node in range(n_nodes if boundary == last and frames.ongoing else 0):
                        held[stage, node] = ends[states[node]]
                for node in range(n_nodes if boundary % STRIDE == 0 else 0):
                    score = waiting[states[node]]
                    for stage in range(counts[node]):
                        score = max(score, held[stage, node])
                    self.holding[boundary // STRIDE, node] = score
                if boundary % TILE == 0:
                    for node in range(n_nodes):
                        copy_column(entered, node, &self.entering[node, boundary], last + 1 - boundary)
                    for state in range(n_states):
                        copy_column(left, places[state], &self.leaving[state, boundary], last + 1 - boundary)
                    with gil:
                        PyErr_CheckSignals()
        return done[places[0]]


cdef inline void copy_column(const double[:, ::1] tile, int column, double* out, int room) noexcept nogil:
    cdef int row
    for row in range(min(room, TILE)):
        out[row] = tile[row, column]
