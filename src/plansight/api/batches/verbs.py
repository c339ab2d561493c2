"""`align`, `recognize` or `parse` over many inputs."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any

from plansight.api.batches import inputs
from plansight.api.batches.job import Job, carried
from plansight.api.batches.result import VERBS, Batch
from plansight.api.batches.shelf import Shelf, without_results
from plansight.api.models import ModelLike, compile, parts_of
from plansight.api.unified import respelt
from plansight.errors import counted, warn
from plansight.files import PathLike
from plansight.support.progress import Progress
from plansight.workers.parcels import Carried
from plansight.workers.spreading import Workers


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
    given = without_results(inputs.listed(observations), out)
    done = run(verb, model, given, out, Workers(jobs, scheduler), keys, options)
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
    job = Job(verb, compiled, keys, options, workers.far)
    names: list[str | int] = [os.fspath(each) if inputs.is_path(each) else n for n, each in enumerate(given)]
    items = [Carried(each, workers.far) if inputs.is_path(each) else carried(each, workers.far) for each in given]
    shelf = None
    if out is not None:
        read = [*parts_of(model), *options.values(), *protected]
        shelf = Shelf(out, VERBS[job.verb], names, items, job.described(), read)
    outcomes = dict(shelf.stored) if shelf else {}
    reused = len(outcomes)
    todo = [number for number in range(len(items)) if number not in outcomes]
    with (
        shelf or nullcontext(),
        Progress("Working", "inputs", len(items)) as progress,
        workers.spread(job, [items[number] for number in todo], wary=bool(shelf and shelf.abandoned)) as answers,
    ):
        for place, outcome in answers:
            outcomes[todo[place]] = shelf.store(todo[place], outcome) if shelf else outcome
            progress.show(len(outcomes))
    return Batch(job.verb, names, [outcomes[number] for number in range(len(items))], reused)
