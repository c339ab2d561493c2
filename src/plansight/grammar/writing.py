"""A lifted model as PDDL or HDDL text, which is how a compiled file keeps one that came from no text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from plansight import limits
from plansight.grammar.lifted import (
    FUNCTION,
    Effect,
    Formula,
    Literal,
    Method,
    Problem,
    Schema,
    Variable,
    conjuncts,
    join,
)
from plansight.grammar.names import Unique, format_name

_AROUND = 8  # More than the levels of nesting that stand around any formula.


def write_pddl(
    problem: Problem, parents: Mapping[str, str], signatures: Mapping[str, Sequence[Variable]]
) -> tuple[str, str]:
    """The domain and the problem. Each variable has one type, no cost has a condition, and there are no axioms.

    `parents` has each type's, and `signatures` the parameters of each predicate and function.
    """
    heads = {name: f"({name.removeprefix(FUNCTION)} {Writer().typed(terms)})" for name, terms in signatures.items()}
    domain = [
        _list(":types", (f"{name} - {parent}" for name, parent in parents.items())),
        _list(":predicates", (head for name, head in heads.items() if not name.startswith(FUNCTION))),
        _list(":functions", ["(total-cost)", *(head for name, head in heads.items() if name.startswith(FUNCTION))]),
        *(Writer().action(schema) for schema in problem.schemas),
    ]
    own = {types: sorted(types - {parents.get(name) for name in types}) for types in set(problem.objects.values())}
    instance = [
        f"(:domain {problem.domain_name})",
        _list(":objects", (f"{name} - {kind}" for name, types in problem.objects.items() for kind in own[types])),
        _list(":init", _initial(problem)),
        f"(:goal {Writer().formula(problem.goal)})",
        *["(:metric minimize (total-cost))"] * problem.has_metric,
    ]
    if htn := problem.htn:
        domain += [f"(:task {name} :parameters ({Writer().typed(terms)}))" for name, terms in htn.tasks.items()]
        domain += [Writer().method(method) for method in htn.methods]
        instance.append(f"(:htn {Writer().network(htn.root, ':constraints')})")
    return _list(f"define (domain {problem.domain_name})", domain), _list(f"define (problem {problem.name})", instance)


class Writer:
    """Gives each variable that it meets a name of its own."""

    def __init__(self) -> None:
        self._names: dict[Variable, str] = {}
        self._unique = Unique()

    def typed(self, variables: Iterable[Variable]) -> str:
        return " ".join(f"{self._name(variable)} - {min(variable.types)}" for variable in variables)

    def formula(self, formula: Formula, depth: int = _AROUND) -> str:
        limits.NESTING.check(depth, "a formula")
        if isinstance(formula, Literal):
            terms = (term if isinstance(term, str) else self._name(term) for term in formula.terms)
            atom = format_name([formula.predicate.removeprefix(FUNCTION), *terms])
            return atom if formula.positive else f"(not {atom})"
        parts = [self.formula(part, depth + 1 + bool(formula.variables)) for part in formula.parts]
        body = parts[0] if len(parts) == 1 else format_name(["or" if formula.disjunctive else "and", *parts])
        return self._quantified("exists" if formula.disjunctive else "forall", formula.variables, body)

    def action(self, schema: Schema) -> str:
        costs = [cost for effect in schema.effects for cost in effect.costs]  # Reading requires them again.
        required = join(False, [part for part in conjuncts(schema.precondition) if part not in costs])
        head = f"(:action {schema.name} :parameters ({self.typed(schema.parameters)})"
        effects = " ".join(map(self._effect, schema.effects))
        return f"{head}\n  :precondition {self.formula(required)}\n  :effect (and {effects}))"

    def method(self, method: Method) -> str:
        return f"(:method {method.name} {self.network(method, ':precondition')} :task {self.formula(method.task)})"

    def network(self, method: Method, guard: str) -> str:
        head = f":parameters ({self.typed(method.parameters)}) {guard} {self.formula(method.precondition)}"
        subtasks = " ".join(f"(t{place} {self.formula(subtask)})" for place, subtask in enumerate(method.subtasks))
        orderings = " ".join(f"(< t{earlier} t{later})" for earlier, later in method.orderings)
        return f"{head}\n  :subtasks (and {subtasks}) :ordering (and {orderings})"

    def _effect(self, effect: Effect) -> str:
        costs = (self.formula(cost) if isinstance(cost, Literal) else repr(cost) for cost in effect.costs)
        parts = [*map(self.formula, effect.changes), *(f"(increase (total-cost) {cost})" for cost in costs)]
        body = format_name(["and", *parts])
        body = f"(when {self.formula(effect.condition)} {body})" if conjuncts(effect.condition) else body
        return self._quantified("forall", effect.variables, body)

    def _quantified(self, quantifier: str, variables: Sequence[Variable], body: str) -> str:
        return f"({quantifier} ({self.typed(variables)}) {body})" if variables else body

    def _name(self, variable: Variable) -> str:
        if variable not in self._names:
            self._names[variable] = self._unique(variable.name)
        return self._names[variable]


def _initial(problem: Problem) -> Iterator[str]:
    for name, rows in problem.facts.items():
        if rows:  # One join for them all, since there may be millions.
            yield f"({name} " + f")\n ({name} ".join(map(" ".join, rows)) + ")"
    for name, table in problem.values.items():
        yield from (f"(= ({name.removeprefix(FUNCTION)} {' '.join(row)}) {value!r})" for row, value in table.items())


def _list(head: str, items: Iterable[str]) -> str:
    return "(" + "\n ".join([head, *items]) + ")"
