"""Following the plans of a hierarchy or a grammar: by its chart, beside what follows the state."""

from collections.abc import Mapping
from typing import Any

from plansight.api.live.following import SHARED, Follow, Following
from plansight.api.recognition.hierarchies import checked_depth
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.runtime.live.entries import StreamEntry
from plansight.runtime.live.estimate import Findings
from plansight.runtime.live.hierarchy import ChartFollower
from plansight.runtime.plans import accounts
from plansight.runtime.plans.filtering import small_graph
from plansight.runtime.plans.observers import Rates
from plansight.support.checks import require_options


class PlanFollowing(Following):
    FAULTS = accounts.FAULTS
    model: HierarchicalModel

    def __init__(self, model: Model, lag: int, recover: bool, strict: bool, options: Mapping[str, Any]) -> None:
        super().__init__(model, lag, recover, strict, options)
        known = (*SHARED, *Rates._fields, "depth", "weights")
        require_options(options, known, "for a hierarchy or a grammar, live tracking")
        self.model = self.model.weighted(options.get("weights"))
        self.depth = checked_depth(options.get("depth", 1))
        self.faults = accounts.Watcher.given(self.observed, options)

    def _graph(self, kind: str) -> Graph | None:
        if kind == "states":
            return self.model.graph()
        return small_graph(self.model) if self.model.n_atoms else None

    def _frames(self, graph: Graph | None) -> Follow:
        plans, states = self._chart(), super()._frames(graph)
        return lambda seen: plans.see_frame(seen, states(seen))

    def _actions(self, graph: Graph | None) -> Follow:
        begin = super()._actions
        plans, states = self._chart(), begin(graph)

        def follow(entry: StreamEntry) -> Findings:
            nonlocal states
            if not (found := plans.see_action(entry, states(entry))).resumed:
                return found
            states = begin(graph)  # A new plan has begun.
            *_, last = map(states, plans.opening)
            return found._replace(places=last.places, probabilities=last.probabilities)

        return follow

    def _chart(self) -> ChartFollower:
        return ChartFollower(self.model, self.depth, self.faults, self.beam, self.recover)
