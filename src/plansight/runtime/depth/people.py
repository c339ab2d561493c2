"""Finding people in a frame, and linking them into tracks."""

from collections.abc import Callable
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from plansight.runtime.depth.room import RANGE, Room
from plansight.runtime.numeric import quantiles
from plansight.support.arrays import Array, Floats

CELL = 0.1  # Of the view from above, in metres.
APART = 0.45  # Two peaks of that view that are nearer are one person.
SPREAD = 0.55  # How far a person's points lie from its peak.
KNEES, SHORTEST, TALLEST = 0.25, 0.9, 2.4
LEAST_AREA = 0.07  # Square metres that face the camera.
HALF_BODY = 0.09  # The camera sees a body's front, which is so far from its middle.
GATE, GATE_GROWTH, MAX_GATE = 1.0, 0.1, 2.0  # Metres from where a track is expected, and more for each missed frame.
PATIENCE, LEAST_PATIENCE = 1.5, 4  # Seconds and frames for which a hidden person is awaited.
FEWEST_FRAMES, LEAST_TRAVEL = 4, 0.8  # What moves less is seated, or is furniture.


class Sighting(NamedTuple):
    frame: int
    position: Floats
    height: float
    whole: bool  # Whether the top of the head is in the picture.
    points: Array  # Some of the upper body's, in the camera's axes.


class Person:
    def __init__(self, first: Sighting) -> None:
        self.frames, self.positions, self.heights = [first.frame], [first.position], [(first.height, first.whole)]
        self.velocity = np.zeros(2)  # Metres a frame.
        self.colour: Floats | None = None

    @property
    def height(self) -> float:
        """People stoop and are half hidden, so it is among the greater readings."""
        whole = [height for height, whole in self.heights if whole] or [height for height, _ in self.heights]
        return float(np.percentile(whole, 70))

    @property
    def walks(self) -> bool:
        if len(self.frames) < FEWEST_FRAMES:
            return False
        steady = ndimage.median_filter(np.array(self.positions), (3, 1), mode="mirror")
        return bool(np.hypot(*np.ptp(steady, axis=0)) > LEAST_TRAVEL and self.height > 1)

    def expected(self, frame: int, memory: float) -> Floats:
        position: Floats = self.positions[-1] + self.velocity * min(frame - self.frames[-1], memory)
        return position

    def add(self, seen: Sighting, memory: float) -> None:
        gap = seen.frame - self.frames[-1]
        share = max(min(0.6, 3 * gap / memory), 1 / len(self.frames))
        self.velocity += share * ((seen.position - self.positions[-1]) / gap - self.velocity)
        self.frames.append(seen.frame)
        self.positions.append(seen.position)
        self.heights.append((seen.height, seen.whole))

    def track(self, times: Floats) -> Floats:
        """Rows of t, x and y for every frame from its first to its last, smoothed over a tenth of a second."""
        span = times[self.frames[0] : self.frames[-1] + 1]
        frames = np.arange(len(span)) + self.frames[0]
        points = np.column_stack([np.interp(frames, self.frames, axis) for axis in np.transpose(self.positions)])
        pace = float(np.percentile(np.hypot(*np.diff(points, axis=0).T), 75))
        # The frame rate may be a guess, and then the distance between frames must limit the smoothing.
        width = min(0.1 * len(span) / max(1e-9, np.ptp(span)), 0.1 / max(pace, 1e-3))
        return np.column_stack([span, ndimage.gaussian_filter1d(points, max(width, 1e-3), axis=0, mode="nearest")])


