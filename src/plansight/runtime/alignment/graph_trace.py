"""The result of an alignment on a state graph."""

from functools import cache, cached_property

import numpy as np

from plansight.compiler.graph import Graph
from plansight.errors import LimitError
from plansight.runtime.alignment import _paths, doubts, posterior
from plansight.runtime.alignment.trace import Trace
from plansight.runtime.alignment.trellis import BLOCK_SCORES, Task
from plansight.runtime.behaviour.chain import Chain
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.results import FrozenList
from plansight.support.arrays import Array, Flags, Floats, Ints, Words, frozen
from plansight.support.checks import require_count

MAX_BEST = 10_000


class GraphTrace(Trace):
    _graph: Graph

    def __init__(
        self, graph: Graph, chain: Chain, task: Task, method: str, nodes: Ints, smoothed: posterior.Smoothed | None
    ) -> None:
        super().__init__(graph.model, graph, method, task.timing, len(nodes))
        self._chain, self._task, self._nodes, self._given = chain, task, frozen(nodes), smoothed
        self._probe = self.indices
        task.evidence.seal(self._probe)

    @property
    def exact(self) -> bool:
        """The greedy method looks at only a few states a frame."""
        return self._method != "greedy"

    @property
    def indices(self) -> Ints:
        return self._nodes

    @cached_property
    def actions(self) -> list[list[str] | None]:
        vias, nodes = self._routes[1], self._nodes
        moves = np.flatnonzero((vias >= 0) | (vias == _paths.DIRECT))
        middles = np.where(vias[moves] >= 0, vias[moves], nodes[moves + 1])
        firsts, seconds = self._first_actions(nodes[moves], middles), self._first_actions(middles, nodes[moves + 1])
        gaps: list[list[str] | None] = [FrozenList()] * len(vias)
        for gap, first, second in zip(moves.tolist(), firsts, seconds, strict=True):
            gaps[gap] = FrozenList(first + second)
        for gap in np.flatnonzero(vias == _paths.UNCONNECTED).tolist():
            gaps[gap] = None
        return FrozenList(gaps)

    @cached_property
    def log_probability(self) -> float:
        start = self._task.start
        first = 1 / self._chain.n_nodes if start is None else float(start == self._nodes[0])
        with np.errstate(divide="ignore"):
            return float(np.log(first) + np.log(self._routes[0]).sum() + self.weight * self._along.sum())

    @property
    def log_likelihood(self) -> float:
        return self._smoothed.log_likelihood

    @property
    def confidence(self) -> Floats:
        return self._smoothed.confidence

    @cached_property
    def posteriors(self) -> Floats:
        return frozen(posterior.table(self._chain, self._checked_task()))

    @cached_property
    def scores(self) -> Floats:
        self._checked_task().evidence.score(0, scores := np.empty((len(self), self._chain.n_states)))
        return frozen(scores)

    @cached_property
    def raw_indices(self) -> Ints:
        evidence, best = self._checked_task().evidence, np.empty(len(self), np.int32)
        block = np.empty((BLOCK_SCORES // self._chain.n_states + 1, self._chain.n_states))
        for start in range(0, len(self), len(block)):
            evidence.score(start, part := block[: len(self) - start])
            best[start : start + len(part)] = part.argmax(axis=1)
        return frozen(best)

    @cached_property
    def corrected(self) -> Flags:
        return frozen(self._checked_task().evidence.along(self.raw_indices) > self._along + 1e-9)

    def raw_state(self, frame: int) -> frozenset[str]:
        return self._graph.atoms(self.raw_indices[frame]) if self.corrected[frame] else self.states[frame]

    @cached_property
    def mismatch(self) -> bool:
        return doubts.is_mismatched(self._chain, self._checked_task(), self.indices, self._regret)

    def best(self, count: int) -> list[Trace]:
        from plansight.runtime.alignment.ranking import ranked_paths

        if require_count("the number of traces", count) > MAX_BEST:
            raise LimitError(f"the number of traces is above the limit of {MAX_BEST:,}")
        traces: list[Trace] = []
        shared = ("_model", "_graph", "_timing", "_n_frames", "_chain", "_task", "_probe")
        for path in ranked_paths(self._chain, self._checked_task(), count):
            traces.append(other := object.__new__(GraphTrace))  # It shares the evidence, as that was sealed.
            vars(other).update({name: vars(self)[name] for name in shared})
            vars(other).update(_method="viterbi", _nodes=frozen(path), _given=None)
        return traces

    @cached_property
    def _starts(self) -> list[int]:
        starts: list[int] = np.flatnonzero(np.diff(self.indices, prepend=-1)).tolist()
        return starts

    def _packed(self, frames: Array) -> Words:
        return self._graph.states[self.indices[frames]]

    @property
    def _evidence(self) -> Evidence:
        return self._task.evidence

    def _states_at(self, frames: list[int]) -> list[frozenset[str]]:
        return self._graph.atoms_of_each(self.indices[frames])

    @cached_property
    def _routes(self) -> tuple[Floats, Ints]:
        return _paths.find_routes(self._chain.forward, self._nodes, self._task.timing)

    @cached_property
    def _along(self) -> Floats:
        return self._checked_task().evidence.along(self.indices)

    @property
    def _misfit(self) -> Floats:
        return self._task.evidence.ceiling() - self._along

    @cached_property
    def _smoothed(self) -> posterior.Smoothed:
        return self._given or posterior.along(self._chain, self._checked_task(), self._nodes, self._along)

    def _checked_task(self) -> Task:
        self._task.evidence.check_seal(self._probe)
        return self._task

    def _first_actions(self, sources: Ints, targets: Ints) -> list[list[str]]:
        """The first action from each source to its target; none for the step that a dead end takes to itself."""
        graph = self._graph
        steps, name = [list[str]()] * len(sources), cache(graph.model.actions.__getitem__)
        moved = np.flatnonzero(sources != targets)
        edges = _paths.first_edges(graph.offsets, graph.targets, sources[moved], targets[moved])
        for place, action in zip(moved.tolist(), graph.actions[edges].tolist(), strict=True):
            steps[place] = [name(action)]
        return steps
