"""The arrays that pass between layers: names for their types, and ragged tables.

In a ragged table, row `r` is `items[offsets[r]:offsets[r + 1]]`.
"""

from typing import Any, TypeAlias, TypeVar

import numpy as np

from plansight.support._ragged import copy_rows

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.int32]]
Words: TypeAlias = np.ndarray[Any, np.dtype[np.uint64]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Flags: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]

_A = TypeVar("_A", bound=Array)


def frozen(array: _A) -> _A:
    """Make an array read-only, so that results and shared tables cannot be changed by accident."""
    array.flags.writeable = False
    return array


def owners(offsets: Ints) -> Ints:
    """The row that each item belongs to."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def offsets_of(sizes: Ints | list[int]) -> Ints:
    offsets = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def take_rows(offsets: Ints, items: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """The offsets and the items of some rows, in the order given."""
    starts = offsets[:-1].take(rows)
    taken = offsets_of(offsets[1:].take(rows) - starts)
    copy_rows(items, starts.astype(np.int32, copy=False), taken, out := np.empty(taken[-1], np.int32))
    return taken, out
