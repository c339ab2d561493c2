"""The result of an alignment, whichever strategy found it."""

from abc import ABC, abstractmethod
from functools import cached_property
from itertools import pairwise

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike
from plansight.runtime.alignment import doubts
from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.results import FrozenList, Record, Result
from plansight.support.arrays import Array, Flags, Floats, Ints, Words

MAX_READINGS = 2**19  # That are looked through for an atom that is contradicted.


class Trace(Result, ABC):
    """The states behind a sequence of frames. All but the path itself is computed when it is first read."""

    KEYS: tuple[str, ...] = (
        *("method", "exact", "reachable", "stay", "skip", "weight", "segments", "indices", "actions", "confidence"),
        *("log_probability", "log_likelihood", "mismatch", "anomalies"),
    )

    def __init__(self, model: Model, graph: Graph | None, method: str, timing: Timing, n_frames: int) -> None:
        self._model, self._graph, self._method, self._timing, self._n_frames = model, graph, method, timing, n_frames

    def __len__(self) -> int:
        return self._n_frames

    def __repr__(self) -> str:
        settings = ", ".join(f"{name} {value:.3g}" for name, value in self._timing._asdict().items())
        return f"<Trace of {len(self):,} frames in {len(self._starts):,} segments: {self.method}, {settings}>"

    @property
    def model(self) -> Model:
        """The one that the frames were aligned to."""
        return self._model

    @property
    def method(self) -> str:
        return self._method

    @property
    def stay(self) -> float:
        return self._timing.stay

    @property
    def skip(self) -> float:
        return self._timing.skip

    @property
    def weight(self) -> float:
        return self._timing.weight

    @property
    @abstractmethod
    def exact(self) -> bool:
        """Whether nothing was pruned."""

    @property
    def reachable(self) -> bool | None:
        """True if the initial state is known to lead to every state, and None if that is unproven."""
        return True

    @property
    @abstractmethod
    def indices(self) -> Ints | None:
        """Each frame's state, as its number in the graph; None without one."""

    @cached_property
    def states(self) -> list[frozenset[str]]:
        """Each frame's true atoms, as a frozenset."""
        return FrozenList(segment.state for segment in self.segments for _ in range(segment.start, segment.end))

    @cached_property
    def segments(self) -> list[Record]:
        """Runs of frames in one state: `state`, `index`, `start`, and `end`, which is excluded."""
        starts = self._starts
        indices = [None] * len(starts) if self.indices is None else self.indices[starts].tolist()
        return FrozenList(
            Record(state=state, index=index, start=start, end=end)
            for state, index, (start, end) in zip(
                self._states_at(starts), indices, pairwise([*starts, len(self)]), strict=True
            )
        )

    @property
    @abstractmethod
    def actions(self) -> list[list[str] | None]:
        """For each gap between frames, the actions taken: none for a stay, and None if no route joins the states.

        Where several actions have the same outcome, this is the first by name.
        """

    @cached_property
    def plan(self) -> list[str | None]:
        """`actions` in one list, with None for each gap that no route joins."""
        return FrozenList(action for gap in self.actions for action in ([None] if gap is None else gap))

    @property
    @abstractmethod
    def log_probability(self) -> float:
        """Of this path and the tempered evidence together; −inf if the path is not connected."""

    @property
    @abstractmethod
    def log_likelihood(self) -> float:
        """Of the tempered evidence, summed over all paths."""

    @property
    @abstractmethod
    def confidence(self) -> Floats:
        """For each frame, the probability of its state given all the frames."""

    @property
    @abstractmethod
    def corrected(self) -> Flags:
        """For each frame, whether its own evidence prefers another state to the aligned one."""

    @abstractmethod
    def raw_state(self, frame: int) -> frozenset[str]:
        """The atoms that a frame's own evidence prefers."""

    @property
    @abstractmethod
    def mismatch(self) -> bool:
        """Whether the evidence fits the model no better than it would with its columns shuffled."""

    @cached_property
    def anomalies(self) -> list[Record]:
        """Stretches that fit the model far worse than the rest: `start`, `end`, `reason`, and `misfit` a frame."""
        return FrozenList(
            Record(start=start, end=end, reason=reason, misfit=float(self._regret[start:end].mean()))
            for start, end, reason in self._doubts()
        )

    @property
    def posteriors(self) -> Floats:
        """Shape (frames, states): the probability of every state given all the frames."""
        raise self._lacks("posteriors")

    @property
    def scores(self) -> Floats:
        """Shape (frames, states): the log-probability that each frame's evidence alone gives each state, untempered."""
        raise self._lacks("scores")

    @property
    def raw_indices(self) -> Ints:
        """Each frame's best state by its own evidence alone. A tie goes to the lower state."""
        raise self._lacks("raw_indices")

    def best(self, count: int) -> list["Trace"]:
        """The `count` most probable traces, the best first; fewer if there are no more."""
        raise self._lacks("best traces")

    def write_plan(self, path: PathLike) -> None:
        """Write `plan` in the IPC format."""
        from plansight.runtime.evidence.plan_file import write_plan

        write_plan(self._model, self.plan, path)

    @property
    @abstractmethod
    def _starts(self) -> list[int]:
        """The first frame of each segment."""

    @abstractmethod
    def _packed(self, frames: Array) -> Words:
        """Their states."""

    @property
    @abstractmethod
    def _evidence(self) -> Evidence: ...

    def _states_at(self, frames: list[int]) -> list[frozenset[str]]:
        return self._model.named_states(self._packed(np.array(frames)))

    @property
    @abstractmethod
    def _misfit(self) -> Floats:
        """By how much each frame's own best reading beats the path's state."""

    @cached_property
    def _regret(self) -> Floats:
        return np.clip(self._misfit, 0, doubts.MAX_REGRET)

    def _doubts(self) -> list[tuple[int, int, str]]:
        if self.mismatch:
            return [(0, len(self), doubts.MISMATCH)]
        found = [(start, end, doubts.POOR_FIT) for start, end in doubts.poor_stretches(self._regret)]
        if (lasting := self._contradiction()) is None:
            return found
        covered = sum(max(0, min(end, lasting[1]) - max(start, lasting[0])) for start, end, _ in found)
        return found if 2 * covered > lasting[1] - lasting[0] else sorted([*found, lasting])

    def _contradiction(self) -> tuple[int, int, str] | None:
        evidence, model = self._evidence, self._model
        if not isinstance(evidence, AtomEvidence) or not evidence.n_columns or len(self) < doubts.LASTING:
            return None
        stride = len(self) // max(256, MAX_READINGS // evidence.n_columns) + 1
        true = evidence.truth(model, self._packed(np.arange(0, len(self), stride)))
        if (found := doubts.contradicted(evidence.values[::stride], true)) is None:
            return None
        atom, start, end = int(evidence.atoms[found[0]]), found[1] * stride, min(len(self), found[2] * stride)
        # A perceiver's mistake may well last for as long as a state does.
        if sum(start < first < end for first in self._starts) < 2 and end < len(self) - 2 * stride:
            return None
        name = model.atoms[atom] if atom < model.n_atoms else model.derived_atoms[atom - model.n_atoms]
        return start, end, doubts.CONTRADICTED.format(name)

    def _lacks(self, what: str) -> InputError:
        advice = "the methods viterbi and posterior do, where the graph can be listed"
        return InputError(f"the {self.method} keeps only some states, so it has no {what}; {advice}")
