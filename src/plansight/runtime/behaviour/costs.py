"""Optimal costs on the state graph."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from plansight.arrays import Flags, Floats, Ints
from plansight.compiler.graph import Graph
from plansight.runtime.behaviour import _costs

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
    if "reversed" not in graph.cache:
        graph.cache["reversed"] = Reversed(*_costs.reverse(graph.offsets, graph.targets))
    found: Reversed = graph.cache["reversed"]
    return found


def costs_to_go(graph: Graph, goals: Flags, prices: Floats | None = None) -> Floats:
    """From each state to the nearest of each row of `goals`, in their shape; infinite where there is no way.

    `prices` replaces the transitions' costs.
    """
    offsets, sources, edges = reversed_graph(graph)
    prices = graph.costs if prices is None else prices
    prices = prices[:1] if (prices == prices[:1]).all() else prices[edges]
    costs = np.where(goals, 0.0, np.inf)
    lower, rows = partial(_costs.lower, offsets, sources, prices), costs.reshape(-1, graph.n_states)
    if len(rows) > 1 and graph.n_transitions > SHARED:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lower, rows))
    else:
        for row in rows:
            lower(row)
    return costs


def costs_from(graph: Graph, starts: Floats, prices: Floats) -> Floats:
    """Of reaching each state, given what it costs to start in each."""
    costs = starts.copy()
    _costs.lower(graph.offsets, graph.targets, prices, costs)
    return costs
