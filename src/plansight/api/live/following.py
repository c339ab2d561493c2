"""Choosing what follows the state of a stream. `goals` and `plans` add what follows the intents.

Each kind of follower is imported when it is needed, since most streams need one alone.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from plansight.api.alignment.verbs import find_start
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.evidence.actions import require_observed
from plansight.runtime.live.entries import ActionStream
from plansight.runtime.live.estimate import Findings
from plansight.runtime.live.graph_filter import GraphFilter
from plansight.support.checks import require_count, require_probability

if TYPE_CHECKING:
    from plansight.runtime.live.listed import Seeking
    from plansight.runtime.live.unlisted import UnlistedActions, UnlistedAtoms

Follow: TypeAlias = Callable[[Any], Findings]  # From a frame's evidence, or None.

SHARED = ("start", *Given._fields, "observed", "noise", "beam")


def following_for(model: Model, lag: int, recover: bool, strict: bool, options: Mapping[str, Any]) -> "Following":
    if model.grounded.hierarchy is not None:
        from plansight.api.live.plans import PlanFollowing

        return PlanFollowing(model, lag, recover, strict, options)
    if options.keys() - SHARED:
        from plansight.api.live.goals import GoalFollowing

        return GoalFollowing(model, lag, recover, strict, options)
    return Following(model, lag, recover, strict, options)


class Following:
    """The options, checked once. `begin` makes the filters for a stream of one kind."""

    FAULTS: tuple[str, ...] = ("noise",)  # The options that only a stream of actions has.

    def __init__(self, model: Model, lag: int, recover: bool, strict: bool, options: Mapping[str, Any]) -> None:
        self.model, self.lag, self.recover, self.strict, self.options = model, lag, recover, strict, options
        self.given, self.start = Given(*map(options.get, Given._fields)), options.get("start")
        self.observed, self.noise = options.get("observed"), options.get("noise")
        require_observed(self.observed)
        require_probability("noise", self.noise)
        self.given.check()
        self.beam = None if "beam" not in options else require_count("beam", options["beam"])
        if self.observed == "whole":
            raise InputError("a live stream is never whole; observed may be prefix or gaps")

    def guess(self, kind: str | None) -> str:
        """What a stream is taken to be of, until a frame shows."""
        return kind or ("actions" if self._of_actions() else "atoms")

    def check(self, kind: str) -> None:
        if kind == "actions" and (self.given.skip, self.given.weight) != (None, None):
            raise InputError("skip and weight are about frames; for actions there are observed and noise")
        if kind != "actions" and (stray := self._of_actions()):
            raise InputError(f"{stray} is about actions; for states and atoms there are stay, skip, clip and weight")

    def begin(self, kind: str) -> Follow:
        graph = self._graph(kind)
        if kind != "actions":
            return self._frames(graph)
        entries, follow = ActionStream(self.model.n_actions, self.given.stay, self.strict), self._actions(graph)
        return lambda seen: follow(entries.add(seen))

    def _of_actions(self) -> str | None:
        gaps = "observed" if self.observed == "gaps" else None
        return next((name for name in self.FAULTS if name in self.options), gaps)

    def _graph(self, kind: str) -> Graph | None:
        """None if it is not worth listing."""
        if kind == "states":
            return self.model.graph()
        if kind == "atoms":
            return None if self.beam else self.model.graph_if_worth_listing()
        from plansight.api.recognition.goal_methods import FOR_UNBROKEN

        return self.model.graph_if_worth_listing(FOR_UNBROKEN)

    def _frames(self, graph: Graph | None) -> Follow:
        return self._beam().see if graph is None else self._filter(graph).see

    def _actions(self, graph: Graph | None) -> Follow:
        return self._applying().see if graph is None else self._listed_actions(graph, None)

    def _start(self, default: str) -> Any:
        return default if self.start is None else self.start

    def _filter(self, graph: Graph) -> GraphFilter:
        return GraphFilter(graph, find_start(graph, self._start("any")), self.given, self.lag, self.recover)

    def _beam(self) -> "UnlistedAtoms":
        from plansight.api.alignment.on_demand import first_state
        from plansight.runtime.live.unlisted import UnlistedAtoms

        return UnlistedAtoms(self.model, first_state(self.model, self.start), self.given, self.lag, self.beam)

    def _listed_actions(self, graph: Graph, seeking: "Seeking | None") -> Follow:
        from plansight.runtime.goals.aligning import aimless
        from plansight.runtime.live.listed import ListedActions
        from plansight.runtime.live.pursuit import Pursuit

        scout = Pursuit(aimless(graph, find_start(graph, self._start("init"))), self.lag)
        return ListedActions(scout, seeking, self.observed == "gaps", self.noise, self.recover).see

    def _applying(self) -> "UnlistedActions":
        from plansight.api.alignment.on_demand import first_state
        from plansight.runtime.live.unlisted import UnlistedActions

        if (first := first_state(self.model, self._start("init"))) is None:
            raise InputError("without a state graph, actions are followed from 'init' or from a state's atoms")
        return UnlistedActions(self.model, first, self.lag, self.recover)
