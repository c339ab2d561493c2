"""A `Problem` or a `HierarchicalProblem`, to a lifted model."""

from collections import defaultdict
from typing import Any

from unified_planning import model as up
from unified_planning.model.htn import HierarchicalProblem

from plansight import limits
from plansight.errors import InputError
from plansight.grammar.formulas import MAX_COST
from plansight.grammar.lifted import EQUALS, FUNCTION, TRUE, Effect, Literal, Problem, Schema, join
from plansight.grammar.unified.effects import no_conflicts, read_effects
from plansight.grammar.unified.expressions import Expressions, Scope, descendants, evaluate, is_numeric, is_simple
from plansight.grammar.unified.features import Unsupported
from plansight.grammar.unified.names import Names, word
from plansight.grammar.unified.networks import read_htn
from plansight.grammar.writing import write_pddl

_CLASSICAL = "Plansight reads classical and hierarchical problems"


class Reading:
    """One problem as `lifted`, and as the `texts` in PDDL that a compiled model keeps. The problem is not changed."""

    def __init__(self, problem: Any) -> None:
        if not isinstance(problem, up.AbstractProblem):
            raise InputError(f"a model is a Problem or a HierarchicalProblem, not a {type(problem).__name__}")
        try:
            _require_classical(problem)
            self.problem, self.names = problem, Names.of_problem(problem)
            self.metric = next(
                (metric for metric in problem.quality_metrics if metric.is_minimize_action_costs()), None
            )
            self._reader = Expressions(self.names)
            self._values: dict[str, dict[tuple[str, ...], float]] = {}
            self.lifted = self._read()
            self.texts = write_pddl(self.lifted, self._reader.parents, self._reader.signatures)
        except Unsupported as error:
            raise error.refusal(problem) from None
        except RecursionError:
            raise limits.NESTING.error("an expression") from None

    def cost(self, action: Any, arguments: tuple[str, ...]) -> Any:
        """Exactly, as an int or a fraction."""
        binding = {parameter.name: argument for parameter, argument in zip(action.parameters, arguments, strict=True)}
        return evaluate(self._costs[action.name], binding, self.names, self._initially)

    def _read(self) -> Problem:
        problem, reader = self.problem, self._reader
        self._declare()
        self._explicit = self._read_explicit()
        self._changed = {effect.fluent.fluent().name for action in problem.actions for effect in action.effects}
        self._costs = {action.name: self.metric.get_action_cost(action) for action in problem.actions if self.metric}
        schemas = tuple(map(self._schema, problem.actions))
        goal = reader.conjunction(problem.goals, {})
        htn = read_htn(reader, problem) if isinstance(problem, HierarchicalProblem) else None
        if stray := reader.used - reader.signatures.keys():
            raise InputError(f"the fluent '{min(stray)}' is used, but the problem does not have it; call add_fluent")
        for fluent in problem.fluents:
            if not is_numeric(fluent.type):
                reader.facts[self.names.ours("predicates", fluent.name)] = self._facts(fluent)
        arities = {name: len(terms) for name, terms in reader.signatures.items() if not name.startswith(FUNCTION)}
        name, values = word(problem.name or "problem"), {name: table for name, table in self._values.items() if table}
        return Problem(
            *(name, name, self._objects(), {EQUALS: 2, **arities}, schemas, (), reader.facts, values, goal),
            has_metric=self.metric is not None,
            spellings=self.names.spellings(),
            htn=htn,
        )

    def _declare(self) -> None:
        reader = self._reader
        for thing in self.problem.all_objects:
            for kind in thing.type.ancestors:
                reader.members[reader.type_name(kind)].append(self.names.ours("objects", thing.name))
        for fluent in self.problem.fluents:
            if not is_numeric(fluent.type):
                value = [reader.variable("value", fluent.type)] if fluent.type.is_user_type() else []
                signature = (*reader.parameters(fluent.signature).values(), *value)
                reader.signatures[self.names.ours("predicates", fluent.name)] = signature

    def _objects(self) -> dict[str, frozenset[str]]:
        reader, types = self._reader, defaultdict[str, set[str]](lambda: {"object"})
        for kind, members in reader.members.items():
            for name in members:
                types[name].add(kind)
        for name in sorted(reader.constants - types.keys()):
            if not name.removeprefix("minus").isdecimal() and name not in ("true", "false"):
                raise InputError(f"the object '{name}' is used, but the problem does not have it; call add_object")
        return {name: frozenset(types[name]) for name in [*types, *sorted(reader.constants)]}

    def _read_explicit(self) -> dict[str, dict[tuple[str, ...], Any]]:
        """`initial_values` would list every ground fluent, and keep them all in the problem."""
        explicit: dict[str, dict[tuple[str, ...], Any]] = {fluent.name: {} for fluent in self.problem.fluents}
        word_of = _Constants(self._reader).__getitem__
        for node, value in self.problem.explicit_initial_values.items():
            if (table := explicit.get(node.fluent().name)) is None:
                raise InputError(f"{node} has an initial value, but the problem does not have it; call add_fluent")
            table[tuple(map(word_of, node.args))] = value
        return explicit

    def _initially(self, fluent: Any, arguments: tuple[str, ...]) -> Any:
        value = self._explicit.get(fluent.name, {}).get(arguments)
        return self.problem.fluents_defaults.get(fluent) if value is None else value

    def _table(self, fluent: Any) -> dict[tuple[str, ...], Any]:
        """The initial values, among them the default unless that is false."""
        reader, explicit = self._reader, self._explicit.get(fluent.name, {})
        default = self.problem.fluents_defaults.get(fluent)
        variables = [*reader.parameters(fluent.signature).values()]
        if default is not None and not default.is_false():
            return (
                dict.fromkeys(reader.bindings(variables, f"the default value of '{fluent.name}'"), default) | explicit
            )
        if default is None and not is_numeric(fluent.type) and len(explicit) < reader.n_bindings(variables):
            advice = f"give '{fluent.name}' a default_initial_value in add_fluent, or set all its initial values"
            raise Unsupported(advice, "UNDEFINED_INITIAL_SYMBOLIC")
        return explicit

    def _facts(self, fluent: Any) -> list[tuple[str, ...]]:
        table = self._table(fluent)
        if fluent.type.is_user_type():
            word_of = _Constants(self._reader)
            return [(*row, word_of[value]) for row, value in table.items()]
        true = self.problem.environment.expression_manager.TRUE()
        return [row for row, value in table.items() if value is true]

    def _schema(self, action: Any) -> Schema:
        reader = self._reader
        scope = reader.parameters(action.parameters)
        precondition = reader.conjunction(action.preconditions, scope)
        effects = read_effects(reader, action.effects, scope, precondition)
        required = [precondition, *no_conflicts(reader, action.effects, scope)]
        if self.metric:
            effects.append(Effect((), TRUE, (), (cost := self._cost(action, scope),)))
            required += [cost] if isinstance(cost, Literal) else []  # An action does not apply without its cost.
        name = self.names.ours("actions", action.name)
        return Schema(name, tuple(scope.values()), join(False, required), tuple(effects))

    def _cost(self, action: Any, scope: Scope) -> float | Literal:
        reader, node = self._reader, self._costs[action.name]
        if node is None:
            raise InputError(f"the action '{action.name}' has no cost; give MinimizeActionCosts one, or a default")
        if any(part.is_fluent_exp() and part.fluent().name in self._changed for part in descendants(node)):
            raise Unsupported(f"the cost of '{action.name}' changes from state to state", "FLUENTS_IN_ACTIONS_COST")
        if node.is_constant():
            return _price(node.constant_value(), action)
        if node.is_fluent_exp() and all(map(is_simple, node.args)):  # Its table may be sparse, and shared.
            fluent = node.fluent()
            if (name := f"{FUNCTION}[{self.names.ours('predicates', fluent.name)}]") not in self._values:
                reader.signatures[name] = tuple(reader.parameters(fluent.signature).values())
                self._values[name] = {row: _price(v.constant_value(), action) for row, v in self._table(fluent).items()}
            return Literal(name, tuple(reader.term(argument, scope, {}) for argument in node.args))
        name = f"{FUNCTION}[cost:{self.names.ours('actions', action.name)}]"
        reader.signatures[name], table = reader.tabulate(node, scope, self._initially)
        self._values[name] = {row: _price(value, action) for row, value in table.items()}
        return Literal(name, reader.signatures[name])


