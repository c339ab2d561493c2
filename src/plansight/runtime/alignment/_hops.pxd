# One step of a chain, row · T, in any semiring. It costs one sweep over the edges, or two when frames may be skipped.

from libc.math cimport INFINITY, log
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcpy, memset

from plansight._cpu cimport inlined, prefetch
from plansight.runtime._vector cimport LANES, exp_of, larger, log_of_normal, real, smaller
from plansight.runtime.behaviour._edges cimport BY_EDGE, BY_SOURCE, Edges

# Semirings. The first two work on logarithms, and the third on probabilities.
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

cdef struct Layout:
    const int* order
    const int* slices
    const int* sources
    int width, weighing
    bint skipping, staying
    # What is fetched from memory during a sweep: each lane's evidence for the frame, and the next frame's row.
    const char* ahead[LANES]
    const char* next_row
    int ahead_bytes  # Of a slice's evidence.


cdef inline Layout layout_of(Edges edges, bint by_edge) noexcept:
    """With no rates yet, and nothing to fetch. Lanes, and evidence on edges, need a weight for each edge."""
    cdef Layout layout
    memset(&layout, 0, sizeof(Layout))
    layout.order, layout.slices, layout.width = &edges.order[0], &edges.slices[0], edges.width
    layout.weighing = BY_EDGE if by_edge else edges.weighing
    layout.sources = &edges.sources[0] if layout.weighing == BY_EDGE else &edges.bare_sources[0]
    return layout


cdef inline void set_rates(Layout* layout, real* factors, int lane, double stay, double skip, bint logs) noexcept nogil:
    cdef double shares[FACTORS]
    cdef int factor
    shares[ONE_EDGE], shares[TWO_EDGES], shares[STAY], shares[MOVE] = 1 - skip, skip, stay, 1 - stay
    for factor in range(FACTORS):
        factors[factor * LANES + lane] = log(shares[factor]) if logs else shares[factor]
    layout.skipping |= skip > 0
    layout.staying |= stay > 0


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
    int semiring, bint weighted, const Layout* layout, const real* weights, const real* before, real* after
) noexcept nogil:
    """after = before · P, for the nodes of a slice side by side.

    Loads are the bottleneck, so indices are read two at a time. The inner loops are short enough to be unrolled.
    """
    cdef real total[LANES]
    cdef const int* sources = layout.sources
    cdef Py_ssize_t part, edge, end, k
    cdef uint64_t pair
    cdef real one, other
    for part in range(layout.width // LANES):
        edge, end = layout.slices[part], layout.slices[part + 1]
        prefetch(layout.ahead[0] + part * layout.ahead_bytes)
        prefetch(layout.next_row + part * LANES * sizeof(real))
        for k in range(LANES // 2):
            total[2 * k] = total[2 * k + 1] = 0 if semiring == SUM else -INFINITY
        while edge < end:
            for k in range(LANES // 2):
                pair = pair_at(sources + edge)
                one, other = before[<uint32_t>pair], before[pair >> 32]
                if weighted:
                    one, other = times(semiring, one, weights[edge]), times(semiring, other, weights[edge + 1])
                total[2 * k] = plus(semiring, total[2 * k], one)
                total[2 * k + 1] = plus(semiring, total[2 * k + 1], other)
                edge += 2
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
    int semiring, int lanes, const Layout* layout, const real* weights, const real* before, real* spare, real* after
) noexcept nogil:
    cdef bint by_source = layout.weighing == BY_SOURCE
    cdef Py_ssize_t width = layout.width, i
    if lanes > 1:
        hop_lanes(layout, weights, before, after)
    elif layout.weighing == BY_EDGE:
        hop_one(semiring, True, layout, weights, before, after)
    else:
        for i in range(width):
            spare[i] = times(semiring, before[i], weights[i]) if by_source else before[i]
        spare[width] = 0 if semiring == SUM else -INFINITY
        hop_one(semiring, False, layout, weights, spare, after)
        for i in range(0 if by_source else width):
            after[i] = times(semiring, after[i], weights[i])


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
    """after = before · T. `between` has room for a row, and then for one more number than the width."""
    cdef Py_ssize_t size = <Py_ssize_t>layout.width * lanes
    if layout.skipping:
        hop(semiring, lanes, layout, weights, before, between + size, between)
        blend(semiring, size, factors + ONE_EDGE * LANES, before, between)
    hop(semiring, lanes, layout, weights, between if layout.skipping else <real*>before, between + size, after)
    if layout.staying:
        blend(semiring, size, factors + STAY * LANES, before, after)
