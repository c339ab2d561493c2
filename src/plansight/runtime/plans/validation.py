"""Running a plan from the initial state."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from plansight.compiler import stepping
from plansight.compiler.model import Model
from plansight.grammar.names import format_name
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.plans.explanation import why_inapplicable, why_no_goal
from plansight.support.arrays import Words


@dataclass(frozen=True)
class Verdict:
    """Whether a plan solves the problem. It is true or false as `valid` is."""

    valid: bool
    reason: str | None  # None if the plan is valid.
    step: int | None  # The first action that fails, counting from 1; None if all apply.
    cost: float | None  # None if an action fails.
    length: int
    method: str = "simulation"
    exact: bool = True

    def __bool__(self) -> bool:
        return self.valid

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _repr_html_(self) -> str:
        from plansight.runtime.display import show_record

        shown = {key: getattr(self, key, None) for key in ("reason", "cost", "length", "tree")}
        return show_record("Valid plan" if self else "Invalid plan", shown)


def validate(model: Model, steps: Sequence[Entry]) -> Verdict:
    # Schemas that share a name make an action's outcome a choice, so this follows each state that may have come about.
    reached: list[tuple[float, Words]] = [(0.0, model.packed_initial_state)]
    for number, step in enumerate(steps, 1):
        outcomes = _outcomes(model, reached, model.actions.find(step.words))
        if not outcomes:
            place = place_of(number, step)
            why = why_inapplicable(model, step.words, reached[0][1])
            return Verdict(False, f"{place}, {format_name(step.words)}: {why}", number, None, len(steps))
        reached = outcomes
    solved = model.successors.satisfy(np.array([state for _, state in reached]), model.tables.goal)
    cost, state = reached[int(solved.argmax())]
    reason = None if solved.any() else f"the goal is not reached: {why_no_goal(model, state)}"
    return Verdict(reason is None, reason, None, int(cost) if cost.is_integer() else cost, len(steps))


def place_of(number: int, step: Entry) -> str:
    return f"step {number}" + (f" (line {step.line})" if step.line not in (None, number) else "")


def _outcomes(model: Model, reached: list[tuple[float, Words]], action: int | None) -> list[tuple[float, Words]]:
    """The distinct states that the action leads to, cheapest first."""
    found = [
        (cost + outcome.cost, outcome.state)
        for cost, state in reached
        for outcome in stepping.outcomes(model.tables, model.successors, state, action)
    ]
    if len(found) < 2:
        return found
    distinct: dict[bytes, tuple[float, Words]] = {}
    for cost, state in sorted(found, key=lambda outcome: outcome[0]):
        distinct.setdefault(state.tobytes(), (cost, state))
    return list(distinct.values())
