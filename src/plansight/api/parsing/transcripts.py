"""Learning grammars and durations from true labels, and scoring a parse against them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from plansight.api.models import ModelLike, compile
from plansight.compiler.sentences import induction
from plansight.compiler.sentences.building import compile_grammar
from plansight.compiler.sentences.model import GrammarModel
from plansight.errors import InputError, counted
from plansight.files import blaming
from plansight.runtime.parsing import metrics, pace
from plansight.runtime.parsing.transcripts import Labelled, read_labelled
from plansight.runtime.results import Record
from plansight.support.checks import require_count


def induce(transcripts: Any, *, order: int = 2) -> GrammarModel:
    """A grammar in which each label depends on the `order` before it, and on the intent.

    `transcripts` is a list of lists of labels, a dict of such lists by intent, or a file or folder.

    >>> print(induce([["boil", "pour"], ["pour"]], order=1).to_text())
    S -> 'boil' S_boil [0.5] | 'pour' S_pour [0.5]
    S_boil -> 'pour' S_pour [1.0]
    S_pour -> [1.0]
    <BLANKLINE>
    """
    groups: dict[str | None, list[list[str]]] = {}
    with blaming(transcripts):
        for sequence in labelled(transcripts):
            groups.setdefault(sequence.intent, []).append(sequence.transcript)
        if None in groups and len(groups) > 1:
            raise InputError("some transcripts name an intent and others do not; write each as 'intent: label label'")
        if not any(any(group) for group in groups.values()):
            raise InputError("there are no labels here")
    return compile_grammar(induction.induce(groups, require_count("order", order)), "induced")


def estimate(grammar: ModelLike, transcripts: Any) -> GrammarModel:
    """The grammar with its rules' probabilities fitted to whole transcripts, which are as for `induce`."""
    from plansight.api.recognition.verbs import fit

    if not isinstance(model := compile(grammar), GrammarModel):
        raise InputError("this model is not a grammar; fit learns the parameters of PDDL and HDDL models")
    with blaming(transcripts):
        logs = [sequence.transcript for sequence in labelled(transcripts)]
        return model.weighted(fit(model, logs, kind="actions", observed="whole", clip=0))


def learn_durations(segmentations: Any) -> dict[str, dict[str, float]]:
    """Each label's `mean` length and `deviation` in frames, from lists of a label a frame, or a file or folder.

    >>> learn_durations([["a", "a", "b"], ["a", "a", "a", "a"]])["a"]["mean"]
    3.0
    """
    return pace.learn_durations(_timed(segmentations))


def score(predicted: Any, truth: Any, *, background: Any = None) -> Record:
    """Frame `accuracy`, `edit` score, and segmental `f1_10`, `f1_25` and `f1_50`, in percent.

    Each side is a `Parse`, a list of a label a frame, or a file; or a list of these, which are scored together.
    The segments of the label `background` count only for accuracy.

    >>> score(list("aabb"), list("abbb")).accuracy
    75.0
    """
    ours, theirs = _timed(predicted), _timed(truth)
    with blaming(truth):
        if len(ours) != len(theirs):
            raise InputError(f"there are {counted(len(theirs), 'true sequence')} for {len(ours):,} predicted")
        lower = [[[label.lower() for label in labels] for labels in side] for side in (ours, theirs)]
        return metrics.score(list(zip(*lower, strict=True)), None if background is None else str(background).lower())


def labelled(given: Any, timed: bool = False) -> list[Labelled]:
    if isinstance(given, str | os.PathLike):
        found = read_labelled(given)
    elif isinstance(given, Mapping):
        found = [part._replace(intent=str(key)) for key, parts in given.items() for part in labelled(parts, timed)]
    elif hasattr(given, "frame_labels"):
        found = [Labelled(given.frame_labels, timed=True)]
    elif not isinstance(given, Iterable):
        raise InputError(f"labels must be given as lists or files, not as {given!r}")
    elif not any(map(_is_sequence, items := list(given))):
        found = [Labelled(list(map(str, items)), timed=timed)]
    else:
        found = [part for item in items for part in labelled(item, timed)]
    if not found:
        raise InputError("there are no labels here")
    return found


def _is_sequence(item: Any) -> bool:
    return hasattr(item, "frame_labels") or (isinstance(item, Iterable | os.PathLike) and not isinstance(item, str))


def _timed(given: Any) -> list[list[str]]:
    with blaming(given):
        sequences = labelled(given, timed=True)
        if not all(sequence.timed for sequence in sequences):
            raise InputError("this needs each frame's label, one a line, or a table with start, end and label")
    return [sequence.labels for sequence in sequences]
