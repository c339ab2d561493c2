"""A detector's boxes, as detectors save them."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from plansight import limits
from plansight.errors import InputError
from plansight.files import blaming
from plansight.files.documents import brief, fields, number, numbers, read_document

NAMES, CORNERS, SCORES = ("name", "label", "class", "phrase"), ("bbox", "box", "xyxy"), ("score", "confidence")
SIDES = (("xmin", "ymin", "xmax", "ymax"), ("x1", "y1", "x2", "y2"), ("left", "top", "right", "bottom"))


class Box(NamedTuple):
    name: str
    left: float
    top: float
    right: float
    bottom: float
    score: float = 1.0
    frame: int | None = None

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top


def read_boxes(given: Any) -> list[Box]:
    """Names with [left, top, right, bottom] in pixels, or a list of records. A name that recurs is numbered."""
    with blaming(given):
        listed = read_document(given) if isinstance(given, str | os.PathLike) else given
        if isinstance(listed, Mapping):
            listed = [
                {**(body if isinstance(body, Mapping) else {"bbox": body}), "name": name}
                for name, body in listed.items()
            ]
        if not isinstance(listed, list | tuple):
            raise InputError(f"the boxes must be a list of records, or a mapping from names, not {brief(listed)}")
        limits.BOXES.check(len(listed), "the list of boxes", "give those of one frame")
        boxes = [_box(fields(record, f"box {at}"), at) for at, record in enumerate(listed)]
    totals, seen = Counter(box.name for box in boxes), Counter[str]()
    for at, box in enumerate(boxes):
        if totals[box.name] > 1:
            seen[box.name] += 1
            boxes[at] = box._replace(name=f"{box.name}-{seen[box.name]}")
    return boxes


def _box(record: dict[str, Any], at: int) -> Box:
    def first(keys: tuple[str, ...], default: Any = None) -> Any:
        return next((record[key] for key in keys if key in record), default)

    name, corners = "-".join(str(first(NAMES, "")).lower().split()), first(CORNERS, record)
    if isinstance(corners, Mapping):
        corners = next(([corners[key] for key in keys] for keys in SIDES if corners.keys() >= set(keys)), None)
    if not name or (corners is None and "xywh" not in record):
        raise InputError(f"box {at} needs a name, and a bbox of [left, top, right, bottom] in pixels or an xywh")
    sides = numbers(record.get("xywh", corners), f"the box of '{name}'", (4,))
    sides[2:] += sides[:2] * ("xywh" in record)
    if not (sides[2:] > sides[:2]).all():
        raise InputError(f"the box of '{name}' is not [left, top, right, bottom]; give a width and a height as xywh")
    frame = int(number(record["frame"], f"the frame of '{name}'", 0)) if "frame" in record else None
    left, top, right, bottom = sides.tolist()
    return Box(name, left, top, right, bottom, number(first(SCORES, 1), f"the score of '{name}'", 0, 1), frame)
