"""`align`, `recognize` or `parse` over many inputs."""

import copy
import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any

import plansight
from plansight.api import archives, inputs
from plansight.api.models import ModelLike, compile, parts_of
from plansight.api.shelf import Shelf
from plansight.api.unified import respelt
from plansight.checks import require_choice
from plansight.compiler.model import Model
from plansight.errors import InputError, PlansightError, counted, exit_status, suggest, warn
from plansight.files import PathLike
from plansight.plugins import import_function
from plansight.progress import Progress
from plansight.runtime.results import FrozenList, Record, Result, plain
from plansight.workers.outcomes import Outcome
from plansight.workers.parcels import Carried
from plansight.workers.spreading import Workers

VERBS = {"align": "traces", "recognize": "recognitions", "parse": "parses"}  # And what the JSON calls their results.
FILES = ("labels", "errors", "vision", "goals", "subgoals", "prior", "weights", "durations", "earlier")


class Batch(Result):
    """`results` has a record for each sequence, in the order of the inputs: its `input`, and the keys of the command's
    JSON. With `out`, they are read from there when first asked for. `failures` has the `input`, `error` and exit
    `status` of each input that has none, and `warnings` an `input` and a `warning` each. `done` counts the other
    inputs, and `reused` those of them that an earlier run had done."""

    def __init__(self, verb: str, names: list[str | int], outcomes: list[Outcome], reused: int) -> None:
        self._verb, self._named, self._reused = verb, list(zip(names, outcomes, strict=True)), reused

    def __repr__(self) -> str:
        return f"<Batch of {self.done:,} done, {self.reused:,} of them reused, and {len(self.failures):,} failed>"

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, place: int) -> Record:
        return self.results[place]

    def __iter__(self) -> Iterator[Record]:
        return iter(self.results)

    @property
    def done(self) -> int:
        return len(self._named) - len(self.failures)

    @property
    def reused(self) -> int:
        return self._reused

    @cached_property
    def results(self) -> list[Record]:
        return FrozenList(map(_frozen, self._listed()))

    @cached_property
    def failures(self) -> list[Record]:
        failed = ((name, error) for name, (_, error, _) in self._named if error)
        return FrozenList(Record(input=name, error=str(error), status=exit_status(error)) for name, error in failed)

    @cached_property
    def warnings(self) -> list[Record]:
        return FrozenList(Record(input=name, warning=text) for name, each in self._named for text in each.warnings)

    def to_dict(self) -> dict[str, Any]:
        told = {key: plain(getattr(self, key)) for key in ("failures", "warnings", "done", "reused")}
        return {VERBS[self._verb]: self._listed()} | told

    def _listed(self) -> list[dict[str, Any]]:
        return [
            {"input": name, **sequence}
            for name, (value, _, _) in self._named
            for sequence in (value() if callable(value) else value or ())
        ]


def batch(
    verb: str | Callable[..., Any],
    model: ModelLike | None,
    observations: PathLike | Iterable[Any],
    *,
    out: PathLike | None = None,
    jobs: int | None = None,
    scheduler: Any = None,
    keys: Iterable[str] = (),
    **options: Any,
) -> Batch:
    """`align`, `recognize` or `parse` on each input by itself. One that fails is listed, and warned of.

    observations  A list of paths, patterns such as "runs/*.csv", or observations in memory; or one pattern.
    out           A folder for each input's result. Running again does only what is missing or has changed.
    jobs          Processes. By default, one for each core once the batch proves long.
    scheduler     A Dask scheduler's address, or a `distributed.Client`.
    keys          Attributes of the results to keep beside those of the JSON, such as "plan".
    All other options are the verb's. For archives of the goal recognition benchmark, the model is None.

    >>> done = batch("align", "blocks", [[None, {"holding(a)": 0.9}], [None, {"holding(b)": 0.9}]], start="init")
    >>> [(trace.input, trace.actions) for trace in done.results]
    [(0, [['(pick-up a)']]), (1, [['(pick-up b)']])]
    """
    done = run(verb, model, inputs.listed(observations), out, Workers(jobs, scheduler), keys, options)
    if done.failures:
        warn(f"{counted(len(done.failures), 'input')} failed; see `failures`. The first: {done.failures[0].error}")
    if done.warnings:
        warn(f"see `warnings`. The first is of {done.warnings[0].input}: {done.warnings[0].warning}")
    return done


