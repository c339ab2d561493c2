"""Whether a plan solves a hierarchical problem: its actions apply, reach the goal, and carry out the initial tasks."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from plansight.compiler.grounder.grounding import ground
from plansight.compiler.model import Model
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.files import PathLike, write_atomically
from plansight.grammar.lifted import ROOT, TRUE, Htn, Literal, Method
from plansight.grammar.names import format_name
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.plans import validation
from plansight.runtime.plans.checking import Checker, Fault
from plansight.runtime.plans.decomposition import Parser, Stop
from plansight.runtime.plans.ipc import Written, format_ipc
from plansight.runtime.plans.trees import Derivation
from plansight.runtime.results import Record, plain


@dataclass(frozen=True)
class Solution(validation.Verdict):
    """A verdict with, for a valid plan, its decomposition: as a `tree`, and as text in the IPC 2020 format."""

    tree: Record | None = field(default=None, repr=False)
    decomposition: str | None = field(default=None, repr=False)

    def to_dict(self) -> dict[str, Any]:
        return {key.name: plain(getattr(self, key.name)) for key in fields(self)}

    def write_plan(self, path: PathLike) -> None:
        """Write `decomposition`."""
        if self.decomposition is None:
            raise InputError("the plan is not valid, so it has no decomposition to write")
        with write_atomically(path) as file:
            file.write(self.decomposition)


def validate(model: HierarchicalModel, steps: Sequence[Entry], written: Written | None = None) -> Solution:
    """Checks the decomposition in `written` if it has one, and otherwise looks for one."""
    numbers = {words: model.actions.find(words) for words in {step.words for step in steps}}
    ran = validation.validate(model, steps)
    if ran.step is not None and numbers[steps[ran.step - 1].words] is None and model.lifted.htn:
        ran = validation.validate(_able_to_do(model, steps), steps)
    if not ran:
        return Solution(ran.valid, ran.reason, ran.step, ran.cost, ran.length)
    actions = np.array([-1 if (number := numbers[step.words]) is None else number for step in steps], np.int32)
    found: Derivation | Fault
    if written is not None and written.root is not None:
        method, checker = "checking", Checker(model, written, actions)
        found = checker.check() or Derivation(model, *checker.tree())
    else:
        method, events = "parsing", Parser(model, actions).parse()
        found = _fault(events, steps) if isinstance(events, Stop) else Derivation.replay(model, events)
    if isinstance(found, Fault):
        return Solution(False, found.reason, found.step, ran.cost, ran.length, method)
    return Solution(True, None, None, ran.cost, ran.length, method, True, found.tree(), format_ipc(found))


def _able_to_do(model: HierarchicalModel, steps: Sequence[Entry]) -> Model:
    """A model with the plan's actions, which pruning may have taken from the problem's own."""
    problem = model.lifted
    arities = {schema.name: len(schema.parameters) for schema in problem.schemas}
    names = {
        s.words
        for s in steps
        if arities.get(s.words[0]) == len(s.words) - 1 and problem.objects.keys() >= {*s.words[1:]}
    }
    task = Literal(" any", ())
    methods = tuple(Method("", (), task, TRUE, (Literal(words[0], words[1:]),), ()) for words in sorted(names))
    htn = Htn({task.predicate: ()}, methods, Method(ROOT, (), Literal(ROOT, ()), TRUE, (task,), ()))
    able = Model(model.origin, ground(problem._replace(htn=htn)))
    able.lifted = problem
    return able


def _fault(stop: Stop, steps: Sequence[Entry]) -> Fault:
    expected = ", ".join(stop.expected[:3]) + ", ..." * (len(stop.expected) > 3)
    if stop.n_actions == len(steps):
        going = f"; it could go on with {expected}" if expected else ""
        return Fault(f"there is no decomposition: the plan ends before the initial tasks are done{going}")
    step = steps[stop.n_actions]
    if not stop.sure:  # That there is none is proved, but not where the fault lies.
        return Fault(f"there is no decomposition; the ways that were tried stop at step {stop.n_actions + 1}")
    going = f"they go on with {expected}" if expected else "they allow no further action"
    said = f"there is no decomposition: the initial tasks cannot come to this action here; {going}"
    return Fault(
        f"{validation.place_of(stop.n_actions + 1, step)}, {format_name(step.words)}: {said}", stop.n_actions + 1
    )
