"""The result of an alignment."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from plansight.arrays import Flags, Floats, Ints, frozen
from plansight.compiler.graph import Graph
from plansight.compiler.model import require_count
from plansight.errors import InputError, LimitError
from plansight.files import PathLike
from plansight.runtime.alignment import _paths, doubts, posterior
from plansight.runtime.alignment.trellis import BLOCK_SCORES, Task
from plansight.runtime.behaviour.chain import Chain
from plansight.runtime.results import FrozenList, Record, Result

MAX_BEST = 10_000


class Trace(Result):
    """The states behind a sequence of frames. All but `indices` is computed when it is first read."""

    KEYS: tuple[str, ...] = (
        *("method", "exact", "stay", "skip", "weight", "segments", "indices", "actions", "confidence"),
        *("log_probability", "log_likelihood", "mismatch", "anomalies"),
    )

    def __init__(
        self, graph: Graph, chain: Chain, task: Task, method: str, nodes: Ints, smoothed: posterior.Smoothed | None
    ) -> None:
        self._graph, self._chain, self._task, self._method = graph, chain, task, method
        self._nodes, self._given = frozen(nodes), smoothed
        self._probe = self.indices
        task.evidence.seal(self._probe)

    def __len__(self) -> int:
        return len(self._nodes)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name} {value:.3g}" for name, value in self._task.timing._asdict().items())
        return f"<Trace of {len(self):,} frames in {len(self._starts):,} segments: {self.method}, {settings}>"

    @property
    def method(self) -> str:
        return self._method

    @property
    def exact(self) -> bool:
        """Whether nothing was pruned. The greedy method looks at only a few states a frame."""
        return self._method != "greedy"

    @property
    def stay(self) -> float:
        return self._task.timing.stay

    @property
    def skip(self) -> float:
        return self._task.timing.skip

    @property
    def weight(self) -> float:
        return self._task.timing.weight

    @cached_property
    def indices(self) -> Ints:
        """Each frame's state, as its number in the graph."""
        return self._nodes if self._chain.states is None else frozen(self._chain.states[self._nodes])

    @cached_property
    def states(self) -> list[frozenset[str]]:
        """Each frame's true atoms."""
        return FrozenList(segment.state for segment in self.segments for _ in range(segment.start, segment.end))

    @cached_property
    def segments(self) -> list[Record]:
        """Runs of frames in one state: `state`, `index`, `start`, and `end`, which is excluded."""
        indices = self.indices[self._starts].tolist()
        atoms = {index: self._graph.atoms(index) for index in set(indices)}
        spans = pairwise([*self._starts, len(self)])
        return FrozenList(
            Record(state=atoms[index], index=index, start=start, end=end)
            for index, (start, end) in zip(indices, spans, strict=True)
        )

    @cached_property
    def actions(self) -> list[list[str] | None]:
        """For each gap between frames, the actions taken: none for a stay, and None if no route joins the states.

        Where several actions have the same outcome, this is the first by name.
        """
        vias, nothing = self._routes[1], FrozenList[str]()
        gaps: list[list[str] | None] = [nothing] * len(vias)
        for gap in np.flatnonzero(vias != _paths.STAYED).tolist():
            route = [self._nodes[gap], *([vias[gap]] if vias[gap] >= 0 else []), self._nodes[gap + 1]]
            names = (self._action(source, target) for source, target in pairwise(route))
            gaps[gap] = None if vias[gap] == _paths.UNCONNECTED else FrozenList(name for name in names if name)
        return FrozenList(gaps)

    @cached_property
    def plan(self) -> list[str | None]:
        """`actions` in one list, with None for each gap that no route joins."""
        return FrozenList(action for gap in self.actions for action in ([None] if gap is None else gap))

    @cached_property
    def log_probability(self) -> float:
        """Of this path and the tempered evidence together; −inf if the path is not connected."""
        start = self._task.start
        first = 1 / self._chain.n_nodes if start is None else float(start == self._nodes[0])
        with np.errstate(divide="ignore"):
            return float(np.log(first) + np.log(self._routes[0]).sum() + self.weight * self._along.sum())

    @cached_property
    def log_likelihood(self) -> float:
        """Of the tempered evidence, summed over all paths."""
        if self._given is not None or "_smoothed" in vars(self):
            return self._smoothed.log_likelihood
        return posterior.log_likelihood(self._chain, self._checked_task())

    @property
    def confidence(self) -> Floats:
        """For each frame, the probability of its state given all the frames."""
        return self._smoothed.confidence

    @cached_property
    def posteriors(self) -> Floats:
        """Shape (frames, states): the probability of every state given all the frames."""
        return frozen(posterior.table(self._chain, self._checked_task()))

    @cached_property
    def scores(self) -> Floats:
        """Shape (frames, states): the log-probability that each frame's evidence alone gives each state, untempered."""
        self._checked_task().evidence.score(0, scores := np.empty((len(self), self._chain.n_states)))
        return frozen(scores)

    @cached_property
    def raw_indices(self) -> Ints:
        """Each frame's best state by its own evidence alone. A tie goes to the lower state."""
        evidence, best = self._checked_task().evidence, np.empty(len(self), np.int32)
        block = np.empty((BLOCK_SCORES // self._chain.n_states + 1, self._chain.n_states))
        for start in range(0, len(self), len(block)):
            evidence.score(start, part := block[: len(self) - start])
            best[start : start + len(part)] = part.argmax(axis=1)
        return frozen(best)

    @cached_property
    def corrected(self) -> Flags:
        """The frames whose own evidence prefers another state to the aligned one."""
        return frozen(self._checked_task().evidence.along(self.raw_indices) > self._along + 1e-9)

    @cached_property
    def mismatch(self) -> bool:
        """Whether the evidence fits the model no better than it would with its columns shuffled."""
        return doubts.is_mismatched(self._chain, self._checked_task(), self.indices, self._regret)

    @cached_property
    def anomalies(self) -> list[Record]:
        """Stretches that fit the model far worse than the rest: `start`, `end`, `reason`, and `misfit` a frame."""
        stretches = [(0, len(self))] if self.mismatch else doubts.poor_stretches(self._regret)
        reason = doubts.MISMATCH if self.mismatch else doubts.POOR_FIT
        return FrozenList(
            Record(start=start, end=end, reason=reason, misfit=float(self._regret[start:end].mean()))
            for start, end in stretches
        )

    def best(self, count: int) -> list["Trace"]:
        """The `count` most probable traces, the best first; fewer if there are no more."""
        from plansight.runtime.alignment.ranking import ranked_paths

        if require_count("the number of traces", count) > MAX_BEST:
            raise LimitError(f"the number of traces is above the limit of {MAX_BEST:,}")
        if type(self) is not Trace:
            raise InputError("the best traces are for evidence per state or per atom")
        traces = []
        for path in ranked_paths(self._chain, self._checked_task(), count):
            traces.append(other := object.__new__(Trace))  # They share this one's evidence, as it was sealed.
            vars(other).update({name: vars(self)[name] for name in ("_graph", "_chain", "_task", "_probe")})
            vars(other).update(_method="viterbi", _nodes=frozen(path), _given=None)
        return traces

    def write_plan(self, path: PathLike) -> None:
        """Write `plan` in the IPC format."""
        from plansight.runtime.plans.plan_file import write_plan

        write_plan(self._graph.model, self.plan, path)

    @cached_property
    def _starts(self) -> list[int]:
        starts: list[int] = np.flatnonzero(np.diff(self.indices, prepend=-1)).tolist()
        return starts

    @cached_property
    def _routes(self) -> tuple[Floats, Ints]:
        return _paths.find_routes(self._chain.forward, self._nodes, self._task.timing)

    @cached_property
    def _along(self) -> Floats:
        return self._checked_task().evidence.along(self.indices)

    @cached_property
    def _regret(self) -> Floats:
        """By how much each frame's own best reading beats the path's state."""
        return np.clip(self._task.evidence.ceiling() - self._along, 0, doubts.MAX_REGRET)

    @cached_property
    def _smoothed(self) -> posterior.Smoothed:
        return self._given or posterior.smoothed(self._chain, self._checked_task(), self._nodes)

    def _checked_task(self) -> Task:
        self._task.evidence.check_seal(self._probe)
        return self._task

    def _action(self, source: int, target: int) -> str | None:
        """None for the step that a dead end takes to itself."""
        if source == target:
            return None
        graph, first = self._graph, self._graph.offsets[source]
        edge = first + graph.targets[first : graph.offsets[source + 1]].tolist().index(target)
        return graph.model.actions[int(graph.actions[edge])]
