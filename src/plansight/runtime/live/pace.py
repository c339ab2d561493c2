"""The rates of a stream, fitted again now and then to the frames that have just gone by."""

from collections import deque
from collections.abc import Callable

import numpy as np

from plansight.arrays import Array
from plansight.runtime.alignment.fitting import PILOT, Given
from plansight.runtime.behaviour.chain import Timing

FIRST, PERIOD = 4, 256  # Frames until the first fit, and the most between two. The gaps double.
RARE = 20  # Jumps that are fewer than one in so many frames are the world's, and not the perceiver's errors.

Fitter = Callable[[Array, list[tuple[int, int]]], Timing]  # From rows, and the unbroken stretches of them.


class Pace:
    """Keeps a row of `width` numbers for each of the last `length` frames, unless `stay` is given."""

    def __init__(self, given: Given, length: int, width: int, fitter: Fitter) -> None:
        self.fitter, self.adapting = fitter, given.stay is None
        self.timing = given.over(PILOT if self.adapting else Timing())
        self._rows = np.empty((length * self.adapting, width), np.float32)
        self._seen, self._due, self._jumps = 0, FIRST, deque[int](maxlen=length)

    def note(self, row: Array, settled: bool) -> None:
        """A fit waits while a jump is in doubt, but not for ever."""
        if not self.adapting:
            return
        self._rows[self._seen % len(self._rows)] = row
        self._seen += 1
        if self._seen >= self._due + (0 if settled else 2 * FIRST):
            self._due = self._seen + min(self._seen, PERIOD)
            self._fit()

    def jumped(self, ago: int) -> None:
        """The frame that was noted so many frames ago does not follow from the one before."""
        self._jumps.append(self._seen - ago)

    def _fit(self) -> None:
        first = max(0, self._seen - len(self._rows))
        rows = self._rows.take(np.arange(first, self._seen), axis=0, mode="wrap")
        cuts = sorted({jump - first for jump in self._jumps if first < jump < self._seen})
        cuts = cuts if len(cuts) <= 1 + len(rows) // RARE else []
        self.timing = self.fitter(rows, list(zip([0, *cuts], [*cuts, len(rows)], strict=True)))
