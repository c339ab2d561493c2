"""A ground model as a unified-planning problem without parameters, and the way back from its plans.

The library's `add_` methods search all the names so far, so the ground parts go straight into its lists.
"""

from collections import OrderedDict
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any

from unified_planning import model as up
from unified_planning.model import htn
from unified_planning.plans import HierarchicalPlan

from plansight.api.unified.decompositions import Part, read_tree, write_tree
from plansight.api.unified.links import compile_reading, link_of
from plansight.api.unified.spelling import instances_of
from plansight.compiler.tables import ALWAYS
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.grammar.names import Unique
from plansight.grammar.unified.problems import Reading


class Grounding:
    """`problem` has the original's fluents, objects, initial state and goals. Its actions have no static facts."""

    def __init__(self, reading: Reading) -> None:
        self.model = model = compile_reading(reading)
        self._link, original = link_of(model), reading.problem
        self._environment, self._make = original.environment, original.environment.expression_manager
        self._unique = Unique(thing.name for thing in (*original.fluents, *original.all_objects, *original.user_types))
        self._theirs = reading.names.theirs
        self._offsets = model.tables.condition_offsets.tolist()
        self._items = model.tables.condition_items.tolist()
        self._assignment = cache(lambda atom: self._link.assignment(model.atoms.words(atom)))
        self._item, self._effect = cache(self._make_item), cache(self._make_effect)

        self.problem = problem = original.clone()
        problem.name = f"plansight_{original.name}"
        problem.clear_actions()
        problem.actions.extend(self._actions())
        self._numbers = {action.name: number for number, action in enumerate(problem.actions)}
        if reading.metric:
            costs = (
                reading.cost(self._link.actions[w[0]], w[1:]) for w in map(model.actions.words, range(model.n_actions))
            )
            problem.clear_quality_metrics()
            priced = dict(zip(problem.actions, costs, strict=True))
            problem.add_quality_metric(up.MinimizeActionCosts(priced, environment=self._environment))
        self._rules: dict[str, int] = {}
        if isinstance(model, HierarchicalModel):
            self._add_hierarchy(model)

    def lift_action(self, instance: Any) -> Any:
        return self._link.instance(self._words(instance))

    def lift_plan(self, plan: Any) -> Any:
        """A decomposition gets the original's methods too."""
        model = self.model
        if not isinstance(plan, HierarchicalPlan) or not isinstance(model, HierarchicalModel):
            return plan.replace_action_instances(self.lift_action)

        def describe(instance: Any) -> Part:
            rule, given = self._rules[instance.method.name], instance.decomposition.subtasks
            children = {}
            for place, symbol in enumerate(model.hierarchy.subtasks_of(rule)):
                child = given[f"t{place}"]
                children[f"t{place}"] = child.decomposition.subtasks["t0"] if model.is_hidden(symbol) else child
            task = model.n_actions + int(tasks[rule])
            return Part(() if model.is_hidden(task) else model.words(task), model.method_of(rule), children)

        tasks, instances = model.hierarchy.choice_tasks[model.hierarchy.rule_choices], instances_of(plan)
        tree = read_tree(describe(plan.decomposition.subtasks["root"]), instances, self._words, describe)
        return write_tree(self._link, model, tree.written, list(map(self.lift_action, instances)))

    def _words(self, instance: Any) -> tuple[str, ...]:
        if instance.action.name not in self._numbers:
            raise InputError(f"'{instance.action.name}' is not an action of the ground problem")
        return self.model.actions.words(self._numbers[instance.action.name])

    def _name(self, words: Sequence[str]) -> str:
        arguments = (self._theirs("objects", word.replace("?", "any")) for word in words[1:])
        return self._unique("_".join([self._theirs("actions", words[0]), *arguments]))

    def _actions(self) -> list[Any]:
        tables, actions = self.model.tables, []
        conditions, changes = tables.effect_conditions.tolist(), tables.changes.tolist()
        offsets = tables.change_offsets.tolist()
        spans = pairwise(tables.effect_offsets.tolist())
        for number, (precondition, (first, end)) in enumerate(zip(tables.preconditions.tolist(), spans, strict=True)):
            action = up.InstantaneousAction(self._name(self.model.actions.words(number)), _env=self._environment)
            action.preconditions.extend(self._parts(precondition))
            certain = changes[offsets[end - 1] : offsets[end]]
            for effect in range(first, end):
                for literal in changes[offsets[effect] : offsets[effect + 1]]:
                    undone = literal & 1 and literal - 1 in certain
                    if not undone and (made := self._effect(conditions[effect], literal)) is not None:
                        action.effects.append(made)
            actions.append(action)
        return actions

    def _parts(self, condition: int) -> list[Any]:
        return list(map(self._item, self._items[self._offsets[condition] : self._offsets[condition + 1]]))

    def _make_item(self, item: int) -> Any:
        make = self._make
        if item < 0:
            return make.Or([self._negation(part) for part in self._parts(~item)])
        fluent, value = self._assignment(item >> 1)
        atom = fluent if value.is_bool_constant() else make.Equals(fluent, value)
        return make.Not(atom) if item & 1 else atom

    def _negation(self, node: Any) -> Any:
        if node.is_or() or node.is_and():
            return (self._make.And if node.is_or() else self._make.Or)(list(map(self._negation, node.args)))
        return self._make.Not(node)

    def _make_effect(self, condition: int, literal: int) -> Any:
        """None for deleting a fluent's old object, which assigning the new one does."""
        fluent, value = self._assignment(literal >> 1)
        if literal & 1 and not value.is_bool_constant():
            return None
        return up.Effect(fluent, self._make.FALSE() if literal & 1 else value, self._make.And(self._parts(condition)))

    def _add_hierarchy(self, model: HierarchicalModel) -> None:
        """The initial network becomes the methods of one task, and each split-off subtask a task of its own."""
        problem, tables, environment = self.problem, model.hierarchy, self._environment
        names = [self._name(model.words(symbol)) for symbol in range(model.n_actions, model.n_symbols - 1)]
        tasks = [htn.Task(name, _env=environment) for name in (*names, self._unique("root"))]
        symbols, methods = [*problem.actions, *tasks], OrderedDict()
        subtask = cache(lambda symbol, place: htn.Subtask(symbols[symbol], ident=f"t{place}", _env=environment))
        before = cache(lambda a, b: self._make.LT(up.EndTiming(container=f"t{a}"), up.StartTiming(container=f"t{b}")))
        for choice, task in enumerate(tables.choice_tasks.tolist()):
            if not (rules := range(*tables.rule_offsets[choice : choice + 2])):
                continue
            constraints = [before(*pair) for pair in tables.orderings_of(rules[0])]
            declared = model.method_of(rules[0])
            name = f"{self._theirs('methods', declared) if declared else 'choose'}_{tasks[task].name}"
            for rule in rules:
                method = htn.Method(self._unique(name), _env=environment)
                method.set_task(tasks[task])
                method.preconditions.extend(self._parts(guard) if (guard := tables.guards[rule]) != ALWAYS else ())
                method.subtasks.extend(subtask(symbol, place) for place, symbol in enumerate(tables.subtasks_of(rule)))
                method.constraints.extend(constraints)
                methods[method.name], self._rules[method.name] = method, rule
        # A hierarchical problem has no public way to clear these.
        problem._abstract_tasks, problem._methods = OrderedDict((task.name, task) for task in tasks), methods
        problem._initial_task_network = htn.TaskNetwork(environment)
        problem.task_network.add_subtask(htn.Subtask(tasks[-1], ident="root", _env=environment))
