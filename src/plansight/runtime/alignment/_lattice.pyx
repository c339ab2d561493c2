"""A lattice of the few nodes a frame that matter, on which EM costs next to nothing whatever the graph's size.

It runs LANES fits side by side, for evidence weights that halve from lane to lane.
"""

cimport cython
from libcpp.algorithm cimport nth_element
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport LANES, exp_of, larger, log_of, log_of_normal
from plansight.runtime.alignment._chances cimport find_highest
from plansight.runtime.behaviour._edges cimport Edges, Route

import numpy as np

# The kinds of arc.
cdef enum:
    STAY
    ONE_EDGE
    TWO_EDGES
    KINDS

cdef float TINY = 1e-15  # Keeps products of two out of the subnormals, which are slow, and every lane alive.

cdef struct Arc:
    int source, target
    float probability
    int kind

# A frame's nodes, and the arcs from them to the frame after. Frames are stored last first.
cdef struct Frame:
    int nodes, nodes_end
    int arcs, arcs_end


@cython.final
cdef class Lattice:
    cdef vector[Frame] frames
    cdef vector[Arc] arcs
    cdef vector[float] scores  # By node, relative to the best state of its frame.
    cdef vector[float] emissions, past, future  # By node and lane.
    cdef vector[float] expected, normalisers, means  # By frame and lane.

    def __init__(
        self, Edges edges, const float[:, ::1] rows, const float[:, ::1] scores, timing, int size, float top_weight
    ):
        """Of a run of frames, from its Viterbi trellis under `timing`.

        Going backward, keep in each frame the `size` nodes that score best with both the trellis and the kept future.
        """
        cdef double stay = timing[0], skip = timing[1], weight = timing[2], scale
        cdef double rates[KINDS]
        rates[STAY], rates[ONE_EDGE], rates[TWO_EDGES] = stay, (1 - stay) * (1 - skip), (1 - stay) * skip
        cdef vector[int] places = vector[int](edges.n_nodes, -1), candidates, kept
        cdef vector[double] reach = vector[double](edges.n_nodes), ahead
        cdef vector[pair[float, int]] ranked
        cdef vector[Route] routes
        cdef vector[Arc] arcs
        cdef Frame frame
        cdef Arc arc
        cdef Py_ssize_t t
        cdef int i, j, node, count, n_arcs, n_candidates
        cdef float best, rank
        with nogil:
            candidates.resize(edges.n_nodes + 1)
            self.normalisers.resize(scores.shape[0] * LANES)
            self.means.resize(scores.shape[0] * LANES)
            for t in range(scores.shape[0] - 1, -1, -1):
                n_arcs = n_candidates = 0
                if t == scores.shape[0] - 1:
                    for node in range(edges.n_nodes):
                        candidates[node], reach[node] = node, 1
                    n_candidates = edges.n_nodes
                for i in range(<int>kept.size()):
                    count = edges.routes_to(kept[i], skip > 0, &routes)
                    if <int>arcs.size() <= n_arcs + count:
                        arcs.resize(2 * (n_arcs + count + 1))
                    arcs[n_arcs] = Arc(kept[i], i, 1, STAY)
                    for j in range(count):
                        arcs[n_arcs + 1 + j] = Arc(
                            routes[j].source, i, routes[j].probability, ONE_EDGE if routes[j].via < 0 else TWO_EDGES
                        )
                    n_arcs += count + 1
                for i in range(n_arcs):
                    arc = arcs[i]
                    candidates[n_candidates] = arc.source
                    n_candidates += reach[arc.source] == 0
                    reach[arc.source] += rates[arc.kind] * arc.probability * ahead[arc.target] + 1e-30

                ranked.resize(n_candidates)
                for i in range(n_candidates):
                    node = candidates[i]
                    rank = rows[t, node] + log_of_normal(<float>reach[node])
                    ranked[i] = pair[float, int](-rank, node)
                count = min(size, n_candidates)
                nth_element(ranked.begin(), ranked.begin() + (count - 1), ranked.end())

                moments(
                    &scores[t, 0], edges.n_nodes, top_weight, &best,
                    &self.normalisers[self.frames.size() * LANES], &self.means[self.frames.size() * LANES],
                )
                frame.nodes, frame.arcs = self.scores.size(), self.arcs.size()
                kept.resize(count)
                ahead.resize(count)
                scale = 1e-300
                for i in range(count):
                    kept[i] = node = ranked[i].second
                    places[node] = i
                    self.scores.push_back(larger(<float>-1e4, scores[t, node] - best))
                    ahead[i] = reach[node] * exp_of(weight * self.scores.back())
                    scale = larger(scale, ahead[i])
                # Dealt out so that neighbours seldom share a node, and need not wait for each other's sums.
                for i in range(16):
                    for j in range(i, n_arcs, 16):
                        arc = arcs[j]
                        if places[arc.source] >= 0:
                            arc.source = frame.nodes + places[arc.source]
                            arc.target += self.frames.back().nodes
                            self.arcs.push_back(arc)
                for i in range(count):
                    places[kept[i]] = -1
                    ahead[i] /= scale
                for i in range(n_candidates):
                    reach[candidates[i]] = 0
                frame.nodes_end, frame.arcs_end = self.scores.size(), self.arcs.size()
                self.frames.push_back(frame)
            self._raise_scores(top_weight)

    def expect(self, const double[:, ::1] rates, double[:, ::1] counts):
        """The E-step, given each lane's probabilities of staying, one edge and two edges: shape (3, LANES).

        It adds to `counts` the expected number of each, and in a last row the log-likelihood against that of evidence
        that says nothing.
        """
        cdef float narrow[KINDS * LANES]
        cdef int i
        for i in range(KINDS * LANES):
            narrow[i] = rates[i // LANES, i % LANES]
        with nogil:
            forward_backward(self, narrow, &counts[0, 0], &counts[KINDS, 0])

    def count_moves(self, double stay, double skip):
        """In each lane, the gaps in which the best path through the lattice does not stay."""
        cdef float rates[KINDS]
        rates[STAY], rates[ONE_EDGE], rates[TWO_EDGES] = stay, (1 - stay) * (1 - skip), (1 - stay) * skip
        counts = np.zeros(LANES)
        cdef double[::1] counted = counts
        with nogil:
            viterbi(self, rates, &counted[0])
        return counts

    def residuals(self):
        """After `expect`: by frame and lane, how much better the inferred state scores than the evidence foresaw."""
        residuals = np.empty(self.means.size())
        cdef double[::1] out = residuals
        cdef size_t i
        for i in range(self.means.size()):
            out[i] = self.expected[i] - self.means[i]
        return residuals.reshape(-1, LANES)[::-1]

    cdef int _raise_scores(self, float top_weight) except -1 nogil:
        cdef size_t node
        cdef float power
        cdef int k
        self.emissions.resize(self.scores.size() * LANES)
        self.past.resize(self.emissions.size())
        self.future.resize(self.emissions.size())
        self.expected.resize(self.means.size())
        for node in range(self.scores.size()):
            power = exp_of(self.scores[node] * top_weight / (1 << (LANES - 1)))
            for k in range(LANES - 1, -1, -1):
                power = larger(power, TINY)
                self.emissions[node * LANES + k] = power
                power *= power
        return 0


cdef dispatched moments(
    const float* scores, Py_ssize_t size, float top_weight, float* best, float* normalisers, float* means
) noexcept nogil:
    """For each lane's weight w: log mean exp(w·x), and the mean of x under softmax(w·x), with x = scores - best."""
    cdef float x[256]
    cdef float powers[256]
    cdef float sums[LANES][LANES]
    cdef float products[LANES][LANES]
    cdef double top
    cdef float highest = -1e30, weight = top_weight / (1 << (LANES - 1)), tiny = TINY, power
    cdef Py_ssize_t start, count, i, j, k
    for j in range(LANES):
        for k in range(LANES):
            sums[k][j] = products[k][j] = 0
    find_highest(size, scores, &top)
    best[0] = highest = larger(highest, <float>top)

    for start in range(0, size, 256):
        count = min(256, size - start)
        for i in range(count):
            x[i] = larger(<float>-1e4, scores[start + i] - highest)
            powers[i] = larger(exp_of(weight * x[i]), tiny)
        for i in range(count, 256):
            x[i] = powers[i] = 0
        for i in range((count + LANES - 1) // LANES):
            for j in range(LANES):
                power = powers[LANES * i + j]
                for k in range(LANES // 2):  # In two halves, each short enough to be unrolled.
                    sums[LANES - 1 - k][j] += power
                    products[LANES - 1 - k][j] += power * x[LANES * i + j]
                    power = larger(power * power, tiny)
                for k in range(LANES // 2):
                    sums[LANES // 2 - 1 - k][j] += power
                    products[LANES // 2 - 1 - k][j] += power * x[LANES * i + j]
                    power = larger(power * power, tiny)
    for k in range(LANES):
        for j in range(1, LANES):
            sums[k][0] += sums[k][j]
            products[k][0] += products[k][j]
        normalisers[k], means[k] = log_of(sums[k][0] / size), products[k][0] / sums[k][0]


cdef inline void normalise(float* values, const Frame* frame, float* total) noexcept nogil:
    """Make a frame's values sum to one in each lane, and write what they summed to."""
    cdef float inverse[LANES]
    cdef float tiny = TINY
    cdef Py_ssize_t node, k
    for k in range(LANES):
        inverse[k] = tiny * tiny
    for node in range(frame.nodes, frame.nodes_end):
        for k in range(LANES):
            inverse[k] += values[node * LANES + k]
    for k in range(LANES):
        total[k] = inverse[k]
        inverse[k] = 1 / inverse[k]
    for node in range(frame.nodes, frame.nodes_end):
        for k in range(LANES):
            values[node * LANES + k] = larger(values[node * LANES + k] * inverse[k], tiny)


cdef void viterbi(Lattice self, const float* rates, double* counts) noexcept nogil:
    """Each node carries the number of moves on its best path, so nothing is traced back."""
    cdef float* past = self.past.data()
    cdef float* moves = self.future.data()
    cdef float total[LANES]
    cdef float flow
    cdef const Frame* frame
    cdef Arc arc
    cdef Py_ssize_t n_frames = self.frames.size(), t, i, k, best
    for t in range(n_frames - 1, -1, -1):
        frame = &self.frames[t]
        for i in range(frame.nodes * LANES, frame.nodes_end * LANES):
            past[i], moves[i] = t == n_frames - 1, 0
        if t < n_frames - 1:
            for i in range(self.frames[t + 1].arcs, self.frames[t + 1].arcs_end):
                arc = self.arcs[i]
                for k in range(LANES):
                    flow = past[arc.source * LANES + k] * rates[arc.kind] * arc.probability
                    if flow > past[arc.target * LANES + k]:
                        past[arc.target * LANES + k] = flow
                        moves[arc.target * LANES + k] = moves[arc.source * LANES + k] + (arc.kind != STAY)
        for i in range(frame.nodes * LANES, frame.nodes_end * LANES):
            past[i] *= self.emissions[i]
        normalise(past, frame, total)
    for k in range(LANES):
        best = 0
        for i in range(self.frames[0].nodes_end):
            if past[i * LANES + k] > past[best * LANES + k]:
                best = i
        counts[k] = moves[best * LANES + k]


cdef dispatched forward_backward(Lattice self, const float* rates, double* counts, double* likelihoods) noexcept nogil:
    cdef float* past = self.past.data()
    cdef float* future = self.future.data()
    cdef const float* emissions = self.emissions.data()
    cdef float total[LANES]
    cdef float flow[LANES]
    cdef float mean[LANES]
    cdef float flows[4 * KINDS * LANES]  # Four sets, taken in turn.
    cdef const Frame* frame
    cdef Arc arc
    cdef Py_ssize_t n_frames = self.frames.size(), t, i, k
    for t in range(n_frames - 1, -1, -1):
        frame = &self.frames[t]
        for i in range(frame.nodes * LANES, frame.nodes_end * LANES):
            past[i] = t == n_frames - 1
        if t < n_frames - 1:
            for i in range(self.frames[t + 1].arcs, self.frames[t + 1].arcs_end):
                arc = self.arcs[i]
                for k in range(LANES):
                    flow[k] = past[arc.source * LANES + k] * rates[arc.kind * LANES + k] * arc.probability
                for k in range(LANES):
                    past[arc.target * LANES + k] += flow[k]
        for i in range(frame.nodes * LANES, frame.nodes_end * LANES):
            past[i] *= emissions[i]
        normalise(past, frame, total)
        for k in range(LANES):
            likelihoods[k] += log_of_normal(total[k]) - self.normalisers[t * LANES + k]

    for t in range(n_frames):
        frame = &self.frames[t]
        for i in range(frame.nodes * LANES, frame.nodes_end * LANES):
            future[i] = t == 0
        for k in range(4 * KINDS * LANES):
            flows[k] = 0
        for i in range(frame.arcs, frame.arcs_end):
            arc = self.arcs[i]
            for k in range(LANES):
                flow[k] = future[arc.target * LANES + k] * rates[arc.kind * LANES + k] * arc.probability
                total[k] = flow[k] * past[arc.source * LANES + k]
            for k in range(LANES):
                future[arc.source * LANES + k] += flow[k]
            for k in range(LANES):
                flows[((i & 3) * KINDS + arc.kind) * LANES + k] += total[k]
        for k in range(LANES):
            total[k], mean[k] = 1e-36, 0
        for i in range(frame.nodes, frame.nodes_end):
            for k in range(LANES):
                flow[k] = past[i * LANES + k] * future[i * LANES + k]
                total[k] += flow[k]
                mean[k] += flow[k] * self.scores[i]
        for k in range(LANES):
            self.expected[t * LANES + k] = mean[k] / total[k]
        for i in range(4 * KINDS):
            for k in range(LANES):
                counts[i % KINDS * LANES + k] += flows[i * LANES + k] / total[k]
        for i in range(frame.nodes * LANES, frame.nodes_end * LANES):
            future[i] *= emissions[i]
        normalise(future, frame, total)
