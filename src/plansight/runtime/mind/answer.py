"""From a watcher's hypotheses to a recognition."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from plansight.arrays import Floats
from plansight.errors import LimitError, UnexplainedError
from plansight.grammar.names import format_name
from plansight.runtime.mind import timeline
from plansight.runtime.mind.actor import UNDRAWN, Event, Hypothesis, Outcomes
from plansight.runtime.mind.facts import Atom
from plansight.runtime.mind.foresight import Helper
from plansight.runtime.mind.spatial import SpatialTree, list_beliefs
from plansight.runtime.mind.wants import Desires
from plansight.runtime.mind.watching import Watcher
from plansight.runtime.motion.destinations import as_pairs, likeliest, strays
from plansight.runtime.motion.tracks import Track, idling
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record

FEWEST_RUNS = 30
HELPED = 100  # The likeliest hypotheses, over which help is weighed.


class Answer:
    """What a watcher holds now. Of a log, `track` and `walked` are None; of a track, `entries` is."""

    def __init__(
        self, watcher: Watcher, track: Track | None, walked: Floats | None, entries: Sequence[Atom] | None = None
    ) -> None:
        self.watcher, self.track, self.walked, self.entries = watcher, track, walked, entries or ()
        self.actor, self.gauge, strategy = watcher.actor, watcher.gauge, watcher.strategy
        self.n, self.n_moments = len(self.entries if walked is None else walked), len(watcher.moments)
        if strategy.samples > 1 and len(strategy.numbers) < min(FEWEST_RUNS, strategy.samples):
            raise LimitError("too few runs of the model fit the evidence; raise samples, or use method particles")
        if self.entries and np.isinf(watcher.least).mean() > 0.5:
            frame = int(np.isinf(watcher.least).argmax())
            raise UnexplainedError(
                f"no plan in this scene has {format_name(self.entries[frame])} as step {frame}", frame
            )
        self.numbers, self.weights = strategy.numbers.copy(), strategy.weights
        if track is not None and walked is not None:
            last = watcher.lately(walked[-1:], track.points[-1:], self._idle[-1:])[0]
            self.weights = self.weights * watcher.heading(last, self.numbers)
        self.intents = [intent for intent in sorted(self.actor.intents) if self.actor.intent in (None, intent)]
        self.probabilities = self._by_intent(slice(-1, None) if self.n else None)[0]

    def recognition(self, method: str) -> Recognition:
        layout, wants = self.watcher.senses.layout, self.actor.wants
        lost = [[site] for site in np.array(layout.sites)[~self.gauge.reachable].tolist()]
        lost += [list(intent) for intent in self.intents if not self.actor.intents[intent] and list(intent) not in lost]
        more: dict[str, Any] = {"desires": self._desires} if isinstance(wants, Desires) else {}
        return Recognition(
            method,
            method == "enumeration" and wants.exact and layout.map is None,
            self.intents,
            self.probabilities,
            steps=None if self.track is not None else list(map(format_name, self.entries)),
            history=lambda: self._by_intent(slice(None)),
            next_actions=self._next_actions,
            anomalies=self._anomalies,
            tree=lambda: timeline.stamped_tree(self._last.plan, self._stretches, self.n, self.track is not None),
            beliefs=lambda: list_beliefs(self._marginals),
            help=self._help,
            actions=lambda: FrozenList(each.name for each in self._stretches for _ in range(each.start, each.end)),
            path=lambda: self._path(self._last),
            predictions=self._predictions,
            spatial_tree=self._spatial_tree,
            unreachable=FrozenList(map(FrozenList, lost)),
            **more,
        )

    def _by_intent(self, frames: slice | None) -> Floats:
        if self.track is None or self.walked is None:
            rows = self.watcher.rows(np.arange(1, self.n + 1)[frames] if frames else np.zeros(1, int))
        else:
            rows = self.watcher.between(self.walked[frames], self.track.points[frames], self._idle[frames])
        places, sums = (
            {intent: at for at, intent in enumerate(self.intents)},
            np.zeros((len(self.intents) + 1, len(rows))),
        )
        np.add.at(sums, [places.get(intent, -1) for intent, _ in self.watcher.pairs], rows.T)
        shares: Floats = (sums[:-1] / sums[:-1].sum(axis=0)).T
        return shares

    @cached_property
    def _idle(self) -> Floats:
        assert self.track is not None and self.walked is not None
        return idling(self.track, self.walked)

    @cached_property
    def _held(self) -> Outcomes:
        """Best first."""
        sums = np.bincount(self.numbers, self.weights / self.weights.sum())
        order = np.argsort(-sums, kind="stable")[: np.count_nonzero(sums > 1e-12)]
        return [(self.watcher.space.hypotheses[number], float(sums[number])) for number in order.tolist()]

    @cached_property
    def _story(self) -> list[tuple[int, Event, Hypothesis, Hypothesis]]:
        return self.watcher.story(self.intents[self.probabilities.argmax()], self.n_moments)

    @property
    def _last(self) -> Hypothesis:
        return self._story[-1][-1]

    @cached_property
    def _stretches(self) -> list[timeline.Stretch]:
        if self.track is not None and self.walked is not None:
            legs = timeline.list_legs(self.actor, self._story)
            return timeline.match(self.gauge, self.track, self.walked, legs)
        done = {moment - 1: h.plan.steps[h.done] for moment, event, h, _ in self._story if event[0] == "perform"}
        logged = [timeline.Stretch(done.get(at), format_name(w), at, at + 1) for at, w in enumerate(self.entries)]
        return logged + [
            timeline.Stretch(s, s.action, self.n, self.n) for s in self._last.plan.steps[self._last.done :]
        ]

    @cached_property
    def _here(self) -> Floats | None:
        if self.track is not None:
            point: Floats = self.gauge.settle(self.track.points[-1:])[0]
            return point
        sites = [each.step.site for each in self._stretches if each.step and each.end > each.start]
        return self.gauge.goals[sites[-1]] if sites else self.watcher.senses.layout.start

    @cached_property
    def _marginals(self) -> list[tuple[Any, Floats, Floats, Floats]]:
        rows, weights = list[Any](), np.array([weight for _, weight in self._held])
        for at, v in enumerate(self.actor.variables):
            if at not in self.actor.wants.asked:
                rows.append((v, v.beliefs, v.beliefs, v.truths))
                continue
            first, now, true = np.array([(h.first[at], h.belief[at], h.world[at]) for h, _ in self._held]).T
            size, drawn = len(v.values), true != UNDRAWN
            implied = v.joint / np.maximum(v.beliefs, 1e-300) @ np.bincount(first, weights * ~drawn, size)
            truths = implied + np.bincount(true[drawn], weights[drawn], size)
            rows.append((v, np.bincount(first, weights, size), np.bincount(now, weights, size), truths))
        return rows

    def _spatial_tree(self) -> Record:
        """As the actions so far have left it."""
        tree = SpatialTree(self.actor.variables, self.watcher.senses.layout)
        tree = tree.given({v.name: truths for v, _, _, truths in self._marginals})
        steps = [each.step for each in self._stretches if each.step and each.start < self.n]
        return tree.with_moves([atom for step in steps for atom in step.moves]).root()

    def _next_actions(self) -> dict[str, float]:
        chances: dict[str, float] = defaultdict(float)
        for h, weight in self._held:
            implied = h.site >= 0 and h.plan.steps[h.done].implied
            if (step := self.actor.step(h._replace(done=h.done + implied))) is not None:
                chances[step.action] += weight
        return chances

    def _anomalies(self) -> list[Record]:
        least = np.array(self.watcher.least[: self.n_moments])
        if self.walked is not None:
            return strays(least, self.walked)
        reason = "no plan in this scene has this action here"
        return FrozenList(Record(start=at, end=at + 1, reason=reason) for at in np.flatnonzero(least).tolist())

    def _help(self) -> list[Record]:
        costs = np.zeros(len(self.gauge.goals)) if self._here is None else self.gauge.costs(self._here[None])[0]
        return Helper(self.actor, self.watcher.senses, costs).offers(self._held[:HELPED])

    def _path(self, h: Hypothesis) -> list[list[float]]:
        path = [] if self._here is None else [self._here]
        for leg in timeline.legs_ahead(self.actor, h):
            site = leg.walk.step.site if leg.walk.step else -1
            path += list(self.gauge.route(path[-1], site)[1:]) if path else [self.gauge.goals[site]]
        return as_pairs(np.array(path).reshape(-1, 2))

    def _predictions(self) -> list[Record]:
        best = {h.plan.intent: h for h, _ in reversed(self._held)} | {self._last.plan.intent: self._last}
        chosen = [(self.intents[at], float(self.probabilities[at])) for at in likeliest(self.probabilities)]
        return FrozenList(
            Record(intent=FrozenList(i), probability=p, path=self._path(best[i])) for i, p in chosen if i in best
        )

    def _desires(self) -> Record:
        wants: Any = self.actor.wants
        means = sum(weight * np.array(wants.tastes[h.taste]) for h, weight in self._held)
        return Record(zip(wants.names, np.asarray(means).tolist(), strict=True))
