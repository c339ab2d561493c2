"""A quick proof that a graph is large.

Breadth-first search meets mostly states that it knows. A walk that keeps to new states meets mostly new ones, and so
counts to a given number in a fraction of the expansions. It stores no state: a bit for each hash is a lower bound.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libcpp.vector cimport vector

from plansight.compiler._interning cimport hash_state, home_of
from plansight.compiler._successors cimport Successors, Workspace

cdef enum:
    KEPT = 256  # New states to go on from.
    GRACE = 300  # Expansions before the walk must pay its way.


def has_more_states(Successors successors, const uint64_t[::1] initial, int64_t most):
    """False if that is not proved. It gives up once an expansion yields under three new states on average.

    O(`most`) expansions, in 2 bytes for each of `most`.
    """
    cdef int words = successors.words, i, word
    cdef size_t n_bits = 16 * most + 64, bit
    cdef vector[uint64_t] seen = vector[uint64_t](n_bits // 64 + 1), successor = vector[uint64_t](words), kept
    cdef int64_t count = 0, expanded = 0
    cdef uint32_t code = 0, n_kept = 1, at
    cdef Workspace space
    with nogil:
        successors.prepare(&space)
        kept.assign(&initial[0], &initial[0] + words)
        kept.resize(KEPT * words)
        while n_kept and count <= most and count >= 3 * (expanded - GRACE):
            n_kept, expanded = n_kept - 1, expanded + 1
            for i in range(successors.expand(&space, &kept[n_kept * words])):
                successors.apply(&space, space.operators[i], successor.data())
                code = hash_state(successor.data(), words)
                bit = home_of(code, n_bits)
                if seen[bit >> 6] >> (bit & 63) & 1:
                    continue
                seen[bit >> 6] |= 1ULL << (bit & 63)
                count += 1
                at = n_kept if n_kept < KEPT else KEPT - 1 - code % 8  # One of the newest, at random.
                n_kept = min(n_kept + 1, KEPT)
                for word in range(words):
                    kept[at * words + word] = successor[word]
    return count > most
