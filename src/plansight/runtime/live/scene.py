"""Following an actor through a scene, by its positions or by its actions."""

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.errors import InputError
from plansight.runtime.live.estimate import Findings, Place
from plansight.runtime.recognition import Recognition
from plansight.runtime.walkers.destinations import ASTRAY, ASTRAY_STRIDES, NO_PLACE, Destinations
from plansight.runtime.walkers.tracks import APART, Track
from plansight.support.arrays import Floats

if TYPE_CHECKING:
    from plansight.runtime.mind.reading import LogWatcher
    from plansight.runtime.mind.walking import TrackWatcher

MAX_STEP = 1000.0  # Metres from one frame to the next.


class Positions:
    """`begin` makes the filter for a walker at a point. Until one is seen, it is taken to be at `start`."""

    def __init__(self, begin: "Callable[[Floats], Destinations | TrackWatcher]", start: Floats) -> None:
        self.begin, self.start = begin, start
        self._filter: Destinations | TrackWatcher | None = None
        self._last = Track(start[None])
        self._frame = self._marked = self._strayed = self._astray = 0  # Three frames' numbers, and a count of marks.

    def see(self, seen: Track | None) -> Findings:
        """`seen` has one frame."""
        if self._filter is None:
            track = self._last if seen is None else seen
            follower = self.begin(track.points)
        else:
            track = self._last._replace(seen=np.zeros(1, bool)) if seen is None else self._checked(seen)
            follower = self._filter
            follower.forget()
        known = len(follower.least)
        paced = follower.extend(track)
        for least in follower.least[known:]:
            self._strayed = self._strayed if self._astray else self._marked
            self._astray, self._marked = (self._astray + 1) * (least > ASTRAY**2), self._frame
        if seen is not None:
            self._filter, self._last = follower, seen
        self._frame += 1
        if isinstance(follower, Destinations):
            step = _step(follower.recognition(paced, hindsight=False), frozenset)
        else:
            step = _present(follower, paced)
        astray = self._astray >= ASTRAY_STRIDES
        return step._replace(reason=NO_PLACE, lasted=self._frame - self._strayed) if astray else step

    def _checked(self, seen: Track) -> Track:
        last, metres = self._last, np.hypot(*(seen.points - self._last.points)[0])
        if metres > MAX_STEP:
            raise InputError(f"this is over {MAX_STEP:,.0f} m from the last position; check that it is in metres")
        if (seen.times is None) != (last.times is None):
            raise InputError("give the time with every position, or with none")
        if seen.times is not None and last.times is not None:
            if seen.times[0] < last.times[0]:
                raise InputError("the time goes back here; reset the tracker for another track")
            if seen.times[0] == last.times[0] and metres > APART:
                raise InputError("the walker is in two places at one time here; keep a tracker for each walker")
        return seen


class SceneActions:
    def __init__(self, reading: "LogWatcher") -> None:
        self.reading = reading

    def see(self, words: tuple[str, ...] | None) -> Findings:
        from plansight.runtime.mind.reading import NO_STEP

        self.reading.forget()
        self.reading.read(words or ())
        return _present(self.reading, None)._replace(reason=NO_STEP if self.reading.misfits[-1] else None)


def _present(watcher: Any, track: Any) -> Findings:
    from plansight.runtime.mind.present import Present

    present = Present(watcher, track)
    return _step(present.recognition(), cache(present.state))


def _step(found: Recognition, state: Callable[[], frozenset[str]]) -> Findings:
    return Findings(found.method, found.exact, [Place(state, None, None)], outlook=found)
