"""States from readings alone: the likeliest that respect the mutex groups. Nothing shows that they are reachable."""

import numpy as np

from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.runtime.alignment._beam import likeliest
from plansight.support.arrays import Array, Floats, Ints, Words, offsets_of, owners, take_rows
from plansight.support.caching import remembered

DOUBTED, REFUTED = 7.5, 14.0  # Nats against an atom, at which a guess turns it, and at which a guess is called for.


class Guesser:
    def __init__(self, model: Model) -> None:
        self._groups = remembered(model.cache, "guesser's groups", lambda: _groups_by_atom(model))
        self.n_atoms, self.words = model.n_atoms, model.successors.words
        self._doubts, self._held = np.zeros(self.n_atoms), np.zeros(self.n_atoms, bool)

    def guess(self, leads: Floats) -> tuple[Words, bool]:
        """From log-odds by atom. Also whether every group that is never empty has its atom."""
        return likeliest(leads, *self._groups, self.words)

    def challenge(self, state: Words, hints: Floats) -> Words:
        """Call it with each frame. It gives a row with a better state if the readings have long been against this one,
        as a cumulative sum shows, and else no row."""
        true = bits.unpack(state, self.n_atoms)
        signs = 2.0 * true - 1
        self._doubts = (self._doubts * (true == self._held) - signs * hints).clip(0, 2 * DOUBTED - 0.5)
        self._held = true
        if self._doubts.max(initial=0) >= REFUTED:
            better, whole = self.guess(signs * (DOUBTED - self._doubts))
            if whole and (better != state).any():
                return better[None]
        return state[None][:0]


def _groups_by_atom(model: Model) -> tuple[Ints, Ints, Array]:
    """Offsets and groups, and whether each group is never empty: it has an atom at first, and no operator deletes one
    without adding one."""
    tables, mutexes = model.tables, model.mutex_atoms
    atoms = np.concatenate([np.empty(0, np.int32), *mutexes])
    starts = offsets_of(np.bincount(atoms, minlength=model.n_atoms).tolist())
    numbers = owners(offsets_of(list(map(len, mutexes))))[np.argsort(atoms, kind="stable")]
    offsets, groups = take_rows(starts, numbers, tables.changes >> 1)
    changes = owners(offsets)
    operators: Ints = owners(tables.effect_offsets)[owners(tables.change_offsets)[changes]]
    pairs, deleted = operators * np.int64(len(mutexes)) + groups, (tables.changes[changes] & 1).astype(bool)
    needed = np.zeros(len(mutexes), np.uint8)
    needed[take_rows(starts, numbers, tables.initial)[1]] = True
    needed[groups[deleted][~np.isin(pairs[deleted], pairs[~deleted])]] = False
    return starts, numbers, needed
