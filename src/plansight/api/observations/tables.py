"""What users give as observations, as tables."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from plansight.api.unified import respelt
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike, blaming, suffixes
from plansight.runtime.evidence.observations import INDEX_NAMES, Table, tabulate
from plansight.runtime.vision import holds_pictures

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision

SUFFIXES = (*suffixes.NUMPY, *suffixes.JSON, *suffixes.TABLES, ".txt", ".log", ".obs", ".dat", ".plan")


def observe(model: Model, observations: Any, vision: "Vision | None" = None) -> Table | list[Table]:
    """Several sequences give a list."""
    found = _tables(model, observations, vision)
    if not model.reworded:
        return found
    if isinstance(found, Table):
        return found._replace(names=respelt(model, found.names))
    return [table._replace(names=respelt(model, table.names)) for table in found]


def _tables(model: Model, observations: Any, vision: "Vision | None") -> Table | list[Table]:
    terminals = model.actions.heads if model.origin.language != "pddl" else ()
    index_names = INDEX_NAMES - {*model.origin.predicates, *terminals}  # A domain may have a predicate `time`.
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
    if labels is None or isinstance(labels, list):
        return labels
    from plansight.runtime.evidence.readers import labels_in_order, read_labels

    return read_labels(labels) if isinstance(labels, str | os.PathLike) else labels_in_order(labels)


def require_single(seen: object, **outputs: PathLike | None) -> None:
    """Refuse to write what is of one sequence for a list of them."""
    for name, path in outputs.items():
        if path and isinstance(seen, list):
            raise InputError(f"a {name} is of one sequence, but there are {len(seen):,}; give them one by one")


def is_file(given: Any) -> bool:
    return isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(SUFFIXES))
