"""Candidate goals as conditions of the ground model."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from plansight import limits
from plansight.compiler._successors import Successors
from plansight.compiler.grounder.grounding import ground
from plansight.compiler.model import Model
from plansight.compiler.tables import NEVER, Tables
from plansight.errors import InputError
from plansight.grammar.formulas import FormulaReader
from plansight.grammar.lifted import Axiom, Formula, Stratum, join
from plansight.grammar.names import format_name, split_name, split_names
from plansight.grammar.pddl import read_vocabulary
from plansight.grammar.sexpr import Node, Source
from plansight.grammar.vocabulary import Vocabulary
from plansight.runtime.goals.listing import Written, list_goals
from plansight.support.arrays import Flags, Floats, Ints, Words

_NESTED = re.compile(r"\([^()]*\(")
_LOGIC = {("and",), ("or",)}
_LAST = "\U0010ffff"  # A name that starts with this sorts after all others, so the model's atoms keep their numbers.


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


def compile_goals(model: Model, listed: Sequence[Written]) -> Goals:
    """Lists of atoms are looked up. Other formulas need the grounder, which runs once for them all."""
    plain = [_atoms(model, goal, place) for place, goal in enumerate(listed)]
    formulas = {}
    if others := [place for place, atoms in enumerate(plain) if atoms is None]:
        vocabulary = read_vocabulary(*map(Source, model.origin.texts, ("domain", "problem")))
        formulas = {place: _formula(model, vocabulary, listed[place], place) for place in others}
    tables, rows = _ground(model, [formula for formula, _ in formulas.values()]) if formulas else (model.tables, [])
    conditions, intents, grounded = [], [], iter(rows)
    added: list[list[int]] = []
    for place, atoms in enumerate(plain):
        intents.append(sorted(formulas[place][1] if atoms is None else atoms))
        if atoms is None or None in atoms.values():
            conditions.append(next(grounded) if atoms is None else NEVER)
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


def _atoms(model: Model, goal: Written, place: int) -> dict[str, int | None] | None:
    """Each atom's number, or None for one that cannot be true. None if the goal is not a list of changing atoms."""
    names = _names(model, goal.text)
    if (
        _NESTED.search(re.sub(r"(?i)^\s*\(and\b", "", goal.text))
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


def _names(model: Model, text: str) -> list[str]:
    """In `on a,b, clear c` a comma ends an atom only where a predicate follows."""
    if "(" in text:
        return split_names(text)
    names: list[str] = []
    for part in filter(split_name, (part for name in split_names(text) for part in re.split(r"[,\t]", name))):
        before = split_name(names[-1]) if names else ()
        if before and len(before) <= model.origin.predicates.get(before[0], 0):
            names[-1] += " " + part
        else:
            names.append(part)
    return names


def _formula(model: Model, vocabulary: Vocabulary, goal: Written, place: int) -> tuple[Formula, set[str]]:
    """The formula, and its conjuncts as text."""
    text = goal.text
    if not _NESTED.search(text):
        text = " ".join(format_name(split_name(name)) for name in _names(model, text))
    text = re.sub(r"([^\s(),;]+)\(([^()]*)\)", lambda found: _unwrapped(model, found), text)
    source = Source("\n" * ((goal.line or 1) - 1) + re.sub(r"""[][,;&"']""", " ", text), goal.file or f"<goal {place}>")
    node, first = source.parse(), 0
    while len(node) == first + 1 and isinstance(node[first], Node) and node[first].head in (":goal", "and"):
        node, first = node[first], 1
    reader = FormulaReader(source, vocabulary)
    parts = [reader.condition(node, index, {}) for index in range(first, len(node))]
    return join(False, parts), set(map(_spelt, node[first:]))


def _unwrapped(model: Model, found: re.Match[str]) -> str:
    """`on(a,b)` as PDDL has it. `not(on a b)` within a list stays."""
    return f"({found[1]} {found[2]})" if found[1].lower() in model.origin.predicates else found[0]


def _spelt(node: Any) -> str:
    return format_name(map(_spelt, node)) if isinstance(node, Node) else str(node)


def _ground(model: Model, formulas: list[Formula]) -> tuple[Tables, list[int]]:
    """Each formula is ground as the body of an axiom, which is then switched off."""
    problem, names = model.lifted, [f"{_LAST}{number}" for number in range(len(formulas))]
    axioms = tuple(Axiom(name, (), formula) for name, formula in zip(names, formulas, strict=True))
    problem = problem._replace(
        predicates={**problem.predicates, **dict.fromkeys(names, 0)}, strata=(*problem.strata, Stratum(axioms, False))
    )
    grounded = ground(problem, limits.GROUND.value + len(model.tables.condition_items))
    tables = grounded.tables
    derived, bodies = tables.axiom_heads - model.n_atoms, tables.axiom_bodies
    ours = derived >= len(model.derived_atoms)
    rows = dict(zip(derived[ours].tolist(), bodies[ours].tolist(), strict=True))
    found = [rows.get(grounded.derived_atoms.find((name,)), NEVER) for name in names]
    return tables._replace(axiom_bodies=np.where(ours, NEVER, bodies).astype(np.int32)), found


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
