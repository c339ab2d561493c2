"""Carrying a hierarchy out: at random, as the actor does, or by a search that backs out of dead ends.

A derivation is a row for each event: the slot, the rule or `~action`, and PREDICTED.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport log
from libc.stdint cimport uint64_t
from libcpp.algorithm cimport sort
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport EMPTY, MAX_NESTING, SYMBOL_MASK, Ready
from plansight.compiler.tasks._pool cimport Pool, empty, intern, size
from plansight.compiler.tasks._progression cimport PLACE_CELLS, Option, Place, Progression, Range
from plansight.runtime.plans._chart cimport PREDICTED

import numpy as np

cdef enum:
    MAX_SILENCE = 2000  # Decompositions with no action between them.

cdef struct Move:
    Place place  # Where it leads.
    int slot, rule
    int n_events, n_actions, silence  # Of the derivation up to and with it.


@cython.final
cdef class Walker:
    cdef readonly long long work, tries
    cdef Progression progression
    cdef Place start
    cdef uint64_t seed
    cdef int length
    cdef vector[int] events
    cdef vector[Ready] ready

    def __init__(self, Progression progression, int depth, uint64_t seed, int length, intent=None):
        """A derivation counts if it has at most `length` actions, and if an `intent` is given, those sorted symbols.

        The progression stays aimed at the intent.
        """
        self.progression, self.seed, self.length = progression, seed, length
        progression.start(&self.start, depth)
        progression.aim(intent)

    def draw(self, long long budget):
        """Start again after each dead end. The label and the derivation; None if `budget` more moves gave none."""
        cdef Move move
        cdef Ready ready
        cdef Range options
        cdef double chance
        cdef int i
        cdef bint alive
        budget += self.work
        while self.work < budget:
            move, alive = Move(self.start, 0, 0, 0, 0, 0), True
            self.tries += 1
            while alive and move.place.network != EMPTY:
                self.progression.list_focus(&move.place, &self.ready)
                ready, i = self.ready[<int>(self._random() * self.ready.size())], -1
                if ready.leaf >= self.progression.n_actions:
                    options, chance = self.progression.options(ready.leaf, move.place.state)[0], self._random()
                    for i in range(options.first, options.end):
                        chance -= self.progression.listed[i].probability
                        if chance < 0:
                            break
                    else:
                        self.work += 1
                        break
                alive = self._make(&move, ready, self.progression.listed[i].rule if i >= 0 else -1)
                self._record(&move)
            if alive and self._solves(&move.place):
                return self._found(&move.place)
        return None

    def search(self, const int[:, ::1] begun, const double[::1] guide, double noise, int reach, long long budget):
        """Depth first from the events `begun`, taking first the rules whose probability times guide is best.

        The guide is a logarithm for each rule, and Gumbel noise of this size is added. It goes at most `reach` events
        further. Returns as `draw` does, or False if there is no way to finish.
        """
        cdef Move move = Move(self.start, 0, 0, 0, 0, 0), after
        cdef vector[Move] stack, moves
        cdef vector[pair[double, int]] order
        cdef Pool visited
        cdef Ready ready
        cdef Range options
        cdef Option option
        cdef int i, n
        cdef double key
        cdef bint exhaustive = True
        for i in range(begun.shape[0]):
            move.place.first = move.place.count = 0
            self.progression.list_focus(&move.place, &self.ready)
            self._make(&move, self.ready[begun[i, 0]], begun[i, 1])
            self._record(&move)
        empty(&visited)
        stack.push_back(move)
        budget += self.work
        while not stack.empty():
            if self.work > budget:
                return None
            move, n = stack.back(), size(&visited)
            stack.pop_back()
            if intern(&visited, <const int*>&move.place, PLACE_CELLS) < n:
                continue
            self._record(&move)
            if self._solves(&move.place):
                return self._found(&move.place)
            if move.n_events - begun.shape[0] >= reach:
                exhaustive = False
                continue
            moves.clear()
            order.clear()
            self.progression.list_focus(&move.place, &self.ready)
            for ready in self.ready:
                options = Range(-1, 0)
                if ready.leaf >= self.progression.n_actions:
                    options = self.progression.options(ready.leaf, move.place.state)[0]
                for i in range(options.first, options.end):
                    after, option = move, self.progression.listed[i] if i >= 0 else Option(-1, 1, 0)
                    if self._make(&after, ready, option.rule):
                        key = option.log_probability + (guide[option.rule] if i >= 0 else 0)
                        key -= noise * log(-log(self._random())) + 1e-9 * moves.size()
                        order.push_back(pair[double, int](key, moves.size()))
                        moves.push_back(after)
            sort(order.begin(), order.end())
            for i in range(<int>order.size()):
                stack.push_back(moves[order[i].second])
        return False if exhaustive else None

    cdef int _make(self, Move* move, Ready ready, int rule) except -1:
        """Whether the move can be made."""
        self.work += 1 + self.ready.size() // 8 + self.progression.take_effort()
        PyErr_CheckSignals()
        move.slot, move.rule, move.n_events = ready.slot, rule, move.n_events + 1
        if ready.leaf < self.progression.n_actions:
            move.rule, move.n_actions, move.silence = ~ready.leaf, move.n_actions + 1, 0
            return self.progression.act(&move.place, ready) and move.n_actions <= self.length
        move.silence += 1
        self.progression.decompose(&move.place, ready, rule)
        if move.silence > MAX_SILENCE or self.progression.networks.depth(move.place.network) > MAX_NESTING:
            return False
        return ready.leaf <= SYMBOL_MASK or self.progression.fits(~move.place.owner, False)

    cdef bint _solves(self, const Place* place) noexcept:
        if not self.progression.fits(~place.owner, True):
            return False
        return place.network == EMPTY and self.progression.at_goal(place.state)

    cdef int _record(self, const Move* move) except -1:
        self.events.resize(3 * move.n_events + 1)
        if move.n_events:
            self.events[3 * move.n_events - 2], self.events[3 * move.n_events - 1] = move.slot, move.rule
            self.events[3 * move.n_events] = PREDICTED
        return 0

    cdef tuple _found(self, const Place* place):
        return ~place.owner, np.array(<int[:self.events.size()]>self.events.data())[1:].reshape(-1, 3)

    cdef double _random(self) noexcept:
        """Strictly between 0 and 1, by SplitMix64, which gives the same numbers everywhere."""
        self.seed += 0x9E3779B97F4A7C15ULL
        cdef uint64_t mixed = (self.seed ^ (self.seed >> 30)) * 0xBF58476D1CE4E5B9ULL
        mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBULL
        return (((mixed ^ (mixed >> 31)) >> 12) + 0.5) / 4503599627370496.0
