"""Frames on a state graph: the forward trellis a frame at a time, beside a rival that allows the world a jump.

The rival holds the paths that have lately leapt to any state at all. A frame is flagged when they outweigh the lawful
ones. One wrong reading does that too, so the rival takes over only if the next frames also bear it out.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from plansight.compiler.graph import Graph
from plansight.runtime.alignment import fitting
from plansight.runtime.alignment._trellis import advance
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.behaviour._edges import Edges
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.states import LogEvidence
from plansight.runtime.live._sweep import normalise
from plansight.runtime.live.estimate import FORBIDDEN, Step, places_of
from plansight.runtime.live.pace import Pace
from plansight.support.arrays import Array, Floats

JUMP, FADING = math.log(1e-4), math.log(0.7)  # The chance of a jump at a frame, and of its still being in question.
# A low fitted weight may mean that errors persist, and mimic jumps. So more nats are then asked of one.
WARY, MOST_WARY = 10.0, 18.0
GAIN = 0.5  # Nats by which a frame must favour the rival, to bear it out.
PROOF, PROOF_IF_GIVEN = 2, 3  # So many frames prove a jump. With given rates, the user has asked for the plain filter.
WINDOW, SHORTEST, MAX_SCORES = 256, 32, 2**22  # Of the frames that the rates are fitted to.


class Row(NamedTuple):
    logs: Floats  # Of probabilities, as wide as the trellis.
    chances: Floats
    log_likelihood: float  # Of the newest frame.


class Past(NamedTuple):
    row: Row
    rival: Row
    scores: Floats
    timing: Timing | None  # Of the gap before it. None after a jump.


class Walker:
    """`scores`, `timing` and `row` are the newest frame's. `doubted` says that it may be part of a jump."""

    def __init__(self, graph: Graph, start: int | None, given: fitting.Given, lag: int, recover: bool) -> None:
        self.graph, self.chain, self.given, self.recover = graph, random_walker(graph), given, recover
        self.size, self.n_frames, self.exact, self.doubted = graph.n_states, 0, True, False
        self.pace = Pace(given, min(WINDOW, max(SHORTEST, MAX_SCORES // self.size)), self.size, self._fit)
        self.past = deque[Past](maxlen=lag + 1)
        self.scores, self.timing = np.zeros(self.size), self.pace.timing
        logs = np.full(self.chain.forward.width, -np.inf)
        logs[slice(self.size) if start is None else start] = -math.log(self.size if start is None else 1)
        self.row = self._rival = Row(logs, np.exp(logs[: self.size]), 0.0)
        self._odds, self._lasted, self._proofs = -math.inf, 0, 0

    def see(self, evidence: Evidence | None, smoothing: bool = True) -> Step:
        """Without `smoothing`, the step has the newest frame alone."""
        scores, timing = np.zeros(self.size), self.pace.timing
        if evidence is not None:
            evidence.score(0, scores[None])
        row = self._advance(self.chain.forward, self.row.logs, scores, timing, not self.n_frames)
        if row.log_likelihood == -math.inf:
            raise unexplained(self.n_frames)
        alone, stayed = _normalised(tempered := timing.weight * scores, float(tempered.max()), self.size), None
        if self.n_frames and (still := timing.stay * float(self.row.chances @ alone.chances)) > 0:
            stayed = math.exp(math.log(still) + alone.log_likelihood - row.log_likelihood)
        self.row, self.scores, self.timing = row, scores, timing
        flagged = self._challenge(alone.log_likelihood - math.log(self.size))
        self.n_frames += 1
        self.past.append(Past(row, self._rival, scores, timing))
        proven = self._proofs >= (PROOF if self.pace.adapting else PROOF_IF_GIVEN)
        if resumed := flagged and proven and self.recover:
            self._resume()
        self.pace.note(np.maximum(scores, -1e30), stayed, not self.doubted)
        if resumed:
            self.pace.jumped(self._lasted)
        marginals = self.marginals() if smoothing else [self.row.chances]
        found = Step("forward", self.exact, places_of(self.graph, marginals), marginals[0], -row.log_likelihood, timing)
        return found._replace(reason=FORBIDDEN, lasted=self._lasted, resumed=resumed) if flagged else found

    def marginals(self) -> list[Floats]:
        """Of each frame within the lag, given all so far."""
        found = [self.row.chances]
        future = np.zeros(len(self.row.logs))
        nothing = np.zeros(self.size)
        later, *earlier = reversed(self.past)
        for past in earlier:
            ahead = np.full(self.chain.backward.width, -np.inf)
            if later.timing is None:
                future = np.zeros(len(ahead))
            else:
                ahead[: self.size] = future[: self.size] + later.timing.weight * later.scores
                future = self._advance(self.chain.backward, ahead, nothing, later.timing).logs
            joint = past.row.logs[: self.size] + future[: self.size]
            found.append(_normalised(joint, float(joint.max()), self.size).chances)
            later = past
        return found[::-1]

    def _challenge(self, anywhere: float) -> bool:
        """Advance the rival, and say whether this frame makes a jump the better explanation.

        `anywhere` is the frame's log-likelihood for a state at random.
        """
        row, held = self.row, self._odds + FADING
        prior = max(held, JUMP) + math.log1p(math.exp(-abs(held - JUMP)))
        logs = np.full(len(row.logs), -np.inf)
        leaping = max(math.exp(JUMP - prior), 1e-200) / self.size
        np.log(self._rival.chances * math.exp(held - prior) + leaping, out=logs[: self.size])
        self._rival = rival = self._advance(self.chain.forward, logs, self.scores, self.timing, not self.n_frames)
        gain = rival.log_likelihood - row.log_likelihood
        self._odds = prior + gain
        if JUMP + anywhere - row.log_likelihood > self._odds - math.log(4):  # Much of the rival has leapt just now.
            self._lasted = self._proofs = 0
        self._lasted, self._proofs = self._lasted + 1, self._proofs + (gain > GAIN)
        self.doubted = self._odds > JUMP / 2
        if self.doubted and np.minimum(row.chances, rival.chances).sum() > 0.5:  # The lawful paths have caught up.
            self._odds, self.doubted = -math.inf, False
        needed = min(MOST_WARY, WARY * max(0, 1 / self.timing.weight - 1)) if self.pace.adapting else 0
        return self._odds > needed and gain > GAIN

    def _resume(self) -> None:
        self.row, self._odds, self.exact, self.doubted = self._rival, -math.inf, False, False
        for ago in range(1, min(self._lasted, len(self.past)) + 1):
            past = self.past[-ago]
            self.past[-ago] = past._replace(row=past.rival, timing=None if ago == self._lasted else past.timing)

    def _advance(self, edges: Edges, logs: Floats, scores: Floats, timing: Timing, starting: bool = False) -> Row:
        rows, peak = np.empty((2, len(logs))), np.empty((1, 1))
        rows[0] = logs
        advance(edges, rows, [scores[None]], 0.0, np.array([timing], float), peak, True, starting)
        return _normalised(rows[1], float(peak[0, 0]), self.size, 0.0 if starting else float(logs.max()))

    def _fit(self, rows: Array, stretches: list[tuple[int, int]]) -> Timing:
        return fitting.fit_windows(self.chain, LogEvidence(rows), stretches, None, self.given)


def _normalised(logs: Floats, peak: float, size: int, offset: float = 0.0) -> Row:
    """`logs` is overwritten."""
    if not peak > -math.inf:
        return Row(logs, np.zeros(size), -math.inf)
    chances = np.empty(size)
    return Row(logs, chances, offset + normalise(logs, peak, chances))
