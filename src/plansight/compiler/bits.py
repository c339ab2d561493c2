"""Packed states from Python: atom `i` is bit `i % 64` of word `i // 64`."""

from collections.abc import Sequence

import numpy as np

from plansight.support.arrays import Flags, Ints, Words


def pack(atoms: Sequence[int] | Ints, words: int) -> Words:
    flags = np.zeros(64 * words, bool)
    flags[atoms] = True
    return np.packbits(flags, bitorder="little").view("<u8")


def unpack(states: Words, n_bits: int) -> Flags:
    """The first bits of a state, or of each of several."""
    return np.unpackbits(states.view(np.uint8), axis=-1, count=n_bits, bitorder="little").view(bool)
