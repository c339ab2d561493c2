"""The predictions of s3e, which asks a vision-language model about each atom: its objects, and what `to_dict` saves.

Both hold the mass of each answer, from which the probabilities are worked out here as s3e does.
"""

from collections.abc import Mapping
from typing import Any

from plansight.errors import InputError
from plansight.grammar.names import format_name, split_name
from plansight.support.checks import is_within

VERSION = 1


def is_s3e(record: Mapping[Any, Any]) -> bool:
    if "predictions" in record and ("format_version" in record or _holds_predictions(record["predictions"])):
        return True
    return _holds_predictions(record)


def probabilities(record: Mapping[Any, Any]) -> dict[str, float]:
    """An atom with no answer is left out. Several options give an atom each, whose last argument is the option."""
    if (version := record.get("format_version", VERSION)) != VERSION:
        raise InputError(f"these s3e predictions have format {version!r:.20}; only {VERSION} is read")
    record = record if _holds_predictions(record) else record["predictions"]
    if not isinstance(record, Mapping):
        raise InputError("s3e's 'predictions' must hold a prediction for each atom, by name")
    frame: dict[str, float] = {}
    for name, prediction in record.items():
        try:
            frame |= _answers(name, prediction if isinstance(prediction, Mapping) else prediction.to_dict())
        except (LookupError, TypeError, AttributeError, OverflowError):
            raise InputError(f"'{name}' is not an s3e prediction, with its masses, null_mass and answers") from None
    return frame


def _holds_predictions(record: Any) -> bool:
    first = next(iter(record.values()), None) if isinstance(record, Mapping) else None
    return hasattr(first, "null_mass") or (isinstance(first, dict) and "masses" in first)


def _answers(name: str, prediction: Mapping[str, Any]) -> dict[str, float]:
    masses, null, answers = prediction["masses"], prediction["null_mass"], prediction["answers"]
    if not all(is_within(mass, 0, 1e300) for mass in (*masses.values(), null)):
        raise InputError(f"the masses of '{name}' must be numbers of at least 0")
    if not (total := sum(masses.values())) or null > max(masses.values()):
        return {}
    if answers["type"] not in ("binary", "categorical"):
        raise InputError(f"the answers of '{name}' must be of type 'binary' or 'categorical'")
    if answers["type"] == "categorical":
        return {format_name((*split_name(name), *split_name(label))): mass / total for label, mass in masses.items()}
    calibrated = prediction.get("probability_override")
    return {name: masses[answers["true_label"]] / total if calibrated is None else calibrated}
