"""The recognition of a whole track or log: the present, and with hindsight, how it came about."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from plansight.errors import UnexplainedError
from plansight.grammar.names import format_name, split_name
from plansight.runtime.mind import timeline
from plansight.runtime.mind.actor import Event, Hypothesis
from plansight.runtime.mind.present import Present
from plansight.runtime.mind.reading import NO_STEP, LogWatcher, perform
from plansight.runtime.mind.walking import TrackWatcher
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record
from plansight.runtime.scene.facts import Atom
from plansight.runtime.scene.spatial import SpatialTree
from plansight.runtime.walkers.destinations import likeliest, strays
from plansight.runtime.walkers.strides import Paced


class Answer(Present):
    """The watcher has taken all of the `track`, or all of the `entries`."""

    def __init__(self, watcher: TrackWatcher | LogWatcher, track: Paced | None, entries: Sequence[Atom] = ()) -> None:
        if isinstance(watcher, LogWatcher) and 2 * sum(watcher.misfits) > len(entries):
            frame = watcher.misfits.index(True)
            raise UnexplainedError(f"no plan in this scene has {format_name(entries[frame])} as step {frame}", frame)
        super().__init__(watcher, track)
        self.entries, self.n = entries, len(entries if track is None else track.walked)

    def whole(self) -> Recognition:
        lost = [[site] for site in np.array(self.senses.layout.sites)[~self.gauge.reachable].tolist()]
        lost += [list(intent) for intent in self.intents if not self.actor.intents[intent] and list(intent) not in lost]
        return self.recognition(
            steps=None if self.track is not None else list(map(format_name, self.entries)),
            history=lambda: self.by_intent(np.multiply(*self.weigh(slice(self.track is None, None)))),
            anomalies=self._anomalies,
            tree=lambda: timeline.stamped_tree(self._last.plan, self._stretches, self.n, self.track is not None),
            actions=lambda: FrozenList(each.name for each in self._stretches for _ in range(each.start, each.end)),
            path=lambda: self.path(self._now),
            predictions=self._predictions,
            spatial_tree=self._spatial_tree,
            unreachable=FrozenList(map(FrozenList, lost)),
        )

    @cached_property
    def _story(self) -> list[tuple[int, Event, Hypothesis, Hypothesis]]:
        return self.watcher.story(self.best.plan.intent, len(self.watcher.moments), self.best.gaps)

    @property
    def _last(self) -> Hypothesis:
        return self._story[-1][-1]

    @cached_property
    def _now(self) -> Hypothesis:
        return self.caught_up([(self._last, 1.0)])[0][0]

    @cached_property
    def _stretches(self) -> list[timeline.Stretch]:
        if self.track is not None:
            return timeline.match(self.gauge, self.track, timeline.list_legs(self.actor, self._story))
        steps = {moment - 1: self.actor.step(h) for moment, event, h, _ in self._story if event[0] is perform}
        logged = []
        for at, words in enumerate(self.entries):
            step = steps.get(at)
            step = step if step and words in ((), split_name(step.action)) else None
            logged.append(timeline.Stretch(step, format_name(words) if words else step and step.action, at, at + 1))
        ahead = self._last.plan.steps[self._last.done :]
        return logged + [timeline.Stretch(step, step.action, self.n, self.n) for step in ahead]

    def _spatial_tree(self) -> Record:
        """As the actions so far have left it."""
        tree = SpatialTree(self.actor.variables, self.senses.layout)
        tree = tree.given({v.name: truths for v, _, _, truths in self.marginals})
        steps = [each.step for each in self._stretches if each.step and each.start < self.n]
        if self.track is None:  # The log may have missed some.
            steps += self._last.plan.steps[: self._last.done]
        return tree.with_moves([atom for step in steps for atom in step.moves]).root()

    def _anomalies(self) -> list[Record]:
        if isinstance(self.watcher, LogWatcher):
            misfits = np.flatnonzero(self.watcher.misfits).tolist()
            return FrozenList(Record(start=at, end=at + 1, reason=NO_STEP) for at in misfits)
        assert self.track is not None
        return strays(np.array(self.watcher.least), self.track.walked)

    def _predictions(self) -> list[Record]:
        best = {h.plan.intent: h for h, _ in reversed(self.held)} | {self._last.plan.intent: self._now}
        chosen = [(self.intents[at], float(self.probabilities[at])) for at in likeliest(self.probabilities)]
        return FrozenList(
            Record(intent=FrozenList(i), probability=p, path=self.path(best[i])) for i, p in chosen if i in best
        )
