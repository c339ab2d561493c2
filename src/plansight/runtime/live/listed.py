"""Following actions, or goals, on a state graph.

A scout that knows of no goal finds what the domain forbids. The goal seeker, if there is one, runs beside it, and is
started again from the scout's belief whenever it has lost the trace.
"""

import math

import numpy as np

from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.goals import exact, readings
from plansight.runtime.goals.filtering import Belief, Lapses
from plansight.runtime.goals.inference import LogSequence
from plansight.runtime.goals.seeker import Seeker
from plansight.runtime.live.entries import Expectation, StreamEntry
from plansight.runtime.live.estimate import NO_GOAL, WRONG_ACTION, Findings, places_of
from plansight.runtime.live.graph_filter import GraphFilter
from plansight.runtime.live.outlook import Forecast
from plansight.runtime.live.pursuit import Pursuit, See
from plansight.support.arrays import Floats

LOST, PATIENCE = 1e-9, 3  # The seeker is lost if it gives the scout's state so little, in so many frames running.
# An action is forced if its likelihood is less than this: for probabilities, and once a fault has left faint rivals.
FORCED, FORCED_AFTER_FAULT = 1e-9, 1e-6


class Seeking:
    """The goals, beside a scout."""

    def __init__(self, pursuit: Pursuit, recover: bool) -> None:
        self.seeker, self.pursuit, self.recover = pursuit.seeker, pursuit, recover
        self.posterior = self._trusted = self.seeker.prior
        self.exact, self._lost = True, 0

    def see(self, see: See, step: Findings, scouted: Floats, doubted: bool, frame: int) -> tuple[Findings, bool]:
        """The scout's step with the goals added, and whether the seeker has the trace."""
        pursuit, seeker = self.pursuit, self.seeker
        belief = pursuit.attempt(see)
        if possible := belief.log_likelihood > -math.inf:
            pursuit.accept(belief, see)
            step = step._replace(surprise=-belief.log_likelihood)
        elif not self.recover:
            raise unexplained(frame)
        agreed = possible and pursuit.chances()[scouted.argmax()] > LOST
        self._lost = 0 if agreed else self._lost + 1
        astray = not possible or self._lost >= PATIENCE
        if astray and not step.reason:
            step = step._replace(reason=NO_GOAL, lasted=self._lost)
        restarting = self.recover and (astray or step.resumed)
        following = not restarting or pursuit.restart(scouted, self._trusted)
        self.exact &= not restarting
        if following:
            self.posterior = pursuit.by_goal()
        if agreed and not doubted:
            self._trusted = self.posterior
        chances = pursuit.next_actions() if following else np.zeros(0)
        found = Forecast(seeker.graph.model, chances, seeker.layers.goals, self.posterior)
        return step._replace(method=exact.METHOD, exact=self.exact and step.exact, outlook=found), not restarting


class ListedFrames:
    def __init__(self, scout: GraphFilter, seeking: Seeking) -> None:
        self.scout, self.seeking = scout, seeking

    def see(self, evidence: Evidence | None) -> Findings:
        scout, seeking, graph = self.scout, self.seeking, self.scout.graph
        step = scout.see(evidence, alone=False)
        see = seeking.pursuit.seeing(scout.scores, scout.timing, scout.n_frames > 1)
        step, unbroken = seeking.see(see, step, scout.chances, scout.doubted, scout.n_frames - 1)
        source = seeking.pursuit if unbroken and len(seeking.pursuit.past) == len(scout.past) else scout
        return step._replace(places=places_of(graph, rows := source.marginals()), probabilities=rows[0])


class ListedActions:
    """A log is taken to have `gaps` and `noise` as given. An entry that then cannot be is wrong, or follows a gap."""

    def __init__(self, scout: Pursuit, seeking: Seeking | None, gaps: bool, noise: float | None, recover: bool) -> None:
        self.scout, self.seeking, self.recover = scout, seeking, recover
        self.faulty = Lapses(readings.MISSED[0], readings.WRONG if noise is None else noise)
        self.usual = self.faulty if gaps else Lapses(0.0, noise or 0.0)
        self.n_frames, self.exact, self._expectation = 0, True, Expectation()

    def see(self, entry: StreamEntry) -> Findings:
        scout, seeking, graph = self.scout, self.seeking, self.scout.seeker.graph
        usual = self.usual._replace(repeated=entry.stay)
        belief = scout.attempt(see := _seeing(scout.seeker, entry, usual))
        least = FORCED_AFTER_FAULT if not self.exact else FORCED
        least = 2 * usual.wrong / max(1, graph.model.n_actions) or least
        forced = belief.log_likelihood < math.log(least)
        mending = forced and self.recover and not entry.evidence.strict and usual[:2] != self.faulty[:2]
        if mending:
            usual = self.faulty._replace(repeated=entry.stay)
            belief = scout.attempt(see := _seeing(scout.seeker, entry, usual))
        if belief.log_likelihood == -math.inf:
            raise unexplained(self.n_frames)
        broken = entry.evidence.names is None and self._expectation.is_broken(entry, scout.next_actions())
        scout.accept(belief, see)
        self.n_frames, self.exact = self.n_frames + 1, self.exact and not mending
        reason, source = WRONG_ACTION if forced or broken else None, scout
        step = Findings("forward", self.exact and not entry.stay, [], None, -belief.log_likelihood, reason=reason)
        step = step._replace(lasted=len(self._expectation.run) if broken else 1)
        if seeking is None:
            step = step._replace(outlook=Forecast(graph.model, scout.next_actions()))
        else:
            see = _seeing(seeking.seeker, entry, usual)
            step, unbroken = seeking.see(see, step, scout.chances(), forced, self.n_frames - 1)
            source = seeking.pursuit if unbroken and len(seeking.pursuit.past) == len(scout.past) else scout
        return step._replace(places=places_of(graph, rows := source.marginals()), probabilities=rows[0])


def _seeing(seeker: Seeker, entry: StreamEntry, lapses: Lapses) -> See:
    def see(belief: Belief, back: bool = False) -> Belief:
        return LogSequence(entry.evidence, lapses, 1.0).see(seeker, entry.evidence.n_frames - 1, belief, back)

    return see
