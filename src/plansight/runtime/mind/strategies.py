"""Three ways to run the actor's model against evidence. They know nothing of what hypotheses or events mean."""

from collections.abc import Callable
from typing import Any

import numpy as np

from plansight import limits
from plansight.runtime.mind.actor import Actor, Event, Hypothesis
from plansight.support.arrays import Array, Floats

FEW, NEGLIGIBLE = 200, 1e-6  # Of more hypotheses than that, pruning drops those so far below the best.
RULED_OUT = 0  # The number of the hypothesis that takes what the outcomes leave.


class Branches:
    """The outcomes of one event: for hypothesis h, `counts[h]` entries from `firsts[h]`, or 0 if not yet known."""

    def __init__(self) -> None:
        self.firsts = np.zeros(0, int)
        self.counts = np.zeros(0, int)
        self.targets = np.zeros(0, int)
        self.chances, self.ends = np.zeros(0), np.zeros(0)  # `ends` sums `chances`, and each row sums to 1.

    def edges(self, numbers: Array) -> tuple[Array, Array]:
        """The entries of some rows; and for each, its row's place in `numbers`."""
        counts = self.counts[numbers]
        rows = np.repeat(np.arange(len(numbers)), counts)
        return (self.firsts[numbers] - counts.cumsum() + counts)[rows] + np.arange(len(rows)), rows


