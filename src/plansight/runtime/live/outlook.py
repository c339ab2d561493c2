"""Intents and next actions as a recognition, whose names are made when they are read."""

from collections.abc import Callable

import numpy as np

from plansight.compiler.model import Model
from plansight.compiler.names import NameTable
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.recognition import NEGLIGIBLE, Recognition
from plansight.support.arrays import Floats


def outlook(model: Model, chances: Floats, goals: Goals | None = None, posterior: Floats | None = None) -> Recognition:
    """`chances` has each action's probability of being the next."""
    if goals is None or posterior is None:
        return Recognition("", False, [], np.empty(0), next_actions=_named(model, chances))
    return Recognition("", False, goals.intents, posterior, goals.indices, next_actions=_named(model, chances))


def _named(model: Model, chances: Floats) -> Callable[[], dict[str, float]]:
    actions = np.flatnonzero(chances > NEGLIGIBLE)
    kept = chances[actions]

    def named() -> dict[str, float]:
        names, numbers = model.cache.setdefault("names of next actions", {}), actions.tolist()
        if new := [number for number in numbers if number not in names]:  # The same come up frame after frame.
            table = model.actions
            names.update(zip(new, NameTable(table.heads, table.objects, table.rows[new]), strict=True))
        return {names[number]: chance for number, chance in zip(numbers, kept.tolist(), strict=True)}

    return named
