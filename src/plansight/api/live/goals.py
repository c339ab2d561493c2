"""Following the goals of a PDDL model: jointly with the state on a graph, and else by relaxed plans."""

from collections.abc import Mapping
from typing import Any

from plansight.api.live.following import SHARED, Follow, Following
from plansight.api.recognition import goal_methods, goals
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.runtime.live.estimate import Findings
from plansight.runtime.live.listed import ListedFrames, Seeking
from plansight.runtime.live.pursuit import Pursuit
from plansight.runtime.live.relaxed import Scoring
from plansight.support.checks import require_options

OF_AGENTS = [name for name in goals.OPTIONS if name not in ("goals", "start")]


class GoalFollowing(Following):
    def __init__(self, model: Model, lag: int, recover: bool, strict: bool, options: Mapping[str, Any]) -> None:
        super().__init__(model, lag, recover, strict, options)
        require_options(options, (*SHARED, "goals", *OF_AGENTS), "for a PDDL model, live tracking")
        if "goals" not in options:
            stray = next(name for name in OF_AGENTS if name in options)
            raise InputError(f"{stray} is about goals; list the candidates with --goals FILE (goals= in Python)")
        self.actor = goals.ActorOptions(model, **{name: options.get(name) for name in goals.OPTIONS})

    def _graph(self, kind: str) -> Graph | None:
        if kind == "states" or any(name in self.options for name in OF_AGENTS if name != "prior"):
            return goal_methods.whole_graph(self.model)
        return super()._graph(kind)

    def _frames(self, graph: Graph | None) -> Follow:
        if graph is not None:
            return ListedFrames(self._filter(graph), self._seeking("any")).see
        states, scoring = self._beam(), None

        def follow(seen: Any) -> Findings:
            nonlocal scoring
            found = states.see(seen)
            if scoring is None or states.begun:  # Plans are drawn from the state now.
                now = found.places[-1].state
                assert not callable(now)
                scoring = Scoring(self.actor.candidates, self.actor.chances, now, False)
            return scoring.see(found, states.done, states.likely)

        return follow

    def _actions(self, graph: Graph | None) -> Follow:
        if graph is not None:
            return self._listed_actions(graph, self._seeking("init"))
        states = self._applying()
        scoring = Scoring(self.actor.candidates, self.actor.chances, states.state, self.observed != "gaps")
        return lambda entry: scoring.see(states.see(entry), states.done)

    def _seeking(self, start: str) -> Seeking:
        self.actor.start = self._start(start)
        return Seeking(Pursuit(self.actor.seeker(None), self.lag), self.recover)