def run(
    verb: Any,
    model: ModelLike | None,
    given: list[Any],
    out: PathLike | None,
    workers: Workers,
    keys: Iterable[str],
    options: Mapping[str, Any],
    protected: Iterable[Any] = (),
) -> Batch:
    """`protected` has other files that the caller reads."""
    compiled = None if model is None else compile(model)
    given = [respelt(compiled, item) for item in given]
    options = {name: respelt(compiled, value, name) for name, value in options.items()}
    job = _Job(verb, compiled, keys, options, workers.far)
    names: list[str | int] = [os.fspath(each) if inputs.is_path(each) else n for n, each in enumerate(given)]
    items = [Carried(each, workers.far) if inputs.is_path(each) else _carried(each, workers.far) for each in given]
    shelf = None
    if out is not None:
        read = [*parts_of(model), *options.values(), *protected]
        shelf = Shelf(out, VERBS[job.verb], names, items, job.described(), read)
    outcomes = dict(shelf.stored) if shelf else {}
    reused, todo = len(outcomes), [number for number in range(len(items)) if number not in outcomes]
    with (
        shelf or nullcontext(),
        Progress("Working", "inputs", len(items)) as progress,
        workers.spread(job, [items[number] for number in todo], wary=bool(shelf and shelf.abandoned)) as answers,
    ):
        for place, outcome in answers:
            outcomes[todo[place]] = shelf.store(todo[place], outcome) if shelf else outcome
            progress.show(len(outcomes))
    return Batch(job.verb, names, [outcomes[number] for number in range(len(items))], reused)


class _Job:
    """All that the inputs share."""

    def __init__(self, verb: Any, model: Model | None, keys: Iterable[str], options: Mapping[str, Any], far: bool):
        self.verb: str = getattr(verb, "__name__", verb)
        require_choice("verb", self.verb, VERBS, "for a batch")
        self.model, self.keys = copy.copy(model), (keys,) if isinstance(keys, str) else tuple(keys)
        self.options = {name: _settled(name, value, far) for name, value in options.items() if value is not None}
        self.best = self.options.pop("best", None) if self.verb == "align" else None
        known = inspect.signature(getattr(plansight, self.verb)).parameters
        for name in self.options:
            if name == "report" or name.endswith("_out"):
                raise InputError(f"--{name.replace('_', '-')} ({name}=) is for one input; a batch writes to --out")
            if name not in known and "options" not in known:
                raise InputError(f"{self.verb} has no option '{name}'{suggest(name, known)}")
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
        observations, options = _opened(item), {name: _opened(value) for name, value in self.options.items()}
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
        if isinstance(value, str) and not os.path.lexists(value) and value.rpartition(":")[2].isidentifier():
            return import_function(value) if ":" in value else value
    if name not in FILES or (name == "errors" and value == "fit"):
        return _carried(value, far) if isinstance(value, Iterable) and iter(value) is value else value
    if inputs.is_path(value) and (isinstance(value, os.PathLike) or os.path.lexists(value)):
        if Path(value).exists() and not (Path(value).is_file() or Path(value).is_dir()):
            raise InputError("a batch reads this for each input, so it cannot be a pipe", os.fspath(value))
        return Carried(value, far)
    return _carried(value, far)


def _carried(value: Any, far: bool) -> Any:
    """A list of files has each one carried, and an iterator becomes a list."""
    value = list(value) if isinstance(value, Iterable) and iter(value) is value else value
    if isinstance(value, list | tuple) and value and all(inputs.is_path(v) and _is_file(v) for v in value):
        return [Carried(path, far) for path in value]
    return value


def _is_file(path: PathLike) -> bool:
    return isinstance(path, os.PathLike) or (("." in path or os.sep in path) and os.path.lexists(path))


def _opened(value: Any) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], Carried):
        return [file.path for file in value]
    return value.path if isinstance(value, Carried) else value


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return Record({key: _frozen(part) for key, part in value.items()})
    if isinstance(value, list):
        return FrozenList(value if not value or isinstance(value[0], str | int | float) else map(_frozen, value))
    return value
