"""A track as evidence for the actor's model, a stride at a time."""

from functools import partial

import numpy as np

from plansight.runtime.mind.dwelling import ARRIVING, Dwelling, Visit, stopping
from plansight.runtime.mind.senses import Senses
from plansight.runtime.mind.strategies import Enumeration
from plansight.runtime.mind.watching import WAVERING, Aim, Watcher
from plansight.runtime.walkers.likelihood import WINDOW, Straying, pausing
from plansight.runtime.walkers.strides import GRACE, SPEED, Paced
from plansight.runtime.walkers.tracks import Track
from plansight.support.arrays import Array, Floats

# For each stride:
SHARPNESS = 0.5  # The weight of a misfit, in nats.
ATTENTION = 0.5  # That the actor notices what is in sight.
AIMLESS = 4.0  # The misfit of an actor who is done, and yet walks.


class TrackWatcher(Watcher):
    """`least` has the least squared deviation at each mark."""

    def __init__(self, strategy: Enumeration, senses: Senses, noise: float) -> None:
        super().__init__(strategy, senses)
        self.noise, self.least = noise, list[float]()
        self._at_site: list[int] = []  # For each mark, the last one up to it that is at a site.
        self._nearness = np.zeros(len(self.gauge.goals))  # At the last mark.
        self.dwelling = Dwelling(self._nearness, np.full(len(self._nearness), np.inf))  # The same.

    def extend(self, track: Track) -> Paced:
        gauge, strides = self.gauge, self.gauge.strides
        paced = strides.extend(track)
        if not len(new := np.arange(len(self.moments), len(strides.marks))):
            return paced
        marks = strides.marks[new]
        costs = gauge.costs(gauge.settle(marks))
        near = gauge.nearness(marks, costs)
        for mark, there in zip(new.tolist(), near.max(axis=1) > 0.5, strict=True):
            self._at_site.append(mark if there or not mark else self._at_site[-1])
        straying = gauge.measure(new.astype(float), marks, np.array([0, *self._at_site][new[0] : -1]))
        self.least += straying.squares[:, gauge.reachable].min(axis=1, initial=4).tolist()
        around, self._nearness = np.maximum(near, np.vstack([self._nearness, near[:-1]])), near[-1]
        idle = np.array(strides.pauses[new[0] :])
        pauses = _with_none(pausing(idle, around), 0)
        # One who stops may work from arm's length or more, but one who walks on must have come close.
        arriving = ARRIVING * np.where(idle[:, None] > 1, around, near**2 / (near**2 + (1 - near) ** 2))
        arriving = np.maximum(arriving, stopping(idle[:, None], around))
        for at, likelihoods in enumerate(self._headings(straying)):
            self.dwelling = self.dwelling.after(strides.stops[new[at]], around[at], costs[at])
            rounded = self.senses.rounded(costs[at])
            if self.moments:
                self._weigh(partial(self._agreement, likelihoods, pauses[at]))
                self._happen(("waver",), WAVERING)
                self._happen(("decide", rounded))
            else:
                self.begin(costs[at])
            if seen := self.senses.seen(marks[at]):
                self._happen(("look", seen, rounded), ATTENTION)
            for site in np.flatnonzero(arriving[at] > 0.003).tolist():
                self._happen(self.senses.arrival(site), arriving[at, site])
            self._note()
        return paced

    def forget(self) -> None:
        dropped = self.gauge.strides.forget(WINDOW + 1)
        del self.moments[:dropped], self.least[:dropped]
        self._at_site = [max(0, mark - dropped) for mark in self._at_site[dropped:]]
        super().forget()

    def lately(self, seen: Paced, aims: list[Aim]) -> Floats:
        """For each frame and aim, the likelihood of what came after the last mark: part of a stride, and a pause."""
        earliest = np.array([self._at_site[mark] for mark in seen.walked.astype(int).tolist()])
        straying = self.gauge.measure(seen.walked, seen.points, earliest)
        headings = self._headings(straying) ** (seen.walked % 1)[:, None]
        pauses = _with_none(pausing(seen.idle, self.gauge.nearness(seen.points, straying.costs)), 0)
        return _combined(headings, pauses, *np.array([(aim.site, aim.last_site) for aim in aims]).T)

    def visit(self, dwelling: Dwelling, last: Paced) -> Visit:
        """At a frame, given the `dwelling` of the mark before it."""
        stride, idle, stood = self.gauge.strides.length, float(last.idle[0]), float(last.stood[0])
        costs = self.gauge.costs(self.gauge.settle(last.points))
        near = self.gauge.nearness(last.points, costs)[0]
        if last.walked[0] < 1:  # The walker's own pace is not known yet.
            idle = max(0, stood * SPEED / stride - GRACE)
        seconds, closest = dwelling.after(stood, near, costs[0])
        staying = np.isfinite(closest) & ((costs[0] < closest + stride) | (idle > 0))
        return Visit(stopping(idle, near), np.where(staying, seconds, np.inf))

    def _headings(self, straying: Straying) -> Floats:
        likelihoods: Floats = np.exp(-SHARPNESS * _with_none(straying.misfits(self.noise), AIMLESS))
        return likelihoods

    def _agreement(self, headings: Floats, pauses: Floats, numbers: Array) -> Floats:
        return _combined(headings, pauses, *self.space.column("sites", lambda h: (h.site, h.last_site))[numbers].T)


def _with_none(values: Floats, value: float) -> Floats:
    """With a last column, for the site -1."""
    return np.column_stack([values, np.full(len(values), value)])


def _combined(headings: Floats, pauses: Floats, sites: Array, last_sites: Array) -> Floats:
    """An actor may stand where it is bound, or where it has just come; or anywhere, once it is done."""
    standing = np.where(sites < 0, 1, np.maximum(pauses[..., sites], pauses[..., last_sites]))
    likelihoods: Floats = headings[..., sites] * standing
    return likelihoods
