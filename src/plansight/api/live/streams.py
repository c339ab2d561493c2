"""Reading a stream a frame at a time. The readers of whole sequences say what its names mean, once."""

from collections import deque
from collections.abc import Mapping, Set
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.api.observations.gathering import gather
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.error_rates import allowing_for, rates_of
from plansight.runtime.evidence.meaning import Interpreter, Reading
from plansight.runtime.evidence.observations import Table, as_array
from plansight.runtime.evidence.records import WRAPPERS
from plansight.runtime.evidence.states import StateEvidence
from plansight.runtime.numeric import sigmoid
from plansight.support.arrays import Floats, Ints

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision

SAMPLE, OPENING = 16, 5  # The rows that tell which groups are softmaxes: the first few, and those that differ.
MAX_LAYOUTS = 64


class Reader:
    """Atoms keep the columns of all that have been seen so far, so the table of their truth is made once."""

    def __init__(self, model: Model, reading: Reading, vision: "Vision | None") -> None:
        self.model, self.reading, self.vision = model, reading, vision
        self._names = [*model.atoms, *model.derived_atoms]
        self._layouts: dict[Any, Ints | StateEvidence] = {}  # By a frame's keys or width: its atoms, or its like.
        self._numbers: dict[str, int] = {}
        self._used = np.zeros(len(self._names) + 1, bool)
        self._sample = deque[Floats](maxlen=SAMPLE)
        self._like: AtomEvidence | None = None
        atoms = np.arange(len(self._names), dtype=np.int32)
        self._rates = None if reading.errors is None else rates_of(model, atoms, reading.errors)

    def read(self, frame: Any) -> ActionEvidence | Evidence | None:
        """Evidence per atom is tied to no graph until `over` does so."""
        if frame is None or (isinstance(frame, Mapping) and not frame):
            return None
        if self.vision is not None:
            return self._gathered([frame], None)
        if hasattr(frame, "getpixel") or getattr(frame, "ndim", 0) > 2:
            raise InputError("a picture needs a vision model; give one with --vision (vision= in Python)")
        if isinstance(frame, list | tuple | Set) and (row := self._listed(frame)) is not None:
            return self._atoms(row)
        if hasattr(frame, "shape") and getattr(frame, "dtype", None) != np.dtype(object) and not np.ma.is_masked(frame):
            if (values := as_array(frame)).ndim == 0 or (values.ndim == 2 and len(values) != 1):
                raise InputError(f"a frame is one row of numbers, but this has shape {values.shape}; give them in turn")
            values = values.reshape(1, -1)
            return self._known(values.shape[1], values) or self._gathered(values, values.shape[1])
        if isinstance(frame, Mapping | list):
            layout, cells = (tuple(frame), list(frame.values())) if isinstance(frame, Mapping) else (len(frame), frame)
            if cells and set(map(type, cells)) <= {float, bool, np.float64, np.float32}:
                return self._known(layout, np.array([cells], float)) or self._gathered([frame], layout)
        return self._gathered([frame], None)

    def over(self, evidence: Evidence, graph: Graph) -> Evidence:
        if not isinstance(evidence, AtomEvidence):
            return evidence
        return AtomEvidence(evidence.values, graph, evidence.atoms, evidence.groups, evidence.clip, evidence.leftover)

    def _known(self, layout: Any, values: Floats) -> Evidence | None:
        """None unless the layout has been read before, and the numbers are plainly sound."""
        logits, known = self.reading.logits, self._layouts.get(layout)
        if known is None and isinstance(layout, tuple) and all(name in self._numbers for name in layout):
            known = np.array([self._numbers[name] for name in layout], np.int32)
            known = known if len(set(known.tolist())) == len(known) else None
        if known is None or not (np.isfinite(values).all() if logits else values.min() >= 0 and values.max() <= 1):
            return None
        if isinstance(known, StateEvidence):
            return StateEvidence(values, known.n_states, known.states, logits, self.reading.clip, known.twins)
        row = np.full(len(self._used), np.nan)
        row[known] = sigmoid(values[0]) if logits else values[0]
        return self._atoms(row)

    def _listed(self, names: Any) -> Floats | None:
        """A whole state, all of whose atoms have been read before."""
        if not names or not all(isinstance(name, str) and name in self._numbers for name in names):
            return None
        row = np.full(len(self._used), np.nan)
        row[: self.model.n_atoms], row[[self._numbers[name] for name in names]] = 0, 1
        return row

    def _gathered(self, frames: Any, layout: Any) -> ActionEvidence | Evidence | None:
        seen = gather(self.model, frames, self.reading, self.vision)
        seen = seen[0] if isinstance(seen, list) and len(seen) == 1 else seen
        if isinstance(seen, list) or (len(seen.values) != 1 and seen.values.ndim == 2):
            raise InputError("this is several frames or actions; give them one at a time")
        if isinstance(seen, ActionEvidence):
            if self._rates is not None:
                raise InputError("error rates are about atoms, and this is an action")
            return seen
        if seen.whole is None and np.isnan(seen.values).all() and seen.partial:
            return None
        interpret = Interpreter(self.model, self.reading)
        if seen.groups is not None:
            return interpret.unlisted(seen)
        if len(self._layouts) >= MAX_LAYOUTS:
            self._layouts.clear()
        # The error rates are allowed for last, as they are in a frame whose layout is known.
        if (columns := Interpreter(self.model, replace(self.reading, errors=None)).atoms(seen)) is None:
            evidence = interpret(seen)
            assert isinstance(evidence, StateEvidence)
            evidence.score(0, np.empty((1, evidence.n_states)))  # It checks the numbers.
            if layout is not None and evidence.values is seen.values and _width(layout) == evidence.n_columns:
                self._layouts[layout] = evidence
            return evidence
        row = np.full(len(self._used), np.nan)
        row[columns[1]] = columns[0][0]
        self._learn(seen, layout)
        return self._atoms(row)

    def _learn(self, table: Table, layout: Any) -> None:
        """Keep the atom of each column, where no column can be anything else. The last stands for those ignored."""
        names = table.names if table.names is not None else self.reading.labels
        if names is None:
            self._layouts[table.values.shape[1]] = np.arange(table.values.shape[1], dtype=np.int32)
            return
        if table.names is not None and self.reading.labels is not None:
            return
        if not all(isinstance(name, str) and name not in WRAPPERS for name in names):
            return
        numbers = [-1 if (number := self.model.find_atom(name)) is None else number for name in names]
        if table.names is not None and len(self._numbers) < MAX_LAYOUTS * len(self._used):
            self._numbers |= zip(names, numbers, strict=True)
        distinct = len({*numbers} - {-1}) == len(numbers) - numbers.count(-1)
        if layout is not None and distinct and _width(layout) == len(numbers):
            self._layouts[layout] = np.array(numbers, np.int32)

    def _atoms(self, row: Floats) -> AtomEvidence:
        """A group counts as a softmax for as long as it has summed to one in every frame."""
        present, like = ~np.isnan(row), self._like
        present[-1] = False
        if like is None or len(self._sample) < OPENING or (present > self._used).any() or _differs(like, row):
            self._used |= present
            self._sample.append(row)
            atoms = np.flatnonzero(self._used)
            table = Table(np.array(self._sample)[:, atoms], [self._names[atom] for atom in atoms], partial=True)
            reading = replace(self.reading, labels=None, kind="atoms", logits=False)
            found = Interpreter(self.model, reading).unlisted(table)
            assert isinstance(found, AtomEvidence)
            self._like = like = found
        values = row[None, like.atoms]
        if self._rates is not None:
            values = allowing_for(values, self._rates[:, like.atoms])
        return AtomEvidence(values, None, like.atoms, like.groups, self.reading.clip)


def _differs(like: AtomEvidence, row: Floats) -> bool:
    values = row[like.atoms]
    return any(not abs(values[group].sum() - 1) < 0.02 and not np.isnan(values[group]).all() for group in like.groups)


def _width(layout: tuple[Any, ...] | int) -> int:
    return layout if isinstance(layout, int) else len(layout)
