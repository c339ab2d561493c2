"""The columns of a stream's evidence per atom, and which of them are softmaxes."""

from typing import NamedTuple

import numpy as np

from plansight.compiler.model import Model
from plansight.runtime.evidence.atoms import ROUNDING, AtomEvidence, find_softmaxes
from plansight.runtime.evidence.error_rates import allowing_for, rates_of
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.live._cells import picked
from plansight.support.arrays import Floats, Ints

SAMPLE, OPENING = 16, 5  # The rows that tell which groups are softmaxes: the first few, and those that differ.


class Columns(NamedTuple):
    atoms: Ints
    groups: list[Ints]
    sample: tuple[Floats, ...]


class AtomColumns:
    """Evidence keeps a column for each atom that has been seen so far, so the table of their truth is made once.

    A group counts as a softmax for as long as it has summed to one in every frame.
    """

    def __init__(self, model: Model, reading: Reading) -> None:
        self.model, self.clip, self.width = model, reading.clip, model.n_atoms + len(model.derived_atoms)
        everything = np.arange(self.width, dtype=np.int32)
        self._rates = None if reading.errors is None else rates_of(model, everything, reading.errors)
        self.so_far = Columns(everything[:0], [], ())

    def evidence(self, row: Floats) -> AtomEvidence:
        """`row` has a probability or NaN for every atom."""
        atoms, groups, sample = self.so_far
        values = picked(row, atoms, groups, ROUNDING) if len(sample) >= OPENING else None
        if values is None:
            atoms, groups, _ = self.so_far = self._widened(row)
            values = row[None, atoms]
        if self._rates is not None:
            values = allowing_for(values, self._rates[:, atoms])
        return AtomEvidence(values, None, atoms, groups, self.clip)

    def _widened(self, row: Floats) -> Columns:
        sample, used = (*self.so_far.sample, row)[-SAMPLE:], ~np.isnan(row)
        used[self.so_far.atoms] = True
        atoms = np.flatnonzero(used).astype(np.int32)
        values = np.array(sample).take(atoms, axis=1)
        soft = self._rates is None and ((values > 0) & (values < 1)).any()
        return Columns(atoms, find_softmaxes(values, atoms, self.model.mutex_atoms) if soft else [], sample)
