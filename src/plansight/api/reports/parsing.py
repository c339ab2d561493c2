"""The report of a parse: the scores, the raw and the parsed timelines, and the tree."""

import colorsys
from typing import Any

import numpy as np
from PIL import Image

from plansight.api.reports.page import embedded, write_page
from plansight.api.reports.trees import lay_out
from plansight.files import PathLike
from plansight.runtime.parsing.result import Parse
from plansight.runtime.parsing.scores import Scores
from plansight.support.arrays import Array

MAX_ROWS, MAX_COLUMNS = 30, 2000  # Of the picture of the scores.
WIDTH, OTHER = 940, (150, 156, 170)


def write_report(found: Parse, scores: Scores, path: PathLike, title: str) -> None:
    chances = np.exp(scores.logs())
    raw = chances.argmax(axis=1)
    numbers = {name: number for number, name in enumerate(scores.names)}
    parsed = np.array([numbers[label] for label in found.frame_labels])
    # The parse's labels come first, in their order. The others that most often led a frame follow.
    counts = np.bincount(raw, minlength=len(numbers))
    rivals = (column for column in np.argsort(-counts, kind="stable").tolist() if counts[column])
    shown = list(dict.fromkeys([*parsed.tolist(), *rivals]))[:MAX_ROWS]
    colours = np.full((len(numbers), 3), OTHER, float)
    for place, column in enumerate(shown[: len(set(parsed.tolist()))]):
        hue = (0.6 + place * 0.382) % 1  # Steps of the golden angle keep neighbours apart.
        colours[column] = np.multiply(colorsys.hls_to_rgb(hue, (0.42, 0.6)[place // 8 % 2], 0.7), 255)
    heat = 255 + chances.T[shown, :, None] * (colours[shown, None] * 0.8 - 255)
    values: dict[str, Any] = {
        "heat": _picture(heat),
        "timelines": [(name, _picture(colours[labels][None])) for name, labels in (("raw", raw), ("parsed", parsed))],
        "rows": [
            (scores.names[column], "#{:02x}{:02x}{:02x}".format(*colours[column].astype(int))) for column in shown
        ],
        "drawing": lay_out(found.tree),
        "changed": float((raw != parsed).mean()),
    }
    write_page(
        "parsing.html", path, title=title, found=found, frames=len(raw), width=WIDTH, n_columns=len(numbers), **values
    )


def _picture(colours: Array) -> str:
    image = Image.fromarray(colours.astype(np.uint8))
    return embedded(image.resize((min(image.width, MAX_COLUMNS), image.height), Image.Resampling.BOX), MAX_COLUMNS)
