"""What the actor can see from a point, and how far it is from each site."""

from functools import cache
from typing import Any

import numpy as np

from plansight.runtime.mind.actor import Event
from plansight.runtime.mind.wants import Costs, Wants
from plansight.runtime.walkers.likelihood import Gauge
from plansight.support.arrays import Floats

GRAIN = 0.25  # Distances are rounded to what changes a choice by so many nats, so that questions to the model recur.


class Senses:
    def __init__(self, wants: Wants, gauge: Gauge) -> None:
        self.wants, self.gauge, self.layout = wants, gauge, wants.layout
        self.arrival: Any = cache(self._arrival)
        self.from_site: Any = cache(lambda site: gauge.costs(gauge.goals[site][None])[0])

    def seen(self, point: Floats) -> tuple[int, ...]:
        """The sites within sight, to whose stand no obstacle is in the way."""
        if not self.wants.asked:
            return ()
        near = np.flatnonzero(np.hypot(*(self.layout.points - point).T) <= self.layout.sight)
        eyes = np.repeat(self.gauge.settle(point[None]), len(near), axis=0)
        return tuple(near[self.gauge.planner.are_clear(eyes, self.gauge.goals[near])].tolist())

    def costs_at(self, point: Floats | None) -> Floats | None:
        return None if point is None else self.gauge.costs(self.gauge.settle(point[None]))[0]

    def rounded(self, costs: Floats | None) -> Costs | None:
        if costs is None or not self.wants.beta:
            return None
        return tuple(((costs * self.wants.beta / GRAIN).round() * GRAIN / self.wants.beta).tolist())

    def _arrival(self, site: int, whole: bool = True) -> Event:
        costs = self.rounded(self.from_site(site)) if self.wants.beta else None
        return "arrive", site, self.seen(self.gauge.goals[site]), costs, whole
