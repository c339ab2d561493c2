"""Candidate goals as conditions of the ground model."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from plansight.compiler._successors import Successors
from plansight.compiler.model import Model
from plansight.compiler.tables import NEVER, Tables
from plansight.errors import InputError
from plansight.grammar.names import format_name, split_name
from plansight.runtime.goals.listing import NESTED, ListedGoal, atom_names, list_goals
from plansight.support.arrays import Flags, Floats, Ints, Words

_LOGIC = {("and",), ("or",)}


class Goals:
    """Distinct goals. `conditions` are rows of `tables`, which are the model's own with more rows.

    `indices` has each one's first place among those listed, and `merged` the goal that each listed one became.
    """

    def __init__(self, model: Model, tables: Tables, conditions: Sequence[int], intents: Sequence[list[str]]) -> None:
        self.model, self.tables = model, tables
        first: dict[Hashable, int] = {}
        keys = [
            tuple(name) if row == NEVER else _key(tables, row) for row, name in zip(conditions, intents, strict=True)
        ]
        places = [first.setdefault(key, place) for place, key in enumerate(keys)]
        self.keys, self.indices = tuple(first), list(first.values())
        self.merged: Ints = np.searchsorted(self.indices, places).astype(np.int32)
        self.conditions: Ints = np.array(conditions, np.int32)[self.indices]
        self.intents = [intents[index] for index in self.indices]

    def __len__(self) -> int:
        return len(self.indices)

    @cached_property
    def successors(self) -> Successors:
        return Successors(self.tables, np.ones(self.tables.n_atoms))

    def satisfied(self, states: Words) -> Flags:
        """Shape (goals, states)."""
        return np.array([self.successors.satisfy(states, condition) for condition in self.conditions.tolist()])

    def prior(self, listed: Floats) -> Floats:
        """From a number for each goal listed. Equal goals count once, as the likeliest of them."""
        prior: Floats = np.zeros(len(self))
        np.maximum.at(prior, self.merged, listed)
        return prior / float(prior.sum())


def read_goals(model: Model, given: Any) -> Goals:
    """From a file or a list; None stands for the problem's own goal."""
    return own_goal(model) if given is None else compile_goals(model, list_goals(given, model.origin.predicates.keys()))


def compile_goals(model: Model, listed: Sequence[ListedGoal]) -> Goals:
    """Lists of atoms are looked up. Other formulas need the grounder, which runs once for them all."""
    plain = [_atoms(model, goal, place) for place, goal in enumerate(listed)]
    tables, formulas = model.tables, dict[int, tuple[int, set[str]]]()
    if others := {place: listed[place] for place, atoms in enumerate(plain) if atoms is None}:
        from plansight.runtime.goals.formulas import ground_formulas

        tables, formulas = ground_formulas(model, others)
    conditions, intents = [], []
    added: list[list[int]] = []
    for place, atoms in enumerate(plain):
        intents.append(sorted(formulas[place][1] if atoms is None else atoms))
        if atoms is None or None in atoms.values():
            conditions.append(formulas[place][0] if atoms is None else NEVER)
        else:
            conditions.append(len(tables.condition_offsets) - 1 + len(added))
            added.append([2 * atom for atom in atoms.values() if atom is not None])
    return Goals(model, _with_rows(tables, added), conditions, intents)


def own_goal(model: Model) -> Goals:
    """The problem's goal. It is named by its literals, or if it has other parts, by a word."""
    tables = model.tables
    items = tables.condition_items[slice(*tables.condition_offsets[tables.goal : tables.goal + 2])].tolist()
    if any(not 0 <= item < 2 * model.n_atoms for item in items):
        return Goals(model, tables, [tables.goal], [["(:goal)"]])
    names = [f"(not {model.atoms[item >> 1]})" if item & 1 else model.atoms[item >> 1] for item in items]
    return Goals(model, tables, [tables.goal], [sorted(names)])


def atom_goals(model: Model, atoms: Sequence[int]) -> Goals:
    """Each atom as a goal of its own."""
    first = len(model.tables.condition_offsets) - 1
    tables = _with_rows(model.tables, [[2 * atom] for atom in atoms])
    return Goals(model, tables, range(first, first + len(atoms)), [[model.atoms[atom]] for atom in atoms])


def _atoms(model: Model, goal: ListedGoal, place: int) -> dict[str, int | None] | None:
    """Each atom's number, or None for one that cannot be true. None if the goal is not a list of changing atoms."""
    names = atom_names(model.origin.predicates, goal.text)
    if (
        NESTED.search(re.sub(r"(?i)^\s*\(and\b", "", goal.text))
        or not _LOGIC.isdisjoint(map(split_name, names))
        or "(=" in goal.text
    ):
        return None
    try:
        if not names:
            raise InputError("a goal needs at least one atom")
        atoms = {format_name(split_name(name)): model.find_atom(name) for name in names}
    except InputError as error:
        raise InputError(("" if goal.line else f"goal {place}: ") + error.message, goal.file, goal.line) from None
    changing = {*model.atoms.heads, *model.derived_atoms.heads}
    return atoms if all(split_name(name)[0] in changing for name in atoms) else None


def _with_rows(tables: Tables, rows: list[list[int]]) -> Tables:
    ends = len(tables.condition_items) + np.cumsum([len(row) for row in rows], dtype=np.int32)
    items = np.array([item for row in rows for item in row], np.int32)
    return tables._replace(
        condition_offsets=np.concatenate([tables.condition_offsets, ends]),
        condition_items=np.concatenate([tables.condition_items, items]),
    )


def _key(tables: Tables, row: int) -> frozenset[Any]:
    """The same for conditions that differ only in order and repetition."""
    items = tables.condition_items[tables.condition_offsets[row] : tables.condition_offsets[row + 1]].tolist()
    return frozenset(item if item >= 0 else _key(tables, ~item) for item in items)
