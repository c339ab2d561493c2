"""The trellis kernel: Viterbi and forward scores, for one sequence or for LANES of them side by side.

With x the evidence, ⊕ the maximum or the sum, and T as in `Timing`, a row is

    score[t, v] = weight · x[t, state(v)] + log ⊕_u exp(score[t-1, u] - peak[t-1]) · T[u, v]

where peak[t] is the largest score of row t. Taking it off keeps float32 accurate over any number of frames. A frame
costs one sweep over the edges, or two when frames may be skipped; P² is never formed.

Sums are several times faster in PROBABILITIES, where a row is exp(score[t] - peak[t]), as in `_chances.pxd`.
"""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, log
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched, inlined
from plansight.runtime._vector cimport LANES, given, is_probability, larger, log_of_normal, real
from plansight.runtime.alignment._chances cimport weigh
from plansight.runtime.alignment._hops cimport BEST, FACTORS, LOG_SUM, STAY, SUM, Layout, layout_of, set_rates, step
from plansight.runtime.behaviour._edges cimport Edges

# How a trellis adds paths up.
cpdef enum:
    VITERBI
    LOGARITHMS
    PROBABILITIES

cdef enum:
    TILE = 512  # Scores that are laid out at a time.


cdef dispatched best_step(
    int lanes, const Layout* layout, const real* weights, const real* factors,
    const real* before, real* between, real* after,
) noexcept nogil:
    if lanes == 1:
        step(BEST, 1, layout, weights, factors, before, between, after)
    else:
        step(BEST, LANES, layout, weights, factors, before, between, after)


cdef dispatched log_sum_step(
    const Layout* layout, const real* weights, const real* factors, const real* before, real* between, real* after
) noexcept nogil:
    step(LOG_SUM, 1, layout, weights, factors, before, between, after)


cdef dispatched sum_step(
    const Layout* layout, const real* weights, const real* factors, const real* before, real* between, real* after
) noexcept nogil:
    step(SUM, 1, layout, weights, factors, before, between, after)


