"""The office's walker, which shares nothing with the recogniser's planner.

It slides down a field of grid distances in which walking near furniture costs more. It has inertia, and its heading
and speed wander, so it takes wide, smooth and uneven ways that no shortest path would.
"""

import math

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from plansight.runtime.motion.maps import Map
from plansight.support.arrays import Floats

BODY, COMFORT = 0.25, 0.6  # Metres from furniture: the least, and what it likes.
ARM = 0.4  # It stops so far from furniture.
LAG, WANDER, WANDER_SECONDS = 0.3, 0.16, 0.8  # Seconds to turn; and the radians and the memory of its straying.
TICKS, MAX_SECONDS = 5, 60  # Steps of the simulation in a frame, and the longest walk.


class Floor:
    def __init__(self, plan: Map) -> None:
        self.plan, self._fields = plan, dict[int, Floats]()
        walled = np.pad(~plan.blocked, 1)
        self.clearance = np.asarray(ndimage.distance_transform_edt(walled))[1:-1, 1:-1] * plan.resolution
        tolls = (1 + 3 * (1 - self.clearance / COMFORT).clip(0) ** 2 + 40 * (self.clearance < BODY)).ravel()
        cells, width = np.arange(tolls.size).reshape(plan.blocked.shape), plan.blocked.shape[1]
        moves = (0, 1), (1, 0), (1, 1), (1, -1), (1, 2), (2, 1), (1, -2), (2, -1)
        sources = np.tile(cells[:-2, 2:-2].ravel(), len(moves))
        targets = sources + np.repeat([dy * width + dx for dy, dx in moves], len(sources) // len(moves))
        lengths = np.repeat(np.hypot(*np.transpose(moves)), len(sources) // len(moves))
        self._graph = csr_array((lengths * (tolls[sources] + tolls[targets]), (sources, targets)), (tolls.size,) * 2)
        self._centres = plan.to_metres(np.column_stack(np.divmod(cells.ravel(), width)[::-1]) + 0.5)

    def stand(self, spot: Floats) -> int:
        """The cell in which to work at a spot."""
        return int((np.hypot(*(self._centres - spot).T) + 99 * (self.clearance.ravel() < ARM)).argmin())

    def centre(self, cell: int) -> Floats:
        return np.array(self._centres[cell])

    def downhill(self, cell: int, position: Floats) -> Floats:
        if cell not in self._fields:
            field = dijkstra(self._graph, directed=False, indices=[cell]).reshape(self.plan.blocked.shape)
            self._fields[cell] = -np.array(np.gradient(np.nan_to_num(field, posinf=1e6)))[::-1].transpose(1, 2, 0)
        column, row = self.plan.to_cells(position).astype(int)
        slope: Floats = self._fields[cell][row, column]
        return slope / max(1e-9, float(np.hypot(*slope)))


class Walker:
    """Each method returns the positions in its frames."""

    def __init__(self, floor: Floor, start: Floats, fps: float, rng: np.random.Generator) -> None:
        self.floor, self.position, self.fps, self.rng = floor, start, fps, rng
        self.velocity, self.stray, self.speed = np.zeros(2), 0.0, rng.uniform(0.85, 1.35)

    def walk(self, spot: Floats, short: float = 0.0) -> list[Floats]:
        """To the spot, or until it is `short` metres from there."""
        cell = self.floor.stand(spot + self.rng.normal(0, 0.08, 2))
        tick = 1 / self.fps / TICKS
        frames = list[Floats]()
        goal, kept = self.floor.centre(cell), np.exp(-tick / WANDER_SECONDS)
        for _ in range(math.ceil(MAX_SECONDS * self.fps)):
            if (left := float(np.hypot(*(goal - self.position)))) <= max(0.12, short):
                break
            for _ in range(TICKS):
                self.stray = kept * self.stray + WANDER * np.sqrt(1 - kept**2) * self.rng.normal()
                x, y = self.floor.downhill(cell, self.position)
                cos = np.cos(self.stray)
                sin = np.sin(self.stray)
                wanted = np.array([cos * x - sin * y, sin * x + cos * y]) * self.speed * min(1, 0.3 + left / 0.7)
                self.velocity += (wanted - self.velocity) * tick / LAG
                self.position = self.position + self.velocity * tick
            frames.append(self.position)
        return frames

    def stay(self, seconds: float) -> list[Floats]:
        """It sways a little."""
        self.velocity = np.zeros(2)
        steps = self.rng.normal(0, 0.006, (max(1, round(seconds * self.rng.uniform(0.75, 1.25) * self.fps)), 2))
        frames = list(self.position + steps.cumsum(axis=0))
        self.position = frames[-1]
        return frames
