"""Evidence per state: a classifier's probability for each."""

import copy

import numpy as np

from plansight.errors import InputError
from plansight.runtime.evidence._scores import score_states
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.checks import check_values
from plansight.support.arrays import Array, Floats, Ints

FLOOR = 1e-12
COPY_LIMIT = 2**25
LOWEST_FAST_FLOOR = 1e-30  # The kernel's logarithm needs a normal float32.


class StateEvidence(Evidence):
    """`values` is (frames, columns). `states` gives each column's state or -1; None means the graph's order.

    `values` may be the user's own array. A result copies it if it is within `copy_limit` bytes, and else checks that a
    value a frame is still the same before it reads on.
    """

    kind = "states"

    def __init__(
        self,
        values: Array,
        n_states: int,
        states: Ints | None,
        logits: bool,
        clip: float | None,
        twins: Ints | None = None,
    ) -> None:
        self.twins = twins  # With `states`: for each node, the one whose column it shares, as they have the same atoms.
        if values.dtype == np.float16 and values.nbytes <= COPY_LIMIT:  # Or each pass would convert it again.
            values = values.astype(np.float32)
        self.values, self.n_states, self.states, self.logits = values, n_states, states, logits
        self.floor = FLOOR if clip is None else clip
        self.n_frames, self.n_columns = values.shape
        self._whole = values  # Errors count frames from its start, even in an excerpt.
        self.copy_limit = COPY_LIMIT
        self._fingerprint: bytes | None = None

    def score(self, start: int, out: Array) -> None:
        if self.floor < LOWEST_FAST_FLOOR:
            out[...] = self._logs(start, start + len(out))
        elif not score_states(self._probabilities(start, start + len(out)), self.floor, out):
            check_values(self._whole, logits=False)

    def raw(self) -> tuple[Array, float] | None:
        values = self.values
        plain = self.states is None and not self.logits and self.floor >= LOWEST_FAST_FLOOR
        readable = values.flags.c_contiguous and values.flags.aligned and values.dtype in (np.float32, np.float64)
        return (values, self.floor) if plain and readable else None

    def along(self, states: Ints) -> Floats:
        if self.states is None and not self.logits:
            return self._floored_log(self.values[np.arange(self.n_frames), states])
        picked = [np.take_along_axis(self._logs(a, b), states[a:b, None], axis=1)[:, 0] for a, b in self._blocks()]
        return np.concatenate(picked)

    def ceiling(self) -> Floats:
        return np.concatenate([self._floored_log(self._probabilities(*b).max(axis=1)) for b in self._blocks()])

    def excerpt(self, frames: slice | Array, columns: Ints | None = None) -> "StateEvidence":
        part = copy.copy(self)
        part.values = self.values[frames] if columns is None else self.values[frames].take(columns, axis=1)
        part.n_frames = len(part.values)
        return part

    def seal(self, states: Ints) -> None:
        if self.values.nbytes <= self.copy_limit:
            self.values = self._whole = self.values.copy()
        else:
            self._fingerprint = self._sample(states)

    def check_seal(self, states: Ints) -> None:
        if self._fingerprint is not None and self._fingerprint != self._sample(states):
            raise InputError(
                "the array of evidence has been changed since it was aligned, and was too large to keep a copy of; "
                "read the result before reusing the array, or align a copy"
            )

    def _sample(self, states: Ints) -> bytes:
        return self.values[np.arange(self.n_frames), states % self.n_columns].tobytes()

    def _blocks(self) -> list[tuple[int, int]]:
        size = 2**18 // self.n_states + 1
        return [(start, min(start + size, self.n_frames)) for start in range(0, self.n_frames, size)]

    def _floored_log(self, probabilities: Array) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(probabilities.astype(np.float64), self.floor))

    def _logs(self, start: int, end: int) -> Floats:
        """Scores in float64, of any size: with no floor, the softmax of real logits underflows."""
        if self.logits and self.states is None:
            shifted = self._shifted_logits(start, end).astype(np.float64)
            logs = shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
            floored: Floats = np.maximum(logs, self._floored_log(np.zeros(1)))
            return floored
        block = self._probabilities(start, end)
        self._check(block)
        return self._floored_log(block)

    def _probabilities(self, start: int, end: int) -> Array:
        """(frames, states), contiguous, in a float type that the kernel takes."""
        if self.logits:
            block = np.exp(self._shifted_logits(start, end))
            block /= block.sum(axis=1, keepdims=True)
        else:
            block = self._floats(start, end)
        if self.states is None:
            return block
        self._check(block)
        spread = np.zeros((len(block), self.n_states + 1), block.dtype)  # Unreachable states land in the last column.
        if np.bincount(self.states + 1)[1:].max(initial=0) <= 1:
            spread[:, self.states] = block
        else:
            np.add.at(spread.T, self.states, block.T)
        return np.minimum(spread[:, :-1] if self.twins is None else spread[:, self.twins], 1, order="C")

    def _floats(self, start: int, end: int) -> Array:
        return np.ascontiguousarray(self.values[start:end], np.float32 if self.values.itemsize <= 4 else np.float64)

    def _shifted_logits(self, start: int, end: int) -> Array:
        block = self._floats(start, end)
        highest = block.max(axis=1, keepdims=True)
        if not np.isfinite(highest).all():
            check_values(self._whole, logits=True)
            frame = int(np.isfinite(self._whole.max(axis=1)).argmin())
            raise InputError(f"frame {frame}: the largest logit is infinite; give finite logits")
        shifted: Array = block - highest
        return shifted

    def _check(self, block: Array) -> None:
        if not (block.min() >= 0 and block.max() <= 1):
            check_values(self._whole, self.logits)


class LogEvidence(Evidence):
    """Scores (frames, states) as they are given, such as a network's."""

    kind = "states"

    def __init__(self, values: Floats) -> None:
        if not (values < np.inf).all():
            raise InputError(f"frame {int((values < np.inf).all(axis=1).argmin())}: a score is NaN or infinitely large")
        self.values, (self.n_frames, self.n_columns) = values, values.shape

    def score(self, start: int, out: Array) -> None:
        out[...] = self.values[start : start + len(out)]

    def along(self, states: Ints) -> Floats:
        return self.values[np.arange(self.n_frames), states]

    def ceiling(self) -> Floats:
        return np.asarray(self.values.max(axis=1))

    def excerpt(self, frames: slice | Array, columns: Ints | None = None) -> "LogEvidence":
        return LogEvidence(self.values[frames] if columns is None else self.values[frames][:, columns])
