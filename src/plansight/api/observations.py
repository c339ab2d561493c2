"""What users give as observations, as tables. Every verb that takes them comes through here."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike, blaming
from plansight.runtime.evidence.observations import INDEX_NAMES, Table, tabulate
from plansight.runtime.vision import holds_pictures

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision


def observe(model: Model, observations: Any, vision: "Vision | None" = None) -> Table | list[Table]:
    """Several sequences give a list."""
    index_names = INDEX_NAMES - model.origin.predicates.keys()
    with blaming(observations):
        if vision is not None:
            from plansight.runtime.vision.perception import perceive

            return perceive(vision, observations, model, index_names)
        if holds_pictures(observations):
            raise InputError("pictures need a vision model; give one with --vision (vision= in Python)")
        if isinstance(observations, str | os.PathLike):
            from plansight.runtime.evidence.readers import read_observations

            return read_observations(observations, index_names)
        return tabulate(observations, index_names)


def list_labels(labels: PathLike | Iterable[Any] | None) -> list[Any] | None:
    if isinstance(labels, str | os.PathLike):
        from plansight.runtime.evidence.readers import read_labels

        return read_labels(labels)
    if labels is not None and not isinstance(labels, Iterable):
        raise InputError(f"labels must be a list or a file, not {labels!r}")
    return None if labels is None else list(labels)
