"""Driving the trellis kernel over sequences of any length, in bounded memory."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plansight.errors import UnexplainedError
from plansight.runtime.alignment._trellis import LOGARITHMS, PROBABILITIES, VITERBI, advance
from plansight.runtime.behaviour.chain import Chain, Timing
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.workspace import borrow
from plansight.support.arrays import Array, Floats
from plansight.support.progress import Progress

LANES = 8
MAX_BYTES = 2**28  # Rows past this are not kept, but computed again from checkpoints.
BLOCK_SCORES = 2**16  # Of one lane's evidence at a time: they stay in cache until the kernel takes them.
RAW_SCORES = 2**21  # The same where the kernel reads the user's array: some milliseconds, for Ctrl-C's sake.
WORTH_A_THREAD = 2**20  # Frames × nodes.


class Task(NamedTuple):
    """One sequence to decode. `start` is its first node; None for any.

    `first` and `last` may instead give each node a log-weight for the path's starting and ending there. A total
    likelihood leaves `last` out.
    """

    evidence: Evidence
    timing: Timing
    start: int | None = None
    first: Floats | None = None
    last: Floats | None = None


class Trellis:
    """The scores of up to LANES equally long sequences, a chunk of frames at a time.

    With `summing` they are forward scores, else Viterbi's; and with `linear` too they are probabilities, each row's
    highest being one. With `backward`, frame t holds the probability of the evidence from t on, given each node at t.
    A `whole` trellis is one chunk, and keeps all its evidence too.
    A `rolling` one cannot be swept back, and its chunks are small enough to stay in cache.
    """

    def __init__(
        self,
        chain: Chain,
        tasks: Sequence[Task],
        dtype: type,
        *,
        summing: bool = False,
        linear: bool = False,
        backward: bool = False,
        whole: bool = False,
        rolling: bool = False,
    ) -> None:
        self.chain, self.tasks, self.linear, self.backward = chain, tasks, linear, backward
        self._mode = PROBABILITIES if linear else LOGARITHMS if summing else VITERBI
        self.edges = chain.backward if backward else chain.forward
        self.lanes = 1 if len(tasks) == 1 else LANES
        self.n_frames = tasks[0].evidence.n_frames
        self.peaks: Floats = np.empty((self.n_frames, self.lanes))
        size = self.edges.width * self.lanes
        affordable = max(MAX_BYTES // (size * np.dtype(dtype).itemsize), math.isqrt(self.n_frames))
        block = max(BLOCK_SCORES // chain.n_states + 1, min(16, RAW_SCORES // chain.n_states))
        chunk = self.n_frames if whole else min(self.n_frames, block if rolling else affordable)
        self.chunks = [(start, min(start + chunk, self.n_frames)) for start in range(0, self.n_frames, chunk)]
        # The kernel takes a logarithm for each node, which is a waste where many share a state.
        self._raw, self._floor = ([], 0.0) if whole or chain.n_nodes > 2 * chain.n_states else _raw_evidence(tasks)
        self._block = chunk if whole else min(chunk, RAW_SCORES // chain.n_states + 1 if self._raw else block)
        buffered = (0 if self._raw else len(tasks), self._block, chain.n_states)
        self._rows, self._scores = borrow(self, dtype, (chunk + 1, size), buffered)
        self._timings = np.array([task.timing for task in tasks] + [Timing()] * (self.lanes - len(tasks)), float)
        self._rolling, self._swept_back, self._checkpoints = rolling, False, list[Array]()
        self._filled = False  # A single chunk need not be swept twice.

    def sweep(self) -> Iterator[tuple[int, Array]]:
        """Each chunk's first frame and its rows, which last until the next. With `backward`, from the last chunk."""
        if self._filled:
            yield 0, self.rows[::-1] if self.backward else self.rows
            return
        self._rows[0] = self._prior()
        with Progress("Aligning", "frames", self.n_frames) as progress:
            for number, (start, end) in enumerate(self.chunks[::-1] if self.backward else self.chunks):
                if not self._rolling and len(self.chunks) > 1:
                    self._checkpoints.append(self._rows[0].copy())
                rows = self._fill(start, end, number == 0, progress)
                yield start, rows[::-1] if self.backward else rows
                self._rows[0] = rows[-1]
        self._filled = len(self.chunks) == 1

    def sweep_back(self) -> Iterator[tuple[int, Array]]:
        """After a forward `sweep`: the chunks again, from the last to the first."""
        start, end = self.chunks[-1]
        if at_hand := len(self.chunks) == 1 or not self._swept_back:
            yield start, self._rows[1 : 1 + end - start]
        self._swept_back = True
        with Progress("Tracing back", "frames", self.n_frames) as progress:
            for number in reversed(range(len(self.chunks) - at_hand)):
                progress.show(self.n_frames - self.chunks[number][1])
                self._rows[0] = self._checkpoints[number]
                yield self.chunks[number][0], self._fill(*self.chunks[number], number == 0)

    @property
    def rows(self) -> Array:
        """Those of a `whole` trellis, after `run`."""
        return self._rows[1:]

    def node_scores(self) -> Array:
        """The evidence of a `whole` trellis of one sequence, after `run`: shape (frames, nodes)."""
        scores: Array = self._scores[0]
        return scores if self.chain.states is None else scores.take(self.chain.states, axis=1)

    def run(self, check: bool = True) -> Array:
        """Sweep forward to the end, and return the last row. `check` raises if a sequence has probability zero."""
        _, rows = deque(self.sweep(), 1).pop()
        if check:
            self.require_possible()
        last: Array = rows[-1]
        return last

    def require_possible(self) -> None:
        if (impossible := self.peaks == -np.inf).any():
            raise unexplained(int(impossible[:, impossible.any(axis=0).argmax()].argmax()))

    def _prior(self) -> Array:
        prior = np.full((self.edges.width, self.lanes), -np.inf, self._rows.dtype)
        prior[: self.chain.n_nodes] = 0 if self.backward else -math.log(self.chain.n_nodes)
        for lane, task in enumerate(self.tasks):
            if task.start is not None and not self.backward:
                prior[:, lane] = -np.inf
                prior[task.start, lane] = 0
            elif task.first is not None and not self.backward:
                prior[: self.chain.n_nodes, lane] = task.first
            elif task.last is not None and self.backward:
                prior[: self.chain.n_nodes, lane] = task.last
        return np.exp(prior.ravel()) if self.linear else prior.ravel()

    def _fill(self, start: int, end: int, starting: bool, progress: Progress | None = None) -> Array:
        for done in range(0, end - start, self._block):
            count = min(self._block, end - start - done)
            first = end - done - count if self.backward else start + done
            scores = [values[first : first + count] for values in self._raw] or self._score(first, count)
            # Going backward, the edges into a frame of the sweep are those out of it in time.
            on_edges = self.tasks[0].evidence.score_edges(first + self.backward, count, self._rows.dtype)
            if self.backward:
                scores = [block[::-1] for block in scores]
                on_edges = None if on_edges is None else on_edges[::-1].copy()
            scores += scores[:1] * (self.lanes - len(scores))
            rows, peaks = self._rows[done : done + count + 1], self.peaks[first : first + count]
            options = (self._mode, starting and not done, self.chain.states, on_edges)
            if not advance(self.edges, rows, scores, self._floor, self._timings, peaks, *options):
                for task in self.tasks:  # It raises, and says which value is at fault.
                    task.evidence.score(first, np.empty((count, self.chain.n_states), self._rows.dtype))
            if self.backward:
                peaks[...] = peaks[::-1]
            if progress:
                progress.show(self.n_frames - first if self.backward else first)
        return self._rows[1 : 1 + end - start]

    def _score(self, first: int, count: int) -> list[Array]:
        blocks = list(self._scores[:, :count])
        for task, block in zip(self.tasks, blocks, strict=True):
            task.evidence.score(first, block)
        return blocks


def _raw_evidence(tasks: Sequence[Task]) -> tuple[list[Array], float]:
    """The arrays and their floor, if the kernel can read them all where they are."""
    found = [raw for task in tasks if (raw := task.evidence.raw())]
    if len(found) < len(tasks) or len({(values.dtype, floor) for values, floor in found}) > 1:
        return [], 0.0
    return [values for values, _ in found], found[0][1]


def unexplained(frame: int) -> UnexplainedError:
    return UnexplainedError(
        f"the evidence has probability zero at frame {frame} (counting from 0): no trace of the model fits it; "
        "leave clip at its default to allow for mistakes",
        frame,
    )
