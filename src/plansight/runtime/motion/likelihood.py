"""How far a track strays, stride by stride, from the path that a rational walker would take to each site.

The last few strides are matched by DTW, with an open end, to the path predicted from where they began. Their mean
distance and the error in heading are Gaussian, with a variance that itself varies, since walkers sometimes swerve.
"""

from typing import NamedTuple

import numpy as np

from plansight.arrays import Floats
from plansight.runtime.motion._dtw import mean_distances
from plansight.runtime.motion.layout import Layout
from plansight.runtime.motion.tracks import Strides

STRIDE = 0.25  # Metres; less where the whole scene is smaller than SPAN strides.
SPAN = 12
WINDOW = 4  # Strides that are matched together.
NEAR = 6  # Strides. Nearer to a site than this, the way to it matters less and less.
NOISE = 0.14  # Radians: how far a walker's heading is commonly off.
BLOCK = 4096  # Points in one pass.


class Straying(NamedTuple):
    """Arrays (points, sites)."""

    squares: Floats  # Of the deviation, as an angle in radians.
    costs: Floats  # The metres that are left to walk; infinite where there is no way.

    def misfits(self, noise: float) -> Floats:
        """Minus the log-likelihood of a stride, but for a factor and a constant."""
        return np.log1p(self.squares / noise**2)


class Gauge:
    """Follows one track, of which `points` are the first frames or all."""

    def __init__(self, layout: Layout, points: Floats, n_sites: int | None = None) -> None:
        self.planner, self.stands = layout.planner, layout.stands(points)
        self.goals, self.reachable = self.stands.points[:n_sites], self.stands.reachable[:n_sites]
        extent = float(np.hypot(*np.ptp(np.vstack([layout.points, points[:1]]), axis=0)))
        self.strides = Strides(min(STRIDE, extent / SPAN) if extent > 1e-3 else STRIDE)

    def settle(self, points: Floats) -> Floats:
        return self.planner.settle(points, self.stands.region)[0]

    def costs(self, points: Floats) -> Floats:
        """From settled points to each site."""
        costs = np.full((len(points), len(self.goals)), np.inf)
        for site in np.flatnonzero(self.reachable):
            costs[:, site] = self.planner.ahead(points, self.goals[site], 1.0, 0)[0]
        return costs

    def measure(self, walked: Floats, points: Floats, earliest: Floats | None = None) -> Straying:
        """At `points`, which are `walked` strides along. No window reaches back past `earliest`."""
        if len(walked) > BLOCK:
            parts = [slice(start, start + BLOCK) for start in range(0, len(walked), BLOCK)]
            found = [self.measure(walked[at], points[at], None if earliest is None else earliest[at]) for at in parts]
            return Straying(*map(np.vstack, zip(*found, strict=True)))
        back = walked[:, None] - np.arange(WINDOW, -1, -1)
        windows = self.strides.at(back if earliest is None else np.maximum(back, earliest[:, None]))
        windows[:, -1] = points
        windows = self.settle(windows.reshape(-1, 2)).reshape(windows.shape)
        stride, lengths = self.strides.length, np.full(len(walked), WINDOW + 1)
        costs, before = self.costs(windows[:, -1]), self.costs(windows[:, -2])
        moved = np.hypot(*(windows[:, -1] - windows[:, -2]).T)
        squares = np.zeros_like(costs)
        for site in np.flatnonzero(self.reachable):
            predicted = self.planner.ahead(windows[:, 0], self.goals[site], stride, 2 * WINDOW + 1)[1]
            drift = mean_distances(windows, lengths, predicted) / (stride * WINDOW / 2)
            # In the open this is 1 − cos(angle). Among obstacles it is small on every way that is nearly the shortest.
            waste = ((moved - before[:, site] + costs[:, site]) / np.maximum(moved, 1e-9)).clip(0, 2)
            squares[:, site] = (waste + drift**2 / 2) * np.minimum(1, costs[:, site] / (NEAR * stride)) ** 2
        return Straying(squares, costs)

    def route(self, start: Floats, site: int) -> Floats:
        """The corners of the predicted path."""
        start = self.settle(start[None])[0]
        path = self.planner.path(start, self.stands.points[site])
        return start[None] if path is None else path