class _Constants(dict[Any, str]):
    """The word for each constant expression, worked out once."""

    def __init__(self, reader: Expressions) -> None:
        self.reader = reader

    def __missing__(self, node: Any) -> str:
        if not node.is_constant():
            raise InputError(f"an initial value must be about constants, and {node} is not one")
        self[node] = found = str(self.reader.term(node, {}, {}))
        return found


def _price(value: Any, action: Any) -> float:
    if not 0 <= value <= MAX_COST:
        raise InputError(f"the action '{action.name}' may cost {value}, but a cost is from 0 to {MAX_COST:g}")
    return float(value)


def _require_classical(problem: Any) -> None:
    """What no expression gives away."""
    if not isinstance(problem, up.Problem) or isinstance(problem, up.ContingentProblem):
        raise Unsupported(_CLASSICAL)
    if problem.timed_effects or problem.timed_goals or problem.processes or problem.events:
        raise Unsupported(_CLASSICAL)
    for action in problem.actions:
        if not isinstance(action, up.InstantaneousAction) or isinstance(action, up.SensingAction):
            raise Unsupported(f"'{action.name}' is a {type(action).__name__}")
        if action.simulated_effect is not None or getattr(action, "motion_constraints", None):
            raise Unsupported(f"'{action.name}' needs more than its effects to be simulated")
    if problem.trajectory_constraints:
        raise Unsupported("unified-planning's compilers can turn such constraints into preconditions")
    for metric in problem.quality_metrics:
        if not isinstance(metric, up.MinimizeActionCosts | up.MinimizeSequentialPlanLength | up.MinimizeMakespan):
            raise Unsupported("the metric can only be the actions' costs, or the plan's length")
    if len(problem.quality_metrics) > 1:
        raise Unsupported("there can be only one quality metric")
