"""Parsing frame-wise scores with a grammar."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from plansight.api.batches.inputs import batchable
from plansight.api.models import ModelLike, compile, parts_of
from plansight.api.observations.tables import is_file, list_labels, observe, require_single
from plansight.compiler.sentences.model import GrammarModel
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.files import PathLike, blaming, protect, read_text
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.evidence.observations import Table
from plansight.runtime.parsing.parser import Parser, Settings
from plansight.runtime.parsing.result import Parse
from plansight.runtime.parsing.scores import read_scores
from plansight.runtime.recognition import Recognition
from plansight.support.checks import require_count

if TYPE_CHECKING:
    from plansight.grammar.weights import Weights
    from plansight.runtime.vision.perception import Vision


@batchable
def parse(
    model: ModelLike,
    observations: Any,
    *,
    labels: PathLike | Iterable[Any] | None = None,
    method: str = "best-sentence",
    ongoing: bool = False,
    background: str | None = None,
    durations: PathLike | Mapping[str, Any] | None = None,
    prior: bool | None = None,
    weight: float = 1.0,
    weights: "Weights | None" = None,
    depth: int = 1,
    budget: int = 1,
    kind: str | None = None,
    logits: bool = False,
    clip: float | None = None,
    vision: "Vision | None" = None,
    report: PathLike | None = None,
) -> Any:
    """The sentence of a grammar behind scores (frames, labels): a `Parse`, or a list of them for several sequences.

    model       A grammar in NLTK's format, or totally ordered HDDL, with other `weights` if they are given.
    method      "best-sentence" sums over a sentence's segmentations, and "viterbi" finds the best single path.
    ongoing     The activity may be unfinished, so a prefix of a sentence will do, and the next label is predicted.
    background  A column that may fill the frames between labels, and that scores the labels that have no column.
    durations   What `learn_durations` returns, or a JSON file of it.
    prior       Whether the grammar's probabilities count. By default they do, if it has any.
    weight      How much the scores count, against the grammar and the durations.
    depth       Of the tasks that make an intent.
    budget      How many times the usual effort the search may take.
    labels, kind, logits, clip, vision and report are as for `align`.
    Given paths and `out`, `jobs` or `scheduler`, it returns what `batch` does.

    >>> scores = [[0.8, 0.2], [0.4, 0.6], [0.7, 0.3], [0.1, 0.9]]
    >>> parse("S -> 'pour' 'stir' | 'stir'", scores, labels=["pour", "stir"]).frame_labels
    ['pour', 'pour', 'pour', 'stir']
    """
    if kind not in (None, "actions"):
        raise InputError(f"parse takes scores of actions, not '{kind}'; align and recognize take states and atoms")
    if not isinstance(prior, bool | None):
        raise InputError(f"prior must be True or False, not {prior!r}; give other probabilities as weights")
    protect([*parts_of(model), observations, labels, durations, vision, weights], report)
    compiled = compile(model, weights=weights)
    reading = Reading(list_labels(labels), None, logits, clip)
    if not isinstance(compiled, HierarchicalModel):
        raise InputError("parse takes a grammar or totally ordered HDDL; for a PDDL model, use align or recognize")
    if prior is None:
        prior = not isinstance(compiled, GrammarModel) or compiled.has_prior
    settings = Settings(method, ongoing, prior, weight, budget, _durations(durations))
    explain = partial(_explain, compiled, "prefix" if ongoing else "whole", require_count("depth", depth, least=0))
    tables = _tables(compiled, observations, vision)
    require_single(tables, report=report)
    parses = []
    for table in [tables] if isinstance(tables, Table) else tables:
        with blaming(table.file or observations):
            scores = read_scores(compiled, table, reading, None if background is None else str(background))
            parser = Parser(compiled, scores, settings)
            parses.append(Parse(parser, parser.find(), explain))
    if report:
        from plansight.api.reports.parsing import write_report

        write_report(parses[0], scores, report, f"Parse with {compiled.origin.problem_name}")
    return parses[0] if isinstance(tables, Table) else parses


def _tables(model: HierarchicalModel, given: Any, vision: "Vision | None") -> Table | list[Table]:
    if vision is None and isinstance(model, GrammarModel) and is_file(given) and Path(given).suffix.lower() == ".txt":
        terminals = dict(zip(model.actions.heads, model.terminals, strict=True))
        if sentence := model.read_sentence(read_text(given)):
            given = [[terminals[words[0]]] for words, _ in sentence]
    elif vision is None and isinstance(given, list | tuple) and given:
        if all(map(is_file, given)):
            each = [_tables(model, path, None) for path in given]
            return [table for found in each for table in ([found] if isinstance(found, Table) else found)]
        if isinstance(model, GrammarModel):  # A frame that is a terminal is not to be split, as a list of atoms is.
            known = set(model.terminals)
            given = [[frame] if isinstance(frame, str) and frame in known else frame for frame in given]
    return observe(model, given, vision)


def _durations(given: PathLike | Mapping[str, Any] | None) -> Mapping[str, Any] | None:
    if isinstance(given, str | os.PathLike):
        from plansight.runtime.parsing.transcripts import read_durations

        return read_durations(given)
    if not isinstance(given, Mapping | None):
        raise InputError(f"durations must be a dict by label or a JSON file, not {given!r}")
    return given


def _explain(model: HierarchicalModel, observed: str, depth: int, sentence: Sequence[int]) -> Recognition:
    from plansight.api.recognition.verbs import recognize

    names = [model.name(label) for label in sentence]
    found: Recognition = recognize(model, names, kind="actions", observed=observed, depth=depth, clip=0)
    return found
