"""The ground model as arrays.

Atoms are numbered in name order, and derived atoms follow them. A *literal* is `2 * atom`, or `2 * atom + 1` for its
negation. A *condition* is a row of `condition_items`, and holds when all its items do. An item is a literal, or
`~row` for the negation of an earlier row, which is enough for any formula. An *operator* is one schema under one
binding; operators are in the order of their actions' names, and several share an action where schemas share a name.
"""

from typing import NamedTuple

import numpy as np

from plansight.arrays import Array, Floats, Ints

ALWAYS = 0  # The row of the empty conjunction.
NEVER = 1


class Tables(NamedTuple):
    n_atoms: int
    n_derived: int
    initial: Ints  # The true atoms.
    goal: int  # A condition.
    condition_offsets: Ints
    condition_items: Ints
    operator_actions: Ints
    preconditions: Ints
    effect_offsets: Ints  # By operator. Its last effect is the one that always fires.
    effect_conditions: Ints
    effect_costs: Floats
    change_offsets: Ints  # By effect.
    changes: Ints  # Literals to make true.
    axiom_heads: Ints
    axiom_bodies: Ints  # Conditions.
    strata: Ints  # A row each: where its axioms end, whether it is recursive, whether it is the same in all states.

    @property
    def operator_costs(self) -> Floats:
        """What each operator costs in any state."""
        return self.effect_costs[self.effect_offsets[1:] - 1]

    @property
    def has_conditional_costs(self) -> bool:
        return bool(self.effect_costs[self.effect_conditions != ALWAYS].any())

    def is_consistent(self, n_actions: int) -> bool:
        """Whether the kernels, which check no index, may be given these tables."""
        n_rows, n_effects = len(self.condition_offsets) - 1, len(self.effect_conditions)
        n_all, items = self.n_atoms + self.n_derived, self.condition_items
        return (
            are_offsets(self.condition_offsets, n_rows, len(items))
            and are_offsets(self.effect_offsets, len(self.preconditions), n_effects)
            and are_offsets(self.change_offsets, n_effects, len(self.changes))
            and 0 <= self.goal < n_rows
            and self.condition_offsets[1] == 0
            and are_within(items, -n_rows, 2 * n_all)
            and bool((~items < np.repeat(np.arange(n_rows), np.diff(self.condition_offsets))).all())
            and are_within(self.initial, 0, self.n_atoms)
            and are_within(self.operator_actions, 0, n_actions, len(self.preconditions))
            and are_within(self.preconditions, 0, n_rows)
            and are_within(self.effect_conditions, 0, n_rows)
            and bool((np.diff(self.effect_offsets) > 0).all())
            and are_within(self.effect_costs, 0, np.inf, n_effects, np.float64)
            and are_within(self.changes, 0, 2 * self.n_atoms)
            and are_within(self.axiom_heads, self.n_atoms, n_all)
            and are_within(self.axiom_bodies, 0, n_rows, len(self.axiom_heads))
            and self.strata.shape[1:] == (3,)
            and are_within(self.strata[:, 0], 0, len(self.axiom_heads) + 1)
        )


def are_within(values: Array, low: float, end: float, length: int | None = None, dtype: type = np.int32) -> bool:
    if values.dtype != dtype or values.shape != (values.size if length is None else length,):
        return False
    return not values.size or bool(low <= values.min() and values.max() < end)


def are_offsets(offsets: Ints, n_rows: int, n_items: int) -> bool:
    if n_rows < 0 or not are_within(offsets, 0, n_items + 1, n_rows + 1):
        return False
    return bool(offsets[0] == 0 and offsets[-1] == n_items and (offsets[1:] >= offsets[:-1]).all())
