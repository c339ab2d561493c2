"""Messages for numbers that are not probabilities, which say how to mend them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from plansight.errors import InputError
from plansight.support.arrays import Array

HIGHEST = 1.001  # As in `_vector.pxd`.
NAN = (
    "the value is NaN; check the model that made it, or mark missing evidence with a frame of None, "
    "an empty cell, or a dict that leaves the atom out"
)


def check_values(
    values: Array,
    logits: bool,
    names: Sequence[Any] | None = None,
    partial: bool = False,
    lines: Sequence[int] | None = None,
) -> None:
    """Raise at the first entry of (frames, columns) that is no probability, or with `logits`, no logit."""
    rows = 2**20 // max(1, values.shape[1]) + 1
    for start in range(0, len(values), rows):
        block = values[start : start + rows]
        bad = np.zeros(block.shape, bool) if logits else (block < 0) | (block > HIGHEST)
        if not partial:
            bad |= np.isnan(block)
        if bad.any():
            row, column = (int(i) for i in np.argwhere(bad)[0])
            name = f"column {column}" if names is None else f"'{names[column]}'"
            message = f"frame {start + row}, {name}: {_diagnose(float(block[row, column]), block)}"
            raise InputError(message, line=None if lines is None else lines[start + row])


def _diagnose(value: float, block: Array) -> str:
    if np.isnan(value):
        return NAN
    advice = "if these are logits or log-probabilities, pass --logits (logits=True in Python)"
    if np.nanmin(block) >= 0:
        advice += "; if they are percentages or counts, scale them to at most 1"
    return f"{value:g} is not a probability; {advice}"
