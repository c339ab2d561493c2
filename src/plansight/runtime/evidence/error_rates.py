"""How often a perceiver is wrong about each predicate, and readings that allow for it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.support.arrays import Array, Floats, Ints
from plansight.support.checks import is_within

KEYS = ("false_positive", "false_negative")


def predicates_of(model: Model, atoms: Ints) -> tuple[list[str], Ints]:
    """The model's predicates, and each atom's place among them."""
    own, derived = model.atoms, model.derived_atoms
    heads = np.concatenate([own.rows[:, 0], derived.rows[:, 0] + len(own.heads)])
    return [*own.heads, *derived.heads], heads[atoms]


def rates_of(model: Model, atoms: Ints, errors: Mapping[str, Any]) -> Floats:
    """(2, atoms): false positives and false negatives. A predicate that `errors` leaves out is never wrong."""
    names, places = predicates_of(model, atoms)
    table = {str(name).lower(): _pair(name, given) for name, given in errors.items()}
    if strays := sorted(table.keys() - model.origin.predicates.keys()):
        raise InputError(f"the error rates name '{strays[0]}', which is no predicate of this domain")
    rates: Floats = np.array([table.get(name, (0.0, 0.0)) for name in names]).reshape(-1, 2)[places].T
    return rates


def allowing_for(values: Array, rates: Floats) -> Floats:
    """A reading r says yes with probability r. The result's odds are the likelihood ratio of the atom's being true."""
    positive, negative = rates
    if_true = values * (1 - negative) + (1 - values) * negative
    allowed: Floats = if_true / (if_true + values * positive + (1 - values) * (1 - positive))
    return allowed


def _pair(name: str, given: Any) -> tuple[float, float]:
    rates = [given.get(key) for key in KEYS] if isinstance(given, Mapping) else [given, given]
    if not all(is_within(rate, 0, 1) and rate != 1 for rate in rates):
        raise InputError(f"the error rate of '{name}' must be a probability below 1, or a dict of {' and '.join(KEYS)}")
    return float(rates[0]), float(rates[1])  # type: ignore[arg-type]
