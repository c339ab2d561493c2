# Sweeps over mass: some states, each with a row that has a number for every layer.
#
# A loop over so few layers would be left scalar. So rows are padded with zeros to a `width` of 1, 2, 4 or a multiple of
# LANES, and taken in pieces of a fixed `size`, each of which is a vector.

from libc.stdint cimport uint8_t

from plansight._cpu cimport inlined
from plansight.runtime._vector cimport LANES
from plansight.runtime.goals._policy cimport RESTING

cdef struct Mass:
    Py_ssize_t count, width
    int* states
    double* values

# The transitions at state s are those from offsets[s] to offsets[s + 1].
cdef struct Way:
    const int* offsets
    const int* ends  # Their other states.
    const int* edges  # Their numbers, or NULL if they are in the graph's order.

# out = keep · mass + factor · (mass along the way, by the chances and the likelihoods of the actions, + mass at rest).
cdef struct Hop:
    Way way
    const int* rows  # Of each state in the mass, from 1; or 0.
    const double* chances
    const int* actions
    const double* likelihoods  # Or NULL.
    const uint8_t* kinds
    const double* rests  # Or NULL.
    double keep, factor, least


cdef inline inlined add_products(
    int size, double factor, const double* a, const double* b, double* sums
) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(size):
        sums[k] += factor * a[k] * b[k]


cdef inline inlined gather_by(int size, Hop hop, Mass mass, Mass* out) noexcept nogil:
    """Fills the rows of the states that `out` lists, and drops those that get no more than the least."""
    cdef Py_ssize_t width = mass.width if size == LANES else size, count = 0, i, k, at, state, row, step, edge
    cdef const double* values = mass.values - width
    cdef double sums[LANES]
    cdef double weight = hop.factor
    cdef long long some
    for i in range(out.count):
        state, some, at = out.states[i], 0, 0
        while at < width:
            for k in range(size):
                sums[k] = 0
            for step in range(hop.way.offsets[state], hop.way.offsets[state + 1]):
                row = hop.rows[hop.way.ends[step]]
                if row:
                    edge = hop.way.edges[step] if hop.way.edges != NULL else step
                    if hop.likelihoods != NULL:
                        weight = hop.factor * hop.likelihoods[hop.actions[edge]]
                    add_products(size, weight, values + row * width + at, hop.chances + edge * width + at, sums)
            row = hop.rows[state]
            if row:
                for k in range(size):
                    sums[k] += hop.keep * values[row * width + at + k]
                if hop.kinds[state] == RESTING and hop.rests != NULL:
                    add_products(size, hop.factor, values + row * width + at, hop.rests + state * width + at, sums)
            for k in range(size):
                out.values[count * width + at + k] = sums[k]
                some |= sums[k] > hop.least
            at += size
        if some:
            out.states[count] = state
            count += 1
    out.count = count


cdef inline inlined sum_by(int size, Mass mass, const double* weights, double* totals) noexcept nogil:
    """totals[k] = Σ weights[i] · mass[i, k]"""
    cdef Py_ssize_t i, k, at = 0
    cdef double sums[LANES]
    while at < mass.width:
        for k in range(size):
            sums[k] = 0
        for i in range(mass.count):
            for k in range(size):
                sums[k] += weights[i] * mass.values[i * mass.width + at + k]
        for k in range(size):
            totals[at + k] = sums[k]
        at += size


cdef inline inlined scale_by(
    int size, Mass mass, const double* weights, const double* scales, double least, Mass out
) noexcept nogil:
    """out[i, k] = weights[i] · mass[i, k] · scales[k], or 0 below the least: subnormal numbers are slow.

    Where `out` is not padded, a row runs over into the next, and so there must be room after the last.
    """
    cdef Py_ssize_t i, k, at
    cdef double piece[LANES]
    for i in range(mass.count):
        at = 0
        while at < mass.width:
            for k in range(size):
                piece[k] = weights[i] * mass.values[i * mass.width + at + k] * scales[at + k]
            for k in range(size):
                out.values[i * out.width + at + k] = piece[k] if piece[k] > least else 0
            at += size


cdef inline inlined add_by(int size, Mass term, double factor, const int* rows, double* total) noexcept nogil:
    """total[rows[s] − 1] += factor · term[s]"""
    cdef Py_ssize_t i, k, at
    cdef double piece[LANES]
    cdef double* into
    for i in range(term.count):
        into, at = total + (rows[term.states[i]] - 1) * term.width, 0
        while at < term.width:
            for k in range(size):
                piece[k] = into[at + k] + factor * term.values[i * term.width + at + k]
            for k in range(size):
                into[at + k] = piece[k]
            at += size
