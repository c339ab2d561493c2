"""A behaviour model that is small enough to lay out as tables."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.tasks.graph import TaskGraph
from plansight.runtime.behaviour._edges import Edges, random_walk
from plansight.support.arrays import Floats, Ints
from plansight.support.caching import remembered


class Timing(NamedTuple):
    """How frames relate to steps: T = stay·I + (1 − stay)·((1 − skip)·P + skip·P²), and evidence counts `weight`."""

    stay: float = 0.0
    skip: float = 0.0
    weight: float = 1.0


class Chain:
    """The matrix P, as the edges of each node in turn.

    `states` maps nodes to world states, where a node also holds something hidden. `labels` gives each edge the column
    of edge evidence that scores it.
    """

    def __init__(
        self,
        degrees: Ints,
        targets: Ints,
        probabilities: Floats,
        states: Ints | None = None,
        labels: Ints | None = None,
    ) -> None:
        self.degrees = degrees
        self.targets = targets
        self.probabilities = probabilities
        self.states = states
        self.labels = labels
        self.n_nodes = len(degrees)
        self.n_states = self.n_nodes if states is None else int(states.max(initial=-1)) + 1

    def __getstate__(self) -> dict[str, object]:
        """So that results can be returned from worker processes. The edges are laid out again there."""
        return {key: value for key, value in vars(self).items() if key not in ("forward", "backward")}

    @cached_property
    def forward(self) -> Edges:
        return Edges(self.n_nodes, self._sources(), self.targets, self.probabilities, self.labels)

    @cached_property
    def backward(self) -> Edges:
        """The edges of P transposed, on which the forward kernel is the backward one."""
        return Edges(self.n_nodes, self.targets, self._sources(), self.probabilities, self.labels)

    def _sources(self) -> Ints:
        return np.repeat(np.arange(self.n_nodes, dtype=np.int32), self.degrees)


def random_walker(graph: Graph) -> Chain:
    """Uniform over each state's distinct successors other than itself. A dead end stays.

    On the graph of a hierarchy, the walker is the actor who follows it, and stays once finished.
    """
    return remembered(
        graph.cache, "walker", lambda: _follower(graph) if isinstance(graph, TaskGraph) else _uniform(graph)
    )


def _uniform(graph: Graph) -> Chain:
    degrees, targets = random_walk(graph.offsets, graph.targets)
    return Chain(degrees, targets, np.repeat(1 / degrees, degrees))


def _follower(graph: TaskGraph) -> Chain:
    n, nodes = graph.n_states, np.arange(graph.n_states)
    staying = 1 - np.bincount(graph.sources, graph.probabilities, n)
    weights = np.concatenate([graph.probabilities, np.where(staying > 1e-9, staying, 0)])
    pairs = np.concatenate([graph.sources * np.int64(n) + graph.targets, nodes * (n + 1)])[weights > 0]
    pairs, places = np.unique(pairs, return_inverse=True)
    degrees = np.bincount(pairs // n, minlength=n).astype(np.int32)
    return Chain(degrees, (pairs % n).astype(np.int32), np.bincount(places, weights[weights > 0]).astype(float))
