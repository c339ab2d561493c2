"""What a log says for and against each goal, by relaxed plans. A fitted scorer weighs these signals.

The plans start both from the initial state and from the facts that probably hold by now. Those are found by filling
each gap of the log with a relaxed plan, and striking out what the next entry contradicts.
"""

import copy
from typing import NamedTuple

import numpy as np

from plansight.runtime.goals.prospect import FAR, Prospect, log_share
from plansight.runtime.goals.relaxation import RECALL
from plansight.support.arrays import Array, Flags, Floats, Ints, Words

STRAY = 0.1  # The chance of an action that no relaxed plan has.


class Signals(NamedTuple):
    """Of one entry. Arrays have a row for each goal."""

    entry: Array | None  # About the entry itself; None if it names no action that can be taken.
    totals: Array  # About the log so far.
    chances: Floats  # With which the entry was expected.
    gap: float  # The cost of what must have been missed before it.


class Witness:
    """Follows a log. While every entry applies, `state` is the true state; then it is None."""

    def __init__(self, prospect: Prospect, unbroken: bool = True) -> None:
        self.prospect, self.relaxation = prospect, prospect.relaxation
        self.facts = self.relaxation.start.copy()
        self.state: Words | None = self.relaxation.model.packed_initial_state if unbroken else None
        # What the latest entry to touch a fact did: 2 made it true, 1 needed it, and −1 and −2 the same for a rival.
        self.seen = np.zeros(len(self.facts), np.int8)
        self.counts = np.zeros(4)  # Entries, their cost with that of the gaps, gaps, and entries that cannot be.
        self.either = self.facts.copy()  # All that some entry would bring about on its own.
        self.saved = np.zeros(len(prospect.distances))  # By how much those facts bring each goal nearer.
        self._look()
        self.first_costs = self.costs
        # The facts that are counted, and for each goal: those that it wants, that only others do, and its landmarks.
        wanted, landmarks = prospect.wanted, prospect.landmarks
        self._counted = np.flatnonzero((wanted | landmarks).any(axis=0))
        self._own, landmarks = wanted.T[self._counted].astype(float), landmarks.T[self._counted]
        self._others = self._own.max(axis=1, keepdims=True, initial=0) - self._own
        self._landmarks = landmarks / np.maximum(1, landmarks.sum(axis=0))

    def copy(self) -> "Witness":
        """One that goes on by itself."""
        other = copy.copy(self)
        other.facts, other.seen, other.counts, other.either = map(
            np.copy, (self.facts, self.seen, self.counts, self.either)
        )
        return other

    def see(self, action: int) -> Signals:
        self.counts[0] += 1
        if action < 0:
            self.state, self.counts[3] = None, self.counts[3] + 1
            return Signals(None, self._totals(), np.full(len(self.costs), STRAY / (len(self.ready) + 1)), FAR)
        relaxation, prospect, before = self.relaxation, self.prospect, self.facts.copy()
        if prospect.explored is not self.facts:  # Another witness has looked since.
            relaxation.explore(self.facts)
        step = None if self.state is None else relaxation.after(self.state, action)
        operator, self.state = step[:2] if step else (relaxation.nearest(action), None)
        operators = slice((listed := relaxation.operators(action)).start, listed.stop)
        chances = self._expected(self.state is not None, operators).sum(axis=1)
        gap, needs, changes, rivals = self._apply(operator)
        adds, start, wanted = changes[changes & 1 == 0], relaxation.start, prospect.wanted
        costs, used, needed, alone = self.costs, self.used, self.needed, prospect.alone(action)
        if self.either[alone.freed].any():
            self.either[alone.freed] = 0
            self.saved = prospect.distances - prospect.measure(self.either)
        self._look()
        saved, gain, way = alone.saved, costs - self.costs, 1 + alone.cost
        touched = prospect.landmarks[:, np.append(needs, adds)]
        rows: list[Array | list[Array]] = [
            [_squash(saved), _bounded(saved / way), _squash(way - saved)],
            alone.kinship,
            _support(prospect.used[..., operators], prospect.needed, adds, needs, start),
            _support(used[None, :, operators], needed[None], adds, needs, before),
            [
                _mean(needed[:, needs]),
                _mean(self.needed[:, adds]),
                _mean(touched),
            ],
            _squash(np.array([gain, gain / (1 + gap), costs, self.first_costs])),
            np.log1p([wanted[:, facts].sum(axis=1) for facts in (changes, rivals, needs)]),
        ]
        shared = [np.log1p(gap), start[adds].any(), start[needs].any(), self.state is not None, wanted[:, adds].any()]
        table = np.concatenate(rows)
        return Signals(_joined(table, [table - table.max(axis=1, keepdims=True)], shared), self._totals(), chances, gap)

    def next_actions(self, posterior: Floats) -> Floats:
        """The probability of each of the model's actions, given that of each goal. One that is met leads to none."""
        chances = (posterior[self.prospect.reachable] * (self.costs > 0)) @ self._expected(True, slice(None))
        relaxation = self.relaxation
        return np.bincount(relaxation.tables.operator_actions, chances, relaxation.model.n_actions).astype(float)

    def _apply(self, operator: int) -> tuple[float, Ints, Ints, Ints]:
        """Returns the cost of the gap before it, the literals that it needs and makes true, and the latter's rivals."""
        relaxation, seen = self.relaxation, self.seen
        gap = min(relaxation.prepare(operator, self.facts), FAR)
        needs = relaxation.literals(relaxation.tables.preconditions[operator])
        rivals = relaxation.establish(needs, self.facts)
        seen[rivals], seen[needs] = np.minimum(seen[rivals], -1), np.maximum(seen[needs], 1)
        changes = relaxation.changes(operator, self.facts)
        rivals = relaxation.establish(changes, self.facts)
        seen[rivals], seen[changes] = -2, 2
        if self.state is not None:
            self.facts = np.where(relaxation.facts_of(self.state), np.maximum(self.facts, RECALL), 0)
        self.counts[1:3] += gap + relaxation.prices[operator], gap > 0
        return gap, needs, changes, rivals

    def _expected(self, next_only: bool, operators: slice) -> Array:
        """For each goal, these operators' probabilities of being the next, or else any that is still to come."""
        allowed = self.ready.astype(np.float32) if next_only else np.ones(len(self.ready), np.float32)
        totals, strays = (self.used @ allowed)[:, None], allowed[operators] / np.float64(max(1, allowed.sum()))
        planned = self.used[:, operators] * allowed[operators] / np.maximum(totals, 1e-9)
        expected: Array = np.where(totals > 0, (1 - STRAY) * planned + STRAY * strays, strays)
        return expected

    def _look(self) -> None:
        """The last exploration is at the true prices, for the gap before the next entry."""
        self.costs, self.used, self.needed = self.prospect.sample(self.facts, self.prospect.prices)
        self.relaxation.explore(self.facts)
        self.prospect.explored = self.facts
        self.ready: Flags = self.relaxation.kernel.ready(self.relaxation.rules) == 0

    def _totals(self) -> Array:
        seen, lacking = self.seen[self._counted], self.facts[self._counted] > 0
        first, gain = self.relaxation.start[self._counted] == 0, self.first_costs - self.costs
        kinds = [seen == 2, seen == 1, seen == -1, seen == -2, lacking, lacking & first, np.ones_like(first)]
        atoms, strange = np.dot(kinds, self._own), np.dot([seen == 2, ~(lacking | first)], self._others)
        sizes = np.concatenate([[self.first_costs, self.costs, gain, self.saved], atoms, strange])
        shares = [gain / (1 + self.counts[1]), self.costs / (1 + self.first_costs), *(atoms[:5:4] / (1 + atoms[-1]))]
        length = np.log((1 + self.first_costs) / self.counts[0])
        met = np.dot([seen != 0, ~lacking], self._landmarks)
        table = np.concatenate([_squash(sizes), _bounded(shares), met, [self.costs == 0, length**2 / 4]])
        leads = [table - _mean(table)[:, None], _squash(sizes - _mean(sizes)[:, None])]
        return _joined(table, leads, [*np.log1p(self.counts), self.state is not None])


def _support(used: Array, needed: Array, adds: Ints, needs: Ints, facts: Array) -> Array:
    """Six rows for each set of plans from these facts: how far they use an action, and need what it adds and needs."""
    gained, uses = needed[..., adds[facts[adds] > 0]], used.sum(axis=2)
    best = gained.max(axis=2, initial=0)
    rows = [uses, log_share(uses), best, log_share(best), _mean(gained), _mean(needed[..., needs[facts[needs] > 0]])]
    return np.concatenate(rows, axis=1).reshape(-1, uses.shape[1])


def _joined(own: Array, leads: list[Array], shared: list[object]) -> Array:
    """Each goal's own signals, how they stand among the other goals', and those that are the same for all."""
    return np.concatenate([own, *leads, np.array(shared, float)[:, None].repeat(own.shape[1], axis=1)]).T


def _mean(columns: Array) -> Array:
    mean: Array = columns.sum(axis=-1) / max(1, columns.shape[-1])
    return mean


def _bounded(values: Array | list[Array]) -> Array:
    return np.minimum(np.maximum(values, -3), 3)


def _squash(values: Array) -> Array:
    return np.copysign(np.log1p(np.abs(values)), values)
