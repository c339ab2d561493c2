"""Recognising a hierarchical plan: run a filter for each account of the observations, and read off the answers."""

from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np

from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import LimitError, UnexplainedError
from plansight.runtime.plans._walks import Walker
from plansight.runtime.plans.answers import PlanRecognition, Ranking
from plansight.runtime.plans.estimates import estimates_of
from plansight.runtime.plans.filtering import Filter, small_graph
from plansight.runtime.plans.observers import Account, Camera, Log, Observer
from plansight.runtime.plans.posterior import Part, Posterior, Run, members_of
from plansight.runtime.plans.sampling import QUICK_SEARCHES, search
from plansight.runtime.plans.trees import MISSED, PREDICTED, Derivation
from plansight.runtime.recognition import named_actions
from plansight.support.arrays import Ints
from plansight.support.progress import Progress

# Work, in moves of the chart: the most for one observation, the least, and what a long sequence shares out.
SURE_TURNS = (300_000, 20_000, 6_000_000)  # For a log that is taken as it is, most moves are ruled out at once.
UNSURE_TURNS = (80_000, 3_000, 1_200_000)
SPARE_TURNS = (40_000, 1_000, 80_000)  # For an unlikely account, once a likelier one has explained everything.
HASTE, HASTY_TURNS = 4, 320_000  # A faulty log is first read with so many times fewer, or with so many in all.
SUMMING_TURNS = 60_000  # For the chance of finishing.
EXACT_TURNS = 10_000_000
COMPLETING_MOVES = 50_000
LONG = 60  # Observations.


