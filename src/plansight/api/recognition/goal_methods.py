"""Choosing how to recognise a PDDL goal, and running the methods that need no state graph."""

from functools import cached_property

import numpy as np

from plansight import limits
from plansight.api.observations.gathering import Seen
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError, LimitError
from plansight.grammar.names import split_name
from plansight.runtime.alignment.trace import Trace
from plansight.runtime.evidence.actions import ActionEvidence, from_log
from plansight.runtime.evidence.meaning import Interpreter
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.goals import baselines, exact, relaxed
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.goals.layers import lay_out
from plansight.runtime.goals.prospect import Prospect
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.recognition import Recognition
from plansight.support.arrays import Floats
from plansight.support.checks import require_choice

METHODS = (exact.METHOD, relaxed.METHOD, *baselines.METHODS)
ALIASES = {"exact": exact.METHOD, "landmarks": "landmark-uniqueness", "landmark": "landmark-uniqueness"}

# The most states worth listing. Gaps and uncertain actions spread the belief over the whole graph many times a step;
# frames do so once; an unbroken log never does.
FOR_GAPS, FOR_FRAMES, FOR_UNBROKEN, FOR_PLANS = 5_000, 500_000, 100_000, 300_000
USUAL_GOALS = 20  # With more, fewer states are.


def named(method: str | None, options: list[str]) -> str | None:
    """The method that the user has asked for, by name or by giving `options` that only inverse planning has."""
    if method is None:
        return exact.METHOD if options else None
    name = ALIASES.get(str(method).lower(), str(method).lower())
    require_choice("method", name, METHODS, "for a PDDL model")
    for option in options if name != exact.METHOD else ():
        if (name, option) != (baselines.COST_DIFFERENCE, "beta"):
            raise InputError(f"the method {name} has no {option}; leave out one of them, or choose {exact.METHOD}")
    return name


def whole_graph(model: Model) -> Graph:
    try:
        return model.graph()
    except LimitError as error:
        advice = "with actions or atoms, and no agent or its parameters, goals are recognised at any size"
        raise LimitError(f"inverse planning needs the state graph, but {error}; {advice}") from None


class GroundMethods:
    """The goals on the ground model. Sequences share what is worked out for the first."""

    def __init__(self, goals: Goals) -> None:
        self.goals, self.model = goals, goals.model

    @cached_property
    def relaxation(self) -> Relaxation:
        return Relaxation(self.goals)

    @cached_property
    def prospect(self) -> Prospect:
        return Prospect(self.relaxation)

    def choose(self, seen: Seen, interpret: Interpreter, observed: str | None) -> str:
        if not isinstance(seen, ActionEvidence):
            small = self._graph(FOR_FRAMES) is not None or interpret.kind_of(seen) == "states"
        elif seen.names is None:
            small = self._graph(FOR_GAPS if observed in (None, "gaps") else FOR_UNBROKEN) is not None
        else:
            unbroken = observed != "gaps" and self._is_unbroken(seen)
            small = self._graph(FOR_UNBROKEN if unbroken else FOR_GAPS) is not None
        return exact.METHOD if small else relaxed.METHOD

    def from_actions(
        self, method: str, prior: Floats, seen: ActionEvidence, observed: str | None, beta: float | None
    ) -> Recognition:
        if method == relaxed.METHOD:
            return relaxed.recognise(self.prospect, prior, seen, observed)
        graph = self._graph(FOR_UNBROKEN) if method == baselines.COST_DIFFERENCE else None
        layers = None if graph is None else lay_out(graph, self.goals)
        return baselines.recognise(method, self.relaxation, layers, prior, seen, 1.0 if beta is None else beta)

    def from_trace(self, prior: Floats, trace: Trace) -> Recognition:
        """The trace's actions are a log. Frames may have hidden some, so it is read as one with gaps."""
        first = None if trace.states[0] == self.model.initial_state else self.model.pack(trace.states[0])
        prospect = self.prospect if first is None else Prospect(Relaxation(self.goals, first))
        log = from_log(self.model.actions, [Entry(split_name(action)) for action in trace.plan if action])
        counts = np.cumsum([0, *(len(gap or ()) for gap in trace.actions)])
        found = {"anomalies": lambda: trace.anomalies, "states": trace.states, "confidence": trace.confidence}
        return relaxed.recognise(prospect, prior, log, "gaps", counts, **found)

    def _graph(self, most: int) -> Graph | None:
        most = most * USUAL_GOALS // max(USUAL_GOALS, len(self.goals))
        return self.model.graph_within(min(most, limits.GOAL_CELLS.value // len(self.goals) - 1))

    def _is_unbroken(self, log: ActionEvidence) -> bool:
        state = self.model.packed_initial_state
        for action in np.ravel(log.actions).tolist():
            if (step := self.relaxation.after(state, action)) is None:
                return False
            state = step.state
        return True
