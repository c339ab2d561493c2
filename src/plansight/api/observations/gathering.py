"""Telling observations of actions from those of states, for the verbs that take both."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from plansight.api.observations.tables import is_file, observe
from plansight.api.unified import respelt
from plansight.compiler.model import Model
from plansight.compiler.sentences.model import GrammarModel
from plansight.errors import InputError, counted
from plansight.files import blaming, read_utf8, suffixes
from plansight.runtime.evidence import logs
from plansight.runtime.evidence.actions import ActionEvidence, from_log, from_table, words_of
from plansight.runtime.evidence.meaning import Reading, has_n_states
from plansight.runtime.evidence.observations import Table
from plansight.runtime.evidence.plan_file import Entry
from plansight.runtime.evidence.spreadsheet import WORDS
from plansight.runtime.vision import holds_pictures

if TYPE_CHECKING:
    from plansight.runtime.vision.perception import Vision

Seen: TypeAlias = ActionEvidence | Table  # A table is about states or atoms, and is for an `Interpreter`.

NOT_LOGS = (*suffixes.NUMPY, *suffixes.PICKLES, *suffixes.UNREAD)


def gather(model: Model, observations: Any, reading: Reading, vision: "Vision | None" = None) -> Seen | list[Seen]:
    """Any observations. Several sequences give a list."""
    if isinstance(observations, ActionEvidence):
        return observations
    observations = respelt(model, observations)
    if vision is None and isinstance(observations, list | tuple) and observations and all(map(is_file, observations)):
        each = [gather(model, path, reading) for path in observations]
        return [part for found in each for part in (found if isinstance(found, list) else [found])]
    with blaming(observations):
        if vision is None and reading.kind in (None, "actions") and not holds_pictures(observations):
            if isinstance(observations, Iterable) and iter(observations) is observations:
                observations = respelt(model, list(observations))
            if isinstance(model, GrammarModel) and isinstance(observations, list | tuple):
                observations = model.respell(observations)
            if (found := _logs(model, observations, reading)) is not None:
                return found
        tables = observe(model, observations, vision)
        if isinstance(tables, Table):
            return _typed(model, tables, reading)
        return [_typed(model, table, reading) for table in tables]


def _logs(model: Model, given: Any, reading: Reading) -> Seen | list[Seen] | None:
    if isinstance(given, str | os.PathLike):
        entries = _read(model, given)
        if entries and _is_prose(model, entries):
            return from_log(model.actions, entries, reading.clip)
    elif isinstance(given, Mapping | Set) or not isinstance(given, Iterable) or getattr(given, "ndim", 1) != 1:
        return None
    elif (entries := logs.list_log(given)) is None:
        several = [logs.list_log(part) if isinstance(part, list | tuple) else None for part in given]
        lists = [part for part in several if part is not None]
        if len(lists) == len(several) and _are_actions(model, [e.words for part in lists for e in part], reading):
            return [from_log(model.actions, part, reading.clip) for part in lists]
    if entries is None or (entries and not _are_actions(model, [entry.words for entry in entries], reading)):
        return None
    return from_log(model.actions, entries, reading.clip)


def _read(model: Model, path: str | os.PathLike[str]) -> list[Entry] | None:
    if Path(path).suffix.lower() in NOT_LOGS:
        return None
    text = read_utf8(path)
    if isinstance(model, GrammarModel) and (sentence := model.read_sentence(text)):
        return [Entry(*step) for step in sentence]
    if _is_numeric(model, text):
        return None
    try:
        return logs.parse_log(text, str(path))
    except InputError:
        if set(re.findall(r"[\w-]+", text[: logs.LOOK].lower())).isdisjoint(model.actions.heads):
            return None
        raise


def _is_numeric(model: Model, text: str) -> bool:
    """A table of probabilities names actions in its header at most, and ends in numbers."""
    known = {head for head in (*model.actions.heads, *logs.COLUMNS) if not head.isdigit()}
    lines = (line for line in text[-logs.LOOK :].lower().split("\n") if not re.match(r"\s*[;#]\s*[a-z]", line))
    rows = [words for line in lines if (words := re.findall(r"[\w-]+", line))]
    naming = [not known.isdisjoint(words) for words in rows]
    return bool(rows) and sum(naming) <= 1 and not naming[-1] and any(map(str.isdigit, rows[-1]))


def _is_prose(model: Model, entries: list[Entry]) -> bool:
    """Lines of names with no number and no predicate among them can only be a log, if of some other domain."""
    words = {word for entry in entries[:100] for word in entry.words}
    named = all(word[0].isalpha() and word not in WORDS for word in words)
    return named and entries[0].line is not None and words.isdisjoint(model.origin.predicates)


def _are_actions(model: Model, names: Sequence[tuple[str, ...]], reading: Reading) -> bool:
    if reading.kind is not None:
        return reading.kind == "actions"
    heads = [words[0] for words in names if words]
    vocabularies = set(model.actions.heads), model.origin.predicates.keys()
    actions, atoms = (sum(head in known for head in heads) for known in vocabularies)
    if heads and not actions and not atoms:  # They are misspelt, and the error should offer the nearest name.
        from difflib import get_close_matches

        nearest = get_close_matches(heads[0], [*vocabularies[0], *vocabularies[1]], 1)
        return not vocabularies[0].isdisjoint(nearest)
    if actions and actions == atoms:
        actions, atoms = (sum(t.find(words) is not None for words in names) for t in (model.actions, model.atoms))
        if actions == atoms:
            raise InputError("these names may be actions or atoms; say which with --kind (kind= in Python)")
    return actions > atoms


def _typed(model: Model, table: Table, reading: Reading) -> Seen:
    if table.values.ndim != 2 or reading.kind not in (None, "actions"):
        return table
    if table.file and not table.values.shape[1] and table.lines and not table.partial:
        raise InputError("this table has no column of actions or probabilities", table.file)
    width, labels = table.values.shape[1], reading.labels
    relabelled = labels is not None and (table.names is None or all(str(name).isdecimal() for name in table.names))
    names = labels if relabelled else table.names
    if isinstance(model, GrammarModel) and names is not None:
        names = [model.respell(name) for name in names]
    if names is not None and not _are_actions(model, [words_of(name) for name in names[:200]], reading):
        return table
    if names is None and reading.kind is None and not _only_actions_number(model, width):
        return table
    if names is not None and len(names) != width:
        raise InputError(f"there are {counted(len(names), 'label')} for {counted(width, 'column')}; give one for each")
    return from_table(model.actions, table._replace(names=names), reading.logits, reading.clip)


def _only_actions_number(model: Model, width: int) -> bool:
    atoms = (0, model.n_atoms, model.n_atoms + len(model.derived_atoms))
    return width == model.n_actions and width not in atoms and not has_n_states(model, width)
