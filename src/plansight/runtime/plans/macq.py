"""Traces as the CSV from which macq learns action models: a row for each state, with the action taken in it.

macq splits at every comma and knows no quotes. No name has a comma, and its parentheses keep it text in a spreadsheet.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.compiler.stepping import outcomes
from plansight.errors import InputError
from plansight.files import PathLike, write_atomically
from plansight.grammar.names import format_name, split_name
from plansight.support.arrays import Words


class Run(NamedTuple):
    """Frames' states, None where one is not known; and for each gap its actions, None where none leads across."""

    states: Sequence[frozenset[str] | None]
    actions: Sequence[Sequence[str] | None]


def write_csv(model: Model, runs: Iterable[Run], path: PathLike) -> None:
    """Each connected stretch has a `plan_id` of its own, and no action in its last row."""
    if not model.n_atoms:
        raise InputError("this model has no atom that changes, as in a grammar, so there are no states to write")
    names = model.as_written(model.actions)
    cells = np.full((model.n_atoms, 2), ord(","), np.uint8)
    plan_id = 0
    with write_atomically(path) as file:
        file.write(",".join(["plan_id", "action", *model.as_written(model.atoms)]) + "\n")
        for state, action in (row for run in runs for row in _rows(model, run)):
            cells[:, 1] = bits.unpack(state, model.n_atoms) + ord("0")
            name = "" if action is None else format_name(names.words(action))
            file.write(f"{plan_id},{name}{cells.tobytes().decode()}\n")
            plan_id += action is None


def _rows(model: Model, run: Run) -> Iterator[tuple[Words, int | None]]:
    def packed(atoms: frozenset[str] | None) -> Words | None:
        if atoms is not None and (state := model.pack(atoms)) is None:
            raise InputError("a state of this trace is not one of the model's")
        return None if atoms is None else state

    state = packed(run.states[0])
    for atoms, names in zip(run.states[1:], run.actions, strict=True):
        assert state is not None
        if names is None:
            yield state, None
            state = packed(atoms)
        elif names:
            actions = [model.actions.find(split_name(name)) for name in names]
            if (route := _route(model, state, actions, packed(atoms))) is None:
                raise InputError(f"{' '.join(names)} cannot be done where this trace has it; validate says why")
            yield from zip([state, *route], actions, strict=False)
            state = route[-1]
    assert state is not None
    yield state, None


def _route(model: Model, state: Words, actions: Sequence[int | None], target: Words | None) -> list[Words] | None:
    """The state after each action. Where schemas share a name, an action has several outcomes."""
    routes = [[state]]
    for action in actions:
        found = {
            outcome.state.tobytes(): [*route, outcome.state]
            for route in routes
            for outcome in outcomes(model.tables, model.successors, route[-1], action)
        }
        routes = list(found.values())
    return next((route[1:] for route in routes if target is None or (route[-1] == target).all()), None)
