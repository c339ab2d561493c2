"""Aligning a log, or probabilities of actions. Frame 0 is the start, and frame t the state after entry t.

The actor is a goal seeker that wants nothing, so the readings of a log and the sums over paths are those of goal
recognition. The best path comes from the trellis, with the evidence on its edges.
"""

import math
from functools import cached_property
from typing import Any

import numpy as np

from plansight.compiler.graph import Graph
from plansight.errors import InputError
from plansight.runtime.alignment.align import Settings
from plansight.runtime.alignment.graph_trace import GraphTrace
from plansight.runtime.alignment.trace import Trace
from plansight.runtime.alignment.trellis import Task
from plansight.runtime.alignment.viterbi import viterbi
from plansight.runtime.behaviour.chain import Chain, Timing
from plansight.runtime.behaviour.costs import costs_from
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.goals import exact, readings
from plansight.runtime.goals.agent import Agent
from plansight.runtime.goals.answer import MISMATCH, wrong_entries
from plansight.runtime.goals.candidates import own_goal
from plansight.runtime.goals.inference import LogSequence, Pass, likeliest
from plansight.runtime.goals.layers import Layers
from plansight.runtime.goals.seeker import Seeker
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import Array, Flags, Floats, Ints, frozen

MAX_GAP = 48  # Missed actions in a row, on the best path.
EVEN = Timing(stay=0.5)  # The evidence on edges has the true rates, and makes up for these.


def align_actions(
    graph: Graph, evidence: ActionEvidence, start: int | None, observed: str | None, settings: Settings
) -> "ActionTrace":
    if not evidence.n_frames:
        raise InputError("there are no frames to align")
    if settings.method not in ("viterbi", "posterior"):
        raise InputError(f"actions are aligned by the methods viterbi and posterior, not by {settings.method}")
    viewing = exact.Viewing("prefix" if observed == "whole" else observed, None, settings.given)
    found = exact.read_actions(aimless(graph, start), evidence, viewing)
    chain = Chain(np.diff(graph.offsets), graph.targets, _chances(graph), labels=graph.actions)
    return ActionTrace(graph, chain, found, observed or readings.name_of(found, None), settings.method)


def aimless(graph: Graph, start: int | None) -> Seeker:
    nowhere = np.zeros((graph.n_states, 1))
    with np.errstate(divide="ignore"):
        layers = Layers(graph, own_goal(graph.model), None, -np.log(_chances(graph)), nowhere > 0, nowhere, False)
    return Seeker(layers, Agent(beta=1), np.ones(1), start)


def _chances(graph: Graph) -> Floats:
    degrees = np.diff(graph.offsets)
    return graph.probabilities if hasattr(graph, "probabilities") else np.repeat(1 / np.maximum(degrees, 1), degrees)