class Space:
    """Numbers the hypotheses as they come up, and asks the model only once about each with each event.

    It only grows, and under the actor's lock, so threads may share it.
    """

    def __init__(self, actor: Actor) -> None:
        self.actor, self.hypotheses = actor, [actor.blank._replace(taste=-1), actor.blank]
        self._numbers = {h: number for number, h in enumerate(self.hypotheses)}
        self._tables: dict[Event, Branches] = {}
        self._columns: dict[Any, Array] = {}
        self.aims: dict[Any, int] = {}  # Numbers for the values of a column, kept for whoever makes it.

    @property
    def size(self) -> int:
        """Roughly what it holds, in hypotheses."""
        return len(self.hypotheses) + sum(20 + len(table.counts) // 10 for table in list(self._tables.values()))

    def table(self, event: Event, numbers: Array) -> Branches:
        with self.actor.lock:
            table = self._tables.setdefault(event, Branches())
            if more := len(self.hypotheses) - len(table.counts):
                table.firsts, table.counts = (np.append(a, np.zeros(more, int)) for a in (table.firsts, table.counts))
            if new := sorted({*numbers[table.counts[numbers] == 0].tolist()}):
                rows = [self._row(event, number) for number in new]
                counts, first = np.array([len(row) for row in rows]), len(table.targets)
                targets, chances = zip(*(entry for row in rows for entry in row), strict=True)
                table.targets, table.chances = np.append(table.targets, targets), np.append(table.chances, chances)
                table.ends = table.chances.cumsum()
                table.firsts[new], table.counts[new] = first + counts.cumsum() - counts, counts
        return table

    def column(self, name: Any, read: Callable[[Hypothesis], Any]) -> Array:
        """`read` of every hypothesis, kept under `name`."""
        with self.actor.lock:
            known = self._columns.get(name, np.zeros(0, int))
            if len(known) < len(self.hypotheses):
                fresh = np.array([read(h) for h in self.hypotheses[len(known) :]])
                self._columns[name] = known = np.concatenate([known, fresh]) if len(known) else fresh
        return known

    def number(self, h: Hypothesis) -> int:
        if h not in self._numbers:
            advice = "use method particles with fewer samples, or make fewer facts uncertain"
            limits.HYPOTHESES.check(len(self.hypotheses) + 1, "what the actor may think", advice)
            self._numbers[h] = len(self.hypotheses)
            self.hypotheses.append(h)
        return self._numbers[h]

    def _row(self, event: Event, number: int) -> list[tuple[int, float]]:
        row = [(self.number(h), chance) for h, chance in self.actor.outcomes(event, self.hypotheses[number])]
        rest = 1 - sum(chance for _, chance in row)
        return [*row, (RULED_OUT, rest)] if rest > 1e-12 else row


class Enumeration:
    """Holds every hypothesis, with its probability. Equal ones merge."""

    method = "enumeration"

    def __init__(self, space: Space, samples: int, rng: np.random.Generator) -> None:
        self.space, self.rng, self.samples = space, rng, samples
        self.numbers, self.weights, self.pruned = np.ones(1, int), np.ones(1), False

    def happen(self, event: Event, rate: float = 1.0) -> None:
        """The event happens with probability `rate`."""
        table = self.space.table(event, self.numbers)
        edges, rows = table.edges(self.numbers)
        sums: Array = np.bincount(
            table.targets[edges], rate * table.chances[edges] * self.weights[rows], len(self.space.hypotheses)
        )
        sums[self.numbers] += (1 - rate) * self.weights
        sums[RULED_OUT] = 0
        self.numbers = np.flatnonzero(sums)
        self.weights = sums[self.numbers]

    def weigh(self, likelihoods: Floats) -> None:
        """By the evidence: a number from 0 to 1 beside each of `numbers`."""
        self.weights = self.weights * likelihoods
        self.weights /= self.weights.sum() or 1

    def prune(self) -> None:
        kept = self.weights > NEGLIGIBLE * self.weights.max(initial=0)
        if len(kept) > FEW and not kept.all():
            self._keep(kept)
            self.pruned = True

    def move(self) -> None:
        """To a space of its own, without the hypotheses that it no longer holds."""
        old, self.space = self.space, Space(self.space.actor)
        self.numbers = np.array([self.space.number(old.hypotheses[number]) for number in self.numbers.tolist()])

    def _keep(self, chosen: Array) -> None:
        self.numbers, self.weights = self.numbers[chosen], self.weights[chosen]


class Rejection(Enumeration):
    """Runs the model forward many times, and drops each run with the probability that it misses the evidence."""

    method = "rejection"

    def __init__(self, space: Space, samples: int, rng: np.random.Generator) -> None:
        super().__init__(space, samples, rng)
        self.numbers, self.weights = np.ones(samples, int), np.ones(samples)

    def happen(self, event: Event, rate: float = 1.0) -> None:
        chosen = np.flatnonzero(self.rng.random(len(self.numbers)) < rate)
        table = self.space.table(event, self.numbers[chosen])
        firsts, counts = table.firsts[self.numbers[chosen]], table.counts[self.numbers[chosen]]
        several = np.flatnonzero(counts > 1)
        draws = table.ends[firsts[several]] - table.chances[firsts[several]] + self.rng.random(len(several))
        firsts[several] = table.ends.searchsorted(draws).clip(firsts[several], (firsts + counts - 1)[several])
        self.numbers[chosen] = table.targets[firsts]
        self._keep(self.numbers != RULED_OUT)

    def weigh(self, likelihoods: Floats) -> None:
        # Evidence that is unlikely under every run need not be held against any.
        self._keep(self.rng.random(len(likelihoods)) * likelihoods.max(initial=0) < likelihoods)


class Particles(Rejection):
    """Weighs the runs instead, and draws them again, systematically, when a few hold most of the weight."""

    method = "particles"

    def weigh(self, likelihoods: Floats) -> None:
        Enumeration.weigh(self, likelihoods)
        if self.weights.any() and (self.weights**2).sum() * self.samples > 2:
            marks = (np.arange(self.samples) + self.rng.random()) / self.samples
            self._keep(self.weights.cumsum().searchsorted(marks).clip(max=len(self.numbers) - 1))
            self.weights = np.full(self.samples, 1 / self.samples)


STRATEGIES = {"enumeration": (Enumeration, 1), "rejection": (Rejection, 200_000), "particles": (Particles, 20_000)}
