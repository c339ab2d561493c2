"""How far a track strays, stride by stride, from the path that a rational walker would take to each site.

The last few strides are matched by DTW, with an open end, to the path predicted from where they began. Their mean
distance and the error in heading are Gaussian, with a variance that itself varies, since walkers sometimes swerve.
Some cut corners and some give them a wide berth, so both paths are predicted, and the one that fits better counts.
"""

from typing import NamedTuple

import numpy as np

from plansight.runtime.motion._dtw import mean_distances
from plansight.runtime.motion.planner import Planner
from plansight.runtime.scene.layout import BERTH, Layout
from plansight.runtime.walkers.strides import Strides
from plansight.support.arrays import Floats

STRIDE = 0.25  # Metres; less where the whole scene is smaller than SPAN strides.
SPAN = 12
WINDOW = 4  # Strides that are matched together.
NEAR = 4  # Strides. Nearer to a site than this, the way to it matters less and less.
NOISE = 0.14  # Radians: how far a walker's heading is commonly off.
AT_SITE = 2.6  # Strides from a site, at which a walker is as likely to be there as not.
HASTE, PAUSING = 2.0, 0.01  # The nats that standing for a stride's time costs a walker, and how likely any pause is.
DETOUR = 1.25  # A wide berth makes the way at most so many times longer.
BLOCK = 2**15  # Points times sites, in one pass.


class Straying(NamedTuple):
    """Arrays (points, sites)."""

    squares: Floats  # Of the deviation, as an angle in radians.
    costs: Floats  # The metres that are left to walk; infinite where there is no way.

    def misfits(self, noise: float) -> Floats:
        """Minus the log-likelihood of a stride, but for a factor and a constant."""
        return np.log1p(self.squares / noise**2)


def pausing(idle: Floats, nearness: Floats) -> Floats:
    """The likelihood of standing for so long, for each site: a walker stops where it has business, and seldom else."""
    likelihoods: Floats = nearness + (1 - nearness) * np.maximum(PAUSING, np.exp(-HASTE * idle))[:, None]
    return likelihoods


class Gauge:
    """Follows one track, of which `points` are the first frames or all."""

    def __init__(self, layout: Layout, points: Floats, n_sites: int | None = None) -> None:
        self.planner, self.stands = layout.planner, layout.stands(points)
        self.goals, self.reachable = self.stands.points[:n_sites], self.stands.reachable[:n_sites]
        self.sites = layout.points[:n_sites]
        self._roomy = layout.roomy_planner
        extent = float(np.hypot(*np.ptp(np.vstack([layout.points, points[:1]]), axis=0)))
        self.strides = Strides(min(STRIDE, extent / SPAN) if extent > 1e-3 else STRIDE, points[0])

    def settle(self, points: Floats) -> Floats:
        return self.planner.settle(points, self.stands.region)[0]

    def costs(self, points: Floats) -> Floats:
        """From settled points to each site."""
        costs = np.full((len(points), len(self.goals)), np.inf)
        costs[:, self.reachable] = self.planner.ahead(points, self.goals[self.reachable], 1.0, 0)[0].T
        return costs

    def nearness(self, points: Floats, costs: Floats) -> Floats:
        """That a walker at each point is at each site. An object may be reached from any side of its table."""
        gaps = np.linalg.norm(points[:, None] - self.sites, axis=2)
        metres = np.minimum(costs, np.maximum(gaps, costs / 3))
        near: Floats = 1 / (1 + (metres / (AT_SITE * self.strides.length)) ** 6)
        return near

    def measure(self, walked: Floats, points: Floats, earliest: Floats | None = None) -> Straying:
        """At `points`, which are `walked` strides along. No window reaches back past `earliest`."""
        if len(walked) > (block := max(1, BLOCK // max(1, len(self.goals)))):
            parts = [slice(start, start + block) for start in range(0, len(walked), block)]
            found = [self.measure(walked[at], points[at], None if earliest is None else earliest[at]) for at in parts]
            return Straying(*map(np.vstack, zip(*found, strict=True)))
        back = walked[:, None] - np.arange(WINDOW, -1, -1)
        windows = self.strides.at(back if earliest is None else np.maximum(back, earliest[:, None]))
        windows[:, -1] = points
        windows = self.settle(windows.reshape(-1, 2)).reshape(windows.shape)
        costs = np.full((len(walked), len(self.goals)), np.inf)
        squares = np.zeros((len(walked), len(self.goals)))
        sites = np.flatnonzero(self.reachable)
        squares[:, sites], costs[:, sites] = self._deviations(self.planner, windows, self.goals[sites])
        if self._roomy is not None:
            roomy, regions = self._roomy.settle(windows.reshape(-1, 2), limit=2 * BERTH)
            roomy, regions = roomy.reshape(windows.shape), regions.reshape(windows.shape[:2])
            # The last stride must keep that berth itself, or nearly: settling it would turn it.
            regions[np.abs(np.diff((roomy - windows)[:, -2:], axis=1)).max(axis=(1, 2)) > self.strides.length / 4] = 0
            shared = np.where((regions == regions[:, :1]).all(axis=1), regions[:, 0], 0)
            goals, homes = self._roomy.settle(self.goals, limit=3 * BERTH)
            for home in {*homes[sites].tolist()} & {*shared.tolist()} - {0}:
                rows, within = np.flatnonzero(shared == home), sites[homes[sites] == home]
                wide, metres = self._deviations(self._roomy, roomy[rows], goals[within])
                at = np.ix_(rows, within)
                squares[at] = np.where(metres < DETOUR * costs[at], np.fmin(wide, squares[at]), squares[at])
        return Straying(squares * np.minimum(1, costs / (NEAR * self.strides.length)) ** 2, costs)

    def _deviations(self, planner: Planner, windows: Floats, goals: Floats) -> tuple[Floats, Floats]:
        """Arrays (windows, goals): the squared deviation from the way there, and the metres that are then left."""
        stride, moved = self.strides.length, np.hypot(*(windows[:, -1] - windows[:, -2]).T)
        lengths, paths = planner.ahead(windows[:, [0, -2, -1]].reshape(-1, 2), goals, stride, 2 * WINDOW + 1, every=3)
        before, costs = lengths[:, 1::3], lengths[:, 2::3]
        drift = mean_distances(windows, paths) / (stride * WINDOW / 2)
        # In the open this is 1 − cos(angle). Among obstacles it is small on every way that is nearly the shortest.
        waste = ((moved - before + costs) / np.maximum(moved, 1e-9)).clip(0, 2)
        return (waste + drift**2 / 2).T, costs.T

    def route(self, start: Floats, site: int) -> Floats:
        """The corners of the predicted path."""
        start = self.settle(start[None])[0]
        path = self.planner.path(start, self.stands.points[site])
        return start[None] if path is None else path
