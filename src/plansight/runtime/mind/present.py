"""What a watcher holds at one moment: the intents, the beliefs, what comes next, and what would help."""

from collections import defaultdict
from functools import cached_property
from typing import Any

import numpy as np

from plansight.errors import LimitError, UnexplainedError
from plansight.grammar.names import split_name
from plansight.runtime.mind import timeline
from plansight.runtime.mind.actor import UNDRAWN, Hypothesis, Outcomes
from plansight.runtime.mind.foresight import Helper
from plansight.runtime.mind.reading import LogWatcher
from plansight.runtime.mind.walking import TrackWatcher
from plansight.runtime.mind.wants import Desires
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import Record
from plansight.runtime.scene.spatial import list_beliefs
from plansight.runtime.walkers.destinations import as_pairs
from plansight.runtime.walkers.strides import Paced
from plansight.support.arrays import Floats

FEWEST_RUNS = 30
HELPED = 100  # The likeliest hypotheses, over which help is weighed.


class Present:
    """Of a log, `track` is None. It stays as it is when the watcher goes on."""

    def __init__(self, watcher: TrackWatcher | LogWatcher, track: Paced | None) -> None:
        self.watcher, self.track, strategy = watcher, track, watcher.strategy
        self.actor, self.gauge, self.senses = watcher.actor, watcher.gauge, watcher.senses
        if strategy.samples > 1 and len(strategy.numbers) < min(FEWEST_RUNS, strategy.samples):
            raise LimitError("too few runs of the model fit the evidence; raise samples, or use method particles")
        self.method, self.hypotheses = strategy.method, watcher.space.hypotheses
        self.exact = self.method == "enumeration" and not strategy.pruned and self.actor.wants.exact
        self.aims, self.numbers = watcher.aims, strategy.numbers.copy()
        self._dwelling = watcher.dwelling if isinstance(watcher, TrackWatcher) else None
        self.intents = [intent for intent in sorted(self.actor.intents.copy()) if self.actor.intent in (None, intent)]
        rows, likelihoods = self.weigh(slice(-1, None))
        if not (row := rows[0] * likelihoods[0]).any():
            raise UnexplainedError("no plan ends where this log does, so it is not whole", len(watcher.moments) - 2)
        self.weights = strategy.weights * likelihoods[0][watcher.aim_of(self.numbers)]
        self.probabilities = self.by_intent(row[None])[0]

    def weigh(self, frames: slice) -> tuple[Floats, Floats]:
        """For some frames or moments, a row of the aims' probabilities, and one of likelihoods to weigh them by."""
        watcher = self.watcher
        if isinstance(watcher, LogWatcher):
            rows = watcher.rows(np.arange(len(watcher.moments))[frames], len(self.aims))
            return rows, watcher.accounts(rows, self.aims, len(rows) > 0)
        assert self.track is not None
        seen = self.track.at(frames)
        return watcher.rows(seen.walked.astype(int), len(self.aims)), watcher.lately(seen, self.aims)

    def by_intent(self, rows: Floats) -> Floats:
        places = {intent: at for at, intent in enumerate(self.intents)}
        sums = np.zeros((len(self.intents) + 1, len(rows)))
        np.add.at(sums, [places.get(aim.intent, -1) for aim in self.aims], rows.T)
        shares: Floats = (sums[:-1] / sums[:-1].sum(axis=0)).T
        return shares

    def recognition(self, **parts: Any) -> Recognition:
        own: dict[str, Any] = {
            "observed": self._observed,
            "next_actions": self._next_actions,
            "beliefs": lambda: list_beliefs(self.marginals),
            "help": self._help,
            "path": lambda: self.path(self.best),
        }
        own |= {"desires": self._desires} if isinstance(self.actor.wants, Desires) else {}
        exact = self.exact and self.senses.layout.map is None
        return Recognition(self.method, exact, self.intents, self.probabilities, None, **(own | parts))

    @cached_property
    def held(self) -> Outcomes:
        """Best first."""
        sums = np.bincount(self.numbers, self.weights / self.weights.sum())
        order = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums > 1e-12)]
        return self.caught_up([(self.hypotheses[number], float(sums[number])) for number in order.tolist()])

    def caught_up(self, held: Outcomes) -> Outcomes:
        """With the work that the actor has had time for, where it stands. Best first."""
        if not isinstance(self.watcher, TrackWatcher):
            return held
        assert self.track is not None and self._dwelling is not None
        visit = self.watcher.visit(self._dwelling, self.track.at(slice(-1, None)))
        with self.actor.lock:
            return visit.applied(held, self.actor, self.senses)

    @cached_property
    def best(self) -> Hypothesis:
        """The likeliest hypothesis of the likeliest intent."""
        return next(h for h, _ in self.held if h.plan.intent == self.intents[self.probabilities.argmax()])

    @cached_property
    def here(self) -> Floats | None:
        if self.track is not None:
            point: Floats = self.gauge.settle(self.track.points[-1:])[0]
            return point
        return self.gauge.goals[self.best.last_site] if self.best.last_site >= 0 else self.senses.layout.start

    @cached_property
    def marginals(self) -> list[tuple[Any, Floats, Floats, Floats]]:
        """Each variable, with the chances that each value was believed at first, is believed now, and was true."""
        rows, weights = list[Any](), np.array([weight for _, weight in self.held])
        for at, v in enumerate(self.actor.variables):
            if at not in self.actor.wants.asked:
                rows.append((v, v.beliefs, v.beliefs, v.truths))
                continue
            first, now, true = np.array([(h.first[at], h.belief[at], h.world[at]) for h, _ in self.held]).T
            size, drawn = len(v.values), true != UNDRAWN
            implied = v.joint / np.maximum(v.beliefs, 1e-300) @ np.bincount(first, weights * ~drawn, size)
            truths = implied + np.bincount(true[drawn], weights[drawn], size)
            rows.append((v, np.bincount(first, weights, size), np.bincount(now, weights, size), truths))
        return rows

    def state(self) -> frozenset[str]:
        """The model's true atoms: in the likeliest world, after what the likeliest actor has done."""
        h, wants = self.best, self.actor.wants
        world, changes = tuple(int(truths.argmax()) for *_, truths in self.marginals), h.changes
        with self.actor.lock:
            for step in h.plan.steps[: h.done] if self.track is not None else ():
                after = wants.after(world, changes, split_name(step.action))
                changes = changes if after is None else after
            return wants.state(world, changes)

    def path(self, h: Hypothesis) -> list[list[float]]:
        path = [] if self.here is None else [self.here]
        for leg in timeline.legs_ahead(self.actor, h):
            site = leg.walk.step.site if leg.walk.step else -1
            path += list(self.gauge.route(path[-1], site)[1:]) if path else [self.gauge.goals[site]]
        return as_pairs(np.array(path).reshape(-1, 2))

    def _observed(self) -> str | None:
        if not isinstance(self.watcher, LogWatcher):
            return None
        whole = sum(weight for h, weight in self.held if h.site < 0 and h.done) > 0.5
        return self.watcher.observed or ("gaps" if self.best.gaps else "whole" if whole else "prefix")

    def _next_actions(self) -> dict[str, float]:
        chances: dict[str, float] = defaultdict(float)
        for h, weight in self.held:
            implied = h.site >= 0 and h.plan.steps[h.done].implied
            if (step := self.actor.step(h._replace(done=h.done + implied))) is not None:
                chances[step.action] += weight
        return chances

    def _help(self) -> list[Record]:
        costs = np.zeros(len(self.gauge.goals)) if self.here is None else self.gauge.costs(self.here[None])[0]
        with self.actor.lock:
            return Helper(self.actor, self.senses, costs).offers(self.held[:HELPED])

    def _desires(self) -> Record:
        wants = self.actor.wants
        means = sum(weight * np.array(wants.tastes[h.taste]) for h, weight in self.held)
        return Record(zip(wants.names, np.asarray(means).tolist(), strict=True))
