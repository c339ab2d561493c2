"""What stays still before the camera: the background, the floor, and the map."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from plansight.errors import InputError
from plansight.runtime.depth.camera import Camera
from plansight.runtime.motion.maps import Map
from plansight.runtime.numeric import quantiles
from plansight.support.arrays import Array, Flags, Floats

CELL, RANGE = 0.05, 15.0  # Of the map, in metres.
LOW, HIGH = 0.2, 1.9  # The heights between which a thing is in a walker's way.
HEADS = 1.1, 2.2  # The heights of people who are upright.
GIANT, MOUNTS = 3.0, (0.3, 5.0)  # Nobody is so tall; and the heights at which cameras commonly are.
UNIT_ADVICE = "give the camera's depth_scale: the steps in a metre, such as 5000 for TUM, or 1000 if it is millimetres"
TRIALS, POINTS, PLANES = 300, 3000, 5
PROBES = 0.1, 0.6, 1.0  # A cell is free if the camera sees through it at one of these heights.


def tolerance(depths: Array) -> Array:
    """A few times the noise of a reading, which grows with the square of its distance."""
    allowed: Array = 0.08 + 0.008 * depths * depths
    return allowed


class Room:
    """From frames spread over a recording, each taken at every `step`th pixel.

    The map's z is the height above the floor. Unless the camera says otherwise, it stands at the origin and faces +y.
    """

    def __init__(self, camera: Camera, rays: Array, step: int, samples: Array) -> None:
        self.camera, self.rays, self.step = camera, rays, step
        self.background, steady = _background(samples)
        # Where a reading seldom comes, the background is out of range, and anything that is read stands before it.
        self.limit = np.where(steady, self.background - tolerance(self.background), np.float32(RANGE))
        self.background *= steady
        self.points = (rays * self.background[..., None])[steady & (self.background < RANGE)]
        movers = [rays[mask] * depth[mask, None] for depth in samples if (mask := self.moving(depth)).sum() > 50]
        self.normal, self.elevation = _floor(self.points, movers, camera.up)
        if not camera.unit_given:
            _require_human_scale(self.elevation, _tops(movers, self.normal, self.elevation))
        forward = np.array([0, -1, 0] if abs(self.normal[2]) > 0.98 else [0, 0, 1])
        forward = forward - forward @ self.normal * self.normal
        forward /= np.linalg.norm(forward)
        right = np.cross(forward, self.normal)
        cos = math.cos(camera.heading)
        sin = math.sin(camera.heading)
        self.axes = np.array([cos * forward + sin * right, sin * forward - cos * right, self.normal])
        self.eye = np.array([*camera.position, self.elevation])

    def moving(self, depth: Array) -> Flags:
        """The pixels that are well before the background, without specks and the flicker of edges."""
        mask = (depth > 0) & (depth < self.limit)
        # An opening by squares of 2×2, for which ndimage takes thirty times as long.
        tall = mask[1:] & mask[:-1]
        squares = np.zeros((len(mask) + 1, mask.shape[1] + 1), bool)
        squares[1:-1, 1:-1] = tall[:, 1:] & tall[:, :-1]
        tall = squares[1:] | squares[:-1]
        opened: Flags = tall[:, 1:] | tall[:, :-1]
        return opened

    def to_map(self, points: Array) -> Floats:
        placed: Floats = points @ self.axes.T + self.eye
        return placed

    def map(self, trodden: Sequence[Floats]) -> Map:
        """`trodden` are tracks, along which the floor is free whatever the camera saw."""
        points = self.to_map(self.points)
        flat = np.vstack([points[:, :2], *trodden])
        origin = np.floor(flat.min(axis=0) / CELL - 10) * CELL
        shape = tuple(((flat.max(axis=0) - origin) / CELL + 11).astype(int)[::-1])

        def count(spots: Floats) -> Array:
            columns, rows = ((spots[:, :2] - origin) / CELL).astype(int).T
            return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)

        lowest = LOW + 0.0015 * self.points[:, 2] ** 2
        hits = count(points[(points[:, 2] > lowest) & (points[:, 2] < HIGH)])
        occupied = (hits > 0) & (ndimage.uniform_filter(hits.astype(float), 5) * 25 > 3.5)
        occupied |= ndimage.binary_closing(occupied, np.ones((5, 5), bool))
        centres = (np.indices(shape)[::-1].transpose(1, 2, 0) + 0.5) * CELL + origin
        free = np.any([self._sees_through(centres, height) for height in PROBES], axis=0)
        free = ndimage.binary_closing(free, np.ones((5, 5), bool)) & ~occupied
        if trodden:
            lines = [np.linspace(track[:-1], track[1:], 12).reshape(-1, 2) for track in trodden]
            gaps = np.asarray(ndimage.distance_transform_edt(count(np.vstack([*trodden, *lines])) == 0)) * CELL
            free |= (gaps < 0.1) | ((gaps < 0.35) & ~occupied)
        return Map(~free, CELL, origin, ~occupied)

    def _sees_through(self, spots: Floats, height: float) -> Flags:
        points = (np.dstack([spots, np.full(spots.shape[:2], height)]) - self.eye) @ self.axes
        pixels = (points @ self.camera.matrix.T)[..., :2] / points[..., 2:].clip(1e-3) / self.step
        behind = ndimage.map_coordinates(self.background, pixels.transpose(2, 0, 1)[::-1], order=0)
        clear: Flags = (points[..., 2] > 0.1) & (behind > points[..., 2] - 0.03)
        return clear


def _background(samples: Array) -> tuple[Array, Flags]:
    """The mean of each pixel's farthest readings, since what moves is in front; and whether it is read often enough."""
    ordered, counts = np.sort(samples, axis=0), np.count_nonzero(samples, axis=0)
    far = np.take_along_axis(ordered, (len(samples) - 1 - counts // 8)[None], axis=0)[0]
    alike = (samples > 0) & (np.abs(samples - far) < tolerance(far))
    agreeing = alike.sum(axis=0)
    mean = (samples * alike).sum(axis=0) / agreeing.clip(1).astype(np.float32)
    return mean, (agreeing > 0) & (agreeing >= (len(samples) - counts) / 3)


def _tops(movers: Sequence[Array], normal: Floats, offset: float) -> Floats:
    return np.array([quantiles(mover @ normal + offset, [0.97])[0] for mover in movers])


def _require_human_scale(elevation: float, tops: Floats) -> None:
    """Depth in another unit makes a room of giants or of dolls, in which the wrong people or none would be found."""
    top = float(np.median(tops)) if len(tops) else 0
    if top > GIANT or not MOUNTS[0] < elevation < MOUNTS[1]:
        moving = f", and what moves is {top:.1f} m tall" * (top > GIANT)
        raise InputError(f"in millimetres, the camera is {elevation:.1f} m above the floor{moving}; {UNIT_ADVICE}")


def _floor(points: Array, movers: Sequence[Array], up: Floats | None) -> tuple[Floats, float]:
    """The upward normal, and the camera's height. Of the large planes with nothing behind them, the floor is the one
    over which people are of people's height; and of those, the one that is most nearly below the camera."""
    rng, planes = np.random.default_rng(0), list[tuple[Floats, float]]()
    points = points[rng.permutation(len(points))].astype(float)
    left = some = points[:POINTS]
    while len(left) > max(100, len(some) // 40) and len(planes) < 2 * PLANES:
        a, b, c = left[rng.integers(len(left), size=(3, TRIALS))]
        normals = np.cross(b - a, c - a)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-12)
        votes = (np.abs(left @ normals.T - (a * normals).sum(axis=1)) < tolerance(left[:, 2:]) / 5).sum(axis=0)
        best = int((votes * normals.any(axis=1)).argmax())
        normal, offset = normals[best], -float(a[best] @ normals[best])
        for _ in range(4):
            near = points[np.abs(points @ normal + offset) < tolerance(points[:, 2]) / 4]
            if len(near) > 3:
                weights = tolerance(near[:, 2]) ** -2.0
                normal = np.linalg.eigh(np.cov(near.T, aweights=weights))[1][:, 0]
                offset = -float(np.average(near, axis=0, weights=weights) @ normal)
        planes.append((normal * np.sign(offset), abs(offset)))
        left = left[np.abs(left @ normal + offset) > tolerance(left[:, 2]) / 2]

    def merit(normal: Floats, offset: float) -> float:
        heights, margins = some @ normal + offset, tolerance(some[:, 2])
        tops = _tops(movers, normal, offset)
        human = float(((tops > HEADS[0]) & (tops < HEADS[1])).mean()) if movers else 0
        upright = -normal[1] if up is None else 4 * normal @ up / np.linalg.norm(up)
        support = min(0.1, float((np.abs(heights) < margins / 3).mean()))
        return float(2 * human + upright + 10 * support - 10 * (heights < -1.5 * margins).mean() - 9 * (offset < 0.1))

    if not planes:
        raise InputError(f"no floor can be found: the frames have too few readings within range; {UNIT_ADVICE}")
    return max(planes, key=lambda plane: merit(*plane))
