"""Taking one named action from Python. It has several operators where schemas share a name."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plansight.compiler._successors import Successors
from plansight.compiler.tables import Tables
from plansight.support.arrays import Words


class Outcome(NamedTuple):
    operator: int
    state: Words
    cost: float


def operators_of(tables: Tables, action: int) -> range:
    # Keys of another type would have NumPy convert the whole table.
    return range(*tables.operator_actions.searchsorted(np.array([action, action + 1], np.int32)).tolist())


def outcomes(tables: Tables, successors: Successors, state: Words, action: int | None) -> Iterator[Outcome]:
    """One for each of the action's operators that applies. None stands for an action that the model lacks."""
    for operator in () if action is None else operators_of(tables, action):
        if successors.satisfy(state[None], tables.preconditions[operator])[0]:
            yield Outcome(operator, *successors.after(state, operator))