def sight(room: Room, depth: Array, frame: int) -> list[Sighting]:
    """The moving points are seen from above, where each person is a peak of their area."""
    rows, columns = np.nonzero(room.moving(depth))
    seen = room.rays[rows, columns] * depth[rows, columns, None]
    points = room.to_map(seen)
    kept = (points[:, 2] > KNEES) & (points[:, 2] < TALLEST) & (np.abs(seen) < 2 * RANGE).all(axis=1)
    if not kept.any():
        return []
    rows, seen, points = rows[kept], seen[kept], points[kept]
    sides = seen[:, 2] * room.step / np.sqrt(room.camera.matrix[0, 0] * room.camera.matrix[1, 1])
    corner = np.floor(points[:, :2].min(axis=0) / CELL - 4) * CELL
    cells = ((points[:, :2] - corner) / CELL).astype(int)
    shape = cells.max(axis=0) + 5
    areas = np.bincount(cells[:, 0] * shape[1] + cells[:, 1], sides**2 * points[:, 2], shape.prod()).reshape(shape)
    areas = ndimage.gaussian_filter(areas, 1.5)
    peaks = np.argwhere((areas == ndimage.maximum_filter(areas, 3)) & (areas > LEAST_AREA / 40))
    centres: list[Floats] = []
    for peak in sorted(peaks.tolist(), key=lambda peak: -areas[tuple(peak)])[:64]:
        centre = (np.array(peak) + 0.5) * CELL + corner
        if all(np.hypot(*(centre - other)) > APART for other in centres):
            centres.append(centre)
    if not centres:
        return []
    gaps = np.array([np.hypot(points[:, 0] - x, points[:, 1] - y) for x, y in centres])
    owners, found = np.where(gaps.min(axis=0) < SPREAD, gaps.argmin(axis=0), -1), []
    for number in range(len(centres)):
        own = np.flatnonzero(owners == number)
        if (sides[own] ** 2).sum() < LEAST_AREA or len(own) < 12:
            continue
        own = own[points[own, 2].argsort()]
        # A few pixels are passed over as noise, and the head ends about a pixel above the rest.
        crown = own[-min(len(own), 2 + int(0.002 / sides[own[-1]] ** 2))]
        if (height := float(points[crown, 2] + sides[crown] / 2)) > SHORTEST:
            upper = own[points[own, 2] > height / 2]
            front = np.array([quantiles(points[upper, axis], [0.5])[0] for axis in (0, 1)])
            away = (front - room.eye[:2]) / np.linalg.norm([*(front - room.eye[:2]), room.eye[2] - 0.75 * height])
            whole = bool(rows[own].min() > 0)
            found.append(
                Sighting(frame, front + HALF_BODY * away, height, whole, seen[upper[:: 1 + len(upper) // 100]])
            )
    return found


class Linker:
    """Matches each frame's sightings to the tracks so far: by position, by height, and by colour if there is any."""

    def __init__(self, fps: float) -> None:
        self.people: list[Person] = []
        self._present: list[Person] = []
        self._patience, self._memory = max(LEAST_PATIENCE, PATIENCE * fps), max(2.0, fps)

    def add(self, frame: int, sightings: list[Sighting], colours: Callable[[], list[Floats] | None]) -> None:
        present = self._present = [p for p in self._present if frame - p.frames[-1] <= self._patience]
        shades = colours() if sightings and max(len(present), len(sightings)) > 1 else None
        costs = np.full((len(sightings), len(present)), np.inf)
        for column, person in enumerate(present):
            missed = frame - person.frames[-1] - 1
            usual = median(height for height, _ in person.heights[-9:])
            for row, seen in enumerate(sightings):
                gap = float(np.hypot(*(seen.position - person.expected(frame, self._memory))))
                moved = np.hypot(*(seen.position - person.positions[-1]))
                if min(gap, moved) >= min(MAX_GATE, GATE + GATE_GROWTH * missed):
                    continue
                unlike = 0 if shades is None or person.colour is None else np.abs(shades[row] - person.colour).mean()
                # A new track may be a fragment, and must not take a sighting from one that is established.
                doubt = 0.5 / len(person.frames) + 0.3 * missed / self._patience
                costs[row, column] = gap + min(0.4, abs(seen.height - usual)) + min(0.6, unlike / 80) + doubt
        matches = _assign(costs)
        for row, seen in enumerate(sightings):
            if row in matches:
                (person := present[matches[row]]).add(seen, self._memory)
            else:
                self.people.append(person := Person(seen))
                present.append(person)
            if shades is not None:
                person.colour = shades[row] if person.colour is None else 0.8 * person.colour + 0.2 * shades[row]


def _assign(costs: Floats) -> dict[int, int]:
    """The cheapest pairs first. People keep their distance, so this seldom differs from the best assignment."""
    matches: dict[int, int] = {}
    for row, column in zip(*np.divmod(costs.argsort(axis=None), max(1, costs.shape[1])), strict=True):
        if np.isfinite(costs[row, column]) and row not in matches and column not in matches.values():
            matches[int(row)] = int(column)
    return matches
