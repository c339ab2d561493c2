"""Occupancy maps, and the files of ROS map_server and of Moving AI."""

import math
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from plansight import limits
from plansight.errors import InputError
from plansight.files import PathLike, as_path, blaming, read_utf8, write_atomically
from plansight.files.documents import fields, number, numbers, read_document
from plansight.support.arrays import Array, Flags, Floats, frozen

FREE, UNKNOWN, OCCUPIED = 254, 205, 0  # The shades that map_saver writes.


class Map:
    """`blocked[y, x]` is the square whose least corner is (x, y) · resolution from `origin`: x, y and a yaw.

    `unknown` marks those of the blocked cells that were never seen. All that is outside the map is blocked too.
    """

    def __init__(self, blocked: Any, resolution: float = 1.0, origin: Any = (0, 0), unknown: Any = None) -> None:
        self.blocked: Flags = frozen(np.array(blocked, bool))
        if self.blocked.ndim != 2 or not self.blocked.size:
            raise InputError(f"a map is an array (rows, columns), not one of shape {self.blocked.shape}")
        limits.MAP_CELLS.check(self.blocked.size, "the map", "make it coarser")
        self.unknown: Flags = frozen(self.blocked & (False if unknown is None else np.asarray(unknown, bool)))
        self.resolution = number(resolution, "resolution", 1e-6)
        self.origin: Floats = frozen(np.append(numbers(origin, "origin", (2, 3)), 0)[:3])
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        self._axes: Floats = np.array([[cos, sin], [-sin, cos]])

    def __repr__(self) -> str:
        return f"<Map of {self.blocked.shape[1]}×{self.blocked.shape[0]} cells, each {self.resolution:g} m>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Map) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        return self.blocked.shape, self.resolution, *self.origin, np.packbits([self.blocked, self.unknown]).tobytes()

    def to_cells(self, points: Floats) -> Floats:
        """Points (n, 2) in metres, as x and y in cells."""
        cells: Floats = (points - self.origin[:2]) @ (self._axes.T / self.resolution)
        return cells

    def to_metres(self, cells: Floats) -> Floats:
        """The inverse of `to_cells`."""
        points: Floats = cells @ (self._axes * self.resolution) + self.origin[:2]
        return points

    @property
    def shades(self) -> Array:
        """The picture, whose first row is the map's last."""
        return np.where(self.unknown, UNKNOWN, np.where(self.blocked, OCCUPIED, FREE)).astype(np.uint8)[::-1]

    def save(self, path: PathLike) -> None:
        """Write map_server's YAML file, and a PGM file beside it."""
        import yaml
        from PIL import Image

        image = as_path(path).with_suffix(".pgm")
        with write_atomically(image, "wb") as file:
            Image.fromarray(self.shades).save(file, "PPM")
        header = {"image": image.name, "resolution": self.resolution, "origin": self.origin.round(9).tolist()}
        header |= {"negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}
        with write_atomically(path) as file:
            yaml.safe_dump(header, file, sort_keys=False, default_flow_style=None)


def read_map(path: PathLike) -> Map:
    """A ROS map's YAML file, or a Moving AI `.map` file, whose cells are 1 m and whose y counts rows from the top."""
    suffix = as_path(path).suffix.lower()
    with blaming(path):
        if suffix == ".map":
            return _moving_ai(read_utf8(path))
        if suffix not in (".yaml", ".yml", ".json"):
            raise InputError(
                "a map is a ROS .yaml file, which names its picture and its scale, or a Moving AI .map file"
            )
        return _ros(fields(read_document(path), "a ROS map"), Path(path).parent)


def _ros(header: dict[str, Any], folder: Path) -> Map:
    from plansight.runtime.vision.frames import open_image

    for key in "image", "resolution", "origin":
        if key not in header:
            raise InputError(f"a ROS map needs '{key}'")
    mode = str(header.get("mode", "trinary")).lower()
    if mode not in ("trinary", "scale", "raw"):
        raise InputError(f"mode must be trinary, scale or raw, not '{mode}'")
    pixels = np.asarray(open_image(folder / str(header["image"]), "RGBA"))[::-1]
    sums = pixels[..., 0].astype(np.uint16) + pixels[..., 1] + pixels[..., 2]
    shades = np.arange(766) / 3
    negate = {"true": 1, "false": 0}.get(text := str(header.get("negate", 0)).lower(), text)
    chances = shades / 100 if mode == "raw" else shades / 255 if number(negate, "negate", 0, 1) else 1 - shades / 255
    free = (chances < number(header.get("free_thresh", 0.196), "free_thresh", 0, 1))[sums] & (pixels[..., 3] == 255)
    occupied = (chances > number(header.get("occupied_thresh", 0.65), "occupied_thresh", 0, 1)) & (chances <= 1)
    return Map(~free | occupied[sums], header["resolution"], header["origin"], ~occupied[sums])


def _moving_ai(text: str) -> Map:
    lines = [(at, line.strip()) for at, line in enumerate(text.split("\n"), 1) if line.strip()]
    first = next((at for at, (_, line) in enumerate(lines[:20]) if line.lower() == "map"), None)
    header = {words[0]: words[-1] for _, line in lines[:first] if (words := line.lower().split())}
    if first is None or "height" not in header or "width" not in header:
        raise InputError("a Moving AI map starts with the lines 'type octile', 'height H', 'width W' and 'map'")
    height, width = (int(number(header[key], key, 1)) for key in ("height", "width"))
    limits.MAP_CELLS.check(height * width, "the map", "make it coarser")
    rows = lines[first + 1 :]
    for at, row in rows:
        if stray := set(row.upper()) - set(".GS@OTW"):
            raise InputError(f"'{min(stray)}' is no terrain; . G S are free, and @ O T W are blocked", None, at)
        if len(row) != width:
            raise InputError(f"this row has {len(row)} cells, but the width is {width}", None, at)
    if len(rows) != height:
        raise InputError(f"there are {len(rows)} rows, but the height is {height}")
    cells = np.frombuffer("".join(row for _, row in rows).upper().encode(), np.uint8).reshape(height, width)
    return Map(~np.isin(cells, list(b".GS")))
