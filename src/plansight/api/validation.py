"""Validating a plan, in any of the forms that users have it in."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from plansight.api.models import ModelLike, compile, parts_of
from plansight.api.unified import is_up, respelt
from plansight.compiler.model import Model
from plansight.compiler.sentences.model import GrammarModel
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError, counted
from plansight.files import PathLike, protect, read_text, suffixes
from plansight.grammar.names import split_name

if TYPE_CHECKING:
    from plansight.runtime.evidence.plan_file import Entry
    from plansight.runtime.plans.ipc import Written
    from plansight.runtime.plans.validation import Verdict


def validate(model: ModelLike, plan: Any, *, plan_out: PathLike | None = None) -> "Verdict":
    """Run a plan, and say whether it reaches the goal. It is a file, a list of actions, a trace or unified-planning's.

    For an HDDL model it must also carry out the initial tasks. A file in the IPC 2020 format has its decomposition
    checked, and for any other plan one is found. `plan_out` is a file to write a valid plan to, in that format.

    >>> validate("blocks", ["(pick-up a)", "(pick-up b)"]).reason
    'step 2, (pick-up b): its precondition fails: (handempty) is false'
    """
    protect([*parts_of(model), plan], plan_out)
    if is_up(plan):
        from plansight.api.unified import plans
        from plansight.grammar.unified.problems import Reading

        verdict = plans.validate(Reading(model) if is_up(model) else compile(model), plan)
    else:
        verdict = _validate(compiled := compile(model), respelt(compiled, plan))
    if plan_out is not None:
        from plansight.runtime.plans.solutions import Solution

        if not isinstance(verdict, Solution):
            raise InputError("only the plan of an HDDL model has a decomposition to write, and this model is PDDL")
        if verdict:
            verdict.write_plan(plan_out)
    return verdict


def _validate(compiled: Model, plan: Any) -> "Verdict":
    from plansight.runtime.plans import validation

    if not isinstance(compiled, HierarchicalModel):
        return validation.validate(compiled, read_steps(plan))
    from plansight.runtime.plans import solutions

    if not isinstance(plan, str | os.PathLike):
        if isinstance(compiled, GrammarModel):
            listed = plan.get("actions", plan) if isinstance(plan, Mapping) else plan
            plan = compiled.respell(list(listed) if isinstance(listed, Iterable) else listed)
        return solutions.validate(compiled, read_steps(plan))
    text = read_text(plan)
    if isinstance(compiled, GrammarModel) and text and (sentence := compiled.read_sentence(text)):
        return solutions.validate(compiled, read_steps([words[0] for words, _ in sentence]))
    return solutions.validate(compiled, *parse_decomposed(text, str(plan)))


def read_steps(plan: Any) -> "list[Entry]":
    """From a file, a list of actions, a trace, or what `sample` returns."""
    from plansight.runtime.evidence.plan_file import Entry

    if isinstance(plan, str | os.PathLike):
        return _parse_steps(read_text(plan), str(plan))
    plan = plan.get("actions", plan) if isinstance(plan, Mapping) else plan
    plan = getattr(plan, "plan", plan)
    steps = []
    for number, action in enumerate(plan if isinstance(plan, Iterable) else [plan]):
        if action is None and plan is not None:
            raise InputError(f"after {counted(number, 'action')}, the plan has a gap that no action bridges")
        if not isinstance(action, str) or not (words := split_name(action)):
            raise InputError(f"a plan is a file or a list of actions such as '(stack a b)', and {action!r} is not one")
        steps.append(Entry(words))
    return steps


def parse_decomposed(text: str, file: str) -> "tuple[list[Entry], Written | None]":
    """The steps; and the decomposition, if the text is in the IPC 2020 format."""
    from plansight.runtime.plans.ipc import parse_ipc

    written = parse_ipc(text, file)
    return written.steps if written else _parse_steps(text, file), written


def _parse_steps(text: str, file: str) -> "list[Entry]":
    from plansight.runtime.evidence.plan_file import parse_plan

    if not file.lower().endswith(suffixes.TABLES + suffixes.JSON):
        return parse_plan(text, file)
    from plansight.runtime.evidence.logs import log_as_plan

    return log_as_plan(text, file)
