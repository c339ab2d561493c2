"""The forward filter over a hierarchy, which takes one observation at a time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.runtime.plans._chart import Chart
from plansight.runtime.plans._intents import Decider
from plansight.runtime.plans.estimates import Estimates
from plansight.runtime.plans.observers import Glimpse
from plansight.support.arrays import Floats, Ints

SMALL_RULES, SMALL_GRAPH = 5000, 5000


class Ends(NamedTuple):
    """The ways in which a plan may finish. Weights are logarithms."""

    complete: bool
    lost: float  # Roughly, the weight of those that were not found.
    labels: Ints
    tags: Ints  # The first action on the way, where that was asked for; -1 if there is none.
    steps: Ints
    weights: Floats
    bests: Floats


class Filter:
    """`miss` is the usual probability of an unseen action, and `turns` bounds the work for each observation.

    Filters that share a `progression` number their labels alike. Without `sharing`, equal networks merge whenever they
    began, so the work for an observation is bounded by the size of the graph.
    """

    def __init__(
        self,
        estimates: Estimates,
        progression: Progression,
        depth: int,
        miss: float,
        turns: int,
        sharing: bool = True,
        recording: bool = False,
    ) -> None:
        self.estimates, self.miss, self.turns = estimates, miss, turns
        self.outline = estimates.outline(miss)
        self.chart = Chart(progression, depth, self.outline.traits, sharing, recording=recording)

    @cached_property
    def decider(self) -> Decider:
        """It is kept, since its tables grow with all the labels that have been met."""
        return Decider(self.chart.progression, self.estimates.chances)

    def see(self, glimpse: Glimpse) -> bool:
        """Whether anything can explain the observations so far."""
        chart, outline = self.chart, self.estimates.outline(glimpse.miss) if glimpse.miss > self.miss else self.outline
        lead = outline.lead(glimpse.scan)
        chart.advance(lead, lead, glimpse.stay, glimpse.rest, glimpse.miss, self.turns)
        if glimpse.score is not None and chart.n_items:
            states, places = np.unique(chart.states(), return_inverse=True)
            chart.weigh(glimpse.score(chart.progression.packed_states(states))[places])
        return chart.n_items > 0

    def ends(self, frame: int, turns: int, blind: bool = False, tagging: bool = False, floor: float = -np.inf) -> Ends:
        """After so many observations, by actions that are missed; or if `blind`, by any. Ways that seem to have a log
        weight below `floor` are left out."""
        miss = 1.0 if blind else self.miss
        complete, rows = self.chart.finish(frame, self.outline.nothing, miss, tagging, turns, floor)
        labels, tags, steps = rows[:, :3].T.astype(np.int32, order="C")
        return Ends(complete, self.chart.lost, labels, tags, steps, rows[:, 3], rows[:, 4])

    def done(self, frame: int, turns: int) -> float:
        """The logarithm of the weight with which the plan ends there, with no further action."""
        rows = self.chart.finish(frame, self.outline.nothing, 0.0, False, turns)[1]
        return float(np.logaddexp.reduce(rows[:, 3], initial=-np.inf))

    def foresee(self, frame: int, turns: int) -> tuple[bool, Floats]:
        """The logarithm of each action's weight as the next one, with what follows it estimated."""
        anything = self.estimates.outline(0.0).anything
        return self.chart.foresee(frame, anything, anything, turns)


def small_graph(model: HierarchicalModel) -> Graph | None:
    """The graph, if it is quick to build."""
    return model.graph_or_none(SMALL_GRAPH) if len(model.hierarchy.guards) <= SMALL_RULES else None
