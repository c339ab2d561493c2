"""The columns of a stream's evidence per atom, and which of them are softmaxes."""

from collections import deque

import numpy as np

from plansight.compiler.model import Model
from plansight.runtime.evidence.atoms import AtomEvidence, find_softmaxes
from plansight.runtime.evidence.error_rates import allowing_for, rates_of
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.live._cells import picked
from plansight.support.arrays import Floats, Ints

SAMPLE, OPENING = 16, 5  # The rows that tell which groups are softmaxes: the first few, and those that differ.
ROUNDING = 0.02  # How far from one a softmax may sum.


class AtomColumns:
    """Evidence keeps a column for each atom that has been seen so far, so the table of their truth is made once.

    A group counts as a softmax for as long as it has summed to one in every frame.
    """

    def __init__(self, model: Model, reading: Reading) -> None:
        self.model, self.clip, self.width = model, reading.clip, model.n_atoms + len(model.derived_atoms)
        everything = np.arange(self.width, dtype=np.int32)
        self._rates = None if reading.errors is None else rates_of(model, everything, reading.errors)
        self._atoms, self._groups, self._sample = everything[:0], list[Ints](), deque[Floats](maxlen=SAMPLE)

    def evidence(self, row: Floats) -> AtomEvidence:
        """`row` has a probability or NaN for every atom."""
        values = picked(row, self._atoms, self._groups, ROUNDING) if len(self._sample) >= OPENING else None
        if values is None:
            values = self._widened(row)
        if self._rates is not None:
            values = allowing_for(values, self._rates[:, self._atoms])
        return AtomEvidence(values, None, self._atoms, self._groups, self.clip)

    def _widened(self, row: Floats) -> Floats:
        self._sample.append(row)
        used = ~np.isnan(row)
        used[self._atoms] = True
        self._atoms = np.flatnonzero(used).astype(np.int32)
        values = np.array(self._sample).take(self._atoms, axis=1)
        soft = self._rates is None and ((values > 0) & (values < 1)).any()
        self._groups = find_softmaxes(values, self._atoms, self.model.mutex_atoms) if soft else []
        return values[-1:]
