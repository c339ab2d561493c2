"""The trellis kernel: Viterbi and forward scores, for one sequence or for LANES of them side by side.

With x the evidence, ⊕ the maximum or the sum, and T as in `Timing`, a row is

    score[t, v] = weight · x[t, state(v)] + log ⊕_u exp(score[t-1, u] - peak[t-1]) · T[u, v]

where peak[t] is the largest score of row t. Taking it off keeps float32 accurate over any number of frames. A frame
costs one sweep over the edges, or two when frames may be skipped; P² is never formed.
"""

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport INFINITY, log
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched, inlined, prefetch
from plansight.runtime._vector cimport (
    LANES, exp_of, given, is_probability, larger, log_of, log_of_normal, real, smaller
)
from plansight.runtime.behaviour._edges cimport Edges

# Semirings. The first two work on logarithms. The third is much the faster sum, but can underflow.
cdef enum:
    BEST
    LOG_SUM
    SUM

# The factors of T, in the order in which a step takes them.
cdef enum:
    ONE_EDGE
    TWO_EDGES
    STAY
    MOVE
    FACTORS

cdef enum:
    TILE = 512  # Scores that are laid out at a time.

cdef struct Layout:
    const int* order
    const int* slices
    const int* sources
    int width
    bint skipping, staying
    # What is fetched from memory during a sweep: each lane's evidence for the frame, and the next frame's row.
    const char* ahead[LANES]
    const char* next_row
    int ahead_bytes  # Of a slice's evidence.


cdef inline real plus(int semiring, real a, real b) noexcept nogil:
    if semiring == BEST:
        return larger(a, b)
    if semiring == SUM:
        return a + b
    return larger(a, b) + log_of_normal(<real>1 + exp_of(smaller(a, b) - larger(a, b)))


cdef inline real times(int semiring, real a, real b) noexcept nogil:
    return a * b if semiring == SUM else a + b


cdef inline uint64_t pair_at(const int* indices) noexcept nogil:
    cdef uint64_t pair
    memcpy(&pair, indices, 8)
    return pair


