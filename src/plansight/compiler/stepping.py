"""Taking one named action from Python. It has several operators where schemas share a name."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

from plansight.compiler._successors import Successors
from plansight.compiler.tables import Tables
from plansight.support.arrays import Words


class Outcome(NamedTuple):
    operator: int
    state: Words
    cost: float


def operators_of(tables: Tables, action: int) -> range:
    actions: Any = tables.operator_actions.data  # Unlike the array, this gives Python's own integers, and quickly.
    return range(bisect_left(actions, action), bisect_right(actions, action))


def outcomes(tables: Tables, successors: Successors, state: Words, action: int | None) -> Iterator[Outcome]:
    """One for each of the action's operators that applies. None stands for an action that the model lacks."""
    for operator in () if action is None else operators_of(tables, action):
        if successors.meets(state, tables.preconditions[operator]):
            yield Outcome(operator, *successors.after(state, operator))
