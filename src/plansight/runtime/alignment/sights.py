"""Evidence per atom, in the form that a beam scores states by."""

from collections.abc import Iterator

import numpy as np

from plansight.compiler.model import Model
from plansight.runtime.alignment.beam import LOWEST, Sight
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.truth import CHUNK, world_bits
from plansight.support.arrays import Floats

SURE = 3.0  # The most nats that one reading hints by.
AHEAD = 0.5  # How much the next frame counts towards keeping a state.
FIRST_AHEAD = 2  # Frames that count in full towards keeping a first state, since guesses at it differ in many atoms.


def sights(model: Model, evidence: AtomEvidence, looking_ahead: bool = False) -> Iterator[Sight]:
    size = CHUNK // (64 * model.successors.world_words) + 1
    for start in range(0, evidence.n_frames, size):
        end = min(start + size, evidence.n_frames)
        bases, gains, hints = sight_arrays(model, evidence, start, min(end + FIRST_AHEAD, evidence.n_frames))
        for at in range(end - start):
            ahead = AHEAD * gains[at + 1].clip(-20, 20) if looking_ahead and at + 1 < len(gains) else None
            if looking_ahead and start + at == 0:
                ahead = gains[1 : 1 + FIRST_AHEAD].clip(-20, 20).sum(axis=0)
            yield Sight(float(bases[at]), gains[at], hints[at], ahead)


def sight_arrays(model: Model, evidence: AtomEvidence, start: int, end: int) -> tuple[Floats, Floats, Floats]:
    """The bases, the gains and the hints of some frames."""
    atoms, n_columns, successors = evidence.atoms, evidence.n_columns, model.successors
    if_true, if_false = (np.maximum(logs, LOWEST) for logs in evidence.logs(start, end))
    bases, own = if_false.sum(axis=1), (if_true - if_false)[:, :n_columns]
    for number, group in enumerate(evidence.groups, n_columns):  # Its true atom takes the place of "none".
        bases += if_true[:, number]
        own[:, group] -= if_true[:, [number]]
    derived = atoms >= model.n_atoms
    gains = np.zeros((end - start, 64 * (successors.world_words if derived.any() else successors.words)))
    gains[:, world_bits(model, atoms)] = own
    hints = np.zeros((end - start, model.n_atoms))
    values = np.nan_to_num(evidence.values[start:end][:, ~derived].astype(float), nan=0.5).clip(1e-3, 1 - 1e-3)
    hints[:, atoms[~derived]] = np.log(values / (1 - values)).clip(-SURE, SURE)
    return bases, gains, hints
