"""Plans, states and expressions of unified-planning, as the names that the verbs take."""

from collections.abc import Mapping, Set
from functools import cached_property
from typing import Any

from unified_planning import model as up
from unified_planning.engines import PlanGenerationResult
from unified_planning.model.htn import Subtask
from unified_planning.plans import ActionInstance, HierarchicalPlan, Plan, SequentialPlan

from plansight.api.unified.links import link_of, names_of
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.grammar.lifted import Literal
from plansight.grammar.names import format_name
from plansight.grammar.unified.expressions import Expressions
from plansight.grammar.unified.names import Names
from plansight.grammar.writing import Writer


def plan_in(given: Any) -> Any:
    """A planner's result stands for its plan."""
    if isinstance(given, PlanGenerationResult) and given.plan is None:
        raise InputError(f"the planner found no plan: its status is {given.status.name}")
    return given.plan if isinstance(given, PlanGenerationResult) else given


def instances_of(plan: Any) -> list[Any]:
    flat = plan.action_plan if isinstance(plan, HierarchicalPlan) else plan
    if not isinstance(flat, SequentialPlan):
        raise InputError(f"a plan must be a SequentialPlan or a HierarchicalPlan of one, not a {type(flat).__name__}")
    return list(flat.actions)


def words_of(names: Names, instance: Any) -> tuple[str, ...]:
    return (names.ours("actions", instance.action.name), *map(names.of_constant, instance.actual_parameters))


class Speller:
    """An expression is one atom, unless `formulas` allows any condition."""

    def __init__(self, model: Model, formulas: bool) -> None:
        self.model, self.formulas, self.names = model, formulas, names_of(model)
        self._spelt: dict[Any, str] = {}

    def spell(self, given: Any) -> Any:
        if isinstance(given, Plan | PlanGenerationResult):
            return self.spell(instances_of(plan_in(given)))
        if isinstance(given, ActionInstance):
            return format_name(words_of(self.names, given))
        if isinstance(given, Subtask) and all(argument.is_constant() for argument in given.parameters):
            return format_name(
                [self.names.ours("actions", given.task.name), *map(self.names.of_constant, given.parameters)]
            )
        if isinstance(given, up.FNode | up.Fluent):
            return self._spelt.get(given) or self._spelt.setdefault(given, self._expression(given))
        if isinstance(given, up.State):
            return frozenset(name for name, (fluent, value) in self._atoms.items() if given.get_value(fluent) == value)
        if isinstance(given, Mapping):
            return dict(self._entry(key, value) for key, value in given.items())
        if isinstance(given, list | tuple | Set):
            return (frozenset if isinstance(given, Set) else list)(map(self.spell, given))
        return given

    def _entry(self, key: Any, value: Any) -> tuple[Any, Any]:
        """A fluent may come with its value, in place of a probability."""
        if isinstance(value, up.FNode) and value.is_bool_constant():
            return self.spell(key), value.is_true()
        if isinstance(key, up.FNode | up.Fluent) and isinstance(value, up.FNode | up.Object):
            return self.spell(key.environment.expression_manager.Equals(key, value)), True
        return self.spell(key), value

    @cached_property
    def _atoms(self) -> dict[str, tuple[Any, Any]]:
        link, atoms = link_of(self.model), self.model.atoms
        return {name: link.assignment(atoms.words(number)) for number, name in enumerate(atoms)}

    def _expression(self, given: Any) -> str:
        node = given.environment.expression_manager.auto_promote(given)[0]
        reader = Expressions(self.names)
        if not node.type.is_bool_type():
            raise InputError(f"{node} is not true or false; write Equals({node}, VALUE)")
        formula = reader.formula(node, {})
        if reader.facts:
            raise InputError(f"{node} has arithmetic, which only the problem itself may have")
        if not self.formulas and not (isinstance(formula, Literal) and formula.positive):
            raise InputError(f"{node} is not an atom, such as on(a, b) or Equals(place(a), b)")
        return Writer().formula(formula)
