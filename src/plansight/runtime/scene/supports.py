"""What supports what, from boxes in an upright picture."""

import math
import re
from collections.abc import Sequence
from heapq import nlargest

import numpy as np

from plansight.runtime.scene.boxes import Box
from plansight.runtime.scene.facts import FLOOR, INSIDE, ON, Chances

CONTAINERS = frozenset(
    {"bag", "basket", "bin", "bowl", "box", "bucket", "cabinet", "crate", "cup", "cupboard", "drawer", "fridge"}
    | {"glass", "jar", "microwave", "mug", "oven", "pan", "pot", "refrigerator", "sink", "vase"}
)
UNSUPPORTED = 0.03  # The score of resting on nothing that has a box.
MAX_SUPPORTS = 12  # That are weighed for one box.
SLENDER = 4  # A box so many times taller than wide is a pole, on which things may be threaded.


def infer_supports(boxes: Sequence[Box]) -> dict[str, Chances]:
    """The likeliest links are taken first, and none that would close a circle."""
    links = []
    for at, a in enumerate(boxes):
        links += nlargest(MAX_SUPPORTS, ((*_link(a, b), at, other) for other, b in enumerate(boxes) if other != at))
    scores: dict[str, Chances] = {box.name: {(ON, box.name, FLOOR): UNSUPPORTED} for box in boxes}
    below = np.eye(len(boxes), dtype=bool)  # Whether the column bears the row, or is it.
    for score, relation, at, other in sorted(links, reverse=True):
        if score > UNSUPPORTED / 10 and not below[other, at]:
            scores[boxes[at].name][relation, boxes[at].name, boxes[other].name] = score
            if not below[at, other]:
                below[below[:, at]] |= below[other]
    return {name: {atom: score / sum(own.values()) for atom, score in own.items()} for name, own in scores.items()}


def _link(a: Box, b: Box) -> tuple[float, str]:
    """How well `a` fits on or in `b`."""
    across = max(0, min(a.right, b.right) - max(a.left, b.left)) / min(a.width, b.width)
    down = max(0, min(a.bottom, b.bottom) - max(a.top, b.top)) / a.height
    if _is_pole(b) and a.width > b.width:
        return 0.1 * across * down, ON
    if _is_pole(a) and across * (min(a.bottom, b.bottom) - max(a.top, b.top)) > 0.3 * b.height and b.height < a.height:
        return 0.0, ON
    # Stacked: the one ends about where the other begins. Seen from above, they overlap a little.
    size, sunk = min(a.height, b.height), a.bottom - b.top
    gap = max(-sunk / 0.15, (sunk - 0.6 * size) / 0.25, 0) / size
    stacked = across**2 * math.exp(-0.5 * gap**2) * (a.top < b.top and a.bottom < b.bottom)
    # Lying: its foot is within a larger surface. Of several such, the smallest is uppermost.
    share = a.width * a.height / (b.width * b.height)
    footed = b.top < a.bottom < b.bottom + 0.1 * a.height and share < 1 and a.width < 1.2 * b.width
    lying = across**2 * (0.2 + 0.6 * math.sqrt(share)) * footed
    if lying and down > 0.3 and not CONTAINERS.isdisjoint(re.split("[^a-z]+", b.name)):
        return 4 * lying, INSIDE
    return max(stacked, lying), ON


def _is_pole(box: Box) -> bool:
    return box.height > SLENDER * box.width
