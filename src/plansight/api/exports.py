"""Traces and datasets in other tools' formats."""

import os
from collections.abc import Mapping
from typing import Any

from plansight.api.models import ModelLike, compile, parts_of
from plansight.api.unified import respelt
from plansight.api.validation import read_steps
from plansight.compiler.model import Model
from plansight.files import PathLike, protect
from plansight.grammar.names import format_name
from plansight.runtime.plans import macq
from plansight.runtime.results import Record


def write_csv(model: ModelLike, traces: Any, path: PathLike) -> None:
    """Write a trace, or a list of them, for `macq.generate.csv.load(path, "action", "plan_id")`.

    Each is what `align` or `sample` returns, or a plan from the initial state: a list of actions, or a file.
    """
    traces = respelt(compiled := compile(model), traces)
    is_plan = isinstance(traces, list | tuple) and all(isinstance(t, str) and not os.path.lexists(t) for t in traces)
    listed = traces if isinstance(traces, list | tuple) and not is_plan else [traces]
    protect([*parts_of(model), *listed], path)
    macq.write_csv(compiled, (_run(compiled, trace) for trace in listed), path)


def shard(dataset: PathLike, out: PathLike, *, size: int = 10_000, seed: int = 0, overwrite: bool = False) -> Record:
    """Copy a dataset's folder into WebDataset shards of about `size` pictures.

    Still pictures are shuffled, and a trace stays whole and in order. It returns `out`, and the files of `train`,
    `validation` and `test`.
    """
    from plansight.domains.shards import write_shards

    return Record(out=str(out), **write_shards(dataset, out, size, seed, overwrite))


def _run(model: Model, trace: Any) -> macq.Run:
    if hasattr(trace, "segments") and hasattr(trace, "states"):
        return macq.Run(trace.states, trace.actions)
    steps = read_steps(trace)
    known = trace.get("states") if isinstance(trace, Mapping) else None
    return macq.Run(known or [model.initial_state, *[None] * len(steps)], [[format_name(s.words)] for s in steps])