cdef inline void find_peaks(int lanes, Py_ssize_t size, const real* row, real* peaks) noexcept nogil:
    """Each lane's highest score. With one lane, all of `peaks` is set to it."""
    cdef Py_ssize_t i, k
    for k in range(lanes):
        peaks[k] = -INFINITY
        for i in range(size // lanes):
            peaks[k] = larger(peaks[k], row[lanes * i + k])
    for k in range(lanes, LANES):
        peaks[k] = peaks[0]


cdef inline inlined gather(
    int lanes, Py_ssize_t first, Py_ssize_t end, const int* states, const given* values, const Py_ssize_t* offsets,
    given* tile,
) noexcept nogil:
    """Lay out the evidence on some nodes as their part of a row is."""
    cdef Py_ssize_t apart[LANES]
    cdef const given* source
    cdef Py_ssize_t node, k
    for k in range(LANES):
        apart[k] = offsets[k]
    for node in range(first, end):
        source = values + (node if states == NULL else states[node])
        if lanes == 1:
            tile[0] = source[0]
        else:
            for k in range(LANES // 2):  # Short enough to be unrolled.
                tile[k], tile[LANES // 2 + k] = source[apart[k]], source[apart[LANES // 2 + k]]
        tile += lanes
    for k in range(LANES):
        tile[k] = 0


cdef inline inlined interleave(Py_ssize_t count, const given* values, const Py_ssize_t* at, given* tile) noexcept nogil:
    """`gather` for LANES lanes whose nodes are states. Written out, it is compiled to shuffles of whole vectors."""
    cdef Py_ssize_t a = at[0], b = at[1], c = at[2], d = at[3], e = at[4], f = at[5], g = at[6], h = at[7], i
    for i in range(count):
        tile[8 * i], tile[8 * i + 1] = values[a + i], values[b + i]
        tile[8 * i + 2], tile[8 * i + 3] = values[c + i], values[d + i]
        tile[8 * i + 4], tile[8 * i + 5] = values[e + i], values[f + i]
        tile[8 * i + 6], tile[8 * i + 7] = values[g + i], values[h + i]


cdef dispatched observe(
    int lanes, Py_ssize_t n_nodes, const int* states, const given* values, const Py_ssize_t* offsets,
    real floor, const real* weights, real* peaks, real* row, int* valid,
) noexcept nogil:
    """Add a frame's evidence to a row, take off the peaks of the row before, and replace them by this row's.

    With a `floor`, the values are probabilities. Taking their logarithms here saves a pass through memory.
    """
    cdef given tile[TILE + LANES]
    cdef real seen[TILE]
    cdef real weight[LANES]
    cdef real peak[LANES]
    cdef real highest[LANES]
    cdef const given* source
    cdef Py_ssize_t first = 0, end, size, i, k
    cdef int within = 1
    for k in range(LANES):
        weight[k], peak[k], highest[k] = weights[k], peaks[k], -INFINITY
    while first < n_nodes:
        end = min(n_nodes, first + TILE // lanes)
        size, source = ((end - first) * lanes + LANES - 1) // LANES * LANES, tile
        if lanes == LANES and states == NULL:
            interleave(end - first, values + first, offsets, &tile[0])
        elif lanes == LANES:
            gather(LANES, first, end, states, values, offsets, &tile[0])
        elif states != NULL or size > end - first:
            gather(1, first, end, states, values, offsets, &tile[0])
        else:
            source = values + first
        if floor > 0:
            for i in range(size):
                within &= is_probability(<real>source[i])
                seen[i] = log_of_normal(larger(<real>source[i], floor))
        else:
            for i in range(size):
                seen[i] = <real>source[i]
        for i in range(size // LANES):
            for k in range(LANES):
                row[k] = (row[k] - peak[k]) + weight[k] * seen[LANES * i + k]
                highest[k] = larger(highest[k], row[k])
            row += LANES
        first = end
    valid[0] &= within
    find_peaks(lanes, LANES, &highest[0], peaks)


cdef dispatched take_in(
    int mode, int lanes, Py_ssize_t n_nodes, const int* states, const given* values, const Py_ssize_t* offsets,
    real floor, const real* weights, real* peaks, real* row, int* valid,
) noexcept nogil:
    if mode != PROBABILITIES:
        observe(lanes, n_nodes, states, values, offsets, floor, weights, peaks, row, valid)
    elif real is double:
        weigh(n_nodes, values, floor, weights[0], row, peaks, valid)


def advance(
    Edges edges,
    real[:, ::1] rows,
    list scores,
    double floor,
    const double[:, ::1] timings,
    double[:, ::1] peaks,
    int mode,
    bint starting,
    const int[::1] states=None,
    const real[:, ::1] edge_scores=None,
):
    """Fill `rows[1:]` from `rows[0]`, a row for each frame of a block.

    rows         (1 + frames, width · lanes), a node's lanes side by side. If `starting`, the first is the prior.
    scores       the evidence on nodes, (frames, world states) for each of 1 or LANES lanes. All have one float type
                 and the same strides, and each row is contiguous.
    floor        0 if `scores` are logarithms; else they are probabilities, to be raised to this normal number.
    timings      (lanes, 3): stay, skip and weight.
    peaks        (frames, lanes), written. They add up to the best path's score; -inf means that none is possible.
    mode         VITERBI, or for one lane the forward algorithm in LOGARITHMS or PROBABILITIES. The last needs float64
                 rows, and takes no `states` or `edge_scores`.
    states       each node's world state; None if nodes are states.
    edge_scores  (frames, labels + 1), for one lane: the evidence on each edge taken to reach a frame, by its label,
                 and last that on staying.

    Returns False if a value that should be a probability is not.
    """
    cdef int lanes = len(scores), valid = 1, k
    cdef Py_ssize_t size = rows.shape[1], frame, i
    cdef bint on_edges = edge_scores is not None
    dtype = "f" if real is float else "d"
    cdef const int* node_states = <int*>NULL if states is None else <int*>&states[0]
    cdef Layout layout = layout_of(edges, on_edges or lanes > 1)
    cdef const real[::1] weights = edges.weights(dtype, mode != PROBABILITIES, layout.weighing)
    cdef vector[real] scratch = vector[real](size + layout.width + 1)
    cdef vector[real] scored = vector[real](weights.shape[0] * on_edges)
    cdef const real* hop_weights = scored.data() if on_edges else <real*>&weights[0]
    cdef real factors[FACTORS * LANES]
    cdef real evidence_weights[LANES]
    cdef real peak[LANES]
    cdef real* before
    cdef real* after
    cdef Py_ssize_t offsets[LANES]
    cdef Py_ssize_t stride = scores[0].strides[0], itemsize = scores[0].itemsize
    cdef const char* values = address(scores[0])
    layout.staying, layout.ahead_bytes = on_edges, LANES * itemsize if states is None else 0
    for k in range(LANES):
        offsets[k] = (address(scores[k]) - values) // itemsize if k < lanes else 0

    with nogil:
        for k in range(LANES):
            set_rates(&layout, &factors[0], k, timings[k % lanes, 0], timings[k % lanes, 1], mode != PROBABILITIES)
            evidence_weights[k] = timings[k % lanes, 2]
        find_peaks(lanes, size, &rows[0, 0], peak)

        for frame in range(rows.shape[0] - 1):
            before, after = &rows[frame, 0], &rows[frame + 1, 0]
            layout.next_row = <const char*>(after + size)
            for k in range(LANES):
                layout.ahead[k] = values + frame * stride + offsets[k] * itemsize
                if peak[k] == -INFINITY or (starting and not frame):
                    peak[k] = 0
            if on_edges:
                for i in range(weights.shape[0]):
                    scored[i] = weights[i] + evidence_weights[0] * edge_scores[frame, edges.labels[i]]
                for k in range(LANES):
                    factors[STAY * LANES + k] = (
                        log(timings[0, 0]) + evidence_weights[0] * edge_scores[frame, edge_scores.shape[1] - 1]
                    )

            if starting and not frame:
                for i in range(size):
                    after[i] = before[i]
            elif mode == PROBABILITIES:
                sum_step(&layout, hop_weights, factors, before, scratch.data(), after)
            elif mode == VITERBI:
                best_step(lanes, &layout, hop_weights, factors, before, scratch.data(), after)
            else:
                log_sum_step(&layout, hop_weights, factors, before, scratch.data(), after)

            if itemsize == sizeof(float):
                take_in(
                    mode, lanes, edges.n_nodes, node_states, <const float*>(values + frame * stride), offsets,
                    <real>floor, evidence_weights, peak, after, &valid,
                )
            else:
                take_in(
                    mode, lanes, edges.n_nodes, node_states, <const double*>(values + frame * stride), offsets,
                    <real>floor, evidence_weights, peak, after, &valid,
                )
            for k in range(lanes):
                peaks[frame, k] = peak[k]
    return valid


cdef const char* address(array) except NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef const char* start = <const char*>view.buf
    PyBuffer_Release(&view)
    return start
