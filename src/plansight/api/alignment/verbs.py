"""Aligning observations on a model."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from plansight.api.batches.inputs import batchable
from plansight.api.models import ModelLike, compile, parts_of
from plansight.api.observations.gathering import Seen, gather
from plansight.api.observations.tables import list_labels, require_single
from plansight.api.unified import respelt
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike, blaming, protect
from plansight.runtime.alignment import align as aligner
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.alignment.trace import Trace
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.meaning import Interpreter, Reading, is_state_number
from plansight.runtime.evidence.observations import Table
from plansight.runtime.evidence.states import COPY_LIMIT, StateEvidence

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision


@batchable
def align(
    model: ModelLike,
    observations: Any,
    *,
    method: str | None = None,
    start: str | int | Iterable[str] | None = None,
    observed: str | None = None,
    stay: float | None = None,
    skip: float | None = None,
    weight: float | None = None,
    labels: PathLike | Iterable[Any] | None = None,
    kind: str | None = None,
    logits: bool = False,
    clip: float | None = None,
    errors: PathLike | Mapping[str, Any] | None = None,
    vision: "Vision | None" = None,
    k: int = 5,
    beam: int | None = None,
    jobs: int | None = None,
    plan_out: PathLike | None = None,
    csv_out: PathLike | None = None,
    report: PathLike | None = None,
) -> Any:
    """The states and actions behind noisy observations: a `Trace`, or a list of them for several sequences.

    observations  An array (frames, states or atoms); a list of frames, each a dict, a list of atoms or None; or a file.
    method        "viterbi" for the best path, "posterior" for each frame's best state, or "greedy" over the top `k`.
                  "beam" keeps up to `beam` states, made on demand. The default is "viterbi" if the graph is small.
    start         "any", "init", or a state's number or atoms. The default is "init" for actions, and else "any".
    observed      For a log or probabilities of actions: "prefix", "gaps" or "whole". By default they are weighed.
    stay, skip    The probability that no action happens between two frames, and that two do if any does.
    weight        How much the evidence counts. All three are fitted unless given; `stay=0` is the textbook HMM.
    labels, kind  What each column is; and whether these are "states", "atoms" or "actions", if they do not tell.
    logits, clip  Whether the numbers are logits, and the least that a probability may be.
    errors        Each predicate's error rates, from `fit_errors` or a JSON file; or "fit", to fit them here.
    vision        An ONNX file or a function. The observations are then pictures: a folder, a video, or a list.
    jobs          Threads to work on; by default, one for each core.
    plan_out, report  Files to write: the actions as a plan, and an HTML page.
    csv_out       A file for the states and actions of all the sequences, as macq loads them.
    Given paths and `out` or `scheduler`, it returns what `batch` does.

    >>> trace = align("blocks", [{"holding(a)": 0.9}, {"on(a,b)": 0.8, "on(b,a)": 0.6}], start="any", stay=0)
    >>> trace.actions
    [['(stack a b)']]
    """
    settings = aligner.Settings(method or "viterbi", Given(stay, skip, weight), k, jobs)
    compiled = compile(model)
    reading = Reading(list_labels(respelt(compiled, labels)), kind, logits, clip)
    start = respelt(compiled, start)
    protect([*parts_of(model), observations, labels, vision, errors], plan_out, csv_out, report)
    if report and isinstance(observations, Iterator):
        observations = list(observations)  # The report shows the pictures again.
    seen = gather(compiled, observations, reading, vision)
    require_single(seen, plan=plan_out, report=report)
    listed = seen if isinstance(seen, list) else [seen]
    if observed is not None and not all(isinstance(part, ActionEvidence) for part in listed):
        raise InputError("observed is about actions; for states and atoms there are stay and skip")
    reading = with_errors(reading, errors, compiled, listed)
    interpret = Interpreter(compiled, reading)
    traces: Sequence[Trace]
    with blaming(observations):
        if method == "beam" or (method is None and (beam or _needs_beam(compiled, listed, interpret, start))):
            from plansight.api.alignment import on_demand

            traces = on_demand.align(compiled, listed, interpret, start, settings.given, beam)
        elif beam is not None:
            raise InputError(f"beam is a width for the method 'beam', and not for '{method}'")
        else:
            graph = compiled.graph()
            traces = _align(graph, listed, reading, find_start(graph, start, *listed[:1]), observed, settings)
    if csv_out:
        from plansight.api.exports import write_csv

        write_csv(compiled, traces, csv_out)
    if plan_out:
        traces[0].write_plan(plan_out)
    if report:
        from plansight.api.reports.alignment import write_report

        if vision is not None:
            from plansight.runtime.vision.frames import read_frames
        write_report(traces[0], report, () if vision is None else read_frames(observations))
    return traces if isinstance(seen, list) else traces[0]


def with_errors(reading: Reading, errors: Any, model: Model, seen: Sequence[Seen]) -> Reading:
    """`errors` is as the user gave it, and "fit" fits the rates to what is `seen`."""
    if errors is None:
        return reading
    from plansight.api.alignment.error_rates import fit
    from plansight.files import read_json

    if len(tables := [(model, table) for table in seen if isinstance(table, Table)]) < len(seen):
        raise InputError("error rates are about atoms, and these observations are actions")
    if isinstance(errors, str | os.PathLike):
        errors = fit(tables, reading) if errors == "fit" else read_json(errors)
    if not isinstance(errors, Mapping):
        raise InputError("errors must be 'fit', or the rates by predicate as a dict or a JSON file")
    return replace(reading, errors=errors)


def _needs_beam(model: Model, seen: list[Seen], interpret: Interpreter, start: object) -> bool:
    if model.built_graph is not None:  # The usual case, which should import nothing.
        return False
    from plansight.api.alignment.on_demand import needs_beam

    return needs_beam(model, seen, interpret, start)


def _align(
    graph: Graph,
    seen: list[Seen],
    reading: Reading,
    first: int | None,
    observed: str | None,
    settings: aligner.Settings,
) -> Sequence[Trace]:
    if logs := [part for part in seen if isinstance(part, ActionEvidence)]:
        from plansight.runtime.goals.aligning import align_actions

        if len(logs) < len(seen):
            raise InputError("some of these sequences are of actions, and others of states; align them apart")
        return [align_actions(graph, log, first, observed, settings) for log in logs]
    interpret = Interpreter(graph, reading)
    sequences = [interpret(table) for table in seen if isinstance(table, Table)]
    for sequence in sequences:
        if isinstance(sequence, StateEvidence):
            sequence.copy_limit = COPY_LIMIT // len(sequences)
    return aligner.align(graph, sequences, first, settings)


def find_start(graph: Graph, start: Any, seen: Seen | None = None) -> int | None:
    """A state's number, or None for any. Actions are taken from the initial state, unless `start` says otherwise."""
    if start is None:
        return 0 if isinstance(seen, ActionEvidence) else None
    if isinstance(start, str) and start.lower() in ("any", "init"):
        return None if start.lower() == "any" else 0
    try:
        if is_state_number(start):
            graph.atoms(int(start))
            return int(start)
        return graph.index(start)
    except (InputError, TypeError, AttributeError) as error:
        why = f": {error}" if isinstance(error, InputError) else ""
        raise InputError(f"start must be 'any', 'init', or a state's number or atoms{why}") from None
