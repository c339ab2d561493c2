"""Frames on a state graph: the forward filter, beside a rival that allows the world a jump.

The rival holds the paths that have lately leapt to any state at all. A frame is flagged when they outweigh the lawful
ones. One wrong reading does that too, so the rival takes over only if the next frames also bear it out. It sleeps for
as long as the lawful paths explain each frame better than a state at random would.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from plansight.compiler.graph import Graph
from plansight.runtime.alignment import fitting
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.behaviour._edges import Edges
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.states import LogEvidence
from plansight.runtime.live._outlook import at_random
from plansight.runtime.live._rows import Row
from plansight.runtime.live.estimate import FORBIDDEN, Findings, places_of
from plansight.runtime.live.outlook import Forecast
from plansight.runtime.live.pace import LiveRates
from plansight.support.arrays import Array, Floats

JUMP, FADING = math.log(1e-4), math.log(0.7)  # The chance of a jump at a frame, and of its still being in question.
# A low fitted weight may mean that errors persist, and mimic jumps. So more nats are then asked of one.
WARY, MOST_WARY = 10.0, 18.0
GAIN = 0.5  # Nats by which a frame must favour the rival, to bear it out.
PROOF, PROOF_IF_GIVEN = 2, 3  # So many frames prove a jump. With given rates, the user has asked for the plain filter.
WINDOW, SHORTEST, MAX_SCORES = 256, 32, 2**22  # Of the frames that the rates are fitted to.


class Past(NamedTuple):
    row: Row  # Its scale is the frame's log-likelihood.
    rival: Row
    seen: Row
    timing: Timing | None  # Of the gap before it. None after a jump.


class GraphFilter:
    """`scores`, `timing` and `chances` are the newest frame's. `doubted` says that it may be part of a jump."""

    def __init__(self, graph: Graph, start: int | None, given: fitting.Given, lag: int, recover: bool) -> None:
        self.graph, self.chain, self.given, self.recover = graph, random_walker(graph), given, recover
        self.size, self.n_frames, self.exact, self.doubted = graph.n_states, 0, True, False
        self.pace = LiveRates(given, min(WINDOW, max(SHORTEST, MAX_SCORES // self.size)), self.size, self._fit)
        self._plain = not (recover and self.pace.adapting)  # It must then equal the offline filter.
        self._tied: AtomEvidence | None = None
        self.past = deque[Past](maxlen=lag + 1)
        self.scores, self.timing = np.zeros(self.size), self.pace.timing
        logs = np.full(self.size, -np.inf)
        logs[slice(None) if start is None else start] = -math.log(self.size if start is None else 1)
        self._row = self._rival = Row.of_logs(logs)
        self.chances, self._odds, self._lasted, self._proofs = self._row.chances, -math.inf, 0, 0

    def see(self, evidence: Evidence | None, alone: bool = True) -> Findings:
        """Unless this filter is `alone`, it leaves smoothing and the next actions to the one beside it."""
        scores, timing = np.zeros(self.size), self.pace.timing
        if evidence is not None:
            (self._tie(evidence) if isinstance(evidence, AtomEvidence) else evidence).score(0, scores[None])
        row = self._advance(self._row, seen := Row.of_logs(scores, timing.weight), timing)
        if row.scale == -math.inf:
            raise unexplained(self.n_frames)
        stayed = None
        if self.n_frames and (still := timing.stay * float(self.chances.dot(seen.chances))) > 0:
            stayed = math.exp(math.log(still) + seen.scale - row.scale)
        self._row, self.chances, self.scores, self.timing = row, row.chances, scores, timing
        flagged = self._challenge(seen)
        self.n_frames += 1
        self.past.append(Past(row, self._rival, seen, timing))
        if resumed := flagged and self.recover and self._proofs >= (PROOF if self.pace.adapting else PROOF_IF_GIVEN):
            self._resume()
        self.pace.note(scores, stayed, -row.scale, not self.doubted)
        if resumed:
            self.pace.jumped(self._lasted)
        graph, marginals = self.graph, self.marginals() if alone and len(self.past) > 1 else [self.chances]
        ahead = Forecast(graph.model, at_random(graph, self.chances)) if alone else None
        found = Findings("forward", self.exact, places_of(graph, marginals), marginals[0], -row.scale, timing, ahead)
        return found._replace(reason=FORBIDDEN, lasted=self._lasted, resumed=resumed) if flagged else found

    def marginals(self) -> list[Floats]:
        """Of each frame within the lag, given all so far."""
        found, future = [self.chances], None
        later, *earlier = reversed(self.past)
        for past in earlier:
            if later.timing is None:
                future = None
            else:
                ahead = later.seen if future is None else future.times(later.seen)
                future = self._moved(ahead, self.chain.backward, later.seen, later.timing)
            found.append((past.row if future is None else past.row.times(future)).chances)
            later = past
        return found[::-1]

    def _tie(self, seen: AtomEvidence) -> AtomEvidence:
        """To the graph. Frames with the same columns share their `atoms`, and so one table of their truth."""
        if self._tied is None or self._tied.atoms is not seen.atoms:
            self._tied = AtomEvidence(seen.values, self.graph, seen.atoms, seen.groups, seen.clip, seen.leftover)
        self._tied.values, self._tied.often = seen.values, self.n_frames >= WINDOW
        return self._tied

    def _advance(self, row: Row, seen: Row, timing: Timing) -> Row:
        return (self._moved(row, self.chain.forward, seen, timing) if self.n_frames else row).times(seen)

    def _moved(self, row: Row, edges: Edges, seen: Row, timing: Timing) -> Row:
        """A floor does no harm where one frame cannot lift a state from it, and the rival follows a jump first."""
        return row.moved(edges, timing.stay, timing.skip, self._plain or seen.deep)

    def _challenge(self, seen: Row) -> bool:
        """Advance the rival, and say whether this frame makes a jump the better explanation."""
        row, held = self._row, self._odds + FADING
        leap = JUMP + seen.scale - math.log(self.size) - row.scale  # The odds of a jump at this very frame.
        if held < JUMP and leap <= JUMP:
            self._rival, self._odds, self.doubted, self._lasted, self._proofs = row, -math.inf, False, 0, 0
            return False
        prior = max(held, JUMP) + math.log1p(math.exp(-abs(held - JUMP)))
        leaping = max(math.exp(JUMP - prior), 1e-200) / self.size
        mixed = Row.of_logs(np.log(self._rival.chances * math.exp(held - prior) + leaping))
        self._rival = rival = self._advance(mixed, seen, self.timing)
        gain = rival.scale - row.scale
        self._odds = prior + gain
        if leap > self._odds - math.log(4):  # Much of the rival has leapt just now.
            self._lasted = self._proofs = 0
        self._lasted, self._proofs = self._lasted + 1, self._proofs + (gain > GAIN)
        self.doubted = self._odds > JUMP / 2
        if self.doubted and np.minimum(self.chances, rival.chances).sum() > 0.5:  # The lawful paths have caught up.
            self._odds, self.doubted = -math.inf, False
        needed = min(MOST_WARY, WARY * max(0, 1 / self.timing.weight - 1)) if self.pace.adapting else 0
        return self._odds > needed and gain > GAIN

    def _resume(self) -> None:
        self._row, self.chances = self._rival, self._rival.chances
        self._odds, self.exact, self.doubted = -math.inf, False, False
        for ago in range(1, min(self._lasted, len(self.past)) + 1):
            past = self.past[-ago]
            self.past[-ago] = past._replace(row=past.rival, timing=None if ago == self._lasted else past.timing)

    def _fit(self, rows: Array, stretches: list[tuple[int, int]]) -> Timing:
        return fitting.fit_windows(self.chain, LogEvidence(rows), stretches, None, self.given)
