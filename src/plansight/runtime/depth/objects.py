"""Lifting a detector's boxes to positions on the map."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from plansight.errors import InputError
from plansight.runtime.depth.recording import Recording
from plansight.runtime.depth.room import Room
from plansight.runtime.results import FrozenList, Record
from plansight.runtime.scene.boxes import Box
from plansight.runtime.scene.facts import FLOOR
from plansight.runtime.scene.supports import infer_supports
from plansight.support.arrays import Array

CORE = 0.3  # Of a box's sides, to either side of its middle: the rest is often background.
THICKNESS = 0.15  # Metres.
OVERHANG = 0.3  # How far beyond its support's width a thing may seem to be.
STILLS = 5


def lift(boxes: Sequence[Box], recording: Recording, room: Room) -> list[Record]:
    """Each one's `name`, `position`, `height`, `width` and `probability`. One with no depth in it has no position.

    Boxes are in the colour picture, if the camera has one. A box that names no frame is looked up in the background.
    """
    rays = room.camera.rays(recording.shape)

    @cache
    def cloud(frame: int | None) -> tuple[Array, Array]:
        frames = np.linspace(0, len(recording) - 1, STILLS).astype(int) if frame is None else [frame]
        depths = np.sort([recording.depth(at) for at in frames], axis=0)
        far = depths[min(len(depths) // 2 + 1, len(depths) - 1)]  # Past the median, since what moves is in front.
        depth = np.where(far > 0, far, depths[-1])
        points = (rays * depth[..., None])[depth > 0]
        return points, room.camera.colour_pixels(points)

    found = []
    for box in boxes:
        if box.frame is not None and box.frame >= len(recording):
            raise InputError(f"the box of '{box.name}' is in frame {box.frame}, but the last is {len(recording) - 1}")
        points, pixels = cloud(box.frame)
        middle = [(box.left + box.right) / 2, (box.top + box.bottom) / 2]
        sides = np.array([box.width, box.height])
        inner = points[(np.abs(pixels + 0.5 - middle) <= np.maximum(CORE * sides, 0.5)).all(axis=1)]
        position = height = width = None
        if len(inner):
            nearer = inner[np.abs(inner[:, 2] - np.percentile(inner[:, 2], 40, method="lower")) < THICKNESS]
            *flat, height = np.median(room.to_map(nearer), axis=0).round(3).tolist()
            position = FrozenList(flat)
            width = round(box.width * float(np.median(nearer[:, 2])) / float(room.camera.colour[0, 0]), 3)
        found.append(Record(name=box.name, position=position, height=height, width=width, probability=box.score))
    return FrozenList(found)


def describe(boxes: Sequence[Box], objects: Sequence[Record]) -> dict[str, Any]:
    """A scene's `places` and `objects`: what stands by itself is a place, and the rest are on or in something."""
    spots = {each.name: np.array(each.position) for each in objects if each.position}
    widths = {each.name: each.width for each in objects}
    links = infer_supports([box for box in boxes if box.name in spots])
    scene: dict[str, Any] = {"places": {}, "objects": {}}
    for each in (each for each in objects if each.position):
        near = {
            atom: chance
            for atom, chance in links[each.name].items()
            if atom[2] == FLOOR or np.hypot(*(spots[atom[2]] - spots[each.name])) < OVERHANG + widths[atom[2]]
        }
        if max(near, key=near.__getitem__)[2] == FLOOR:
            scene["places"][each.name] = list(each.position)
            continue
        body = scene["objects"][each.name] = {"position": list(each.position), "probability": each.probability}
        for (relation, _, support), chance in near.items():
            body.setdefault(relation, {})[support] = round(chance / sum(near.values()), 4)
    return scene