class Recogniser:
    """`turns` replaces the default bounds on work. With `recording`, the charts keep what learning needs."""

    def __init__(
        self,
        model: HierarchicalModel,
        accounts: Sequence[Account],
        depth: int,
        turns: int | None = None,
        recording: bool = False,
        progression: Progression | None = None,
    ) -> None:
        self.model, self.depth, self.recording, self.turns = model, depth, recording, turns
        self.progression = progression or Progression(model)
        self.estimates = estimates_of(model)
        self.n_frames = accounts[0].observer.n_frames
        # Calls that began at different times never merge, which tells where those times are many or in doubt.
        self.sharing = (self.n_frames < LONG and not isinstance(accounts[0].observer, Camera)) or not small_graph(model)
        self.runs: list[Run] = []
        self.summing_turns = turns or SUMMING_TURNS // (1 if len(model.hierarchy.guards) < 5000 else 4)
        explained, full = False, 0
        for account in accounts:
            explained = explained or (bool(self.runs) and self._explains(self.runs[-1]))
            if not (explained and account.fallback):
                first, full = self._turns(account.observer, explained)
                self.runs.append(self._run(account, first))
        self.posterior, last = Posterior(self.runs, self.n_frames, self.summing_turns), self.runs[-1]
        if last.filter.turns < full and last.filter.chart.pruned and self._has_strayed(last.account.observer):
            self.runs[-1] = self._run(last.account, full)
            self.posterior = Posterior(self.runs, self.n_frames, self.summing_turns)
            vars(self).pop("best", None)
        if not len(self.posterior.labels):
            raise self._unexplained()

    def result(self, method: str | None, steps: Sequence[str] | None, **parts: object) -> PlanRecognition:
        posterior, past = self.posterior, cache(self._past)
        return PlanRecognition(
            self.model,
            method or ("chart" if posterior.exact else "beam"),
            posterior.exact,
            partial(members_of, self.progression),
            (posterior.labels, posterior.probabilities),
            lambda: [ranking for ranking, _ in past()[1:]],
            steps,
            next_actions=lambda: named_actions(self.model, posterior.next_actions()),
            surprise=lambda: np.maximum(0, -np.diff([total for _, total in past()])).tolist(),
            tree=self._tree,
            **parts,
        )

    @cached_property
    def best(self) -> tuple[Part, Ints]:
        return next(self.posterior.derivations())

    def observed(self) -> str:
        part, events = self.best
        missed = ((events[:, 1] < 0) & (events[:, 2] == MISSED)).any()
        return "gaps" if missed else "whole" if part.whole else "prefix"

    def done(self) -> tuple[Ints, Ints]:
        """The actions of the best derivation so far, and the observation of each or MISSED."""
        rows = self.best[1][(self.best[1][:, 1] < 0) & (self.best[1][:, 2] != PREDICTED)]
        return ~rows[:, 1], rows[:, 2].copy()

    def _turns(self, observer: Observer, explained: bool) -> tuple[int, int]:
        """For each observation: at first, and if that run has strayed."""
        most, least, total = SPARE_TURNS if explained else SURE_TURNS if observer.sure else UNSURE_TURNS
        turns = self.turns or min(most, max(least, total // max(1, self.n_frames)))
        if self.turns or explained or observer.sure or not isinstance(observer, Log) or observer.evidence.names is None:
            return turns, turns
        return min(turns, max(least, turns // HASTE, HASTY_TURNS // max(1, self.n_frames))), turns

    def _has_strayed(self, observer: Observer) -> bool:
        """A beam that loses the true plan must explain the rest by more faults than their rates lead one to expect."""
        assert isinstance(observer, Log)
        if not len(self.posterior.labels):
            return True
        (actions, frames), (missed, spurious, misread) = self.done(), observer.rates
        counts = np.array([observer.wrong(actions, frames).sum(), (frames == MISSED).sum()])
        expected = np.array([(spurious + misread) * self.n_frames, missed * len(frames)])
        return bool((counts > expected + np.sqrt(expected)).any())

    def _run(self, account: Account, turns: int) -> Run:
        miss = account.observer.miss
        filter = Filter(self.estimates, self.progression, self.depth, miss, turns, self.sharing, self.recording)
        with Progress("Recognising", "observations", self.n_frames) as progress:
            for done, glimpse in enumerate(account.observer):
                progress.show(done)
                if not filter.see(glimpse):
                    break
        return Run(filter, account)

    def _explains(self, run: Run) -> bool:
        if run.filter.chart.n_frames <= self.n_frames or not run.filter.chart.n_items:
            return False
        return Posterior([run], self.n_frames, self.summing_turns, listing=False).log_likelihood > -np.inf

    def _unexplained(self) -> LimitError | UnexplainedError:
        if any(run.filter.chart.pruned for run in self.runs):
            return LimitError(
                "no explanation was found within the limit on work; raise it with --beam (beam= in Python)"
            )
        runs = [Run(r.filter, r.account._replace(prefix=1, whole=0)) for r in self.runs]
        frame = min(self.n_frames, max(run.filter.chart.n_frames for run in runs) - 1)
        while frame >= 0 and Posterior(runs, frame, self.summing_turns).log_likelihood == -np.inf:
            frame -= 1
        if frame < 0:
            return UnexplainedError("the initial tasks cannot be carried out, so nothing can be explained")
        if frame == self.n_frames:
            return UnexplainedError("the observations are the start of a plan, but no plan ends with them", frame)
        return UnexplainedError(f"no plan explains observation {frame}, given those before it", frame)

    def _past(self) -> list[tuple[Ranking, float]]:
        """From the last back, since the more remains to be done, the harder it is to sum."""
        last, charts = self.posterior, [run.filter.chart for run in self.runs]
        found = [((last.labels, last.probabilities), last.log_likelihood)]
        marks = [chart.mark() for chart in charts]
        limit = sum(chart.work for chart in charts) + 2 * EXACT_TURNS
        # What is whole at its end was a prefix until then.
        begun = [
            r if r.account.prefix else r._replace(account=r.account._replace(prefix=1.0, whole=0.0)) for r in self.runs
        ]
        for frame in range(self.n_frames - 1, -1, -1):
            summing = last.summed and sum(chart.work for chart in charts) < limit
            turns = self.summing_turns * (10 if self.posterior.exact else 1)
            last = Posterior(begun, frame, turns, summing, listing=frame > 0)
            found.append(((last.labels, last.probabilities), last.log_likelihood))
            for chart, mark in zip(charts, marks, strict=True):
                chart.forget(mark)
        return found[::-1]

    def _tree(self) -> object:
        """What the chart has not finished is completed by a search. Failing that, tasks are left undecomposed."""
        intent = members_of(self.progression, self.posterior.labels[:1])[0]
        walker = Walker(Progression(self.model), self.depth, 0, 2**30, intent)
        for part, events in self.posterior.derivations():
            if part.summed:
                return Derivation.replay(self.model, events).tree()
            if found := search(walker, self.estimates, events, 0, QUICK_SEARCHES):
                return Derivation.replay(self.model, np.concatenate([events, found[1][len(events) :]])).tree()
            if walker.work > COMPLETING_MOVES:
                break
        return Derivation.replay(self.model, self.best[1]).tree()
