"""Recognition straight from the archives of the goal recognition benchmark."""

import copy
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from plansight.api.models import compile
from plansight.compiler.model import Model
from plansight.errors import InputError, PlansightError
from plansight.files import PathLike
from plansight.runtime.evidence.actions import ActionEvidence, from_log
from plansight.runtime.recognition import Recognition
from plansight.support.checks import require_count
from plansight.support.progress import Progress

if TYPE_CHECKING:
    from plansight.runtime.goals.listing import ListedGoal

SUFFIXES = (".tar.bz2", ".tbz2", ".tbz", ".bz2", ".tar.gz", ".tgz", ".tar.xz", ".tar")


def among(model: Any) -> list[PathLike]:
    """The archives that stand in place of a model; none if it is something else."""
    listed = list(model) if isinstance(model, list | tuple) else [model]
    found = [path for path in listed if isinstance(path, str | os.PathLike) and str(path).lower().endswith(SUFFIXES)]
    if found and len(found) < len(listed):
        raise InputError(f"give archives alone: {next(path for path in listed if path not in found)} is not one")
    return found


def open_archive(
    path: PathLike, max_states: int | None = None, max_ground: int | None = None, clip: float | None = None
) -> tuple[Model, "list[ListedGoal]", ActionEvidence]:
    """The model, the goals and the log. In a noisy problem, an entry may be any words at all."""
    from plansight.runtime.goals.archive import read_archive
    from plansight.runtime.goals.listing import parse_goals

    archive = read_archive(path)
    model = Model.from_pddl(archive.domain, archive.problem, max_ground and require_count("max_ground", max_ground))
    goals = parse_goals(archive.goals, f"{path}/hyps.dat", model.origin.predicates.keys())
    return compile(model, max_states=max_states), goals, from_log(model.actions, archive.log, clip, lenient=True)


def recognize(
    verb: Callable[..., Recognition], paths: list[PathLike], observations: Any, **options: Any
) -> list[Recognition]:
    """Observations and goals that are given replace an archive's own."""
    if len(paths) > 1 and (options["report"] is not None or observations is not None):
        raise InputError(f"a report or observations go with one archive, but there are {len(paths):,}")
    max_states = options.pop("max_states", None)
    max_ground = options.pop("max_ground", None)
    found = []
    with Progress("Recognising", "problems", len(paths)) as progress:
        for path in paths:
            model, goals, log = open_archive(path, max_states, max_ground, options["clip"])
            own = {"goals": goals} if options.get("goals") is None else {}
            try:
                result = verb(model, log if observations is None else observations, **options | own)
                found.append(copy.copy(result) if len(paths) > 1 else result)  # A copy lets go of the model.
            except PlansightError as error:
                if len(paths) > 1 and not isinstance(error, InputError):
                    error.args = (f"{path}: {error}",)
                raise
            progress.show(len(found))
    return found
