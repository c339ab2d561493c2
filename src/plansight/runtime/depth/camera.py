"""A depth camera's calibration, as the usual tools save it."""

import math
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from plansight.errors import InputError
from plansight.files import blaming
from plansight.files.documents import fields, number, numbers, position, read_document
from plansight.support.arrays import Array, Floats

MATRICES = ("k_depth", "k", "camera_matrix", "intrinsic_matrix", "intrinsics")
UNITS = ("depth_unit_m", "depth_unit", "depth_units", "depth_scale")


class Camera(NamedTuple):
    """Its axes are right, down and forward."""

    matrix: Floats
    unit: float  # Metres for each step of a depth.
    unit_given: bool
    size: tuple[int, int] | None
    fps: float | None
    colour: Floats  # The projection (3, 4) into the colour picture.
    position: Floats  # Where it is on the map, and its heading there in radians.
    heading: float
    up: Floats | None  # Roughly, in its own axes.

    def rays(self, shape: tuple[int, ...], step: int = 1) -> Array:
        """The point at depth 1 of every `step`th pixel."""
        rows, columns = np.mgrid[: shape[0] : step, : shape[1] : step]
        rays: Array = (np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(self.matrix).T).astype(np.float32)
        return rays

    def colour_pixels(self, points: Array) -> Array:
        projected = points @ self.colour[:, :3].T + self.colour[:, 3]
        pixels: Array = projected[..., :2] / projected[..., 2:].clip(1e-6)
        return pixels


def read_camera(source: Any) -> Camera:
    """A file, a dict, or the 3×3 matrix alone."""
    with blaming(source):
        given = read_document(source) if isinstance(source, str | os.PathLike) else source
        known = fields({"k": given} if isinstance(given, list | np.ndarray) else given, "a camera")
        matrix = _matrix(next((known[key] for key in MATRICES if key in known), known))
        unit = number(next((known[key] for key in UNITS if key in known), 0.001), "the depth unit", 1e-9)
        sides = [known.get(side, known.get(f"image_{side}")) for side in ("width", "height")]
        width, height = (None if side is None else int(number(side, "the picture's size", 1)) for side in sides)
        turn = numbers(known.get("r_depth_to_rgb", np.eye(3)), "R_depth_to_rgb", (9,)).reshape(3, 3)
        shift = numbers(known.get("t_depth_to_rgb_m", [0, 0, 0]), "t_depth_to_rgb_m", (3,))
        return Camera(
            matrix,
            unit if unit <= 1 else 1 / unit,  # Open3D and TUM give the steps in a metre.
            not known.keys().isdisjoint(UNITS),
            (width, height) if width and height else None,
            number(known["fps"], "fps", 1e-3) if "fps" in known else None,
            _matrix(known.get("k_rgb", matrix)) @ np.column_stack([turn, shift]),
            position(known.get("position", (0, 0)), "the camera's position"),
            math.radians(number(known.get("heading", 90), "the camera's heading")),
            numbers(known["up"], "up", (3,)) if "up" in known else None,
        )


def _matrix(given: Any) -> Floats:
    if isinstance(given, Mapping):
        known = fields(given, "the intrinsics")
        fx = known.get("fx")
        cx = known.get("cx", known.get("ppx"))
        cy = known.get("cy", known.get("ppy"))
        if "data" not in known and None in (fx, cx, cy):
            raise InputError("a camera needs its intrinsics: K_depth or K, a 3×3 matrix; or fx, fy, cx and cy")
        given = known.get("data", [fx, 0, cx, 0, known.get("fy", fx), cy, 0, 0, 1])
    matrix = numbers(given, "the intrinsic matrix", (9,)).reshape(3, 3)
    matrix = matrix.T if matrix[2, :2].any() else matrix  # Open3D and MATLAB write it by columns.
    if matrix[2].tolist() != [0, 0, 1] or matrix[1, 0] or min(matrix[0, 0], matrix[1, 1]) < 5:
        raise InputError("the intrinsic matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels")
    return matrix
