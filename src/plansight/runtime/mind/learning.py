"""The shares of the intents and the walkers' noise, from earlier tracks."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from plansight.errors import InputError
from plansight.runtime.mind.inference import find_intent
from plansight.runtime.mind.walking import TrackWatcher
from plansight.runtime.mind.wants import Intent
from plansight.runtime.numeric import mixture_weights
from plansight.runtime.results import Record
from plansight.runtime.walkers.habits import typical_noise
from plansight.runtime.walkers.tracks import Track
from plansight.support.arrays import Floats
from plansight.support.progress import Progress


def learn(
    watch: Callable[[Floats], TrackWatcher], tracks: Sequence[Track], labels: Sequence[Any]
) -> tuple[Record, float, float]:
    """By expectation–maximisation where a track's label is None. Also returns the gain in log-likelihood."""
    ratios, squares = list[dict[Intent, float]](), []
    with Progress("Learning", "tracks", len(tracks)) as progress:
        for track, label in zip(tracks, labels, strict=True):
            watcher = watch(track.points)
            watcher.extend(track)
            before, after = (watcher.by_intent(moment) for moment in (0, -1))
            known = None if label is None else find_intent(label, list(before))
            if label is not None and known is None:
                raise InputError(f"the intent of track {len(ratios)}, {label!r:.200}, is none of the model's")
            ratios.append({i: float(i == known if known else after[i] / p) for i, p in before.items() if p})
            squares.append(_squares(watcher, known or max(after, key=after.__getitem__)))
            progress.show(len(ratios))
    intents = sorted({intent for ratio in ratios for intent in ratio})
    table = np.array([[ratio.get(intent, 0.0) for intent in intents] for ratio in ratios]) + 1e-300
    prior = mixture_weights(table)
    shares = Record(zip(map(" ".join, intents), prior.tolist(), strict=True))
    return shares, typical_noise(squares), float(np.log(table @ prior).sum())


def _squares(watcher: TrackWatcher, intent: Intent) -> Floats:
    """Of each stride's deviation from the way to where the likeliest run was bound."""
    marks = watcher.gauge.strides.marks
    sites = np.full(len(marks), -1)
    for moment, _, _, after in watcher.story(intent, len(marks)):
        sites[moment + 1 :] = after.site
    bound = np.flatnonzero(sites >= 0)
    squares = watcher.gauge.measure(bound.astype(float), marks[bound]).squares
    return np.asarray(squares[np.arange(len(bound)), sites[bound]], float)
