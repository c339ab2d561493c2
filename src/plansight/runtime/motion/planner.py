"""The paths that a rational walker takes: by RRT* on a map, and straight without one."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from plansight.errors import InputError
from plansight.files import PathLike
from plansight.files.documents import number, position
from plansight.runtime.motion._rrt import PathTree
from plansight.runtime.motion._space import FreeSpace
from plansight.runtime.motion.maps import Map, read_map
from plansight.runtime.threads import map_on_threads
from plansight.support.arrays import Flags, Floats, Ints
from plansight.support.checks import require_count

SAMPLES, SWEEPS, TREES = 600, 3, 256
SHARED = 300  # Starts, from which the goals are shared among threads; as they are while the first trees grow.
COARSE = 16  # Cells are merged while the walker's radius has so many, as a check costs their square.
FINE_CELLS = 100_000  # On smaller maps the lattice is twice as fine, and so holds the middle of every gap.


class Planner:
    """Plans for a round walker, which touches no blocked cell. A tree is kept for each goal, and serves every start.

    >>> planner = Planner(Map([[0, 1, 0], [0, 0, 0]]))
    >>> planner.path((0.5, 0.5), (2.5, 0.5)).round(2).tolist()
    [[0.5, 0.5], [1.0, 1.0], [2.0, 1.0], [2.5, 0.5]]
    """

    def __init__(self, map: Map | PathLike | None, radius: float = 0.0, samples: int = SAMPLES, seed: int = 0) -> None:
        """`samples` random points are added to the obstacles' corners."""
        self.map = map if isinstance(map, Map | None) else read_map(map)
        self.radius = number(radius, "radius", 0)
        if self.map is None:
            return
        self._draws = np.random.default_rng(require_count("seed", seed, 0)).random(require_count("samples", samples, 0))
        self._tree = lru_cache(TREES)(self._grow)
        # Maps from SLAM are mostly unknown, so only the box around the free cells is kept.
        rows, columns = (np.flatnonzero(~self.map.blocked.all(axis)).tolist() or [0] for axis in (1, 0))
        kept = self.map.blocked[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        merged = self._merged = max(1, int(min(self.radius / self.map.resolution / COARSE, 2**30)))
        for axis in (0, 1) if merged > 1 else ():  # A block is blocked if any of its cells is, or is off the map.
            kept = np.insert(kept, kept.shape[axis], True, axis)
            kept = np.logical_or.reduceat(kept, np.arange(0, kept.shape[axis], merged), axis)
        self._corner = np.array([columns[0], rows[0]]) - merged
        self._cell = self.map.resolution * merged
        fine = self.radius >= 0.499 * self._cell and kept.size <= FINE_CELLS
        walled = np.ascontiguousarray(np.pad(kept, 1, constant_values=True)).view(np.uint8)
        self._size = walled.shape[::-1]
        self._space = FreeSpace(walled, self.radius / self._cell, 2 if fine else 1)

    def path(self, start: Any, goal: Any) -> Floats | None:
        """The corners of a short path, from start to goal. None if there is none, or the walker fits at neither end."""
        ends = np.array([position(start, "start"), position(goal, "goal")])
        if self.are_clear(ends[:1], ends[1:], self.radius)[0]:
            return ends
        first, last = self.settle(ends, limit=0)[1]
        if not first or first != last:
            return None
        (x, y), root = self._to_cells(ends)
        corners = self._tree(*root).path(x, y)
        return None if corners is None else np.vstack([ends[0], self._to_metres(corners[1:-1]), ends[1]])

    def ahead(self, starts: Floats, goals: Floats, step: float, count: int, every: int = 1) -> tuple[Floats, Floats]:
        """For settled points, arrays (goals, starts): each path's length; and for `every` few starts, its first `count`
        points, `step` apart.
        """
        if self.map is None:
            offsets = goals[:, None] - starts
            lengths = np.hypot(offsets[..., 0], offsets[..., 1])
            shares = np.minimum(np.arange(count) * step / np.maximum(lengths[:, ::every, None], 1e-9), 1)
            return lengths, starts[::every, None] + shares[..., None] * offsets[:, ::every, None]
        cells, roots = self._to_cells(starts), self._to_cells(goals).tolist()
        lengths, paths = np.empty((len(goals), len(starts))), np.empty((len(goals), len(starts[::every]), count, 2))

        def follow(goal: int) -> None:
            self._tree(*roots[goal]).ahead(cells, step / self._cell, every, lengths[goal], paths[goal])

        heavy = len(starts) >= SHARED or not self._tree.cache_info().currsize
        map_on_threads(follow, range(len(goals)), None if heavy else 1)
        return lengths * self._cell, self._to_metres(paths)

    def settle(
        self, points: Floats, region: int = 0, limit: float = math.inf, in_view: bool = False
    ) -> tuple[Floats, Ints]:
        """The nearest spots where the walker fits, and the connected region of each: 0 if none is within `limit`.

        Only `region` is searched, if given. With `in_view`, no obstacle may be between, but the one that a point is on.
        """
        if self.map is None:
            return points, np.ones(len(points), np.int32)
        cells = self._to_cells(points)
        if limit == math.inf:  # From far off, all of the map is about as near, and would be searched.
            cells = cells.clip(0, self._size)
        cells, regions = self._space.settle(cells, region, limit / self._cell, in_view)
        return self._to_metres(cells), regions

    def are_clear(self, starts: Floats, ends: Floats, radius: float = 0.0) -> Flags:
        """Whether each segment keeps more than `radius` from every blocked cell."""
        if self.map is None:
            return np.ones(len(starts), bool)
        if len(starts) != len(ends):
            raise InputError(f"there are {len(starts):,} starts for {len(ends):,} ends")
        return self._space.are_clear(self._to_cells(starts), self._to_cells(ends), radius / self._cell)

    def _grow(self, x: float, y: float) -> PathTree:
        if not self._space.settle(np.array([[x, y]]), 0, 0.0, False)[1][0]:
            raise InputError("the walker does not fit at this goal; settle it first")
        return PathTree(self._space, x, y, self._draws, SWEEPS)

    def _to_cells(self, points: Floats) -> Floats:
        assert self.map is not None
        if np.shape(points)[-1:] != (2,) or not np.isfinite(points).all():  # The kernels would index with them.
            raise InputError("a point on a map is two finite numbers")
        return np.ascontiguousarray((self.map.to_cells(points) - self._corner) / self._merged)

    def _to_metres(self, cells: Floats) -> Floats:
        assert self.map is not None
        return self.map.to_metres(cells.reshape(-1, 2) * self._merged + self._corner).reshape(cells.shape)


def length_of(path: Floats) -> float:
    return float(np.hypot(*np.diff(path, axis=0).T).sum())
