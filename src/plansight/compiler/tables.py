"""The ground model as arrays.

Atoms are numbered in name order, and derived atoms follow them. A *literal* is `2 * atom`, or `2 * atom + 1` for its
negation. A *condition* is a row of `condition_items`, and holds when all its items do. An item is a literal, or
`~row` for the negation of an earlier row, which is enough for any formula. An *operator* is one schema under one
binding; operators are in the order of their actions' names, and several share an action where schemas share a name.
"""

from typing import NamedTuple

from plansight.compiler.names import NameTable
from plansight.compiler.tasks.hierarchy import Hierarchy
from plansight.support.arrays import Floats, Ints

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


class Ground(NamedTuple):
    tables: Tables
    atoms: NameTable
    derived_atoms: NameTable
    actions: NameTable
    tasks: NameTable | None = None
    hierarchy: Hierarchy | None = None
