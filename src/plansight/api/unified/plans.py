"""Validating unified-planning's plans, and making them."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from unified_planning import model as up
from unified_planning.plans import HierarchicalPlan, Plan, SequentialPlan

from plansight.api import models
from plansight.api.unified.decompositions import Binder, Part, Tree, read_tree, write_tree
from plansight.api.unified.links import Link, compile_reading, link_of, names_of, source_of
from plansight.api.unified.spelling import instances_of, plan_in, words_of
from plansight.api.validation import parse_decomposed, read_steps
from plansight.compiler.model import Model
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.files import read_text
from plansight.grammar.lifted import Literal, Problem, join
from plansight.grammar.names import format_name
from plansight.grammar.unified.names import Names
from plansight.grammar.unified.networks import in_order
from plansight.grammar.unified.problems import Reading
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.plans import ipc, solutions, validation


class _Misshapen(Exception):
    """A decomposition's identifiers or parameters are not those of its method."""


def validate(model: Model | Reading, plan: Any) -> validation.Verdict:
    """Of a problem that is not compiled yet, only the plan's actions are ground, unless it has a hierarchy."""
    instances = instances_of(plan := plan_in(plan))
    names = model.names if isinstance(model, Reading) else names_of(model)
    steps = [Entry(words_of(names, instance)) for instance in instances]
    if isinstance(model, Reading):
        model = compile_reading(model) if model.lifted.htn else _compile_for(model, steps)
    if not isinstance(model, HierarchicalModel):
        return validation.validate(model, steps)
    if not isinstance(plan, HierarchicalPlan):
        return solutions.validate(model, steps)
    try:
        tree = _read(source := source_of(model), names, plan, instances)
    except _Misshapen as fault:
        return solutions.Solution(False, str(fault), None, None, len(steps), "checking")
    verdict = solutions.validate(model, steps, tree.written)
    if verdict and source is None:  # Without the problem, nothing says which initial task an identifier means.
        return verdict
    if (found := Binder(model, tree.written, tree.arguments).bind() if verdict else verdict) is None:
        return verdict
    if tree.guessed and not _is_totally_ordered(model.lifted) and verdict.method == "checking":
        raise InputError(
            "the decomposition does not say which of several equal actions it means; "
            "give it the plan's own ActionInstance objects, or validate the action_plan alone"
        )
    reason = str(found.reason).replace(" (line 0)", "")
    return solutions.Solution(False, reason, found.step, verdict.cost, verdict.length, verdict.method)


def convert(model: Any, plan: Any) -> Any:
    if isinstance(model, up.Problem) and not hasattr(model, "task_network"):  # The names are all that is needed.
        compiled, link = None, Link(model, Names.of_problem(model))
    else:
        link = link_of(compiled := models.compile(model))
    if isinstance(plan := plan_in(plan), Plan):
        plan = [format_name(words_of(link.names, instance)) for instance in instances_of(plan)]
    steps, written = _steps(plan)
    instances = [link.instance(step.words) for step in steps]
    if isinstance(compiled, HierarchicalModel) and (verdict := solutions.validate(compiled, steps, written)):
        written = ipc.parse_ipc(str(verdict.decomposition), "the plan")
        assert written is not None
        return write_tree(link, compiled, written, instances)
    return SequentialPlan(instances, link.problem.environment)


def _steps(plan: Any) -> tuple[list[Entry], ipc.Written | None]:
    if isinstance(plan, str | os.PathLike):
        return parse_decomposed(read_text(plan), str(plan))
    text = getattr(plan, "decomposition", None)  # A verdict's.
    return parse_decomposed(text, "the plan") if isinstance(text, str) else (read_steps(plan), None)


def _compile_for(reading: Reading, steps: Sequence[Entry]) -> Model:
    lifted, schemas, facts = reading.lifted, [], {}
    planned: dict[tuple[str, int], dict[tuple[str, ...], None]] = {}
    for step in steps:
        if all(word in lifted.objects for word in step.words[1:]):
            planned.setdefault((step.words[0], len(step.words) - 1), {})[step.words[1:]] = None
    for schema in lifted.schemas:
        wanted = Literal(format_name(["planned", schema.name]), schema.parameters)
        facts[wanted.predicate] = list(planned.get((schema.name, len(schema.parameters)), ()))
        schemas.append(schema._replace(precondition=join(False, [wanted, schema.precondition])))
    model = Model.from_lifted(lifted._replace(schemas=tuple(schemas), facts={**lifted.facts, **facts}), reading.texts)
    model.lifted = lifted
    return model


def _read(source: Any, names: Names, plan: Any, instances: list[Any]) -> Tree:
    identifiers: dict[int, list[str]] = {}

    def children(network: Any, title: str, given: Mapping[str, Any]) -> dict[str, Any]:
        if id(network) not in identifiers:
            identifiers[id(network)] = [subtask.identifier for subtask in in_order(network)[0]]
        if set(wanted := identifiers[id(network)]) != set(given):
            raise _Misshapen(f"{title} has the subtasks [{', '.join(wanted)}], but is given [{', '.join(given)}]")
        return {identifier: given[identifier] for identifier in wanted}

    def describe(instance: Any) -> Part:
        method, arguments = instance.method, tuple(map(names.of_constant, instance.parameters))
        if len(arguments) != len(method.parameters):
            raise _Misshapen(
                f"the method '{method.name}' has {len(method.parameters)} parameters, not {len(arguments)}"
            )
        binding = {parameter.name: word for parameter, word in zip(method.parameters, arguments, strict=True)}
        task = method.achieved_task
        words = (names.ours("actions", task.task.name), *(binding[parameter.name] for parameter in task.parameters))
        below = children(method, f"the method '{method.name}'", instance.decomposition.subtasks)
        return Part(words, names.ours("methods", method.name), below, arguments)

    tops = plan.decomposition.subtasks
    tops = tops if source is None else children(source.task_network, "the initial network", tops)
    return read_tree(Part((), None, tops), instances, partial(words_of, names), describe)


def _is_totally_ordered(problem: Problem) -> bool:
    methods = (*problem.htn.methods, problem.htn.root) if problem.htn else ()
    return all(method.is_sequence for method in methods)
