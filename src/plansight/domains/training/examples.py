"""A dataset's labelled pictures, in memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plansight import limits
from plansight.compiler import bits, storage
from plansight.compiler.model import Model
from plansight.domains.dataset import FORMAT, HEADER, MODEL, VERSION
from plansight.domains.metadata import FORM, METADATA, NOT_A_DATASET, read_metadata
from plansight.errors import InputError
from plansight.files import read_json
from plansight.runtime.vision.frames import open_image, resized
from plansight.support.arrays import Array, Flags
from plansight.support.progress import Progress

MAX_SIDE = 512  # Larger pictures are scaled down.

Middles = dict[str, list[tuple[float, float]]]


class Examples(NamedTuple):
    pictures: Array  # (examples, height, width, 3)
    truth: Flags  # (examples, atoms)
    objects: list[Middles]  # Where each visible object's middle is, from 0 to 1.
    places: Array  # (examples, 2): the trace and the step; −1 for a still picture.
    labelled: Flags

    def traces(self) -> list[Array]:
        """The rows of each, in order."""
        order = np.lexsort(self.places.T[::-1])
        order = order[self.places[order, 0] >= 0]
        return [rows for rows in np.split(order, np.flatnonzero(np.diff(self.places[order, 0])) + 1) if len(rows) > 1]

    def part(self, rows: Array) -> "Examples":
        return Examples(
            self.pictures[rows],
            self.truth[rows],
            [self.objects[row] for row in rows],
            self.places[rows],
            self.labelled[rows],
        )


def stored_model(folder: Path) -> Model | None:
    """None for a folder that Plansight did not write."""
    if not (folder / "train" / METADATA).is_file():
        raise InputError(NOT_A_DATASET, str(folder))
    if not (folder / HEADER).exists():
        return None
    try:
        header = read_json(folder / HEADER)
        ours, newer = header["format"] == FORMAT, header["version"] > VERSION
    except (InputError, LookupError, TypeError):
        ours = newer = False
    if newer or not ours:
        problem = "a later release of Plansight wrote this dataset; upgrade to use it" if newer else "this is damaged"
        raise InputError(problem, str(folder / HEADER))
    return storage.load(folder / MODEL)


def read_split(folder: Path, model: Model, size: tuple[int, int] | None = None) -> Examples:
    """All are scaled to `size`, which is by default the first picture's."""
    rows = list(_rows(folder, model))
    if not rows:
        raise InputError("this file lists no pictures", str(folder / METADATA))
    if size is None:
        first = open_image(folder / rows[0][0], "RGB")
        first.thumbnail((MAX_SIDE, MAX_SIDE))
        size = first.size
    limits.TRAINING_BYTES.check(3 * size[0] * size[1] * len(rows), folder, "use fewer or smaller pictures")
    pictures, objects = np.empty((len(rows), size[1], size[0], 3), np.uint8), []
    with Progress("Reading", "pictures", len(rows)) as progress:
        for number, (name, _, boxes, _) in enumerate(rows):
            image = open_image(folder / name, "RGB")
            pictures[number] = np.asarray(resized(image, size))
            objects.append({key: [(x / image.width, y / image.height) for x, y in at] for key, at in boxes.items()})
            progress.show(number)
    states = np.array([model.packed_initial_state if row[1] is None else row[1] for row in rows])
    places, labelled = np.array([row[3] for row in rows]), np.array([row[1] is not None for row in rows])
    return Examples(pictures, bits.unpack(states, model.n_atoms), objects, places, labelled)


def _rows(folder: Path, model: Model) -> Iterator[tuple[Path, Array | None, Middles, tuple[int, int]]]:
    """Each picture's file, packed state, objects' middles, and trace and step. A trace's frames need have no state."""
    file = str(folder / METADATA)
    for number, _, record, picture in read_metadata(folder):
        try:
            if isinstance(record.get("atoms"), dict):
                raise InputError("atoms must be a list of the true ones")
            place = int(record.get("trace", -1)), int(record.get("step", number))
            blank = place[0] >= 0 and record.get("atoms") is None
            state, middles = None if blank else model.pack(record["atoms"]), _middles(record)
        except InputError as error:
            raise InputError(error.message, file, number) from None
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            raise InputError(FORM, file, number) from None
        if state is None and not blank:
            raise InputError("one of these atoms can never be true in this model", file, number)
        yield picture, state, middles, place


def _middles(record: dict[str, Any]) -> Middles:
    found: Middles = {}
    objects = record.get("objects") or {"name": [], "bbox": []}
    try:
        for name, box in zip(objects["name"], objects["bbox"], strict=True):
            x, y, width, height = map(float, box)
            found.setdefault(str(name), []).append((x + width / 2, y + height / 2))
    except (ValueError, LookupError, TypeError):
        raise InputError('objects must be two lists, as in {"name": ["a"], "bbox": [[0, 8, 4, 4]]}') from None
    return found
