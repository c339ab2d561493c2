"""The field's scores of a segmentation (Lea, Flynn, Vidal, Reiter and Hager, CVPR 2017), in percent."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from plansight.errors import InputError
from plansight.runtime.results import Record

OVERLAPS = (10, 25, 50)

Segment = tuple[Any, int, int]


def score(pairs: Sequence[tuple[Sequence[Any], Sequence[Any]]], background: Any = None) -> Record:
    """Of (predicted, true) labels for each frame. Accuracy and F1 are pooled over the sequences; edit is their mean.

    The background counts for accuracy, but its segments are left out of the others.
    """
    right, edits, counts = 0, [], np.zeros((len(OVERLAPS), 2))
    for predicted, truth in pairs:
        if len(predicted) != len(truth) or not len(truth):
            raise InputError(
                f"there are {len(predicted):,} predicted labels and {len(truth):,} true ones; give one a frame"
            )
        right += sum(a == b for a, b in zip(predicted, truth, strict=True))
        ours, theirs = ([part for part in segments(labels) if part[0] != background] for labels in (predicted, truth))
        edits.append(1 - _distance(ours, theirs) / max(1, len(ours), len(theirs)))
        counts += [(2 * _hits(ours, theirs, overlap / 100), len(ours) + len(theirs)) for overlap in OVERLAPS]
    f1 = {
        f"f1_{o}": float(100 * hits / total) if total else 100.0
        for o, (hits, total) in zip(OVERLAPS, counts, strict=True)
    }
    return Record(
        accuracy=100 * int(right) / sum(len(truth) for _, truth in pairs), edit=100 * float(np.mean(edits)), **f1
    )


def segments(labels: Sequence[Any]) -> list[Segment]:
    found: list[Segment] = []
    for label, run in groupby(labels):
        start = found[-1][2] if found else 0
        found.append((label, start, start + sum(1 for _ in run)))
    return found


def _distance(ours: list[Segment], theirs: list[Segment]) -> int:
    """Levenshtein's, a row at a time. Insertions along a row are a running minimum."""
    numbers = {label: number for number, (label, _, _) in enumerate(theirs)}
    wanted = np.array([numbers[label] for label, _, _ in theirs])
    steps = np.arange(len(theirs) + 1)
    row = steps
    for done, (label, _, _) in enumerate(ours, 1):
        row = np.r_[done, np.minimum(row[1:] + 1, row[:-1] + (wanted != numbers.get(label, -1)))]
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def _hits(ours: list[Segment], theirs: list[Segment], overlap: float) -> int:
    """The true segments that are the best match, by intersection over union, of some predicted one."""
    spans = {label: np.array([(a, b) for name, a, b in theirs if name == label]) for label in {s[0] for s in theirs}}
    matched = set()
    for label, start, end in ours:
        if label in spans:
            starts, ends = spans[label].T
            common = np.minimum(ends, end) - np.maximum(starts, start)
            shares = common / (np.maximum(ends, end) - np.minimum(starts, start))
            if shares.max() >= overlap:
                matched.add((label, int(shares.argmax())))
    return len(matched)
