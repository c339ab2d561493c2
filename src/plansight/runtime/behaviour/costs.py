"""Optimal costs on the state graph."""

from functools import partial
from typing import NamedTuple

import numpy as np

from plansight.compiler.graph import Graph
from plansight.runtime.behaviour import _costs
from plansight.runtime.threads import map_on_threads
from plansight.support.arrays import Flags, Floats, Ints
from plansight.support.caching import remembered

SHARED = 200_000  # Transitions, from which the goals are shared among threads.


class Reversed(NamedTuple):
    """The transitions into state `s` are `edges[offsets[s]:offsets[s + 1]]`, and come from the same of `sources`."""

    offsets: Ints
    sources: Ints
    edges: Ints


def mean_cost(costs: Floats) -> float:
    """Of the actions that cost anything."""
    return float(costs[costs > 0].mean()) if costs.any() else 1.0


def reversed_graph(graph: Graph) -> Reversed:
    return remembered(graph.cache, "reversed", lambda: Reversed(*_costs.reverse(graph.offsets, graph.targets)))


def costs_to_go(graph: Graph, goals: Flags, prices: Floats | None = None) -> Floats:
    """From each state to the nearest of each row of `goals`, in their shape; infinite where there is no way.

    `prices` replaces the transitions' costs.
    """
    offsets, sources, edges = reversed_graph(graph)
    prices = graph.costs if prices is None else prices
    prices = prices[:1] if (prices == prices[:1]).all() else prices[edges]
    costs = np.where(goals, 0.0, np.inf)
    lower = partial(_costs.lower, offsets, sources, prices)
    rows = costs.reshape(-1, graph.n_states)
    map_on_threads(lower, list(rows), None if graph.n_transitions > SHARED else 1)
    return costs


def costs_from(graph: Graph, starts: Floats, prices: Floats) -> Floats:
    """Of reaching each state, given what it costs to start in each."""
    costs = starts.copy()
    _costs.lower(graph.offsets, graph.targets, prices, costs)
    return costs
