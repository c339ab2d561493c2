"""The report of a recognition in a scene: the map, the track, the predictions, the beliefs and the spatial tree."""

from itertools import groupby
from typing import Any

import numpy as np
from PIL import Image

from plansight.api.reports import recognition
from plansight.api.reports.page import embedded
from plansight.files import PathLike
from plansight.runtime.recognition import Recognition
from plansight.runtime.scene.layout import Layout
from plansight.runtime.walkers.tracks import Track
from plansight.support.arrays import Floats

SIDE, MARGIN = 640, 0.14  # The drawing's longer side in pixels, and the share of it that is left around the action.
MAX_POINTS, MAX_PIXELS, MAX_NODES = 2000, 1600, 200


def write_report(found: Recognition, layout: Layout, track: Track | None, path: PathLike, title: str) -> None:
    points = np.empty((0, 2)) if track is None else track.points
    predictions = [(each.intent, each.probability, np.reshape(each.path, (-1, 2))) for each in found.predictions]
    shown = np.vstack([layout.points, points, *(route for _, _, route in predictions)])
    margin = MARGIN * max(1.0, np.ptp(shown, axis=0).max())
    low, high = shown.min(axis=0) - margin, shown.max(axis=0) + margin
    scale = SIDE / (high - low).max()

    def pixels(metres: Floats) -> Floats:
        return np.asarray((metres - [low[0], high[1]]) * [scale, -scale], float)

    stretches, frame = [], 0
    for action, group in groupby(found.actions):
        stretches.append({"action": action, "start": frame, "end": (frame := frame + len(list(group)))})
    lost = [intent[0] for intent in found.unreachable]
    bar = 10 ** np.floor(np.log10(SIDE / 3 / scale))
    recognition.write_report(
        found,
        path,
        title,
        "motion.html",
        size=(high - low) * scale,
        floor=_floor(layout, pixels),
        sites=[(name, *at, name in lost) for name, at in zip(layout.sites, pixels(layout.points), strict=True)],
        track=pixels(points[np.linspace(0, len(points) - 1, min(len(points), MAX_POINTS)).round().astype(int)]),
        predictions=[(intent, chance, pixels(route)) for intent, chance, route in predictions if len(route) > 1][::-1],
        bar=(f"{bar:g} m", bar * scale),
        stretches=stretches,
        nodes=_rows(found.spatial_tree, 0, 0, [])[:MAX_NODES],
    )


def _floor(layout: Layout, pixels: Any) -> dict[str, Any] | None:
    """The map's picture, and the transform that puts its cells in the drawing."""
    if layout.map is None:
        return None
    origin, right, up = pixels(layout.map.to_metres(np.array([[0.0, 0], [1, 0], [0, 1]])))
    image = Image.fromarray(layout.map.shades[::-1].clip(70))
    matrix = " ".join(f"{value:.6g}" for value in (*(right - origin), *(up - origin), *origin))
    return {"url": embedded(image, MAX_PIXELS), "size": image.size, "matrix": matrix}


def _rows(node: Any, depth: int, parent: int, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    own = len(rows)
    rows.append({**node, "depth": depth, "parent": parent})
    for child in node["children"]:
        _rows(child, depth + 1, own, rows)
    return rows
