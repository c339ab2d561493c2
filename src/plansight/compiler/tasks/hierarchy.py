"""The ground And-Or form, as arrays.

A *symbol* is an action's number, or the number of actions plus a task's. The user's own tasks come first, in name
order. The others are hidden, and stand for their subtasks wherever they occur: *helpers*, which the compiler splits off
methods, and last the *root*, whose rules are the initial network.

A task is an Or node over *choices*, one for each declared method. A choice is an Or node over *rules*, which are the
method's instances that can be carried out. A rule is an And node over symbols. In a state, a choice has

    bindings × Π over its tallies of (the number of the tally's conditions that hold)

applicable bindings, those that were pruned included. It applies if that is not zero. A rule whose guard holds stands
for `shares` of them, and what the rules leave is a dead end.
"""

from typing import NamedTuple

import numpy as np

from plansight.support.arrays import Floats, Ints, owners

HIDDEN = -1  # The method of a hidden task's choice.
SEQUENCE = 0  # The shape whose subtasks are totally ordered.
UNORDERED = 1  # The shape with no orderings.


class Hierarchy(NamedTuple):
    choice_offsets: Ints  # By task.
    choice_methods: Ints
    choice_shapes: Ints
    choice_bindings: Floats
    factor_offsets: Ints  # By choice.
    factors: Ints  # Tallies.
    tally_offsets: Ints
    tally_conditions: Ints
    rule_offsets: Ints  # By choice.
    guards: Ints  # Conditions.
    shares: Floats
    subtask_offsets: Ints  # By rule.
    subtasks: Ints  # Symbols, in an order that the shape allows.
    shape_offsets: Ints
    earlier: Ints  # With `later`, each shape's orderings as places among the subtasks, sorted by `later`.
    later: Ints

    @property
    def choice_tasks(self) -> Ints:
        return owners(self.choice_offsets)

    @property
    def rule_choices(self) -> Ints:
        return owners(self.rule_offsets)

    def subtasks_of(self, rule: int) -> list[int]:
        symbols: list[int] = self.subtasks[self.subtask_offsets[rule] : self.subtask_offsets[rule + 1]].tolist()
        return symbols

    def choice_of(self, rule: int) -> int:
        return int(self.rule_offsets.searchsorted(np.int32(rule), "right")) - 1

    def orderings_of(self, rule: int) -> list[tuple[int, int]]:
        shape = self.choice_shapes[self.choice_of(rule)]
        if shape == SEQUENCE:
            return [(place - 1, place) for place in range(1, len(self.subtasks_of(rule)))]
        pairs = slice(self.shape_offsets[shape], self.shape_offsets[shape + 1])
        return list(zip(self.earlier[pairs].tolist(), self.later[pairs].tolist(), strict=True))
