"""Choosing what follows a stream: one filter for the state, and beside it one for the intents."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from plansight.api.alignment import on_demand
from plansight.api.alignment.verbs import find_start
from plansight.api.recognition import goal_methods, goals
from plansight.api.recognition.hierarchies import checked_depth
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.compiler.search import WORTH_LISTING
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.goals import exact
from plansight.runtime.goals.aligning import aimless
from plansight.runtime.live import listed, unlisted
from plansight.runtime.live.entries import Entries
from plansight.runtime.live.estimate import Step
from plansight.runtime.live.hierarchy import Plans
from plansight.runtime.live.pursuit import Pursuit
from plansight.runtime.live.relaxed import Scoring
from plansight.runtime.live.walker import Walker
from plansight.runtime.plans import accounts
from plansight.runtime.plans.filtering import small_graph
from plansight.runtime.plans.observers import Rates
from plansight.support.checks import require_count, require_options

Follow: TypeAlias = Callable[[Any], Step]  # From a frame's evidence, or None.

SHARED = ("start", *Given._fields, "observed", "noise", "beam")
OF_AGENTS = [name for name in goals.OPTIONS if name not in ("goals", "start")]


class Following:
    """The options, checked once. `begin` makes the filters for a stream of one kind."""

    def __init__(self, model: Model, lag: int, recover: bool, strict: bool, options: Mapping[str, Any]) -> None:
        self.lag, self.recover, self.strict, self.options = lag, recover, strict, options
        self.given, self.start = Given(*map(options.get, Given._fields)), options.get("start")
        self.watcher = exact.Watcher(options.get("observed"), options.get("noise"), self.given)
        self.beam = None if "beam" not in options else require_count("beam", options["beam"])
        if self.watcher.observed == "whole":
            raise InputError("a live stream is never whole; observed may be prefix or gaps")
        self.actor = self.faults = None
        if isinstance(model, HierarchicalModel):
            known = (*SHARED, *Rates._fields, "depth", "weights")
            require_options(options, known, "for a hierarchy or a grammar, live tracking")
            model = model.weighted(options.get("weights"))
            self.depth = checked_depth(options.get("depth", 1))
            self.faults = accounts.Watcher.given(self.watcher.observed, options)
        else:
            require_options(options, (*SHARED, "goals", *OF_AGENTS), "for a PDDL model, live tracking")
            if "goals" in options:
                self.actor = goals.Actor(model, **{name: options.get(name) for name in goals.OPTIONS})
            elif stray := next((name for name in OF_AGENTS if name in options), None):
                raise InputError(f"{stray} is about goals; list the candidates with --goals FILE (goals= in Python)")
        self.model = model

    def guess(self, kind: str | None) -> str:
        """What a stream is taken to be of, until a frame shows."""
        return kind or ("actions" if self._of_actions() else "atoms")

    def check(self, kind: str) -> None:
        if kind == "actions" and (self.given.skip, self.given.weight) != (None, None):
            raise InputError("skip and weight are about frames; for actions there are observed and noise")
        if kind != "actions" and (stray := self._of_actions()):
            raise InputError(f"{stray} is about actions; for states and atoms there are stay, skip, clip and weight")

    def begin(self, kind: str) -> Follow:
        graph, plans = self._graph(kind), None
        if isinstance(self.model, HierarchicalModel) and self.faults is not None:
            plans = Plans(self.model, self.depth, self.faults, self.beam, self.recover)
        return self._actions(graph, plans) if kind == "actions" else self._frames(graph, plans)

    def _of_actions(self) -> str | None:
        gaps = "observed" if self.watcher.observed == "gaps" else None
        return next((name for name in accounts.FAULTS if name in self.options), gaps)

    def _graph(self, kind: str) -> Graph | None:
        """None if it is not worth listing."""
        model = self.model
        if kind == "states" or any(name in self.options for name in OF_AGENTS if name != "prior"):
            return goal_methods.whole_graph(model) if self.actor else model.graph()
        if isinstance(model, HierarchicalModel):
            return small_graph(model) if model.n_atoms else None
        if self.beam and kind == "atoms":
            return None
        most = goal_methods.FOR_UNBROKEN if kind == "actions" else WORTH_LISTING
        return model.graph_if_worth_listing(most)

    def _seeking(self, start: Any) -> listed.Seeking | None:
        if self.actor is None:
            return None
        self.actor.start = start
        return listed.Seeking(Pursuit(self.actor.seeker(None), self.lag), self.recover)

    def _actions(self, graph: Graph | None, plans: Plans | None) -> Follow:
        entries = Entries(self.model.n_actions, self.given.stay, self.strict)
        states = self._acting(graph)

        def follow(seen: Any) -> Step:
            nonlocal states
            step = states(entry := entries.add(seen))
            if plans is not None and (step := plans.see_action(entry, step)).resumed:  # A new plan has begun.
                states = self._acting(graph)
                *_, last = map(states, plans.opening)
                return step._replace(places=last.places, probabilities=last.probabilities)
            return step

        return follow

    def _acting(self, graph: Graph | None) -> Follow:
        model, start = self.model, "init" if self.start is None else self.start
        if graph is not None:
            scout = Pursuit(aimless(graph, find_start(graph, start)), self.lag)
            return listed.Actions(scout, self._seeking(start), self.watcher, self.recover).see
        if (first := on_demand.first_state(model, start)) is None:
            raise InputError("without a state graph, actions are followed from 'init' or from a state's atoms")
        states = unlisted.Actions(model, first, self.lag, self.recover)
        if self.actor is None:
            return states.see
        scoring = Scoring(self.actor.candidates, self.actor.chances, first, self.watcher.observed != "gaps")
        return lambda entry: scoring.see(states.see(entry), states.done)

    def _frames(self, graph: Graph | None, plans: Plans | None) -> Follow:
        if graph is None:
            return self._unlisted_frames(plans)
        start = "any" if self.start is None else self.start
        walker = Walker(graph, find_start(graph, start), self.given, self.lag, self.recover)
        states = listed.Frames(walker, self._seeking(start))

        def follow(seen: Any) -> Step:
            step = states.see(seen and _over(seen, graph))
            return step if plans is None else plans.see_frame(seen, step)

        return follow

    def _unlisted_frames(self, plans: Plans | None) -> Follow:
        model, actor, scoring = self.model, self.actor, None
        states = unlisted.Atoms(model, on_demand.first_state(model, self.start), self.given, self.lag, self.beam)

        def follow(seen: Any) -> Step:
            nonlocal scoring
            if seen is not None and not isinstance(seen, AtomEvidence):
                raise InputError("this stream began with atoms on a model too large to list, and must go on with them")
            step = states.see(seen)
            if actor is None:
                return step if plans is None else plans.see_frame(seen, step)
            if scoring is None or states.begun:  # Plans are drawn from the state now.
                now = step.places[-1].state
                assert not callable(now)
                scoring = Scoring(actor.candidates, actor.chances, now, False)
            return scoring.see(step, states.done)

        return follow


def _over(seen: Evidence, graph: Graph) -> Evidence:
    if not isinstance(seen, AtomEvidence):
        return seen
    return AtomEvidence(seen.values, graph, seen.atoms, seen.groups, seen.clip, seen.leftover)
