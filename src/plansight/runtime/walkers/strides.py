"""Cutting a track into strides of equal length, and timing its pauses. All is causal, so a stream gives the same."""

import math
from collections import deque
from copy import copy
from statistics import median_low
from typing import NamedTuple

import numpy as np

from plansight import limits
from plansight.runtime.walkers.tracks import Track
from plansight.support.arrays import Array, Floats

JITTER, LEAP, MEMORY = 0.055, 0.9, 40  # Metres of jitter that are halved, and that are no jitter; frames to judge by.
TIMED = 15  # The strides whose median time is the walker's pace.
GRACE = 2  # A stride may take so many times that, and be no pause.
SPEED = 1.2  # Metres a second, where no clock says otherwise.


class Paced(NamedTuple):
    """A row for each frame."""

    points: Floats  # Without their jitter.
    times: Floats | None
    walked: Floats  # In strides.
    idle: Floats  # How long the walker has stood since the last mark, in the time that a stride takes it.
    stood: Floats  # The same in seconds, and with no grace.

    def at(self, frames: slice | Array) -> "Paced":
        return Paced(self.points[frames], None, self.walked[frames], self.idle[frames], self.stood[frames])


class Steadier:
    """Smooths a track as far as it jitters. Jitter shows as steps that undo each other; walking does not."""

    def __init__(self) -> None:
        self._state: tuple[complex, complex, complex, float, int] | None = None

    def __call__(self, points: Floats) -> Floats:
        given, steadied = (points[:, 0] + 1j * points[:, 1]).tolist(), []
        last, step, steady, variance, count = self._state or (given[0], 0j, given[0], 0.0, 0)
        for point in given:
            if point != last:
                before, step, last = step, point - last, point
                if 0 < abs(before) < LEAP > abs(step):
                    count += 1
                    variance += (-(before * step.conjugate()).real / 2 - variance) / min(count + 3, MEMORY)
                kept = 1 - 1 / (1 + max(0, variance) / JITTER**2) if abs(step) < LEAP else 0
                steady = point + kept * (steady - point)
            steadied.append((steady.real, steady.imag))
        self._state = last, step, steady, variance, count
        return np.array(steadied)


class Strides:
    """Marks along a track, each one stride from the last as the crow flies.

    So neither the frame rate, nor a pause, nor jitter that is smaller than a stride changes them. `pauses` has, for
    each mark, how long the walker stood on the way to it, and `stops` the same in seconds. Without a clock, the frames
    are taken to be evenly spaced.
    """

    def __init__(self, length: float, start: Floats) -> None:
        self.length, self.start = length, start
        self.marks, self.pauses, self.stops = np.array([start]), [0.0], [0.0]
        self._steadier = Steadier()
        self._durations = deque[float](maxlen=TIMED)
        self._frames = 0
        self._last: tuple[float, float, float, float] | None = None  # Position and time; and the last mark's time.

    def extend(self, track: Track) -> Paced:
        """A track that is refused changes nothing."""
        steadier, durations, length = copy(self._steadier), self._durations.copy(), self.length
        points = steadier(track.points)
        marks = list[tuple[float, float]]()
        pauses = []
        rows = []
        clock = np.arange(self._frames, self._frames + len(points), 1.0) if track.times is None else track.times
        mx, my = self.marks[-1].tolist()
        before = len(self.marks) - 1
        most = limits.STRIDES.value
        ax, ay, then, marked = self._last or (mx, my, float(clock[0]), float(clock[0]))
        pace, timed, stops = _pace(durations), track.times is not None, []
        seen = [True] * len(points) if track.seen is None else track.seen.tolist()
        for (x, y), now, visible in zip(points.tolist(), clock.tolist(), seen, strict=True):
            while (gap := math.hypot(x - mx, y - my)) >= length:
                if len(marks) + gap / length > most:
                    raise limits.STRIDES.error("the track", "check that it is in metres")
                # Where the step from a to (x, y) leaves the circle about the last mark.
                dx, dy, fx, fy = x - ax, y - ay, ax - mx, ay - my
                square, half = dx * dx + dy * dy, fx * dx + fy * dy
                share = (math.sqrt(max(0, half * half - square * (fx * fx + fy * fy - length**2))) - half) / square
                mx, my = ax, ay = ax + share * dx, ay + share * dy
                then += share * (now - then)
                marks.append((mx, my))
                pauses.append(max(0, (then - marked) / pace - GRACE))
                stops.append(self._stood(then - marked, 1, pace, timed))
                durations.append(then - marked)
                marked, pace = then, _pace(durations)
            if visible:  # Who is hidden is not known to stand.
                ax, ay, then = x, y, now
            done = before + len(marks)  # Rounding must not count a stride that has no mark yet.
            walked = min(done + gap / length, math.nextafter(done + 1, 0))
            stood = self._stood(then - marked, gap / length, pace, timed)
            rows.append((walked, max(0, (then - marked) / pace - GRACE), stood))
        self._steadier, self._durations, self._last = steadier, durations, (ax, ay, then, marked)
        self._frames += len(points)
        if marks:
            self.marks, self.pauses = np.vstack([self.marks, marks]), self.pauses + pauses
            self.stops += stops
        return Paced(points, track.times, *np.array(rows).T)

    def forget(self, kept: int) -> int:
        """Keep only the last marks, and count from the first of those. Returns how many were dropped."""
        dropped = max(0, len(self.marks) - kept)
        self.marks, self.pauses, self.stops = self.marks[dropped:], self.pauses[dropped:], self.stops[dropped:]
        return dropped

    def at(self, walked: Floats) -> Floats:
        """The points that are so many strides along."""
        walked = walked.clip(0, len(self.marks) - 1)
        low = walked.astype(int)
        before, after = self.marks[low], self.marks[np.minimum(low + 1, len(self.marks) - 1)]
        points: Floats = before + (walked - low)[..., None] * (after - before)
        return points

    def _stood(self, time: float, strides: float, pace: float, timed: bool) -> float:
        """The seconds of a time that were not spent on walking so far."""
        usual = self.length / SPEED
        return max(
            0, time - strides * (usual if pace == math.inf else pace) if timed else (time / pace - strides) * usual
        )


def _pace(durations: deque[float]) -> float:
    """A clock on which a stride can take no time is too coarse to show a pause."""
    return median_low(durations) if durations and min(durations) > 0 else math.inf
