"""A stream of actions or of their probabilities, each step beside the one before."""

from typing import NamedTuple

import numpy as np

from plansight.errors import InputError
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.live.pace import Tempo
from plansight.support.arrays import Floats

MEMORY = 0.998  # What a step still counts for a step later, in the rate of repeats.
UNEXPECTED = 1e-3  # An action that was given less than this chance of being the next.
VIDEO, HELD = 0.25, 3  # Where more than this share of the rows repeat, an action counts once so many have shown it.


class StreamEntry(NamedTuple):
    """The newest step is the last of `evidence`. It shows the action before again with probability `stay`."""

    evidence: ActionEvidence
    stay: float
    repeats: bool  # Whether its likeliest action is that of the step before.

    @property
    def row(self) -> Floats:
        return self.evidence.row(self.evidence.n_frames - 1)


class ActionStream:
    """Unless `stay` is given, it follows how often rows of probabilities repeat their action, lately and at length."""

    def __init__(self, n_actions: int, stay: float | None, strict: bool) -> None:
        self.n_actions, self.stay, self.strict = n_actions, stay, strict
        self._columns = np.append(np.arange(n_actions), -1).astype(np.int32)  # The last is for impossible actions.
        self._before: Floats | None = None
        self._logged, self._repeats, self._steps = True, 0.0, 0.0
        self._tempo = Tempo(0.5)

    def add(self, seen: ActionEvidence | None) -> StreamEntry:
        """In a log, None is an action that could not be made out; among probabilities, a frame that was lost."""
        if seen is not None and seen.names is not None and self.stay:
            raise InputError("stay is about frames and probabilities of actions; each entry of a log is a new action")
        row, before = np.ones(self.n_actions + 1), self._before
        if seen is not None:
            row = np.append(seen.row(0), seen.values.max(initial=0))
            self._logged = seen.names is not None
        rows = np.array([row] if before is None else [before, row])
        names = [""] * len(rows) if self._logged else None
        evidence = ActionEvidence(self.n_actions, self._columns, rows, np.zeros(len(rows)), names, self.strict)
        if self._logged or before is None:
            self._before = row
            return StreamEntry(evidence, 0.0, False)
        self._tempo.expect((self._repeats + 0.5) / (self._steps + 2))
        stay = self._tempo.stay if self.stay is None else self.stay
        repeats = seen is None or bool(row[:-1].argmax() == before[:-1].argmax())
        if seen is not None:
            self._before, self._repeats, self._steps = row, MEMORY * self._repeats + repeats, MEMORY * self._steps + 1
            self._tempo.note(repeats)
        return StreamEntry(evidence, stay, repeats and stay > 0)


class Expectation:
    """Probabilities explain anything, if badly. This finds the actions that they show clearly, and that cannot be."""

    def __init__(self) -> None:
        self.run: list[StreamEntry] = []  # The rows that have shown a new action so far.
        self._accepted, self._shown, self._expected = -1, -1, True

    def is_broken(self, entry: StreamEntry, chances: Floats) -> bool:
        """`chances` has each action's probability of being the next, before this entry."""
        row = entry.row
        if entry.evidence.names is not None or row.max() <= 0.5 * row.sum() or row.argmax() == self._accepted:
            self._shown = -1
            return False
        if (action := int(row.argmax())) != self._shown:
            self._shown, self._expected, self.run = action, bool(chances[action] > UNEXPECTED), []
        self.run.append(entry)
        if not self._expected and len(self.run) < (HELD if entry.stay > VIDEO else 1):
            return False
        self._accepted = action
        return not self._expected
