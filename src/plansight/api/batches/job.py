"""What a batch does with one input, in a form that can be sent to a worker."""

import copy
import inspect
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import plansight
from plansight.api.batches import inputs
from plansight.api.batches.result import VERBS
from plansight.api.recognition import archives
from plansight.compiler.model import Model
from plansight.errors import InputError, PlansightError
from plansight.files import PathLike
from plansight.runtime.results import plain
from plansight.support.checks import require_choice, require_options
from plansight.support.plugins import import_function, is_reference
from plansight.workers.parcels import Carried

FILES = ("labels", "errors", "vision", "goals", "subgoals", "prior", "weights", "durations", "earlier")


class Job:
    """All that the inputs share."""

    def __init__(self, verb: Any, model: Model | None, keys: Iterable[str], options: Mapping[str, Any], far: bool):
        self.verb: str = getattr(verb, "__name__", verb)
        require_choice("verb", self.verb, VERBS, "for a batch")
        self.model = copy.copy(model)
        self.keys = (keys,) if isinstance(keys, str) else tuple(keys)
        self.options = {name: _settled(name, value, far) for name, value in options.items() if value is not None}
        self.best = self.options.pop("best", None) if self.verb == "align" else None
        known = inspect.signature(getattr(plansight, self.verb)).parameters
        for name in self.options:
            if name == "report" or name.endswith("_out"):
                raise InputError(f"--{name.replace('_', '-')} ({name}=) is for one input; a batch writes to --out")
        if "options" not in known:  # Otherwise the verb checks them, for its kind of model.
            require_options(self.options, known, self.verb)
        if self.verb == "align":
            self.options["jobs"] = 1  # The inputs share the cores out already.

    def described(self) -> tuple[Any, ...]:
        """What the results depend on."""
        options = dict(sorted(self.options.items()))
        if (scene := options.get("scene")) is not None:
            floor = scene.map and (scene.map.blocked, scene.map.unknown, scene.map.resolution, scene.map.origin)
            options["scene"] = scene.given | {"map": floor}
        return self.verb, self.model, self.keys, self.best, options

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_working"}

    def __call__(self, item: Any) -> list[dict[str, Any]]:
        model: Any = self._working
        if model and self.model and self.model.built_graph is None:
            model.set_graph_aside()  # Or the method for one input would depend on those before it.
        observations = _opened(item)
        options = {name: _opened(value) for name, value in self.options.items()}
        if model is None and isinstance(observations, str) and archives.among(observations):
            model, observations = observations, None
        try:
            found = getattr(plansight, self.verb)(model, observations, **options)
            return [self._record(result) for result in (found if isinstance(found, list) else [found])]
        except PlansightError as error:
            for value in item, *self.options.values():
                for file in value if isinstance(value, list) else [value]:
                    if isinstance(file, Carried):
                        file.rename(error)
            raise

    @cached_property
    def _working(self) -> Model | None:
        """`model` stays as it was given, for the workers that start later."""
        return copy.copy(self.model)

    def _record(self, result: Any) -> dict[str, Any]:
        record: dict[str, Any] = result.to_dict()
        for key in self.keys:
            if not hasattr(result, key):
                raise InputError(f"a result of {self.verb} has no '{key}' to keep")
            record[key] = plain(getattr(result, key))
        return record if self.best is None else record | {"best": [t.to_dict() for t in result.best(self.best)]}


def _settled(name: str, value: Any, far: bool) -> Any:
    """An option in the form in which it can be used again and again, anywhere."""
    if name == "scene":  # It may name a map, which names a picture.
        return value if isinstance(value, plansight.Layout) else plansight.Layout(value)
    if name == "vision":
        value = getattr(value, "file", value) if type(value).__name__ == "Recogniser" else value
        if isinstance(value, str) and not os.path.lexists(value) and is_reference(value):
            return import_function(value)
    if name not in FILES or (name == "errors" and value == "fit"):
        return carried(value, far) if isinstance(value, Iterable) and iter(value) is value else value
    if inputs.is_path(value) and (isinstance(value, os.PathLike) or os.path.lexists(value)):
        if Path(value).exists() and not (Path(value).is_file() or Path(value).is_dir()):
            raise InputError("a batch reads this for each input, so it cannot be a pipe", os.fspath(value))
        return Carried(value, far)
    return carried(value, far)


def carried(value: Any, far: bool) -> Any:
    """A list of files has each one carried, and an iterator becomes a list."""
    value = list(value) if isinstance(value, Iterable) and iter(value) is value else value
    if isinstance(value, list | tuple) and value and all(inputs.is_path(v) and _is_file(v) for v in value):
        return [Carried(path, far) for path in value]
    return value


def _is_file(path: PathLike) -> bool:
    return isinstance(path, os.PathLike) or (("." in path or os.sep in path) and os.path.lexists(path))


def _opened(value: Any) -> Any:
    """With the path, on this machine, of each file that was carried."""
    if isinstance(value, list) and value and isinstance(value[0], Carried):
        return [file.path for file in value]
    return value.path if isinstance(value, Carried) else value
