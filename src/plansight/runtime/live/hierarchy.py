"""The intents of a hierarchy or a grammar: its chart, which forgets each frame once the next is in."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import UnexplainedError
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.evidence.observations import Table
from plansight.runtime.live._forgetting import keep_frame
from plansight.runtime.live.entries import UNEXPECTED, Expectation, StreamEntry
from plansight.runtime.live.estimate import NO_PLAN, Findings
from plansight.runtime.plans import posterior
from plansight.runtime.plans.accounts import GAPS, MAX_RATE, RATES, Watcher
from plansight.runtime.plans.answers import PlanRecognition
from plansight.runtime.plans.estimates import estimates_of
from plansight.runtime.plans.filtering import Filter, small_graph
from plansight.runtime.plans.frames import Frames
from plansight.runtime.plans.observers import Account, Camera, Glimpse, Log, Nothing, Rates
from plansight.runtime.plans.recogniser import SUMMING_TURNS, SURE_TURNS, UNSURE_TURNS
from plansight.runtime.recognition import named_actions
from plansight.support.arrays import Floats, Words

TURNS = 10_000  # For each frame, or each action that is in doubt.
FORCED = -math.log(1e-9)  # The surprise at which probabilities of actions are taken to show a fault.
AFRESH = 3  # So many faults running are tried as the start of a new plan.


class ChartFollower:
    """A log is taken as `watcher` says, but for the entries that no plan explains: those are read as faulty."""

    def __init__(self, model: HierarchicalModel, depth: int, watcher: Watcher, beam: int | None, recover: bool) -> None:
        self.model, self.depth, self.watcher, self.beam, self.recover = model, depth, watcher, beam, recover
        self.progression, self.sharing = Progression(model), small_graph(model) is None
        self.faulty = RATES._replace(**({"missed": GAPS} if watcher.observed == "gaps" else {}) | watcher.rates)
        self.usual = self.faulty if watcher.observed == "gaps" else Rates()
        if watcher.rates and watcher.observed != "gaps":
            self.usual = RATES._replace(**{"missed": 0.0} | watcher.rates)
        self.filter, self.total = self._begin()
        self.n_frames, self.exact = 0, True
        self._faults, self._frames = deque[StreamEntry](maxlen=AFRESH), dict[str, Frames]()
        self._found, self._expectation = self._posterior(self.filter, False), Expectation()
        self._chances = self._firsts = self._found.next_actions()
        self.opening: list[StreamEntry] = []  # The entries with which the latest new plan began.

    def see_action(self, entry: StreamEntry, step: Findings) -> Findings:
        before, sure = self.total, entry.evidence.names is not None and not any(self.usual)
        mending, done = self.recover and not entry.evidence.strict, self._chances.sum() < 0.5
        broken, run = self._expectation.is_broken(entry, self._chances), self._expectation.run
        self.filter.turns = self.beam or (SURE_TURNS[0] if sure else TURNS)
        if self._see(_glimpse(entry, self.usual), FORCED if mending and not sure else math.inf):
            self._faults.clear()
            surprise: float | None = before - self.total
            resumed = broken and mending and done and len(run) >= AFRESH and self._starts(run)
            step = step._replace(reason=NO_PLAN if broken else None, lasted=len(run), resumed=resumed)
            return self._told(step, surprise)
        if not mending:
            raise unexplained(self.n_frames)
        self.exact, self.filter.turns = False, self.beam or UNSURE_TURNS[0]
        self._faults.append(entry)
        mended = self._see(_glimpse(entry, self.faulty))
        surprise, faults = before - self.total if mended else None, list(self._faults)
        if resumed := (done and self._starts([entry])) or (len(faults) == AFRESH and self._starts(faults)):
            self._faults.clear()
        return self._told(step._replace(reason=NO_PLAN, lasted=len(faults), resumed=resumed), surprise)

    def see_frame(self, evidence: Evidence | None, step: Findings) -> Findings:
        """The rates, and the jumps, are those that `step` has found."""
        assert step.timing is not None
        timing, before = step.timing._replace(skip=min(step.timing.skip, MAX_RATE)), self.total
        glimpses = self._camera(evidence, timing)
        self.filter.turns = self.beam or TURNS
        if not step.resumed and self._see(glimpses(self.watcher.start == "init")[bool(self.n_frames)]):
            return self._told(step, before - self.total)
        if not self.recover:
            raise unexplained(self.n_frames)
        self.exact = False
        self._afresh(glimpses(False)[:1], math.inf)
        return self._told(step._replace(reason=step.reason or NO_PLAN), step.surprise)

    def _camera(self, evidence: Evidence | None, timing: Timing) -> Callable[[bool], list[Glimpse]]:
        """The frame as the first of a sequence, and as a later one."""
        if evidence is not None and evidence.kind not in self._frames:
            width = self.model.n_atoms if evidence.kind == "atoms" else self.model.graph().n_states
            self._frames[evidence.kind] = Frames(self.model, Table(np.ones((1, width))), Reading(kind=evidence.kind))
        camera = evidence and self._frames[evidence.kind].camera(timing, False, evidence)

        def glimpses(from_start: bool) -> list[Glimpse]:
            def score(_: int, states: Words) -> Floats:
                return camera.score(0, states) if camera else np.zeros(len(states))

            return list(Camera(score, 2, self.model.n_actions, timing, from_start))

        return glimpses

    def _begin(self) -> tuple[Filter, float]:
        estimates = estimates_of(self.model)
        # The chart must know that actions may be missed, for the day when one is. Its sums take none to be.
        begun = Filter(estimates, self.progression, self.depth, max(RATES.missed, *self.faulty), TURNS, self.sharing)
        begun.miss, begun.outline = self.usual.missed, estimates.outline(self.usual.missed)
        if (total := self._posterior(begun, False).log_likelihood) == -math.inf:
            raise UnexplainedError("the initial tasks cannot be carried out, so nothing can be explained")
        return begun, total

    def _posterior(self, filter: Filter, listing: bool) -> posterior.Posterior:
        readings = [posterior.Run(filter, Account(Nothing()))]
        frame = filter.chart.n_frames - 1
        return posterior.Posterior(readings, frame, self.beam or SUMMING_TURNS, listing=listing)

    def _see(self, glimpse: Glimpse, most: float = math.inf) -> bool:
        """If nothing explains the glimpse with less than the `most` surprise, the chart is left as it was."""
        found = self._posterior(self.filter, True) if self.filter.see(glimpse) else None
        explained = found is not None and len(found.labels) > 0 and self.total - found.log_likelihood < most
        if found is not None and explained:
            self._found, self._chances, self.total = found, found.next_actions(), found.log_likelihood
        keep_frame(self.filter.chart, explained)
        return explained

    def _starts(self, entries: list[StreamEntry]) -> bool:
        self.opening = [entries[0]._replace(stay=0.0, repeats=False), *entries[1:]]
        likely = self._firsts[entries[0].row.argmax()] > UNEXPECTED or entries[0].evidence.names is not None
        return bool(likely) and self._afresh([_glimpse(entry, self.usual) for entry in self.opening])

    def _afresh(self, glimpses: Sequence[Glimpse], most: float = FORCED) -> bool:
        """Take these as the first observations of a new plan, if they can be."""
        kept = dict(vars(self))
        self.filter, self.total = self._begin()
        self.filter.turns = self.beam or UNSURE_TURNS[0]
        if not (explained := all(self._see(glimpse, most) for glimpse in glimpses)):
            vars(self).update(kept)
        self.exact &= not explained
        return explained

    def _told(self, step: Findings, surprise: float | None) -> Findings:
        self.n_frames += 1
        found, members = self._found, partial(posterior.members_of, self.progression)
        chances = named_actions(self.model, self._chances)
        ranking = found.labels, found.probabilities
        told = PlanRecognition(self.model, "", False, members, ranking, list, None, next_actions=chances)
        exact = self.exact and found.exact
        return step._replace(method="chart" if exact else "beam", exact=exact, outlook=told, surprise=surprise)


def _glimpse(entry: StreamEntry, rates: Rates) -> Glimpse:
    return list(Log(entry.evidence, rates, entry.stay))[-1]
