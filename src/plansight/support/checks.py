"""Checks of the options that users give, so that each kind of mistake is worded once."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import TypeGuard

from plansight.errors import InputError, suggest


def require_choice(option: str, given: object, choices: Collection[str], owner: str = "") -> None:
    """`owner` says whose choices they are, such as "for an HDDL model"."""
    if not isinstance(given, str) or given not in choices:
        advice = f"choose from {', '.join(choices)}{suggest(str(given), choices)}"
        raise InputError(f"{owner} there is no {option} '{given}'; {advice}".lstrip())


def require_options(given: Iterable[str], known: Collection[str], owner: str) -> None:
    """Refuse the names of options that `owner`, such as "for a PDDL model, fit", does not have."""
    for name in given:
        if name not in known:
            advice = f"it has {', '.join(known) or 'none'}{suggest(name, known, 0.7)}"
            raise InputError(f"{owner} has no option '{name}'; {advice}")


def require_count(option: str, value: int, least: int = 1, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or value < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}")
    if most is not None and value > most:
        raise InputError(f"{option} must be at most {most:,}")
    return int(value)


def is_within(value: object, least: float, most: float) -> TypeGuard[float]:
    """False for NaN. It converts nothing, since JSON's integers may be too large for a float."""
    return isinstance(value, Real) and not value < least and value <= most


def require_number(option: str, value: object, most: float, noun: str = "number") -> None:
    """From 0 to `most`."""
    if not is_within(value, 0, most):
        raise InputError(f"{option} must be a {noun} from 0 to {most:,}, not {value!r}")


def require_probability(option: str, value: object, most: float = 1) -> None:
    """Unless it is None, which stands for the default."""
    if value is not None:
        require_number(option, value, most, "probability")


def require_weight(value: object) -> None:
    """How much the evidence counts."""
    if not isinstance(value, Real) or value <= 0 or not value < 1e6:
        raise InputError(f"weight must be a positive number, not {value!r}")


def require_flag(option: str, value: object) -> None:
    if value not in (True, False):
        raise InputError(f"{option} must be True or False, not {value!r}")
