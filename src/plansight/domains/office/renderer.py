"""Ray casting of blocks and ellipsoids, into depth and colour, with a structured-light sensor's noise."""

from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from plansight.domains.office.room import EYE, PITCH, Block
from plansight.runtime.depth.camera import Camera
from plansight.support.arrays import Array, Floats

LIGHT = np.array([0.35, -0.45, 0.82], np.float32)
NOISE, DROPOUT = 0.0014, 0.01  # The deviation in metres at one metre, which grows with the square; the share lost.
SKIN, TROUSERS = (224, 178, 146), (48, 54, 78)


class Ellipsoid(NamedTuple):
    centre: Floats
    axes: Floats  # A row for each half axis.
    colour: tuple[int, int, int]


class Picture:
    """The depth along the camera's axis, and the colour."""

    def __init__(self, camera: Camera) -> None:
        assert camera.size is not None
        sin, cos = np.sin(np.radians(PITCH)), np.cos(np.radians(PITCH))
        self.camera, self.axes = camera, np.array([[1, 0, 0], [0, -sin, -cos], [0, cos, -sin]], np.float32)
        self.rays = camera.rays(camera.size[::-1]) @ self.axes + np.float32(1e-9)
        self.depth = np.full(self.rays.shape[:2], np.inf, np.float32)
        self.colour = np.zeros(self.rays.shape, np.uint8)

    def with_shapes(self, shapes: Iterable[Block | Ellipsoid]) -> "Picture":
        other = object.__new__(Picture)
        vars(other).update(vars(self), depth=self.depth.copy(), colour=self.colour.copy())
        for shape in shapes:
            other._draw(shape)
        return other

    def sensed(self, rng: np.random.Generator) -> Array:
        """In millimetres. Readings are lost at random, and at half of the edges."""
        depth = np.nan_to_num(self.depth, posinf=0)
        noisy = depth + np.float32(NOISE) * depth * depth * rng.standard_normal(depth.shape, np.float32)
        edges = np.abs(np.diff(depth, axis=1, prepend=depth[:, :1])) > 0.15
        kept = rng.random(depth.shape, np.float32) > np.where(edges, np.float32(0.5), np.float32(DROPOUT))
        readings: Array = (1000 * noisy * kept + 0.5).astype(np.uint16)
        return readings

    def box(self, shape: Block | Ellipsoid) -> list[float] | None:
        """Left, top, right and bottom; None if it reaches behind the camera."""
        reach = np.linalg.norm(shape.axes, axis=0) if isinstance(shape, Ellipsoid) else 0
        low, high = (shape.centre - reach, shape.centre + reach) if isinstance(shape, Ellipsoid) else shape[:2]
        corners = (np.array(list(product(*zip(low, high, strict=True)))) - EYE) @ self.axes.T
        pixels = self.camera.colour_pixels(corners) + 0.5
        return None if corners[:, 2].min() < 0.1 else [*pixels.min(axis=0).tolist(), *pixels.max(axis=0).tolist()]

    def _draw(self, shape: Block | Ellipsoid) -> None:
        left, top, right, bottom = np.clip(self.box(shape) or [0, 0, 1e5, 1e5], 0, 1e5).astype(int)
        window = np.s_[top : bottom + 1, left : right + 1]
        depth, normals = (_cast_ellipsoid if isinstance(shape, Ellipsoid) else _cast_block)(shape, self.rays[window])
        hit = (depth > 0) & (depth < self.depth[window])
        self.depth[window][hit] = depth[hit]
        lit = normals[hit] @ LIGHT / np.linalg.norm(normals[hit], axis=1)
        self.colour[window][hit] = (0.68 + 0.32 * lit.clip(-1, 1))[:, None] * shape.colour


def body(position: Floats, facing: float, walked: float, height: float, shirt: tuple[int, int, int]) -> list[Ellipsoid]:
    """The limbs swing with the distance `walked`."""
    cos, sin, swing = np.cos(facing), np.sin(facing), 0.3 * np.sin(walked * 4.5)
    turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) * height / 1.75

    def part(
        side: float, top: float, sizes: tuple[float, float, float], angle: float, colour: tuple[int, int, int]
    ) -> Ellipsoid:
        tilt = np.array([[np.cos(angle), 0, np.sin(angle)], [0, 1, 0], [-np.sin(angle), 0, np.cos(angle)]])
        centre = np.array([0, side, top]) - tilt[2] * sizes[2]
        return Ellipsoid(centre @ turn + [*position, 0], np.diag(sizes) @ tilt @ turn, colour)

    return [
        part(0, 1.75, (0.1, 0.085, 0.12), 0, SKIN),
        part(0, 1.55, (0.13, 0.2, 0.4), 0, shirt),
        *(part(0.09 * side, 1.04, (0.085, 0.085, 0.53), swing * side, TROUSERS) for side in (-1, 1)),
        *(part(0.22 * side, 1.46, (0.05, 0.05, 0.34), -swing * side, shirt) for side in (-1, 1)),
    ]


def _cast_block(block: Any, rays: Array) -> tuple[Array, Array]:
    first, second = (np.subtract(corner, EYE, dtype=np.float32) / rays for corner in block[:2])
    entries, leaving = np.minimum(first, second), np.maximum(first, second).min(axis=2)
    entry = entries.max(axis=2)
    return np.where(entry <= leaving, entry, np.inf), -np.sign(rays) * (entries == entry[..., None])


def _cast_ellipsoid(shape: Any, rays: Array) -> tuple[Array, Array]:
    """In the frame in which it is the unit sphere."""
    inverse = np.linalg.inv(shape.axes)
    eye, steps = (EYE - shape.centre) @ inverse, rays @ inverse
    square, half = (steps * steps).sum(axis=2), steps @ eye
    root = half * half - square * (eye @ eye - 1)
    depth = (-half - np.sqrt(root.clip(0))) / square
    return np.where(root > 0, depth, np.inf), (eye + depth[..., None] * steps) @ inverse.T
