"""One frame of a beam over states that are made on demand. It is the trellis's recurrence on the states that it keeps.

A state's evidence is the sum of its true atoms' gains, and its key the exclusive or of theirs. Both are updated from
the atoms that an action changes. So a frame costs (states kept) × (actions that apply) × (words of a state).
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.stdint cimport uint64_t
from libc.string cimport memcpy
from libcpp.algorithm cimport nth_element
from libcpp.vector cimport vector

from plansight._cpu cimport lowest_bit
from plansight.compiler._successors cimport Successors, Workspace

import numpy as np

# In place of an operator.
STAYED, JUMPED = -1, -2

cdef enum:
    PASSED = -2  # The place of a candidate that a second action has passed through, until it is numbered.

cdef struct Marks:  # What a state's atoms add up to. `outlook` is its evidence in the frames ahead.
    uint64_t key
    double evidence, outlook

cdef struct Candidate:
    Marks marks
    double best, mass  # Of the best route to it, and of all.
    int source, first, second  # That route.
    double one_best, one_mass  # The same for routes of exactly one action.
    int one_source, one_first
    int place

cdef struct Edge:
    int source, target
    double probability


cdef inline double rank_of(double score, const Marks* marks) noexcept nogil:
    return score + (marks.evidence + marks.outlook)


@cython.final
cdef class Expander:
    cdef Successors successors
    cdef Workspace space, other
    cdef int words
    cdef const uint64_t[::1] keys
    cdef const double[::1] gains, ahead
    cdef vector[Candidate] candidates
    cdef vector[uint64_t] states, successor, nothing, seen
    cdef vector[Marks] children
    cdef vector[int] operators, slots
    cdef vector[double] ranks
    cdef vector[Edge] edges[2]
    cdef readonly double branching  # The mean number of successors in the last frame.
    cdef readonly bint pruned

    def __init__(self, Successors successors):
        self.successors, self.words, self.branching = successors, successors.words, 1
        self.keys = np.random.default_rng(0).integers(1, 2**64, 64 * self.words, np.uint64)
        successors.prepare(&self.space)
        successors.prepare(&self.other)
        self.successor.resize(self.words)

    def advance(
        self,
        const uint64_t[:, ::1] states,
        const double[::1] best,
        const double[::1] mass,
        const double[::1] gains,
        const double[::1] ahead,
        double stay,
        double skip,
        const uint64_t[:, ::1] jumps,
        double jump,
        size_t width,
        double depth,
    ):
        """Keep up to `width` states, within `depth` nats of the best by their score and outlook.

        `gains` and `ahead` have a number for each bit of a world. `jumps` are reached from the best state with the
        probability `jump`. Returns the fields of `beam.Layer`.
        """
        cdef int n = states.shape[0], i, at, leader = np.argmax(best), known
        cdef double floor, moved = log((1 - stay) * (1 - skip)), expansions = 0
        cdef int[::1] same = np.empty(n, np.int32)
        cdef Candidate* candidate
        self.gains, self.ahead = gains, ahead
        with nogil:
            self.candidates.clear()
            self.states.clear()
            self.slots.assign(<size_t>1024, -1)
            self.edges[0].clear()
            self.edges[1].clear()
            for i in range(n):
                same[i] = at = self._find(self._marks(&states[i, 0]), &states[i, 0])
                self._offer(at, best[i] + log(stay), mass[i] * stay, i, -1, -1)
            floor = -INFINITY
            for i in range(n if stay < 1 else 0):
                self._spread(same[i], i, best[i], mass[i], 0, &floor, depth)
                expansions += self.children.size()
                if self.candidates.size() > 4 * width and not i & 7:
                    floor = max(floor, self._cutoff(2 * width, True))
            self.branching = expansions / n
            known = self.candidates.size()
            for at in range(known):
                candidate = &self.candidates[at]
                self._offer(
                    at, candidate.one_best + moved, candidate.one_mass * (1 - stay) * (1 - skip),
                    candidate.one_source, candidate.one_first, -1,
                )
            if skip > 0 and stay < 1:
                self._skip(known, (1 - stay) * skip, width, depth)
            for i in range(jumps.shape[0]):
                at = self._find(self._marks(&jumps[i, 0]), &jumps[i, 0])
                self._offer(at, best[leader] + log(jump), mass[leader] * jump, leader, -2, -1)
                self.edges[0].push_back(Edge(leader, at, jump / max((1 - stay) * (1 - skip), 1e-9)))
        return self._keep(same, width, depth)

    cdef int _spread(
        self, int parent, int source, double best, double mass, int hop, double* floor, double depth
    ) except -1 nogil:
        """Share a candidate's weight among its distinct successors other than itself. A dead end keeps it."""
        cdef Marks own = self.candidates[parent].marks, marks
        cdef int i, count = self.successors.expand(&self.space, &self.states[<size_t>parent * self.words]), at
        cdef size_t slot, size = 4
        while size < <size_t>(2 * count + 2):
            size *= 2
        self.seen.assign(size, 0)
        self.children.clear()
        self.operators.clear()
        for i in range(count):
            self.successors.apply(&self.space, self.space.operators[i], self.successor.data())
            marks = self._changed(own, self.space.world.data(), self.successor.data())
            slot = marks.key & (size - 1)
            while self.seen[slot] and self.seen[slot] != marks.key | 1:
                slot = (slot + 1) & (size - 1)
            if marks.key != own.key and not self.seen[slot]:
                self.seen[slot] = marks.key | 1
                self.children.push_back(marks)
                self.operators.push_back(self.space.operators[i])
        if self.children.empty():
            self.children.push_back(own)
            self.operators.push_back(-1)
        cdef double share = 1.0 / self.children.size(), score = best + log(share), rank
        cdef Candidate* candidate
        for i in range(<int>self.children.size()):
            rank = rank_of(score, &self.children[i])
            if rank < floor[0]:
                self.pruned = True
                continue
            floor[0] = max(floor[0], rank - depth)
            if self.operators[i] >= 0:
                self.successors.apply(&self.space, self.operators[i], self.successor.data())
            at = self._find(self.children[i], self.successor.data()) if self.operators[i] >= 0 else parent
            self.edges[hop].push_back(Edge(parent if hop else source, at, share))
            candidate = &self.candidates[at]
            if hop:
                self._offer(at, score, mass * share, source, self.candidates[parent].one_first, self.operators[i])
                continue
            candidate.one_mass += mass * share
            if score > candidate.one_best:
                candidate.one_best, candidate.one_source, candidate.one_first = score, source, self.operators[i]
        return 0

    cdef int _skip(self, int known, double chance, size_t width, double depth) except -1 nogil:
        """Go on by a second action from the states that one action reached; in a beam, from the better of them."""
        cdef double least = self._cutoff(width // 4 + 1, True) if depth < INFINITY else -INFINITY
        cdef double floor = self._cutoff(width, False)
        cdef Candidate middle
        cdef int at
        for at in range(known):
            middle = self.candidates[at]
            if middle.one_best == -INFINITY:
                continue
            if rank_of(middle.one_best, &middle.marks) < least:
                self.pruned = True
                continue
            middle.one_best += log(chance)
            self._spread(at, middle.one_source, middle.one_best, middle.one_mass * chance, 1, &floor, depth)
            self.candidates[at].place = PASSED
        return 0

    cdef _keep(self, int[::1] same, size_t width, double depth):
        """Number the survivors from 0, the best first, and then the others that a second action passed through."""
        cdef double floor = max(self._cutoff(width, False), self._cutoff(1, False) - depth), rank
        cdef int at, n, i, hop
        cdef Candidate* candidate
        cdef vector[int] kept
        cdef vector[double] order
        for at in range(<int>self.candidates.size()):
            candidate = &self.candidates[at]
            rank = rank_of(candidate.best, &candidate.marks)
            if rank > floor or (rank == floor > -INFINITY and kept.size() < 2 * width):
                kept.push_back(at)
                order.push_back(-rank)
            elif rank > -INFINITY:
                self.pruned = True
        n = kept.size()
        cdef const Py_ssize_t[::1] ranking = np.argsort(<double[:n]>order.data() if n else [], kind="stable")
        cdef uint64_t[:, ::1] states = np.empty((n, self.words), np.uint64)
        cdef double[:, ::1] scores = np.empty((3, n))
        cdef int[:, ::1] routes = np.empty((n, 3), np.int32)
        for i in range(n):
            at = kept[ranking[i]]
            candidate = &self.candidates[at]
            candidate.place = i
            memcpy(&states[i, 0], &self.states[<size_t>at * self.words], 8 * self.words)
            scores[0, i], scores[1, i], scores[2, i] = candidate.best, candidate.mass, candidate.marks.evidence
            routes[i, 0], routes[i, 1], routes[i, 2] = candidate.source, candidate.first, candidate.second
        for at in range(<int>self.candidates.size()):
            if self.candidates[at].place == PASSED:
                self.candidates[at].place, n = n, n + 1
        for i in range(same.shape[0]):
            same[i] = self.candidates[same[i]].place
        hops = []
        cdef Edge edge
        cdef double[:, ::1] rows
        for hop in range(2):
            rows, i = np.empty((self.edges[hop].size(), 3)), 0
            for edge in self.edges[hop]:
                at = self.candidates[edge.source].place if hop else edge.source
                if at >= 0 and self.candidates[edge.target].place >= 0:
                    rows[i, 0], rows[i, 1], rows[i, 2] = at, self.candidates[edge.target].place, edge.probability
                    i += 1
            hops.append(np.array(rows.base[:i]))
        return states.base, *scores.base, routes.base, same.base, *hops, n

    cdef double _cutoff(self, size_t count, bint one) noexcept nogil:
        """The rank of the `count`th best candidate, by all its routes or by those of `one` action."""
        cdef size_t at
        cdef const Candidate* candidate
        if self.candidates.size() < count:
            return -INFINITY
        self.ranks.resize(self.candidates.size())
        for at in range(self.candidates.size()):
            candidate = &self.candidates[at]
            self.ranks[at] = -rank_of(candidate.one_best if one else candidate.best, &candidate.marks)
        nth_element(self.ranks.begin(), self.ranks.begin() + (count - 1), self.ranks.end())
        return -self.ranks[count - 1]

    cdef inline void _offer(self, int at, double best, double mass, int source, int first, int second) noexcept nogil:
        cdef Candidate* candidate = &self.candidates[at]
        candidate.mass += mass
        if best > candidate.best:
            candidate.best, candidate.source, candidate.first, candidate.second = best, source, first, second

    cdef int _find(self, Marks marks, const uint64_t* state) except -1 nogil:
        """Two states with one key of 64 bits are taken to be the same."""
        cdef size_t slot, at
        if 2 * self.candidates.size() >= self.slots.size():
            self.slots.assign(4 * self.slots.size(), -1)
            for at in range(self.candidates.size()):
                self.slots[self._slot(self.candidates[at].marks.key)] = at
        slot = self._slot(marks.key)
        if self.slots[slot] < 0:
            self.slots[slot] = self.candidates.size()
            self.candidates.push_back(Candidate(marks, -INFINITY, 0, -1, -1, -1, -INFINITY, 0, -1, -1, -1))
            self.states.insert(self.states.end(), state, state + self.words)
        return self.slots[slot]

    cdef inline size_t _slot(self, uint64_t key) noexcept nogil:
        cdef size_t mask = self.slots.size() - 1, slot = key & mask
        while self.slots[slot] >= 0 and self.candidates[self.slots[slot]].marks.key != key:
            slot = (slot + 1) & mask
        return slot

    cdef Marks _marks(self, const uint64_t* state) noexcept nogil:
        self.nothing.assign(<size_t>self.successors.world_words, 0)
        return self._changed(Marks(0, 0, 0), self.nothing.data(), state)

    cdef inline Marks _changed(self, Marks marks, const uint64_t* before, const uint64_t* after) noexcept nogil:
        """`before` is a world. Derived atoms are worked out only if there are gains for them."""
        cdef int word, bit, words = self.gains.shape[0] // 64
        cdef uint64_t changed
        cdef double sign
        if words > self.words:
            self.successors.enter(&self.other, after)
            after = self.other.world.data()
        for word in range(words):
            changed = before[word] ^ after[word]
            while changed:
                bit = lowest_bit(changed)
                sign, changed = 1.0 if after[word] >> bit & 1 else -1.0, changed & (changed - 1)
                marks.evidence += sign * self.gains[64 * word + bit]
                marks.outlook += sign * self.ahead[64 * word + bit]
                if word < self.words:
                    marks.key ^= self.keys[64 * word + bit]
        return marks


def likeliest(leads, const int[::1] offsets, const int[::1] groups, const unsigned char[::1] needed, int words):
    """Take the atoms in order of lead: each that none before it excludes, if its lead is positive or a `needed` group
    lacks it. `groups[offsets[atom]:offsets[atom + 1]]` are an atom's. Also returns whether those groups are filled."""
    cdef uint64_t[::1] state = np.zeros(words, np.uint64)
    cdef unsigned char[::1] taken = np.zeros(needed.shape[0], np.uint8)
    cdef const Py_ssize_t[::1] order = np.argsort(-leads, kind="stable")
    cdef Py_ssize_t rank, atom, positive = np.count_nonzero(leads > 0)
    cdef int at
    cdef bint free, wanted
    for rank in range(order.shape[0]):
        atom, free, wanted = order[rank], True, rank < positive
        for at in range(offsets[atom], offsets[atom + 1]):
            free &= not taken[groups[at]]
            wanted |= needed[groups[at]]
        if free and wanted:
            state[atom >> 6] |= 1ULL << (atom & 63)
            for at in range(offsets[atom], offsets[atom + 1]):
                taken[groups[at]] = True
    return state.base, bool((taken.base >= np.asarray(needed)).all())
