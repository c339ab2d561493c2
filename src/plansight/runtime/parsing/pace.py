"""How long each label lasts: durations learned from segmentations, and the stages that the kernels run them as."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from plansight.errors import InputError
from plansight.grammar.names import split_name
from plansight.support.arrays import Floats, Ints
from plansight.support.checks import is_within

MAX_STAGES = 16  # As in `_frames.pxd`.
MAX_MEAN = 1e9
PRIOR_SEGMENTS = 3  # A label's spread is drawn towards all labels' by as much as this many segments would.


class Pace(NamedTuple):
    """For each label, and last for the background if there is one. `stays` and `goes` are logarithms.

    A label passes through its `stages` in turn, staying in each or going on. The background pays to go as it begins.
    """

    columns: Ints
    stages: Ints
    stays: Floats
    goes: Floats
    has_background: bool


def learn_durations(segmentations: Iterable[Sequence[str]]) -> dict[str, dict[str, float]]:
    """Each label's `mean` length and its `deviation`, in frames, from sequences of a label a frame."""
    lengths = defaultdict(list)
    for labels in segmentations:
        for label, run in groupby(labels):
            lengths[label].append(sum(1 for _ in run))
    if not lengths:
        raise InputError("there are no segments to learn durations from")
    squares = {label: len(found) * np.var(found) / np.mean(found) ** 2 for label, found in lengths.items()}
    pooled = (sum(squares.values()) + 0.25) / (sum(len(found) - 1 for found in lengths.values()) + 1)
    learned = {}
    for label, found in sorted(lengths.items()):
        spread = math.sqrt((squares[label] + PRIOR_SEGMENTS * pooled) / (len(found) - 1 + PRIOR_SEGMENTS))
        learned[label] = {"mean": float(np.mean(found)), "deviation": float(np.mean(found) * spread)}
    return learned


def make_pace(names: Sequence[str], columns: Ints, has_background: bool, durations: Mapping[str, Any] | None) -> Pace:
    """Without durations, nothing has a cost. With them, a length is negative binomial, with about the mean and the
    deviation given. A label that is not given gets the median of the others."""
    if durations is None:
        return Pace(columns, np.ones(len(names), np.int32), np.zeros(len(names)), np.zeros(len(names)), has_background)
    given = {key: _moments(name, value) for name, value in durations.items() for key in (name, split_name(str(name)))}
    found = [given.get(name) or given.get(split_name(name)) for name in names]
    if not any(found):
        raise InputError("the durations name none of the grammar's labels")
    usual = np.median([moments for moments in found if moments], axis=0)
    means, deviations = np.array([moments or usual for moments in found]).T
    # With m stages, the variance is mean²/m − mean.
    stages = np.clip(np.round(means**2 / (deviations**2 + means)), 1, np.clip(means // 2, 1, MAX_STAGES))
    if has_background:
        stages[-1] = 1
    goes = np.minimum(stages / means, 0.99)
    return Pace(columns, stages.astype(np.int32), np.log1p(-goes), np.log(goes), has_background)


def _moments(name: str, value: Any) -> tuple[float, float]:
    mean, deviation = (value.get("mean"), value.get("deviation")) if isinstance(value, Mapping) else (value, None)
    if is_within(mean, 1, MAX_MEAN):
        deviation = float(mean) / 2 if deviation is None else deviation
        if is_within(deviation, 0, MAX_MEAN):
            return float(mean), float(deviation)
    raise InputError(f"the duration of '{name}' must be at least 1 frame, or a dict with such a mean and a deviation")
