"""The lifted model: a planning problem whose actions still have parameters. Formulas are in negation normal form."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

EQUALS = "="
# A cost function is stored as a predicate with this prefix, true where the function has a value.
FUNCTION = "= "
ROOT = " root"  # No user's name has a space.


class Variable:
    """Compared by identity, so that a quantifier never captures another variable of the same name."""

    __slots__ = ("name", "types")

    def __init__(self, name: str, types: frozenset[str]) -> None:
        self.name = name
        self.types = types  # It ranges over the objects that have any of these.

    def __repr__(self) -> str:
        return self.name


Term: TypeAlias = str | Variable


class Literal(NamedTuple):
    predicate: str
    terms: tuple[Term, ...]
    positive: bool = True


class Junction(NamedTuple):
    """`and`, or with `disjunctive`, `or`. Over `variables`, these are `forall` and `exists`."""

    disjunctive: bool
    parts: "tuple[Formula, ...]"
    variables: tuple[Variable, ...] = ()


Formula: TypeAlias = Literal | Junction
TRUE = Junction(False, ())


class Effect(NamedTuple):
    """For each binding of `variables` that satisfies `condition`, make `changes` true and pay `costs`."""

    variables: tuple[Variable, ...]
    condition: Formula
    changes: tuple[Literal, ...]
    costs: tuple[float | Literal, ...]


class Schema(NamedTuple):
    name: str
    parameters: tuple[Variable, ...]
    precondition: Formula
    effects: tuple[Effect, ...]


class Axiom(NamedTuple):
    predicate: str
    parameters: tuple[Variable, ...]
    body: Formula


class Stratum(NamedTuple):
    """Axioms that reach their fixed point together, and need only earlier strata."""

    axioms: tuple[Axiom, ...]
    recursive: bool


class Method(NamedTuple):
    """A way to do `task`. A task is written as a literal is. Subtasks stand in an order that `orderings` allows."""

    name: str
    parameters: tuple[Variable, ...]
    task: Literal
    precondition: Formula  # With the constraints on its variables.
    subtasks: tuple[Literal, ...]
    orderings: tuple[tuple[int, int], ...]  # Places in `subtasks`: the first comes before the second.

    @property
    def is_sequence(self) -> bool:
        return set(pairwise(range(len(self.subtasks)))) <= set(self.orderings)


class Htn(NamedTuple):
    tasks: Mapping[str, tuple[Variable, ...]]  # The compound ones, each with its parameters.
    methods: tuple[Method, ...]
    root: Method  # The initial network, as the one method of the task ROOT.


class Problem(NamedTuple):
    domain_name: str
    name: str
    objects: Mapping[str, frozenset[str]]  # Each with all its types, inherited ones included.
    predicates: Mapping[str, int]  # Each with its arity.
    schemas: tuple[Schema, ...]
    strata: tuple[Stratum, ...]
    facts: Mapping[str, Sequence[Sequence[str]]]  # The initial state: argument lists by predicate.
    values: Mapping[str, Mapping[tuple[str, ...], float]]  # Of cost functions, by FUNCTION + name.
    goal: Formula
    has_metric: bool
    spellings: Mapping[str, Mapping[str, str]]  # For "objects", "predicates" and "actions": as the user wrote them.
    htn: Htn | None = None


def join(disjunctive: bool, parts: Sequence[Formula], variables: tuple[Variable, ...] = ()) -> Formula:
    """A junction, with nested ones of the same kind merged into it."""
    flat: list[Formula] = []
    for part in parts:
        if isinstance(part, Junction) and part.disjunctive == disjunctive and (not part.variables or len(parts) == 1):
            flat += part.parts
            variables += part.variables
        else:
            flat.append(part)
    return flat[0] if len(flat) == 1 and not variables else Junction(disjunctive, tuple(flat), variables)


def negate(formula: Formula) -> Formula:
    if isinstance(formula, Literal):
        return Literal(formula.predicate, formula.terms, not formula.positive)
    return Junction(not formula.disjunctive, tuple(map(negate, formula.parts)), formula.variables)


def literals(formula: Formula) -> Iterator[Literal]:
    if isinstance(formula, Literal):
        yield formula
    else:
        for part in formula.parts:
            yield from literals(part)


def free_variables(formula: Formula) -> set[Variable]:
    if isinstance(formula, Literal):
        return {term for term in formula.terms if isinstance(term, Variable)}
    return {variable for part in formula.parts for variable in free_variables(part)} - set(formula.variables)


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    if isinstance(formula, Junction) and not formula.disjunctive and not formula.variables:
        return formula.parts
    return (formula,)
