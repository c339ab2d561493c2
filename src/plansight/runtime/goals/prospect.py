"""What relaxed plans from the initial state say of each goal, and of each action if it is all that was seen.

The plans are drawn under randomly changed prices, so that the share of them which use an action says how indispensable
it is.
"""

from typing import NamedTuple

import numpy as np

from plansight.compiler.names import PADDING
from plansight.runtime.goals.relaxation import Relaxation
from plansight.support.arrays import Array, Floats

# From the initial state: the spread of the logarithms of the changes in price, and the number of plans. They range from
# those that only break ties to loose ones.
DRAWS = ((0.08, 32), (0.5, 96), (1.5, 64))
STEP_DRAW = 0.5, 6  # After each entry.
SIZE = 100_000  # Literals. A larger model gets fewer plans, down to two of each kind.
FAR = 999.0  # Stands for any greater cost.


class Alone(NamedTuple):
    """Of an action that is all that was seen."""

    freed: Array  # The facts that it and what leads up to it bring about.
    cost: float  # Of what leads up to it.
    saved: Floats  # By how much it brings each goal nearer.
    kinship: Array  # Rows of how much each goal and its plans have to do with its objects, and with actions like it.


class Prospect:
    """All that depends on the goals and not on the log. Arrays have a row for each goal that can be reached.

    `used` and `needed` have such an array for each of DRAWS.
    """

    def __init__(self, relaxation: Relaxation) -> None:
        self.relaxation, self.reachable, model = relaxation, relaxation.reachable, relaxation.model
        self._goals = np.flatnonzero(self.reachable).astype(np.int32)
        self.prices, *draws = _prices(relaxation)
        _, self.used, self.needed = map(np.array, zip(*(self.sample(relaxation.start, p) for p in draws), strict=True))
        self.distances = self.measure(relaxation.start)
        self.wanted = relaxation.wanted[self.reachable]
        self.landmarks = relaxation.landmarks()[self.reachable] & (relaxation.start > 0)
        self._first = relaxation.twin()
        self._first.explore(relaxation.start)
        planned = np.flatnonzero(self.used[1].any(axis=0))
        self._uses = self.used[1].T[planned]
        self._planned = model.actions.rows[relaxation.tables.operator_actions[planned]].T.copy()
        atoms = np.flatnonzero(self.wanted[:, : 2 * model.n_atoms : 2].any(axis=0))
        self._wants, self._named = self.wanted.T[2 * atoms], model.atoms.rows[atoms, 1:].T.copy()
        self.explored: Array | None = None  # The facts of the witness that last had the relaxation explore.
        self._actions: dict[int, Alone] = {}
        self._objects: dict[int, Array] = {}

    def sample(self, facts: Array, prices: Array) -> tuple[Floats, Array, Array]:
        costs, used, needed = self.relaxation.kernel.sample(facts, prices, self.relaxation.prices, self._goals)
        return np.minimum(costs, FAR), used, needed

    def measure(self, facts: Array) -> Floats:
        return np.minimum(self.relaxation.distances(facts)[self._goals], FAR)

    def alone(self, action: int) -> Alone:
        if action not in self._actions:
            start, operator = self.relaxation.start, self._first.nearest(action)
            cost = min(self._first.prepare(operator, facts := start.copy()), FAR)
            facts[self.relaxation.changes(operator, facts)] = 0
            saved = self.distances - self.measure(facts)
            self._actions[action] = Alone(np.flatnonzero(facts < start), cost, saved, self._kinship(action))
        return self._actions[action]

    def _kinship(self, action: int) -> Array:
        row = self.relaxation.model.actions.rows[action]
        objects = sorted({*row[1:].tolist()} - {PADDING})
        shares = sum(map(self._dealings, objects), np.zeros((3, len(self._goals)))) / max(1, len(objects))
        kind = self._planned[0] == row[0]
        alike = kind & ((self._planned != row[:, None]).sum(axis=0) <= 1)
        return np.array([*shares, log_share(alike @ self._uses), np.log1p(kind @ self._uses)])

    def _dealings(self, thing: int) -> Array:
        """Whether each goal names an object, and two measures of how much its plans handle it."""
        if thing not in self._objects:
            named = self._wants[(self._named == thing).any(axis=0)].any(axis=0)
            handled = (self._planned[1:] == thing).any(axis=0) @ self._uses
            self._objects[thing] = np.array([named, np.minimum(handled, 1), np.log(handled + 0.1) / 2])
        return self._objects[thing]


def log_share(shares: Array) -> Array:
    return np.log(shares + 0.03) / 2


def _prices(relaxation: Relaxation) -> list[Array]:
    """Rows for STEP_DRAW and each of DRAWS. Mirrored pairs halve the noise. They are the same on every call."""
    share = min(1, SIZE / max(len(relaxation.tables.changes) + len(relaxation.tables.condition_items), 1))
    pairs = [(spread, max(1, int(share * count) // 2)) for spread, count in (STEP_DRAW, *DRAWS)]
    shape = max(count for _, count in pairs), len(relaxation.prices)
    normal = np.random.default_rng(0).standard_normal(shape, np.float32)
    return [relaxation.prices * np.exp(spread * np.vstack([normal[:n], -normal[:n]])) for spread, n in pairs]
