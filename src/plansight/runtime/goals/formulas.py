"""Goals that are formulas, and not lists of atoms. They need the reader of PDDL and the grounder."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from plansight import limits
from plansight.compiler.grounder.grounding import ground
from plansight.compiler.model import Model
from plansight.compiler.tables import NEVER, Tables
from plansight.grammar.formulas import FormulaReader
from plansight.grammar.lifted import Axiom, Formula, Stratum, join
from plansight.grammar.names import format_name, split_name
from plansight.grammar.pddl import read_vocabulary
from plansight.grammar.sexpr import Node, Source
from plansight.grammar.vocabulary import Vocabulary
from plansight.runtime.goals.listing import NESTED, ListedGoal, atom_names

_LAST = "\U0010ffff"  # A name that starts with this sorts after all others, so the model's atoms keep their numbers.


def ground_formulas(model: Model, goals: Mapping[int, ListedGoal]) -> tuple[Tables, dict[int, tuple[int, set[str]]]]:
    """The model's tables with more conditions; and for each goal's place, its condition and its conjuncts as text."""
    vocabulary = read_vocabulary(*map(Source, model.origin.texts, ("domain", "problem")))
    read = [_formula(model, vocabulary, goal, place) for place, goal in goals.items()]
    tables, rows = _ground(model, [formula for formula, _ in read])
    return tables, {place: (row, names) for place, row, (_, names) in zip(goals, rows, read, strict=True)}


def _formula(model: Model, vocabulary: Vocabulary, goal: ListedGoal, place: int) -> tuple[Formula, set[str]]:
    """The formula, and its conjuncts as text."""
    text = goal.text
    if not NESTED.search(text):
        text = " ".join(format_name(split_name(name)) for name in atom_names(model.origin.predicates, text))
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
