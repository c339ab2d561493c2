"""Working memory that is used again: for a small job, touching fresh pages costs more than the arithmetic."""

import math
import weakref
from collections import deque

import numpy as np

from plansight.support.arrays import Array

MAX_KEPT_BYTES = 2**24
ALIGNMENT = 64  # A vector then never straddles two cache lines.

_spare: deque[Array] = deque(maxlen=4)


def borrow(owner: object, dtype: type, *shapes: tuple[int, ...]) -> list[Array]:
    """Uninitialised arrays, which must not be used once `owner` is gone."""
    sizes = [math.prod(shape) * np.dtype(dtype).itemsize for shape in shapes]
    needed = sum(sizes) + ALIGNMENT * len(sizes)
    try:
        memory = _spare.pop()
    except IndexError:
        memory = np.empty(0, np.uint8)
    if len(memory) < needed:
        memory = np.empty(needed, np.uint8)
    if len(memory) <= MAX_KEPT_BYTES:
        weakref.finalize(owner, _spare.append, memory)
    arrays, at = [], -memory.ctypes.data % ALIGNMENT
    for shape, size in zip(shapes, sizes, strict=True):
        arrays.append(np.ndarray(shape, dtype, memory, at))
        at += size + -size % ALIGNMENT
    return arrays
