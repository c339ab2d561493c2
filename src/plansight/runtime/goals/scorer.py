"""From signals to the logarithm of each goal's likelihood, by a small network.

Each entry's signals pass through one layer, and are summed over the log. A second layer joins that sum to the signals
of the log as a whole. `benchmarks/goal_weights.py` fits the weights, with these same functions on PyTorch's tensors.
"""

import copy
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from plansight.runtime.goals.signals import Signals

Weights: TypeAlias = Mapping[str, Any]


@cache
def fitted_weights() -> Weights:
    text = Path(__file__).with_name("weights.json").read_text(encoding="utf-8")
    return {name: np.array(values) for name, values in json.loads(text).items()}


class Tally:
    """The `scores` of some goals as a log goes by, with the fitted weights."""

    def __init__(self, n_goals: int) -> None:
        self.scores, self._weights, self._count = np.zeros(n_goals), fitted_weights(), 0
        self._embedded = np.zeros((n_goals, len(self._weights["entry_bias"])))

    def copy(self) -> "Tally":
        return copy.copy(self)

    def add(self, signals: Signals) -> None:
        if signals.entry is not None:
            self._embedded = self._embedded + embed(self._weights, signals.entry)
            self._count += 1
        if self._count:
            self.scores = score(self._weights, self._embedded, signals.totals, self._count)


def embed(weights: Weights, entries: Any) -> Any:
    """From (..., an entry's signals) to (..., units)."""
    return (entries @ weights["entry"] + weights["entry_bias"]).clip(min=0)


def score(weights: Weights, embedded: Any, totals: Any, count: Any) -> Any:
    """`embedded` is summed over `count` entries. They are far from independent, so the sum counts as their root."""
    pooled = embedded / count**0.5
    hidden = (pooled @ weights["pooled"] + totals @ weights["totals"] + weights["bias"]).clip(min=0)
    return hidden @ weights["out"] + pooled @ weights["pooled_out"] + totals @ weights["totals_out"]
