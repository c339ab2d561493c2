"""Reading a stream a frame at a time. The readers of whole sequences say what its names mean, once."""

from collections.abc import Mapping, Set
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from plansight.api.observations.gathering import gather
from plansight.api.observations.tables import is_file
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.meaning import Interpreter, Reading
from plansight.runtime.evidence.observations import Table, as_array, is_masked
from plansight.runtime.evidence.records import INDEX_NAMES, WRAPPERS, unwrap
from plansight.runtime.evidence.states import StateEvidence
from plansight.runtime.live._cells import IGNORED, UNREAD, laid_out
from plansight.runtime.live.columns import AtomColumns
from plansight.runtime.numeric import sigmoid
from plansight.support.arrays import Array, Ints

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision

MAX_LAYOUTS, MAX_ACTIONS = 64, 4096

Layout: TypeAlias = tuple[Any, ...] | int | None  # A frame's keys or its width; None for a vision model's own labels.


class StreamReader:
    """What a layout means is worked out for the first frame that has it, and for any whose numbers are unusual."""

    def __init__(self, model: Model, reading: Reading, vision: "Vision | None") -> None:
        self.model, self.reading, self.vision = model, reading, vision
        self._columns = AtomColumns(model, reading)
        self._before = self._columns.so_far
        self._interpreter = Interpreter(model, replace(reading, errors=None))  # `_columns` allows for those.
        self._layouts: dict[Layout, Ints | StateEvidence] = {}  # The atom of each cell, or evidence of the same form.
        self._numbers: dict[str, int] = {}  # The same for each key.
        self._wrapper: tuple[Any, ...] = ()  # The keys of the latest record that held a frame under one of them.
        self._actions: dict[str, ActionEvidence] = {}

    def read(self, frame: Any) -> ActionEvidence | Evidence | None:
        """Evidence per atom is tied to no graph."""
        self._before = self._columns.so_far
        if frame is None or ((keyed := isinstance(frame, Mapping)) and not frame):
            return None
        if self.vision is not None:
            return self._gathered([frame])
        if keyed:
            keys = tuple(frame)
            seen = self._plain(unwrap(frame)) if keys == self._wrapper else self._known(keys, frame.values())
            return seen or self._gathered([frame], keys)
        if isinstance(frame, str) and frame in self._actions:
            return self._actions[frame]
        if hasattr(frame, "getpixel") or getattr(frame, "ndim", 0) > 2:
            raise InputError("a picture needs a vision model; give one with --vision (vision= in Python)")
        if (
            hasattr(frame, "shape")
            and getattr(frame, "dtype", None) != np.dtype(object)
            and not (is_masked(frame) and frame.mask.any())
        ):
            if (values := as_array(frame)).ndim == 0 or (values.ndim == 2 and len(values) != 1):
                raise InputError(f"a frame is one row of numbers, but this has shape {values.shape}; give them in turn")
            return self._known(values.size, values.ravel()) or self._gathered(values.reshape(1, -1))
        return self._plain(frame) or self._gathered([frame])

    def take_back(self) -> None:
        """The latest frame was refused, so it says nothing about which groups are softmaxes."""
        self._columns.so_far = self._before

    def _plain(self, frame: Any) -> Evidence | None:
        if isinstance(frame, Mapping):
            return self._known(tuple(frame), frame.values())
        return (self._known(len(frame), frame) if isinstance(frame, list) else None) or self._listed(frame)

    def _known(self, layout: Layout, cells: Any) -> Evidence | None:
        """None unless the layout has been read before, and the numbers are plainly sound."""
        logits, known = self.reading.logits, self._layouts.get(layout)
        if known is None and isinstance(layout, tuple) and all(name in self._numbers for name in layout):
            known = self._keep(layout, np.array([self._numbers[name] for name in layout], np.int32))
        if known is None:
            return None
        if isinstance(known, StateEvidence):
            if (values := _sound(cells, logits)) is None:
                return None
            return StateEvidence(values[None], known.n_states, known.states, logits, self.reading.clip, known.twins)
        row = laid_out(cells.tolist() if isinstance(cells, np.ndarray) else cells, known, self._columns.width, logits)
        return None if row is None else self._columns.evidence(sigmoid(row) if logits else row)

    def _listed(self, names: Any) -> Evidence | None:
        """A whole state, all of whose atoms have been read before."""
        if not isinstance(names, list | tuple | Set) or not names:
            return None
        if not all(isinstance(name, str) and name in self._numbers for name in names):
            return None
        row = np.full(self._columns.width, np.nan)
        row[: self.model.n_atoms], row[[atom for name in names if (atom := self._numbers[name]) >= 0]] = 0, 1
        return self._columns.evidence(row)

    def _gathered(self, frames: Any, keys: tuple[Any, ...] = ()) -> ActionEvidence | Evidence | None:
        seen = gather(self.model, frames, self.reading, self.vision)
        seen = seen[0] if isinstance(seen, list) and len(seen) == 1 else seen
        if isinstance(seen, list) or (len(seen.values) != 1 and seen.values.ndim == 2):
            raise InputError("this is several frames or actions; give them one at a time")
        if isinstance(seen, ActionEvidence):
            if self.reading.errors is not None:
                raise InputError("error rates are about atoms, and this is an action")
            if isinstance(frames[0], str) and not is_file(frames[0]) and len(self._actions) < MAX_ACTIONS:
                self._actions[frames[0]] = seen
            return seen
        if seen.whole is None and seen.partial and np.isnan(seen.values).all():
            return None
        if (layout := self._layout(seen)) is None and self.reading.kind is None:  # Its labels are judged once.
            self._interpreter.reading = replace(self._interpreter.reading, kind=self._interpreter.kind_of(seen))
            self.reading = replace(self.reading, kind=self._interpreter.reading.kind)
        if seen.groups is not None and self.reading.errors is None:
            return self._interpreter.unlisted(seen)
        known = self._known(layout, seen.values[0]) if seen.whole is None else None
        found = known or self._interpreted(seen, layout)
        if not WRAPPERS.isdisjoint(keys):
            self._wrapper = keys
        elif isinstance(layout, tuple):  # What the table has left out is no evidence.
            self._numbers |= {key: UNREAD for key in {*keys}.difference(layout) if str(key).lower() in INDEX_NAMES}
        return found

    def _layout(self, table: Table) -> Layout:
        if table.names is None:
            return int(table.values.shape[-1])
        if self.vision is not None and not table.partial:
            return None
        return tuple(tuple(name) if isinstance(name, list) else name for name in table.names)

    def _interpreted(self, table: Table, layout: Layout) -> Evidence:
        if (columns := self._interpreter.atoms(table)) is None:
            evidence = Interpreter(self.model, self.reading)(table)
            assert isinstance(evidence, StateEvidence)
            evidence.score(0, np.empty((1, evidence.n_states)))  # It checks the numbers.
            if evidence.values is table.values:
                self._keep(layout, evidence)
            return evidence
        row = np.full(self._columns.width, np.nan)
        row[columns[1]] = columns[0][0]
        self._learn(table, layout)
        return self._columns.evidence(row)

    def _learn(self, table: Table, layout: Layout) -> None:
        """Keep the atom of each column, where no column can be anything else."""
        names = table.names if table.names is not None else self.reading.labels
        if names is None:
            self._keep(layout, np.arange(table.values.shape[1], dtype=np.int32))
        elif (table.names is None or self.reading.labels is None) and all(map(_is_plain, names)):
            numbers = [IGNORED if (number := self.model.find_atom(name)) is None else number for name in names]
            if table.names is not None and len(self._numbers) < MAX_LAYOUTS * (self._columns.width + 1):
                self._numbers |= zip(names, numbers, strict=True)
            self._keep(layout, np.array(numbers, np.int32))

    def _keep(self, layout: Layout, meaning: Ints | StateEvidence) -> Ints | StateEvidence:
        if len(self._layouts) >= MAX_LAYOUTS:
            self._layouts.clear()
        self._layouts[layout] = meaning
        return meaning


def _sound(cells: Any, logits: bool) -> Array | None:
    """The cells as an array, if they are plain probabilities or logits."""
    if not isinstance(cells, np.ndarray):
        return laid_out(cells, np.arange(len(cells), dtype=np.int32), len(cells), logits)
    return cells if (np.isfinite(cells).all() if logits else cells.min() >= 0 and cells.max() <= 1) else None


def _is_plain(name: Any) -> bool:
    return isinstance(name, str) and name not in WRAPPERS
