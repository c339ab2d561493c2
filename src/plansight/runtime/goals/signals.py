"""What a log says for and against each goal, by relaxed plans. A fitted scorer weighs these signals.

Relaxed plans are drawn under randomly changed prices, so that the share of them which use an action says how
indispensable it is. They start both from the initial state and from the facts that probably hold by now. Those are
found by filling each gap of the log with a relaxed plan, and striking out what the next entry contradicts.
"""

from typing import NamedTuple

import numpy as np

from plansight.compiler.names import PADDING
from plansight.runtime.goals.relaxation import RECALL, Relaxation
from plansight.support.arrays import Array, Flags, Floats, Words

# From the initial state: the spread of the logarithms of the changes in price, and the number of plans. They range from
# those that only break ties to loose ones.
DRAWS = ((0.08, 32), (0.5, 96), (1.5, 64))
STEP_SPREAD, STEP_PLANS = 0.5, 6  # After each entry.
SIZE = 100_000  # Literals. A larger model gets fewer plans, down to two of each kind.
FAR = 999.0  # Stands for any greater cost.
STRAY = 0.1  # The chance of an action that no relaxed plan has.


class Outlook:
    """All that depends on the goals and not on the log. Arrays have a row for each goal that can be reached."""

    def __init__(self, relaxation: Relaxation) -> None:
        self.relaxation, self.reachable = relaxation, relaxation.reachable
        size = len(relaxation.tables.changes) + len(relaxation.tables.condition_items)
        share = min(1, SIZE / max(size, 1))
        self.prices = self._draw(STEP_SPREAD, share * STEP_PLANS)
        self.samples = [self.sample(relaxation.start, self._draw(spread, share * count)) for spread, count in DRAWS]
        self.distances = self.measure(relaxation.start)
        self.wanted = relaxation.wanted[self.reachable]
        self.landmarks = relaxation.landmarks()[self.reachable] & (relaxation.start > 0)

    def sample(self, facts: Array, prices: Array) -> tuple[Floats, Array, Array]:
        costs, used, needed = (part[self.reachable] for part in self.relaxation.sample(facts, prices))
        return np.minimum(costs, FAR), used, needed

    def measure(self, facts: Array) -> Floats:
        return np.minimum(self.relaxation.distances(facts)[self.reachable], FAR)

    def alone(self, action: int) -> tuple[Array, float]:
        """The facts after this action if it is all that was seen, and the cost of what leads up to it."""
        relaxation, facts = self.relaxation, self.relaxation.start.copy()
        relaxation.kernel.explore(facts, relaxation.prices)
        operator = relaxation.nearest(action)
        cost = min(relaxation.kernel.prepare(relaxation.rules[operator], relaxation.prices, facts), FAR)
        facts[relaxation.changes(operator, facts)] = 0
        return facts, cost

    def kinship(self, action: int) -> list[Array]:
        """How much each goal and its plans have to do with an action's objects, and with actions like it."""
        model, uses = self.relaxation.model, self.samples[1][1]
        row, planned = model.actions.rows[action], np.flatnonzero(uses.any(axis=0))
        objects, uses = np.unique(row[1:][row[1:] != PADDING]), uses[:, planned]
        rows = model.actions.rows[self.relaxation.tables.operator_actions[planned]]
        atoms = np.flatnonzero(self.wanted[:, : 2 * model.n_atoms : 2].any(axis=0))
        named = self.wanted[:, 2 * atoms] @ (model.atoms.rows[atoms, 1:, None] == objects).any(axis=1)
        handled, kind = uses @ (rows[:, 1:, None] == objects).any(axis=1), rows[:, 0] == row[0]
        alike = kind & ((rows != row).sum(axis=1) <= 1)
        shares = map(_mean, (named, np.minimum(handled, 1), np.log(handled + 0.1) / 2))
        return [*shares, _log(uses @ alike), np.log1p(uses @ kind)]

    def _draw(self, spread: float, count: float) -> Array:
        """Prices in mirrored pairs, which halves the noise. They are the same on every call."""
        shape = max(1, int(count) // 2), len(self.relaxation.prices)
        changes = spread * np.random.default_rng(0).standard_normal(shape, np.float32)
        prices: Array = self.relaxation.prices * np.exp(np.vstack([changes, -changes]))
        return prices


class Signals(NamedTuple):
    """Of one entry. Arrays have a row for each goal."""

    entry: Array | None  # About the entry itself; None if it names no action that can be taken.
    totals: Array  # About the log so far.
    chances: Floats  # With which the entry was expected.
    gap: float  # The cost of what must have been missed before it.


class Survey:
    """Follows a log. While every entry applies, `state` is the true state; then it is None."""

    def __init__(self, outlook: Outlook, unbroken: bool = True) -> None:
        self.outlook, self.relaxation = outlook, outlook.relaxation
        self.facts = self.relaxation.start.copy()
        self.state: Words | None = self.relaxation.model.packed_initial_state if unbroken else None
        # What the latest entry to touch a fact did: 2 made it true, 1 needed it, and −1 and −2 the same for a rival.
        self.seen = np.zeros(len(self.facts), np.int8)
        self.counts = np.zeros(4)  # Entries, their cost with that of the gaps, gaps, and entries that cannot be.
        self.either = self.facts.copy()  # All that some entry would bring about on its own.
        self.saved = np.zeros(len(outlook.distances))  # By how much those facts bring each goal nearer.
        self._look()
        self.first_costs = self.costs

    def see(self, action: int) -> Signals:
        self.counts[0] += 1
        if action < 0:
            self.state, self.counts[3] = None, self.counts[3] + 1
            return Signals(None, self._totals(), np.full(len(self.costs), STRAY / (len(self.ready) + 1)), FAR)
        relaxation, outlook, before = self.relaxation, self.outlook, self.facts.copy()
        step = None if self.state is None else relaxation.after(self.state, action)
        operator, self.state = step[:2] if step else (relaxation.nearest(action), None)
        operators = relaxation.operators(action)
        chances = self.expected(self.state is not None)[:, operators].sum(axis=1)
        gap = min(relaxation.kernel.prepare(relaxation.rules[operator], relaxation.prices, self.facts), FAR)
        needs = relaxation.literals(relaxation.tables.preconditions[operator])
        rivals = relaxation.establish(needs, self.facts)
        self.seen[rivals], self.seen[needs] = np.minimum(self.seen[rivals], -1), np.maximum(self.seen[needs], 1)
        changes = relaxation.changes(operator, self.facts)
        rivals = relaxation.establish(changes, self.facts)
        self.seen[rivals], self.seen[changes] = -2, 2
        if self.state is not None:
            self.facts = np.where(relaxation.facts_of(self.state), np.maximum(self.facts, RECALL), 0)
        self.counts[1:3] += gap + relaxation.prices[operator], gap > 0

        adds, start, wanted = changes[changes & 1 == 0], relaxation.start, outlook.wanted
        costs, plans = self.costs, [(start, *sample[1:]) for sample in outlook.samples] + [(before, *self.plans)]
        alone, way = outlook.alone(action)
        self.either, saved = np.minimum(self.either, alone), outlook.distances - outlook.measure(alone)
        self.saved = outlook.distances - outlook.measure(self.either)
        self._look()
        own = [_squash(saved), np.clip(saved / (1 + way), -3, 3), _squash(1 + way - saved), *outlook.kinship(action)]
        for facts, used, needed in plans:
            gained, uses = needed[:, adds[facts[adds] > 0]], used[:, operators].sum(axis=1)
            best = gained.max(axis=1, initial=0)
            own += [uses, _log(uses), best, _log(best), _mean(gained), _mean(needed[:, needs[facts[needs] > 0]])]
        touched = np.concatenate([needs, adds])
        own += [_mean(plans[-1][2][:, needs]), _mean(self.plans[1][:, adds]), _mean(outlook.landmarks[:, touched])]
        own += [_squash(x) for x in (costs - self.costs, (costs - self.costs) / (1 + gap), costs, self.first_costs)]
        own += [np.log1p(wanted[:, facts].sum(axis=1)) for facts in (changes, rivals, needs)]
        shared = [np.log1p(gap), start[adds].any(), start[needs].any(), self.state is not None, wanted[:, adds].any()]
        table = np.array(own).T
        return Signals(_joined(table, table - table.max(axis=0), shared), self._totals(), chances, gap)

    def expected(self, next_only: bool = True) -> Array:
        """Each operator's probability of being the next for each goal, or else of being any that is still to come."""
        allowed = self.ready if next_only else np.ones(len(self.ready), bool)
        plans = self.plans[0] * allowed
        totals = plans.sum(axis=1, keepdims=True)
        strays = allowed / max(1, allowed.sum())
        expected: Array = np.where(totals > 0, (1 - STRAY) * plans / np.maximum(totals, 1e-9) + STRAY * strays, strays)
        return expected

    def next_actions(self, posterior: Floats) -> Floats:
        """The probability of each of the model's actions, given that of each goal. One that is met leads to none."""
        chances = (posterior[self.outlook.reachable] * (self.costs > 0)) @ self.expected()
        relaxation = self.relaxation
        return np.bincount(relaxation.tables.operator_actions, chances, relaxation.model.n_actions).astype(float)

    def _look(self) -> None:
        """The last exploration is at the true prices, for the gap before the next entry."""
        relaxation = self.relaxation
        self.costs, *self.plans = self.outlook.sample(self.facts, self.outlook.prices)
        relaxation.kernel.explore(self.facts, relaxation.prices)
        self.ready: Flags = relaxation.kernel.ready(relaxation.rules) == 0

    def _totals(self) -> Array:
        wanted, landmarks, seen, start = self.outlook.wanted, self.outlook.landmarks, self.seen, self.relaxation.start
        others = wanted.any(axis=0) & ~wanted
        lacking = self.facts > 0
        gain = self.first_costs - self.costs
        kinds = [seen == 2, seen == 1, seen == -1, seen == -2, lacking, lacking & (start == 0), np.ones_like(lacking)]
        atoms = _count(wanted, kinds)
        strange = _count(others, [seen == 2, ~lacking & (start > 0)])
        met = _count(landmarks, [seen != 0, ~lacking]) / np.maximum(1, landmarks.sum(axis=1))
        sizes = np.array([self.first_costs, self.costs, gain, self.saved, *atoms, *strange])
        shares = [gain / (1 + self.counts[1]), self.costs / (1 + self.first_costs), *(atoms[[0, 4]] / (1 + atoms[-1]))]
        length = np.log((1 + self.first_costs) / self.counts[0])
        table = np.vstack([_squash(sizes), np.clip(shares, -3, 3), met, self.costs == 0, length**2 / 4]).T
        leads = np.hstack([table - table.mean(axis=0), _squash(sizes.T - sizes.mean(axis=1))])
        return _joined(table, leads, [*np.log1p(self.counts), self.state is not None])


def _joined(own: Array, leads: Array, shared: list[object]) -> Array:
    """Each goal's own signals, how they stand among the other goals', and those that are the same for all."""
    return np.hstack([own, leads, np.tile(np.array(shared, float), (len(own), 1))])


def _count(rows: Flags, kinds: list[Array]) -> Array:
    columns = np.flatnonzero(rows.any(axis=0))
    counts: Array = np.array([kind[columns] for kind in kinds], float) @ rows[:, columns].T
    return counts


def _mean(columns: Array) -> Array:
    mean: Array = columns.sum(axis=1) / max(1, columns.shape[1])
    return mean


def _log(shares: Array) -> Array:
    return np.log(shares + 0.03) / 2


def _squash(values: Array) -> Array:
    squashed: Array = np.sign(values) * np.log1p(np.abs(values))
    return squashed
