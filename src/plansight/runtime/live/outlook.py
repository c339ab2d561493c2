"""Intents and next actions as a recognition, whose names are made when they are read."""

from collections.abc import Callable

import numpy as np

from plansight.arrays import Floats
from plansight.compiler.model import Model
from plansight.compiler.names import NameTable
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.recognition import NEGLIGIBLE, Recognition


def outlook(model: Model, chances: Floats, goals: Goals | None = None, posterior: Floats | None = None) -> Recognition:
    """`chances` has each action's probability of being the next."""
    if goals is None or posterior is None:
        return Recognition("", False, [], np.empty(0), next_actions=_named(model, chances))
    return Recognition("", False, goals.intents, posterior, goals.indices, next_actions=_named(model, chances))


def _named(model: Model, chances: Floats) -> Callable[[], dict[str, float]]:
    actions = np.flatnonzero(chances > NEGLIGIBLE)
    kept, names = chances[actions], model.actions
    return lambda: dict(zip(NameTable(names.heads, names.objects, names.rows[actions]), kept.tolist(), strict=True))
