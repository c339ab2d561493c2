"""Names for the array types that pass between layers."""

from typing import Any, TypeAlias, TypeVar

import numpy as np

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
