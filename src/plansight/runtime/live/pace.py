"""The rates of a stream: fitted again now and then to the frames that have just gone by, and `stay` at each frame."""

import math
from collections import deque
from collections.abc import Callable
from operator import mul

import numpy as np

from plansight.runtime.alignment.fitting import PILOT, Given
from plansight.runtime.behaviour.chain import Timing
from plansight.support.arrays import Array

FIRST, GROWTH = 4, 4  # Frames until the first fit, and the factor by which they grow for the next.
PERIOD, LONGEST = 256, 4096  # Later fits are a multiple of the one apart, and at most the other.
DRIFT = 3.0  # A fit is due once a period's mean surprise is so many standard errors from that before the last fit.
RARE = 20  # Jumps that are fewer than one in so many frames are the world's, and not the perceiver's errors.
PACES = (0.05, 0.3, 0.6, 0.85, 0.97)  # Values of `stay` that the actor may change to.
CHANGE, RETURN = 0.002, 0.02  # The chances at a frame of a change to one of those, and back to the usual one.
KEPT, INFLOW = 1 - CHANGE - RETURN, (RETURN, *[CHANGE / len(PACES)] * len(PACES))
LOWEST = -1e30  # Of a score, which is kept as a float32.
LEAST, MOST = 0.01, 0.98  # Of `stay`. Beyond these, the filter would explain a change of pace away.

Fitter = Callable[[Array, list[tuple[int, int]]], Timing]  # From rows, and the unbroken stretches of them.


class Tempo:
    """A filter over how busy the actor is: as `usual`, or at one of `PACES`. `stay` is its mean, for the next frame."""

    def __init__(self, usual: float) -> None:
        self._shares = [share / (RETURN + CHANGE) for share in INFLOW]
        self.expect(usual)

    def expect(self, usual: float) -> None:
        self._stays = (min(MOST, max(LEAST, usual)), *PACES)
        self.stay: float = sum(map(mul, self._shares, self._stays))

    def note(self, stayed: float) -> None:
        """The probability that nothing was done before a frame, given it, if it was read with `stay`."""
        still, moved = KEPT * stayed / self.stay, KEPT * (1 - stayed) / (1 - self.stay)
        parts = zip(self._shares, self._stays, INFLOW, strict=True)
        self._shares = [share * (moved + (still - moved) * stay) + more for share, stay, more in parts]
        self.stay = sum(map(mul, self._shares, self._stays))


class LiveRates:
    """Keeps a row of `width` numbers for each of the last `length` frames, unless `stay` is given."""

    def __init__(self, given: Given, length: int, width: int, fitter: Fitter) -> None:
        self.fitter, self.adapting = fitter, given.stay is None
        self.timing = given.over(PILOT if self.adapting else Timing())
        self._tempo = Tempo(self.timing.stay)
        self._rows = np.empty((length * self.adapting, width), np.float32)
        self._seen, self._due, self._jumps = 0, FIRST, deque[int](maxlen=length)
        self._surprises, self._usual, self._fitted = list[float](), (0.0, 0.0), 0

    def note(self, row: Array, stayed: float | None, surprise: float, settled: bool) -> None:
        """`stayed` is as for `Tempo`, if known. A fit waits while a jump is in doubt, but not for ever."""
        if not self.adapting:
            return
        np.maximum(row, LOWEST, out=self._rows[self._seen % len(self._rows)])
        self._seen += 1
        self._surprises.append(surprise)
        if stayed is not None:
            self._tempo.note(min(1.0, stayed))
        if self._seen >= self._due + (0 if settled else 2 * FIRST):
            self._review()
        self.timing = Timing(self._tempo.stay, self.timing.skip, self.timing.weight)

    def jumped(self, ago: int) -> None:
        """The frame that was noted so many frames ago does not follow from the one before."""
        self._jumps.append(self._seen - ago)

    def _review(self) -> None:
        """A fit costs as much as filtering its frames, so a long stream has one only when it has changed."""
        surprises, self._surprises = np.minimum(self._surprises, -LOWEST), []
        mean, error = float(surprises.mean()), float(surprises.std()) / math.sqrt(len(surprises))
        drifted = abs(mean - self._usual[0]) > DRIFT * math.hypot(error, self._usual[1])
        if drifted or self._fitted < PERIOD or self._seen >= self._fitted + LONGEST:
            self._usual, self._fitted = (mean, error), self._seen
            self._fit()
            self._tempo.expect(self.timing.stay)
        self._due = self._seen + min((GROWTH - 1) * self._seen, PERIOD)

    def _fit(self) -> None:
        first = max(0, self._seen - len(self._rows))
        rows = self._rows.take(np.arange(first, self._seen), axis=0, mode="wrap")
        cuts = sorted({jump - first for jump in self._jumps if first < jump < self._seen})
        cuts = cuts if len(cuts) <= 1 + len(rows) // RARE else []
        self.timing = self.fitter(rows, list(zip([0, *cuts], [*cuts, len(rows)], strict=True)))