class LogFrames(Evidence):
    """A log as frames of the trellis. Before each entry come `slots` frames, in which an action may go unseen."""

    kind = "actions"

    def __init__(self, log: LogSequence, slots: int) -> None:
        self.log, self.slots = log, slots
        self.n_frames, self.n_columns = 1 + log.length * (slots + 1), log.evidence.n_actions

    def score(self, start: int, out: Array) -> None:
        out[...] = 0

    def score_edges(self, start: int, count: int, dtype: np.dtype[Any]) -> Array:
        with np.errstate(divide="ignore"):
            return np.log([2 * self.likelihoods(frame) for frame in range(start, start + count)]).astype(dtype)

    def likelihoods(self, frame: int) -> Floats:
        """Of each action's leading to a frame, and last of staying."""
        if frame % (self.slots + 1) or not 0 < frame < self.n_frames:
            return np.append(np.full(self.n_columns, self.log.lapses.missed), 1)
        row, lapses, again = self.log.entry(frame // (self.slots + 1) - 1)
        moving, staying = lapses.weights(row, again)
        return np.append(moving * row, staying)

    def along(self, states: Ints) -> Floats:
        return np.zeros(len(states))

    def ceiling(self) -> Floats:
        return np.zeros(self.n_frames)

    def excerpt(self, frames: slice | Array, columns: Ints | None = None) -> Evidence:
        raise InputError("a log has no excerpts: its rates are not fitted on samples")


class ActionTrace(GraphTrace):
    """`actions` has, for each entry, those that were missed before it and then its own, or what it really was."""

    KEYS = (*Trace.KEYS, "observed")

    def __init__(self, graph: Graph, chain: Chain, found: Pass, observed: str, method: str) -> None:
        log = found.sequence
        assert isinstance(log, LogSequence)
        self._found, self._observed, start = found, observed, found.seeker.start
        self._anomalies = wrong_entries(readings.forced(found, log.evidence))
        best = sorted((step, *likeliest(mass)) for step, mass in found.marginals())
        self._entries = LogFrames(log, _longest_gap(graph) if log.lapses.missed and method == "viterbi" else 0)
        self._path = np.array([state for _, state, _ in best], np.int32)
        if method == "viterbi" and (log.lapses.missed or min(chance for *_, chance in best) < 1):
            self._path = viterbi(chain, [Task(self._entries, EVEN, start)], np.float64)[0]
        task = Task(LogFrames(log, 0), Timing(log.lapses.repeated, log.lapses.missed), start)
        super().__init__(graph, chain, task, method, self._path[:: self._entries.slots + 1].copy(), None)

    @property
    def observed(self) -> str:
        return self._observed

    @property
    def exact(self) -> bool:
        """The best path is sought among gaps of bounded length, and a repeated row is weighed approximately."""
        return not self._entries.slots and not self.stay

    @cached_property
    def actions(self) -> list[list[str] | None]:
        taken, size, names = self._steps[0], self._entries.slots + 1, self._graph.model.actions
        gaps = [taken[first : first + size] for first in range(0, len(taken), size)]
        return FrozenList(None if None in gap else FrozenList(names[a] for a in gap if a >= 0) for gap in gaps)

    @cached_property
    def log_probability(self) -> float:
        return self._steps[1] - (math.log(self._graph.n_states) if self._task.start is None else 0)

    @cached_property
    def log_likelihood(self) -> float:
        return -float(self._found.surprise.sum())

    @cached_property
    def confidence(self) -> Floats:
        own = [values[states == self._nodes[step + 1]].sum() for step, (states, values) in self._found.marginals()]
        return frozen(np.minimum(own[::-1], 1))

    @cached_property
    def posteriors(self) -> Floats:
        table = np.zeros((len(self), self._graph.n_states))
        for step, (states, values) in self._found.marginals():
            table[step + 1, states] = values[:, 0]
        return frozen(table)

    @cached_property
    def raw_indices(self) -> Ints:
        return self.indices

    @cached_property
    def corrected(self) -> Flags:
        return frozen(np.zeros(len(self), bool))

    @cached_property
    def mismatch(self) -> bool:
        return any(anomaly.reason == MISMATCH for anomaly in self._anomalies)

    @cached_property
    def anomalies(self) -> list[Record]:
        """Entry t leads to frame t + 1."""
        return FrozenList(Record(found, start=found.start + 1, end=found.end + 1) for found in self._anomalies)

    def best(self, count: int) -> list[Trace]:
        raise InputError("the best traces are for evidence per state or per atom")

    @cached_property
    def _steps(self) -> tuple[list[Any], float]:
        """The best action into each frame of the path, −1 for a stay and None for no way; and their log-probability."""
        graph, taken, total = self._graph, [], 0.0
        for frame in range(1, len(self._path)):
            (source, target), likelihoods = self._path[frame - 1 : frame + 1], self._entries.likelihoods(frame)
            edges = np.arange(graph.offsets[source], graph.offsets[source + 1])
            edges = edges[graph.targets[edges] == target]
            chances = [likelihoods[-1] * (source == target)]
            chances += (self._chain.probabilities[edges] * likelihoods[graph.actions[edges]]).tolist()
            best = int(np.argmax(chances))
            taken.append(int(graph.actions[edges[best - 1]]) if best else -1 if chances[0] else None)
            total += math.log(chances[best]) if chances[best] else -math.inf
        return taken, total


def _longest_gap(graph: Graph) -> int:
    """Where actions can be undone, no state is further from another than twice the graph's depth."""
    starts = np.where(np.arange(graph.n_states), np.inf, 0)
    return int(min(MAX_GAP, 2 * costs_from(graph, starts, np.ones(1)).max() + 1))
