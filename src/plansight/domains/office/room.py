"""The office's furniture, its camera and its scene."""

from typing import Any, NamedTuple

import numpy as np

from plansight.runtime.motion.maps import Map

CELL = 0.05
EYE, PITCH, FIELD = (3.2, -1.6, 2.9), 27.0, 75.0  # The camera's place; in degrees, its tilt down and its width of view.
FPS = 10


class Block(NamedTuple):
    low: tuple[float, float, float]
    high: tuple[float, float, float]
    colour: tuple[int, int, int]


WALL, WOOD, STEEL = (222, 219, 208), (168, 124, 84), (128, 134, 144)
FLOOR = Block((-0.1, -2.0, -0.1), (6.5, 5.1, 0), (150, 158, 166))
WALLS = (
    Block((-0.1, -2.0, 0), (0, 5.1, 4.0), WALL),
    Block((6.4, -2.0, 0), (6.5, 5.1, 4.0), WALL),
    Block((-0.1, 5.0, 0), (6.5, 5.1, 4.0), WALL),
)
# Each piece, and the spot on it that the actor goes to.
FURNITURE = {
    "desk": (Block((0, 2.0, 0), (0.75, 3.4, 0.75), WOOD), (0.65, 2.7)),
    "shelf": (Block((1.0, 4.6, 0), (2.2, 5.0, 1.1), (120, 86, 58)), (1.6, 4.7)),
    "dispenser": (Block((3.3, 4.6, 0), (3.7, 5.0, 1.3), (110, 170, 220)), (3.5, 4.7)),
    "printer": (Block((4.9, 4.4, 0), (5.7, 5.0, 1.0), (60, 62, 70)), (5.3, 4.5)),
    "counter": (Block((5.8, 2.1, 0), (6.4, 3.3, 0.9), (205, 196, 176)), (5.9, 2.7)),
    "plant": (Block((5.1, 0.7, 0), (5.5, 1.1, 1.0), (64, 132, 72)), (5.2, 1.05)),
    "table": (Block((2.6, 2.1, 0), (3.8, 2.8, 0.72), WOOD), (3.2, 2.2)),
    "bin": (Block((0.9, 0.75, 0), (1.25, 1.1, 0.55), STEEL), (1.2, 1.05)),
}
# Each one's place, its offset from that place's spot, its size and its colour.
THINGS = {
    "mug": ("shelf", (-0.2, 0.05), (0.12, 0.12, 0.14), (214, 48, 49)),
    "book": ("shelf", (0.25, 0.05), (0.24, 0.16, 0.1), (40, 80, 190)),
    "can": ("counter", (0.15, 0.0), (0.18, 0.18, 0.24), (240, 190, 40)),
    "paper": ("table", (0.0, 0.15), (0.16, 0.16, 0.1), (250, 250, 250)),
}
SECONDS = {"take": 1.5, "put": 1.5, "fill": 3, "brew": 3, "switch-on": 1.5, "drink": 2.5, "study": 3}


def scene() -> dict[str, Any]:
    """What an observer knows: the mug has been moved, and may or may not be full."""
    objects: dict[str, Any] = {name: {"on": thing[0]} for name, thing in THINGS.items()}
    objects["mug"]["was"] = "desk"
    return {
        "map": floor_plan(),
        "places": {name: list(spot) for name, (_, spot) in FURNITURE.items()},
        "start": [3.2, 0.9],
        "radius": 0.35,  # The actor gives furniture a wide berth, and overlooks small things until it is close.
        "sight": 1.0,
        "objects": objects,
        "facts": {"(full mug)": 0.3},
        "actions": {name: {"seconds": seconds} for name, seconds in SECONDS.items()},
    }


def floor_plan() -> Map:
    origin = np.array(FLOOR.low[:2])
    blocked = np.zeros(((np.array(FLOOR.high[:2]) - origin) / CELL).round().astype(int)[::-1], bool)
    for block in (*WALLS, *(block for block, _ in FURNITURE.values())):
        (left, low), (right, high) = ((np.array([block.low[:2], block.high[:2]]) - origin) / CELL).round().astype(int)
        blocked[low:high, left:right] = True
    return Map(blocked, CELL, origin)


def thing_at(name: str, place: str) -> Block:
    _, offset, size, colour = THINGS[name]
    bearer, spot = FURNITURE[place]
    x, y = np.clip(np.add(spot, offset), np.add(bearer.low[:2], 0.1), np.subtract(bearer.high[:2], 0.1)).tolist()
    return block_at(x, y, bearer.high[2], size, colour)


def block_at(x: float, y: float, z: float, size: tuple[float, float, float], colour: tuple[int, int, int]) -> Block:
    return Block((x - size[0] / 2, y - size[1] / 2, z), (x + size[0] / 2, y + size[1] / 2, z + size[2]), colour)


def camera(width: int) -> dict[str, Any]:
    height = width * 3 // 4
    focal = round(width / 2 / float(np.tan(np.radians(FIELD / 2))), 3)
    matrix = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
    sizes = {"width": width, "height": height, "depth_unit_m": 0.001, "fps": FPS}
    return sizes | {"K_depth": matrix, "position": list(EYE[:2]), "heading": 90}
