"""Running the actor's model against evidence, with a record of it. `walking` takes tracks, and `reading` logs."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np

from plansight.errors import UnexplainedError
from plansight.runtime.mind.actor import Event, Hypothesis
from plansight.runtime.mind.senses import Senses
from plansight.runtime.mind.strategies import RULED_OUT, Enumeration, Space
from plansight.runtime.mind.wants import Intent
from plansight.support.arrays import Array, Floats

WAVERING = 0.01  # That the actor drops its plan for a new one, at a stride or at an entry of a log.
SLACK = 20_000  # What a stream's space may hold, in hypotheses, beside ten times those that are still in use.


class Aim(NamedTuple):
    """All that evidence can tell of a hypothesis between two events."""

    intent: Intent
    site: int
    last_site: int
    gaps: bool


class Watcher:
    """`moments` has a row for each mark or entry, with the probability of each of `aims`."""

    def __init__(self, strategy: Enumeration, senses: Senses) -> None:
        self.strategy, self.senses, self.actor, self.gauge = strategy, senses, strategy.space.actor, senses.gauge
        self.moments: list[Array] = []
        self._diary: list[tuple[int, Event | None, Any]] = []  # A moment; an event and its rate, or a way to weigh.

    @property
    def space(self) -> Space:
        return self.strategy.space

    def begin(self, costs: Floats | None) -> None:
        for event in (*self.actor.opening(), ("decide", self.senses.rounded(costs))):
            self._happen(event)
        if not len(self.strategy.numbers):
            aim = "that intent" if self.actor.intent else "any intent"
            lost = ", ".join(np.array(self.senses.layout.sites)[~self.gauge.reachable])
            advice = f"; there is no way to {lost:.300}" if lost else ""
            raise UnexplainedError(f"no plan carries out {aim} in any world that the actor may believe in{advice}", 0)

    def forget(self) -> None:
        """Keep only what later frames need."""
        self._diary.clear()
        if self.space.size > SLACK + 10 * len(np.unique(self.strategy.numbers)):
            self.strategy.move()
            self.moments.pop()
            self._note()

    @property
    def aims(self) -> list[Aim]:
        return list(self.space.aims)

    def aim_of(self, numbers: Array) -> Array:
        """Each hypothesis's place in `aims`."""
        aims = self.space.aims

        def place(h: Hypothesis) -> int:
            return aims.setdefault(Aim(h.plan.intent, h.site, h.last_site, h.gaps), len(aims))

        places: Array = self.space.column("aim", place)[numbers]
        return places

    def by_intent(self, moment: int) -> dict[Intent, float]:
        sums = dict.fromkeys(list(self.actor.intents), 0.0)
        row = self.moments[moment] / self.moments[moment].sum()
        for aim, share in zip(self.aims, row.tolist(), strict=False):
            if share:
                sums[aim.intent] += share
        return sums

    def rows(self, moments: Array, width: int) -> Floats:
        rows = np.zeros((len(moments), width))
        for row, moment in zip(rows, moments.tolist(), strict=True):
            row[: len(self.moments[moment])] = self.moments[moment]
        return rows

    def story(self, intent: Intent, end: int, gaps: bool = False) -> list[tuple[int, Event, Hypothesis, Hypothesis]]:
        """The likeliest run to this intent, before moment `end`: each change's moment, event, before and after."""
        numbers, scores, links = np.ones(1, int), np.zeros(1), []
        with np.errstate(divide="ignore"):
            for moment, event, value in takewhile(lambda entry: entry[0] < end, self._diary):
                if event is None:
                    scores = scores + np.log(value(numbers))
                    continue
                table = self.space.table(event, numbers[:0])
                edges, rows = table.edges(numbers)
                sources = np.append(numbers[rows], numbers)
                targets = np.append(table.targets[edges], numbers)
                options = np.append(scores[rows] + np.log(value * table.chances[edges]), scores + np.log(1 - value))
                best = np.full(len(self.space.hypotheses), -np.inf)
                np.maximum.at(best, targets, options)
                best[RULED_OUT], before = -np.inf, np.zeros(len(best), np.int32)
                won = options == best[targets]
                before[targets[won]] = sources[won]
                numbers = np.flatnonzero(best > -np.inf)
                scores, moved = best[numbers], numbers[before[numbers] != numbers]
                links.append((moment, event, moved, before[moved]))
        held = (self.space.hypotheses[number] for number in numbers.tolist())
        wanted = np.array([(h.plan.intent, h.gaps) == (intent, gaps) for h in held])
        number, story = numbers[np.where(wanted, scores, -np.inf).argmax()], []
        for moment, event, moved, sources in reversed(links):
            if (at := moved.searchsorted(number)) < len(moved) and moved[at] == number:
                story.append((moment, event, self.space.hypotheses[sources[at]], self.space.hypotheses[number]))
                number = sources[at]
        return story[::-1]

    def _happen(self, event: Event, rate: float = 1.0) -> None:
        self._diary.append((len(self.moments), event, rate))
        self.strategy.happen(event, rate)

    def _weigh(self, likelihoods: Callable[[Array], Floats]) -> None:
        self._diary.append((len(self.moments), None, likelihoods))
        self.strategy.weigh(likelihoods(self.strategy.numbers))

    def _note(self) -> None:
        self.moments.append(np.bincount(self.aim_of(self.strategy.numbers), self.strategy.weights))
