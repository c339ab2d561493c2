"""A lifted problem in the numbers that the kernels work on: its facts as relations, its formulas as queries."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from plansight.compiler.grounder._instances import Instances
from plansight.compiler.grounder._joins import Database
from plansight.compiler.grounder.relaxation import relax
from plansight.errors import LimitError
from plansight.grammar.lifted import (
    EQUALS,
    Effect,
    Formula,
    Junction,
    Literal,
    Problem,
    Term,
    Variable,
    free_variables,
    negate,
)
from plansight.grammar.vocabulary import MAX_ARITY
from plansight.support.arrays import Flags, Ints

if TYPE_CHECKING:
    from plansight.compiler.grounder._instances import Selection
    from plansight.compiler.grounder._joins import Pattern

MAX_VARIABLES = 128  # A join recurses on each. Leaving out the literals of the others only relaxes it further.
_ONCE: "Selection" = ((), (), 0)


class Program:
    """Objects are numbered in the order of their names, so sorting rows of numbers sorts ground names."""

    def __init__(self, problem: Problem, watch: Callable[[int, int], None]) -> None:
        self.problem = problem
        self.objects = sorted(problem.objects)
        self.fluent = {
            change.predicate for schema in problem.schemas for effect in schema.effects for change in effect.changes
        }
        self.derived = {axiom.predicate for stratum in problem.strata for axiom in stratum.axioms}
        self.changing = self.fluent | self.derived
        self.database = Database(len(self.objects), watch)
        self._terms: dict[Term, int] = {name: number for number, name in enumerate(self.objects)}
        self._relations: dict[str | frozenset[str], int] = {}

    def relation(self, predicate: str, arity: int) -> int:
        """The relation that starts with a predicate's initial facts."""
        if predicate not in self._relations:
            rows: Collection[Sequence[str]] = self.problem.facts.get(predicate) or ()
            if predicate == EQUALS:
                rows = [(name, name) for name in self.objects]
            elif predicate in self.problem.values:
                rows = self.problem.values[predicate]
            self._relations[predicate] = self.new_relation(arity, rows)
        return self._relations[predicate]

    def new_relation(self, arity: int, rows: Collection[Sequence[str]] = ()) -> int:
        cells = np.fromiter(map(self._terms.__getitem__, chain.from_iterable(rows)), np.int32, len(rows) * arity)
        return self.database.add_relation(cells.reshape(len(rows), arity))

    def terms(self, terms: Iterable[Term]) -> list[int]:
        numbers = self._terms
        return [numbers[t] if t in numbers else numbers.setdefault(t, self.database.add_variable()) for t in terms]

    def pattern(self, literal: Literal) -> "Pattern":
        return self.relation(literal.predicate, len(literal.terms)), literal.positive, self.terms(literal.terms)

    def queries(
        self,
        formula: Formula,
        variables: Sequence[Variable],
        heads: "Sequence[Pattern]",
        bound: Collection[Variable] = (),
        given: "Sequence[Pattern]" = (),
    ) -> list[int]:
        """Queries that insert `heads` for each binding of `variables` under which `formula` may hold.

        Variables in `bound` get their values elsewhere: from the caller, or from the patterns `given`.
        """
        numbers = []
        for alternative in relax(formula, self.changing):
            used = [term for literal in alternative for term in literal.terms if isinstance(term, Variable)]
            if len(used) > MAX_VARIABLES:
                kept = {*variables, *bound, *list(dict.fromkeys(used))[:MAX_VARIABLES]}
                alternative = [literal for literal in alternative if free_variables(literal) <= kept]
                used = [variable for variable in used if variable in kept]
            typed = [self.typed(variable) for variable in dict.fromkeys([*variables, *used]) if variable not in bound]
            numbers.append(self.database.add_query([*given, *map(self.pattern, alternative), *typed], heads))
        return numbers

    def add_schema(
        self, instances: Instances, parameters: Sequence[Variable], precondition: Formula, effects: Sequence[Effect]
    ) -> int:
        """Hand a schema to the instantiator. Without a metric, each instance costs 1."""
        metric = self.problem.has_metric
        encoded = [
            (
                self._select(effect.variables, effect.condition, parameters),
                self._node(instances, effect.condition, (*parameters, *effect.variables)),
                [self.pattern(change) for change in effect.changes],
                [self.pattern(cost) for cost in effect.costs if metric and isinstance(cost, Literal)],
                sum(cost for cost in effect.costs if metric and not isinstance(cost, Literal)),
            )
            for effect in effects
        ]
        if not metric:
            encoded.append((_ONCE, instances.add_node(False, _ONCE, (), ()), [], [], 1.0))
        return instances.add_schema(self.terms(parameters), self._node(instances, precondition, parameters), encoded)

    def instantiate(
        self, instances: Instances, parameters: Sequence[Variable], formula: Formula, arguments: Ints
    ) -> Ints:
        """The formula's condition under each row of arguments."""
        schema = self.add_schema(instances, parameters, formula, ())
        return instances.instantiate(np.full(len(arguments), schema, np.int32), arguments, False)

    def have_types(self, variables: Sequence[Variable], rows: Ints) -> Flags:
        """Which rows bind each variable to an object of its type."""
        fits = np.ones(len(rows), bool)
        for column, variable in enumerate(variables):
            is_member = np.zeros(len(self.objects), bool)
            is_member[self.members(variable)] = True
            fits &= is_member.take(rows[:, column])
        return fits

    def members(self, variable: Variable) -> Ints:
        """The objects that a variable ranges over."""
        return self.database.table(self.typed(variable)[0])

    def typed(self, variable: Variable, term: Term | None = None) -> "Pattern":
        """That the variable, or else `term`, has the variable's type."""
        if variable.types not in self._relations:
            members = [(name,) for name in self.objects if not variable.types.isdisjoint(self.problem.objects[name])]
            self._relations[variable.types] = self.new_relation(1, members)
        return self._relations[variable.types], True, self.terms([term or variable])

    def _select(self, variables: Sequence[Variable], formula: Formula, bound: Collection[Variable]) -> "Selection":
        if not variables:
            return _ONCE
        if len(variables) > MAX_ARITY:
            raise LimitError(f"nested quantifiers bind more variables than the limit of {MAX_ARITY}")
        output, terms = self.new_relation(len(variables)), self.terms(variables)
        return terms, self.queries(formula, variables, [(output, True, terms)], bound), output

    def _node(self, instances: Instances, formula: Formula, bound: Sequence[Variable]) -> int:
        """The kernel has only `and` and `not`: (or A B) is (not (and (not A) (not B)))."""
        if isinstance(formula, Literal):
            return instances.add_node(False, _ONCE, [self.pattern(formula)], ())
        parts = [negate(part) for part in formula.parts] if formula.disjunctive else formula.parts
        selection = _ONCE
        if formula.variables:  # Only bindings under which the body may be false add anything to a conjunction.
            selection = self._select(formula.variables, negate(Junction(False, tuple(parts))), bound)
        inner = (*bound, *formula.variables)
        return instances.add_node(
            formula.disjunctive,
            selection,
            [self.pattern(part) for part in parts if isinstance(part, Literal)],
            [self._node(instances, part, inner) for part in parts if isinstance(part, Junction)],
        )
