"""Three ways to run the actor's model against evidence. They know nothing of what hypotheses or events mean."""

from collections.abc import Callable
from typing import Any

import numpy as np

from plansight.arrays import Array, Floats
from plansight.errors import LimitError
from plansight.runtime.mind.actor import Actor, Event, Hypothesis

MAX_HYPOTHESES = 300_000
RULED_OUT = 0  # The number of the hypothesis that takes what the outcomes leave.


class Table:
    """The outcomes of one event: for hypothesis h, `counts[h]` entries from `firsts[h]`, or 0 if not yet known."""

    def __init__(self) -> None:
        self.firsts, self.counts, self.targets = np.zeros(0, int), np.zeros(0, int), np.zeros(0, int)
        self.chances, self.ends = np.zeros(0), np.zeros(0)  # `ends` sums `chances`, and each row sums to 1.

    def edges(self, numbers: Array) -> tuple[Array, Array]:
        """The entries of some rows; and for each, its row's place in `numbers`."""
        counts = self.counts[numbers]
        rows = np.repeat(np.arange(len(numbers)), counts)
        return (self.firsts[numbers] - counts.cumsum() + counts)[rows] + np.arange(len(rows)), rows


class Space:
    """Numbers the hypotheses as they come up, and asks the model only once about each with each event."""

    def __init__(self, actor: Actor) -> None:
        self.actor, self.hypotheses = actor, [actor.blank._replace(taste=-1), actor.blank]
        self._numbers = {h: number for number, h in enumerate(self.hypotheses)}
        self._tables: dict[Event, Table] = {}
        self._columns: dict[Any, Array] = {}
        self.pairs: dict[Any, int] = {}  # Numbers for the values of a column, kept for whoever makes it.

    @property
    def size(self) -> int:
        """Roughly what it holds, in hypotheses."""
        return len(self.hypotheses) + sum(20 + len(table.counts) // 10 for table in self._tables.values())

    def table(self, event: Event, numbers: Array) -> Table:
        table = self._tables.setdefault(event, Table())
        if more := len(self.hypotheses) - len(table.counts):
            table.firsts, table.counts = (np.append(a, np.zeros(more, int)) for a in (table.firsts, table.counts))
        if len(new := np.unique(numbers[table.counts[numbers] == 0])):
            rows = [self._row(event, number) for number in new.tolist()]
            counts = np.array([len(row) for row in rows])
            table.firsts[new], table.counts[new] = len(table.targets) + counts.cumsum() - counts, counts
            targets, chances = zip(*(entry for row in rows for entry in row), strict=True)
            table.targets, table.chances = np.append(table.targets, targets), np.append(table.chances, chances)
            table.ends = table.chances.cumsum()
        return table

    def column(self, name: Any, read: Callable[[Hypothesis], Any]) -> Array:
        """`read` of every hypothesis, kept under `name`."""
        known = self._columns.get(name, np.zeros(0, int))
        if len(known) < len(self.hypotheses):
            fresh = np.array([read(h) for h in self.hypotheses[len(known) :]])
            self._columns[name] = known = np.concatenate([known, fresh]) if len(known) else fresh
        return known

    def _row(self, event: Event, number: int) -> list[tuple[int, float]]:
        row = []
        for h, chance in self.actor.outcomes(event, self.hypotheses[number]):
            if h not in self._numbers:
                if len(self.hypotheses) >= MAX_HYPOTHESES:
                    advice = "use method particles, with fewer samples, or make fewer facts uncertain"
                    raise LimitError(f"there are more hypotheses than the limit of {MAX_HYPOTHESES:,}; {advice}")
                self._numbers[h] = len(self.hypotheses)
                self.hypotheses.append(h)
            row.append((self._numbers[h], chance))
        rest = 1 - sum(chance for _, chance in row)
        return [*row, (RULED_OUT, rest)] if rest > 1e-12 else row


class Enumeration:
    """Holds every hypothesis, with its probability. Equal ones merge."""

    def __init__(self, space: Space, samples: int, rng: np.random.Generator) -> None:
        self.space, self.rng, self.samples = space, rng, samples
        self.numbers, self.weights = np.ones(1, int), np.ones(1)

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


class Rejection(Enumeration):
    """Runs the model forward many times, and drops each run with the probability that it misses the evidence."""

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

    def _keep(self, chosen: Array) -> None:
        self.numbers, self.weights = self.numbers[chosen], self.weights[chosen]


class Particles(Rejection):
    """Weighs the runs instead, and draws them again, systematically, when a few hold most of the weight."""

    def weigh(self, likelihoods: Floats) -> None:
        Enumeration.weigh(self, likelihoods)
        if self.weights.any() and (self.weights**2).sum() * self.samples > 2:
            marks = (np.arange(self.samples) + self.rng.random()) / self.samples
            self._keep(self.weights.cumsum().searchsorted(marks).clip(max=len(self.numbers) - 1))
            self.weights = np.full(self.samples, 1 / self.samples)


STRATEGIES = {"enumeration": (Enumeration, 1), "rejection": (Rejection, 200_000), "particles": (Particles, 20_000)}
