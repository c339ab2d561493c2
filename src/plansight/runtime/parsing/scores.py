"""Which column of a table scores each of a model's labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from plansight.compiler.sentences.model import GrammarModel
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError, counted, suggest
from plansight.grammar.names import as_text
from plansight.runtime.evidence.actions import find_action, words_of
from plansight.runtime.evidence.checks import check_values
from plansight.runtime.evidence.meaning import Reading, filled
from plansight.runtime.evidence.observations import Table
from plansight.runtime.evidence.states import StateEvidence
from plansight.support.arrays import Floats, Ints
from plansight.support.caching import remembered


class Scores(NamedTuple):
    evidence: StateEvidence  # Its "states" are the columns.
    names: Sequence[str]  # Of the columns.
    columns: Ints  # For each action, and last for the background if there is one.
    background: str | None

    def logs(self) -> Floats:
        """(frames, columns)"""
        self.evidence.score(0, logs := np.empty((self.evidence.n_frames, self.evidence.n_columns)))
        return logs


def read_scores(model: HierarchicalModel, table: Table, reading: Reading, background: str | None) -> Scores:
    values = table.values
    if values.ndim != 2 or not values.size:
        raise InputError(f"the scores have shape {values.shape}, but must be (frames, labels), with some of each")
    names = _column_names(table, reading.labels, model)
    if table.lines is not None or table.partial:  # Otherwise the kernels check, as they read.
        check_values(values, reading.logits, names, table.partial, table.lines)
    question = names, background, table.partial
    columns, missing, background = remembered(model.cache, "columns", lambda: _match(model, *question), question)
    if missing or (table.partial and np.isnan(values).any()):
        values = np.hstack([values, np.full((len(values), len(missing)), np.nan)])
        names, values = [*names, *missing], filled(values, None, values.shape[1], reading.logits)
    return Scores(StateEvidence(values, len(names), None, reading.logits, reading.clip), names, columns, background)


def _match(
    model: HierarchicalModel, names: list[str], background: str | None, partial: bool
) -> tuple[Ints, list[str], str | None]:
    """The columns; the labels that need new ones, which share what each frame has left; and the background's name."""
    wanted, complete = label_names(model), isinstance(model, GrammarModel) and not partial
    places: dict[Any, int] = {words_of(name) or name: column for column, name in enumerate(names)}
    places |= {name: column for column, name in enumerate(names)}
    if len(set(names)) < len(names):
        raise InputError(f"two columns are labelled '{next(n for c, n in enumerate(names) if places[n] != c)}'")
    spellings = set(wanted) & set(names)  # Where a grammar has 'A' and 'a', neither stands in for the other.

    def find(name: str) -> int:
        column = places.get(name, places.get(words_of(name), -1))
        return -1 if column >= 0 and names[column] != name and names[column] in spellings else column

    columns = [find(name) for name in wanted]
    missing = [name for name, column in zip(wanted, columns, strict=True) if column < 0]
    if len(missing) == len(wanted) > 0:
        advice = "; parse takes scores of actions" + ", and align and recognize take atoms too" * bool(model.n_atoms)
        there = f"they are {', '.join(names[:8])}{advice}"
        raise InputError(f"no column is a label of this model, such as '{wanted[0]}'; {there}")
    if background is not None:
        columns.append(places.get(background, places.get(words_of(background), -1)))
        if columns[-1] < 0:
            raise InputError(f"no column is labelled '{background}', the background{suggest(background, names)}")
        background = names[columns[-1]]
    spare = [names[column] for column in sorted(set(range(len(names))) - set(columns))]
    for name in () if isinstance(model, GrammarModel) else spare:
        find_action(model.actions, name)  # It raises, unless this is an action that can never be taken.
    for name in missing if complete else ():
        from difflib import get_close_matches

        if (near := get_close_matches(name, spare, 1, 0.5 if background is None else 0.9)) or background is None:
            advice = (
                f"did you mean '{near[0]}'?" if near else "if it is no activity, name that column with --background"
            )
            raise InputError(f"no column is labelled '{name}', which the grammar has; {advice}")
    found = np.array(columns, np.int32)
    found[found < 0] = found[-1:] if complete else len(names) + np.arange(len(missing))
    return found, [] if complete else missing, background


def label_names(model: HierarchicalModel) -> Sequence[str]:
    return model.terminals if isinstance(model, GrammarModel) else model.actions[:]


def _column_names(table: Table, labels: Sequence[Any] | None, model: HierarchicalModel) -> list[str]:
    width, names, wanted = table.values.shape[1], table.names, label_names(model)
    if labels is not None and table.whole is None:
        if len(labels) != width:
            advice = "transpose the scores" if len(labels) == len(table.values) else "give one for each, in order"
            raise InputError(f"there are {counted(len(labels), 'label')} for {counted(width, 'column')}; {advice}")
        if names is None or all(str(name).isdecimal() for name in names):
            names = labels
    if names is None and width != len(wanted):
        found = f"the scores have {counted(width, 'column')}, and the model {counted(len(wanted), 'label')}"
        raise InputError(f"{found}; name the columns with --labels (labels= in Python) or a header")
    return list(map(as_text, wanted if names is None else names))
