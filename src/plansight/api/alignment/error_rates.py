"""Fitting a perceiver's error rates without labels, by expectation–maximisation."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plansight.api.alignment import on_demand
from plansight.api.models import ModelLike, compile
from plansight.api.observations.tables import list_labels, observe
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike
from plansight.runtime.alignment import fitting, posterior
from plansight.runtime.alignment import on_demand as beam
from plansight.runtime.alignment.trellis import Task
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.evidence import error_rates
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.meaning import Interpreter, Reading
from plansight.runtime.evidence.observations import Table
from plansight.runtime.numeric import softmax
from plansight.runtime.results import Record
from plansight.support.arrays import Array, Floats, Ints

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision

FIRST_GUESS, PRIOR_READINGS = 0.05, 10.0  # With a weaker prior, a short sequence's moves are taken for errors.
ITERATIONS, CONVERGED = 50, 1e-3
MAX_FRAMES = 1024  # Of each sequence.


class _Readings(NamedTuple):
    model: Model
    values: Array
    atoms: Ints
    listed: bool
    alone: bool  # Each frame is a sequence of its own.


def fit_errors(
    model: ModelLike | Sequence[Model],
    traces: Iterable[Any],
    *,
    labels: PathLike | Iterable[Any] | None = None,
    logits: bool = False,
    vision: "Vision | None" = None,
) -> Record:
    """For each predicate, the rates of `false_positive` and `false_negative` readings. Pass it to `align` as `errors`.

    `traces` is a list of sequences of evidence per atom; a single frame in a list will do. `model` may be a list with
    a compiled model for each, if they are of several problems of one domain.
    """
    if isinstance(traces, str) or not isinstance(traces, Iterable) or not (listed := list(traces)):
        raise InputError("traces must be a list of one or more sequences, each as align takes it")
    several = isinstance(model, list | tuple) and all(isinstance(each, Model) for each in model)
    models: Any = model if several else [compile(model)] * len(listed)  # type: ignore[arg-type]
    if len(models) != len(listed):
        raise InputError(f"there are {len(models):,} models for {len(listed):,} traces; give one, or one for each")
    seen = [(each, observe(each, trace, vision)) for each, trace in zip(models, listed, strict=True)]
    pairs = [(each, table) for each, found in seen for table in ([found] if isinstance(found, Table) else found)]
    return fit(pairs, Reading(list_labels(labels), None, logits))


def fit(tables: Iterable[tuple[Model, Table]], reading: Reading) -> Record:
    sets = list(_gathered(tables, reading))
    names = sorted({name for each in sets for name in _predicates(each)})
    places = [np.searchsorted(names, _predicates(each)) for each in sets]
    rates, timings = np.full((2, len(names)), FIRST_GUESS), [Timing()] * len(sets)
    for iteration in range(ITERATIONS):
        wrong, chances = np.zeros((2, *rates.shape))
        for number, (each, place) in enumerate(zip(sets, places, strict=True)):
            values = error_rates.allowing_for(each.values, rates[:, place])
            true, timings[number] = _truths(each, values, None if iteration in (0, 3) else timings[number])
            said, known = np.nan_to_num(each.values), ~np.isnan(each.values)
            for row, (truth, yes) in enumerate([(1 - true, said), (true, 1 - said)]):
                rate = rates[row, place]
                mistaken = yes * rate / (yes * rate + (1 - yes) * (1 - rate))
                wrong[row] += np.bincount(place, (truth * known * mistaken).sum(axis=0), len(names))
                chances[row] += np.bincount(place, (truth * known).sum(axis=0), len(names))
        before, rates = rates, (wrong + PRIOR_READINGS * FIRST_GUESS) / (chances + PRIOR_READINGS)
        if np.abs(rates - before).max(initial=0) < CONVERGED and iteration >= 3:
            break
    return Record(
        {n: Record(zip(error_rates.KEYS, pair, strict=True)) for n, pair in zip(names, rates.T.tolist(), strict=True)}
    )


def _predicates(readings: _Readings) -> list[str]:
    names, places = error_rates.predicates_of(readings.model, readings.atoms)
    return [names[place] for place in places]


def _gathered(tables: Iterable[tuple[Model, Table]], reading: Reading) -> Iterator[_Readings]:
    """Single frames about the same atoms are stacked, to be weighed at once."""
    singles: dict[tuple[Model, bytes], list[Array]] = defaultdict(list)
    for model, table in tables:
        interpret = Interpreter(model, reading)
        if not isinstance(table, Table) or (columns := interpret.atoms(table)) is None:
            raise InputError("error rates are about atoms, and these observations are not")
        listed = not on_demand.needs_beam(model, [table], interpret, None)
        if len(columns[0]) == 1 and listed:
            singles[model, columns[1].tobytes()].append(columns[0])
        else:
            yield _Readings(model, columns[0][:MAX_FRAMES].astype(float), columns[1], listed, False)
    for (model, atoms), rows in singles.items():
        yield _Readings(model, np.vstack(rows).astype(float), np.frombuffer(atoms, np.int32), True, True)


def _truths(readings: _Readings, values: Floats, timing: Timing | None) -> tuple[Floats, Timing]:
    """The probability that each atom is true in each frame, and the rates of the sequence, which are fitted if None."""
    model, given = readings.model, fitting.Given(weight=1.0)
    evidence = AtomEvidence(values, model.graph() if readings.listed else None, readings.atoms, [], None)
    if not readings.listed:
        seeds = beam.first_states(model, evidence, None)
        timing = timing or beam.fit(model, evidence, seeds, given, None, False)
        return evidence.truth(model, beam.follow(model, evidence, seeds, timing, None).states).astype(float), timing
    chain = random_walker(model.graph())
    true = evidence.truth(model, model.graph().states).astype(np.float32)
    if readings.alone:
        if_true, if_false = (logs[:, : evidence.n_columns] for logs in evidence.logs(0, len(values)))
        return softmax((if_true - if_false) @ true.T) @ true, Timing()
    timing = timing or fitting.fit(chain, evidence, None, given)
    found = np.empty(values.shape)
    for start, block in posterior.marginals(chain, Task(evidence, timing))[1]:
        found[start : start + len(block)] = block @ true
    return found, timing