cdef inline inlined hop_one(
    int semiring, const Layout* layout, const real* weights, const real* before, real* after
) noexcept nogil:
    """after = before · P, for the nodes of a slice side by side.

    Loads are the bottleneck, so indices are read two at a time. The inner loops are short enough to be unrolled.
    """
    cdef real total[LANES]
    cdef const int* sources = layout.sources
    cdef Py_ssize_t part, edge, end, k
    cdef uint64_t pair
    for part in range(layout.width // LANES):
        edge, end = layout.slices[part], layout.slices[part + 1]
        prefetch(layout.ahead[0] + part * layout.ahead_bytes)
        prefetch(layout.next_row + part * LANES * sizeof(real))
        for k in range(LANES // 2):
            total[2 * k] = total[2 * k + 1] = 0 if semiring == SUM else -INFINITY
        while edge < end:
            for k in range(LANES // 2):
                pair = pair_at(sources + edge)
                total[2 * k] = plus(semiring, total[2 * k], times(semiring, before[<uint32_t>pair], weights[edge]))
                edge += 1
                total[2 * k + 1] = plus(semiring, total[2 * k + 1], times(semiring, before[pair >> 32], weights[edge]))
                edge += 1
        for k in range(LANES // 2):
            pair = pair_at(layout.order + LANES * part + 2 * k)
            after[<uint32_t>pair], after[pair >> 32] = total[2 * k], total[2 * k + 1]


cdef inline inlined hop_lanes(
    const Layout* layout, const real* weights, const real* before, real* after
) noexcept nogil:
    """after = before · P in Viterbi's semiring, for LANES sequences side by side."""
    cdef real total[LANES]
    cdef real term[LANES]
    cdef const int* sources = layout.sources
    cdef const real* source
    cdef real* target
    cdef Py_ssize_t part, member, edge, end, k
    for part in range(layout.width // LANES):
        end = layout.slices[part + 1]
        for member in range(LANES):
            prefetch(layout.ahead[member] + part * layout.ahead_bytes)
            prefetch(layout.next_row + (LANES * part + member) * LANES * sizeof(real))
            for k in range(LANES):
                total[k] = -INFINITY
            edge = layout.slices[part] + member
            while edge < end:
                source = before + <Py_ssize_t>LANES * sources[edge]
                for k in range(LANES):
                    term[k] = source[k] + weights[edge]
                for k in range(LANES):
                    total[k] = larger(total[k], term[k])
                edge += LANES
            target = after + <Py_ssize_t>LANES * layout.order[LANES * part + member]
            for k in range(LANES):
                target[k] = total[k] + <real>0  # A plain copy would go through memory, in halves.


cdef inline inlined hop(
    int semiring, int lanes, const Layout* layout, const real* weights, const real* before, real* after
) noexcept nogil:
    if lanes == 1:
        hop_one(semiring, layout, weights, before, after)
    else:
        hop_lanes(layout, weights, before, after)


cdef inline inlined blend(int semiring, Py_ssize_t size, const real* factors, const real* a, real* b) noexcept nogil:
    """b = factors[0] · a ⊕ factors[1] · b, each factor being one number for each lane."""
    cdef real own[2 * LANES]
    cdef real mixed[LANES]
    cdef Py_ssize_t _, k
    for k in range(2 * LANES):
        own[k] = factors[k]
    for _ in range(size // LANES):
        for k in range(LANES):
            mixed[k] = plus(semiring, times(semiring, a[k], own[k]), times(semiring, b[k], own[LANES + k]))
        for k in range(LANES):
            b[k] = mixed[k] + <real>0  # As in `hop_lanes`.
        a, b = a + LANES, b + LANES


cdef inline inlined step(
    int semiring, int lanes, const Layout* layout, const real* weights, const real* factors,
    const real* before, real* between, real* after,
) noexcept nogil:
    """after = before · T"""
    cdef Py_ssize_t size = <Py_ssize_t>layout.width * lanes
    if layout.skipping:
        hop(semiring, lanes, layout, weights, before, between)
        blend(semiring, size, factors + ONE_EDGE * LANES, before, between)
    hop(semiring, lanes, layout, weights, between if layout.skipping else <real*>before, after)
    if layout.staying:
        blend(semiring, size, factors + STAY * LANES, before, after)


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
    const Layout* layout, const real* weights, const real* factors,
    const real* before, real peak, real* scratch, real* after, bint* done,
) noexcept nogil:
    """The sum by way of probabilities. It is not `done` if a score is so far below the peak that it might be lost."""
    cdef Py_ssize_t size = layout.width, i
    cdef real deepest = -40 if real is float else -500, score
    cdef int too_deep = 0
    for i in range(size):
        score = before[i] - peak
        scratch[i] = exp_of(score)
        too_deep |= (score < deepest) & (score > <real>-INFINITY)
    done[0] = not too_deep
    if done[0]:
        step(SUM, 1, layout, weights, factors, scratch, scratch + size, after)
        for i in range(size):
            after[i] = log_of(after[i]) + peak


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


def advance(
    Edges edges,
    real[:, ::1] rows,
    list scores,
    double floor,
    const double[:, ::1] timings,
    double[:, ::1] peaks,
    bint summing,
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
    summing      the forward algorithm instead of Viterbi's, for one lane.
    states       each node's world state; None if nodes are states.
    edge_scores  (frames, labels + 1), for one lane: the evidence on each edge taken to reach a frame, by its label,
                 and last that on staying.

    Returns False if a value that should be a probability is not.
    """
    cdef int lanes = len(scores), valid = 1, k, factor
    cdef Py_ssize_t size = rows.shape[1], frame, i
    cdef bint on_edges = edge_scores is not None, done
    dtype = "f" if real is float else "d"
    cdef const real[::1] log_weights = edges.weights(dtype, True), weights = edges.weights(dtype, not summing)
    cdef const int* node_states = <int*>NULL if states is None else <int*>&states[0]
    cdef Layout layout
    layout.order, layout.slices, layout.sources = &edges.order[0], &edges.slices[0], &edges.sources[0]
    layout.width, layout.skipping, layout.staying = edges.width, False, on_edges
    cdef vector[real] scratch = vector[real](2 * size), scored = vector[real](log_weights.shape[0] * on_edges)
    cdef const real* hop_weights = scored.data() if on_edges else <real*>&log_weights[0]
    cdef real factors[FACTORS * LANES]
    cdef real log_factors[FACTORS * LANES]
    cdef real evidence_weights[LANES]
    cdef real peak[LANES]
    cdef double share[FACTORS]
    cdef double stay, skip
    cdef real* before
    cdef real* after
    cdef Py_ssize_t offsets[LANES]
    cdef Py_ssize_t stride = scores[0].strides[0], itemsize = scores[0].itemsize
    cdef const char* values = address(scores[0])
    layout.ahead_bytes = LANES * itemsize if states is None else 0
    for k in range(LANES):
        offsets[k] = (address(scores[k]) - values) // itemsize if k < lanes else 0

    with nogil:
        for k in range(LANES):
            stay, skip, evidence_weights[k] = timings[k % lanes, 0], timings[k % lanes, 1], timings[k % lanes, 2]
            share[ONE_EDGE], share[TWO_EDGES], share[STAY], share[MOVE] = 1 - skip, skip, stay, 1 - stay
            for factor in range(FACTORS):
                factors[factor * LANES + k], log_factors[factor * LANES + k] = share[factor], log(share[factor])
            layout.skipping |= skip > 0
            layout.staying |= stay > 0
        find_peaks(lanes, size, &rows[0, 0], peak)

        for frame in range(rows.shape[0] - 1):
            before, after = &rows[frame, 0], &rows[frame + 1, 0]
            layout.next_row = <const char*>(after + size)
            for k in range(LANES):
                layout.ahead[k] = values + frame * stride + offsets[k] * itemsize
                if peak[k] == -INFINITY or (starting and not frame):
                    peak[k] = 0
            if on_edges:
                for i in range(log_weights.shape[0]):
                    scored[i] = log_weights[i] + evidence_weights[0] * edge_scores[frame, edges.labels[i]]
                for k in range(LANES):
                    log_factors[STAY * LANES + k] = (
                        log(stay) + evidence_weights[0] * edge_scores[frame, edge_scores.shape[1] - 1]
                    )

            if starting and not frame:
                for i in range(size):
                    after[i] = before[i]
            elif not summing:
                best_step(lanes, &layout, hop_weights, log_factors, before, scratch.data(), after)
            else:
                done = False
                if not on_edges:
                    sum_step(&layout, &weights[0], factors, before, peak[0], scratch.data(), after, &done)
                if not done:
                    log_sum_step(&layout, hop_weights, log_factors, before, scratch.data(), after)

            if itemsize == sizeof(float):
                observe(
                    lanes, edges.n_nodes, node_states, <const float*>(values + frame * stride), offsets, <real>floor,
                    evidence_weights, peak, after, &valid,
                )
            else:
                observe(
                    lanes, edges.n_nodes, node_states, <const double*>(values + frame * stride), offsets, <real>floor,
                    evidence_weights, peak, after, &valid,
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
