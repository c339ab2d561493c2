"""What PDDL has and unified-planning lacks, put in other words: derived predicates, and types that are no tree.

There, a type has one parent, an object or a variable has one type, and a fluent's arguments have types too.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from plansight.errors import InputError
from plansight.grammar.lifted import EQUALS, Formula, Literal, Problem, Term, Variable, join, negate

ROOT_TYPE = "object"


class TypeTree:
    def __init__(self, objects: Mapping[str, frozenset[str]], parents: Mapping[str, Iterable[str]]) -> None:
        self.objects = objects
        self.lines: dict[str, tuple[str, ...]] = {ROOT_TYPE: (ROOT_TYPE,)}  # From the root down to each type.
        for name in parents:
            climbed = []
            while name not in self.lines:
                climbed.append(name)
                name = min(set(parents[name]) - {*climbed, ROOT_TYPE}, default=ROOT_TYPE)
            for child in reversed(climbed):
                self.lines[child], name = (*self.lines[name], child), child
        self._deepest = cache(lambda types: max(sorted(types), key=lambda name: len(self.lines[name])))
        self._settled = cache(self._settle)

    def type_of(self, term: Term) -> str:
        """For a variable, one that may be too wide; `guard` makes up for that."""
        return self._deepest(self.objects[term]) if isinstance(term, str) else self._settled(term.types)[0]

    def common(self, types: Iterable[str]) -> str:
        levels = zip(*(self.lines[name] for name in types), strict=False)
        return next((level[0] for level in reversed(list(levels)) if len(set(level)) == 1), ROOT_TYPE)

    def is_empty(self, variable: Variable) -> bool:
        """The library drops a quantified variable that nothing mentions, which is wrong if it has no objects."""
        return not self._settled(variable.types)[2]

    def guard(self, variable: Variable, term: Term | None = None) -> Formula:
        """That the variable, or else `term`, has the variable's own types."""
        name, exact, members = self._settled(variable.types)
        if exact and name in self.lines[self.type_of(term or variable)]:
            return join(False, [])
        return join(True, [Literal(EQUALS, (term or variable, member)) for member in members])

    def _settle(self, types: frozenset[str]) -> tuple[str, bool, list[str]]:
        members = [name for name, own in self.objects.items() if not types.isdisjoint(own)]
        name = self.common({*types, *map(self.type_of, members)})
        return name, len(members) == sum(name in self.lines[self.type_of(other)] for other in self.objects), members


class Narrower:
    """Writes derived predicates out, and guards each quantified variable."""

    def __init__(self, problem: Problem, tree: TypeTree) -> None:
        self.tree = tree
        self.axioms: dict[str, list[tuple[Sequence[Variable], Formula]]] = {}
        self.recursive = {a.predicate for stratum in problem.strata if stratum.recursive for a in stratum.axioms}
        for axiom in (axiom for stratum in problem.strata for axiom in stratum.axioms):
            self.axioms.setdefault(axiom.predicate, []).append((axiom.parameters, axiom.body))

    def guarded(self, variables: Iterable[Variable], formula: Formula) -> Formula:
        return join(False, [*map(self.tree.guard, variables), self._narrow(formula, {})])

    def _narrow(self, formula: Formula, terms: Mapping[Term, Term]) -> Formula:
        if not isinstance(formula, Literal):
            if any(map(self.tree.is_empty, formula.variables)):
                return join(formula.disjunctive, [])
            fresh = {variable: Variable(variable.name, variable.types) for variable in formula.variables}
            inner: dict[Term, Term] = dict([*terms.items(), *fresh.items()])
            body = join(formula.disjunctive, [self._narrow(part, inner) for part in formula.parts])
            guard = join(False, [self.tree.guard(variable) for variable in fresh.values()])
            body = join(False, [guard, body]) if formula.disjunctive else join(True, [negate(guard), body])
            return join(formula.disjunctive, [body], tuple(fresh.values()))
        given = tuple(terms.get(term, term) for term in formula.terms)
        if formula.predicate in self.recursive:
            raise InputError(f"unified-planning has no derived predicates, and '{formula.predicate}' is recursive")
        if formula.predicate not in self.axioms:
            return formula._replace(terms=given)
        cases = []
        for parameters, body in self.axioms[formula.predicate]:
            binding: dict[Term, Term] = dict(zip(parameters, given, strict=True))
            cases.append(join(False, [*map(self.tree.guard, parameters, given), self._narrow(body, binding)]))
        return join(True, cases) if formula.positive else negate(join(True, cases))
