"""Evidence for the actor's model: a track, a stride at a time, or a log, an action at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np

from plansight.arrays import Array, Floats
from plansight.errors import UnexplainedError
from plansight.runtime.mind.actor import Event, Hypothesis
from plansight.runtime.mind.facts import Atom
from plansight.runtime.mind.senses import Senses
from plansight.runtime.mind.strategies import RULED_OUT, Enumeration
from plansight.runtime.mind.wants import Intent
from plansight.runtime.motion.likelihood import NOISE

# For each stride:
SHARPNESS = 0.5  # The weight of a misfit, in nats.
ATTENTION = 0.5  # That the actor notices what is in sight.
WAVERING = 0.01  # That it drops its plan for a new one.
ARRIVING = 0.6  # That it ends its walk, if it is at the site.
AT_SITE = 2.6  # Strides from a site, at which that is half as likely.
AIMLESS = 4.0  # The misfit of an actor who is done, and yet walks.
HASTE, PAUSING = 2.0, 0.01  # The nats that standing for a stride's time costs a walker, and how likely any pause is.
MISTAKE = 1e-4  # That an entry of a log is not what the actor did.


class Watcher:
    """`moments` has a row for each mark or entry: the probability of each intent with each site to be bound for."""

    def __init__(self, strategy: Enumeration, senses: Senses, noise: float = NOISE) -> None:
        self.strategy, self.senses, self.noise = strategy, senses, noise
        self.space, self.actor, self.gauge = strategy.space, strategy.space.actor, senses.gauge
        self.moments: list[Array] = []
        self.least: list[float] = []
        self._diary: list[tuple[int, Event | None, Any]] = []  # A moment; an event and its rate, or a way to weigh.
        self._earliest: list[int] = []  # For each mark, the last one before it that is at a site.
        self._last_site = 0

    def extend(self, points: Floats) -> Floats:
        """Follow more of a track. Returns the strides walked at each point."""
        gauge = self.gauge
        walked, stride = gauge.strides.extend(points), gauge.strides.length
        if not len(new := np.arange(len(self.moments), len(gauge.strides.marks))):
            return walked
        marks = gauge.strides.marks[new]
        costs = gauge.costs(gauge.settle(marks))
        # An object may be reached from any side of the table that it is on.
        gaps = np.linalg.norm(marks[:, None] - self.senses.layout.points, axis=2)
        rates = ARRIVING / (1 + (np.minimum(costs, np.maximum(gaps, costs / 3)) / (AT_SITE * stride)) ** 6)
        for mark, at_site in zip(new.tolist(), (rates > ARRIVING / 2).any(axis=1), strict=True):
            self._earliest.append(self._last_site)
            self._last_site = mark if at_site else self._last_site
        straying = gauge.measure(new.astype(float), marks, np.array(self._earliest)[new])
        self.least += straying.squares[:, gauge.reachable].min(axis=1, initial=4).tolist()
        for at, likelihoods in enumerate(self._likelihoods(straying.misfits(self.noise))):
            rounded = self.senses.rounded(costs[at])
            if self.moments:
                self._weigh(partial(self.heading, likelihoods))
                self._happen(("waver",), WAVERING)
                self._happen(("decide", rounded))
            else:
                self.begin(costs[at])
            if seen := self.senses.seen(marks[at]):
                self._happen(("look", seen, rounded), ATTENTION)
            for site in np.flatnonzero(rates[at] > 0.003).tolist():
                self._happen(self.senses.arrival(site), rates[at, site])
            self._note()
        return walked

    def read(self, entries: Sequence[Atom], costs: Floats | None) -> None:
        """Follow a log. It may leave out the walks for which the model has no action."""
        self.begin(costs)
        self._note()
        for words in entries:
            for _ in range(len(self.actor.variables) + len(self.gauge.goals)):
                for site in self._bound(self.actor.skips, words):
                    self._happen(("unseen", words, self.senses.arrival(site, False)))
            self._weigh(partial(self._agreement, words))
            sites = self._bound(self.actor.does, words)
            self.least.append(0.0 if sites else np.inf)
            self._happen(("perform", words, tuple(self.senses.arrival(site, False) for site in sites)))
            self._note()

    def begin(self, costs: Floats | None) -> None:
        for event in (*self.actor.opening(), ("decide", self.senses.rounded(costs))):
            self._happen(event)
        if not len(self.strategy.numbers):
            aim = "that intent" if self.actor.intent else "any intent"
            lost = ", ".join(np.array(self.senses.layout.sites)[~self.gauge.reachable])
            advice = f"; there is no way to {lost:.300}" if lost else ""
            raise UnexplainedError(f"no plan carries out {aim} in any world that the actor may believe in{advice}", 0)

    @property
    def pairs(self) -> list[tuple[Intent, int]]:
        """The columns of `moments`."""
        return list(self.space.pairs)

    def between(self, walked: Floats, points: Floats, idle: Floats) -> Floats:
        """Rows like those of `moments`, for points that are part of a stride past a mark."""
        sites = [site for _, site in self.pairs]
        weighed: Floats = self.rows(walked.astype(int)) * self.lately(walked, points, idle)[:, sites]
        return weighed

    def lately(self, walked: Floats, points: Floats, idle: Floats) -> Floats:
        """The likelihoods of what came after the last mark: part of a stride, and the time of `idle` strides."""
        marks = walked.astype(int)
        earliest = np.array([*self._earliest[1:], self._last_site])[marks]
        misfits = self.gauge.measure(walked, points, earliest).misfits(self.noise)
        likelihoods: Floats = self._likelihoods(misfits) ** (walked % 1)[:, None]
        # At a site, a pause may be work. Elsewhere, one who is bound for a site seldom makes it.
        likelihoods[:, :-1] *= np.maximum(PAUSING, np.exp(-HASTE * idle * (earliest < marks)))[:, None]
        return likelihoods

    def by_intent(self, moment: int) -> dict[Intent, float]:
        sums, row = dict.fromkeys(self.actor.intents, 0.0), self.moments[moment] / self.moments[moment].sum()
        for (intent, _), share in zip(self.pairs, row.tolist(), strict=False):
            if share:
                sums[intent] += share
        return sums

    def rows(self, moments: Array) -> Floats:
        rows = np.zeros((len(moments), len(self.space.pairs)))
        for row, moment in zip(rows, moments.tolist(), strict=True):
            row[: len(self.moments[moment])] = self.moments[moment]
        return rows

    def story(self, intent: Intent, end: int) -> list[tuple[int, Event, Hypothesis, Hypothesis]]:
        """The likeliest run to this intent, before moment `end`: each change's moment, event, before and after."""
        numbers, scores, links = np.ones(1, int), np.zeros(1), []
        with np.errstate(divide="ignore"):
            for moment, event, value in takewhile(lambda entry: entry[0] < end, self._diary):
                if event is None:
                    scores = scores + np.log(value(numbers))
                    continue
                table = self.space.table(event, numbers[:0])
                edges, rows = table.edges(numbers)
                sources, targets = np.append(numbers[rows], numbers), np.append(table.targets[edges], numbers)
                options = np.append(scores[rows] + np.log(value * table.chances[edges]), scores + np.log(1 - value))
                best = np.full(len(self.space.hypotheses), -np.inf)
                np.maximum.at(best, targets, options)
                best[RULED_OUT], before = -np.inf, np.zeros(len(best), np.int32)
                won = options == best[targets]
                before[targets[won]] = sources[won]
                numbers = np.flatnonzero(best > -np.inf)
                scores, moved = best[numbers], numbers[before[numbers] != numbers]
                links.append((moment, event, moved, before[moved]))
        wanted = np.array([self.space.hypotheses[number].plan.intent == intent for number in numbers.tolist()])
        number, story = numbers[np.where(wanted, scores, -np.inf).argmax()], []
        for moment, event, moved, sources in reversed(links):
            if (at := moved.searchsorted(number)) < len(moved) and moved[at] == number:
                story.append((moment, event, self.space.hypotheses[sources[at]], self.space.hypotheses[number]))
                number = sources[at]
        return story[::-1]

    def _likelihoods(self, misfits: Floats) -> Floats:
        """With a last column, for an actor who is done."""
        aimless = np.full(len(misfits), AIMLESS)
        likelihoods: Floats = np.exp(-SHARPNESS * np.column_stack([misfits, aimless]))
        return likelihoods

    def _agreement(self, words: Atom, numbers: Array) -> Floats:
        return np.where(self.space.column(words, lambda h: self.actor.does(h, words))[numbers], 1, MISTAKE)

    def heading(self, likelihoods: Floats, numbers: Array) -> Floats:
        chosen: Floats = likelihoods[self.space.column("site", lambda h: h.site)[numbers]]
        return chosen

    def _bound(self, chosen: Callable[[Hypothesis, Atom], bool], words: Atom) -> list[int]:
        held = (self.space.hypotheses[number] for number in np.unique(self.strategy.numbers).tolist())
        return sorted({h.site for h in held if chosen(h, words)})

    def _happen(self, event: Event, rate: float = 1.0) -> None:
        self._diary.append((len(self.moments), event, rate))
        self.strategy.happen(event, rate)

    def _weigh(self, likelihoods: Callable[[Array], Floats]) -> None:
        self._diary.append((len(self.moments), None, likelihoods))
        self.strategy.weigh(likelihoods(self.strategy.numbers))

    def _note(self) -> None:
        pairs = self.space.pairs
        column = self.space.column("pair", lambda h: pairs.setdefault((h.plan.intent, h.site), len(pairs)))
        self.moments.append(np.bincount(column[self.strategy.numbers], self.strategy.weights, len(pairs)))
