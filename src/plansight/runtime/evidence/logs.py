"""Action logs as people keep them: a plan file, a JSON list, JSON Lines, or a table with a column of actions."""

import math
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from plansight.errors import InputError
from plansight.files import parse_json, require_utf8, suffixes
from plansight.files.columns import Columns, find_columns
from plansight.grammar.names import split_name
from plansight.runtime.evidence.plan_file import Entry, parse_plan
from plansight.runtime.evidence.records import SEQUENCES, VALUE_KEYS

COLUMNS = ("action", "actions", "activity", "event", "observation", "operator")
ARGUMENTS = re.compile(r"(?:arg|argument|object|param|parameter)s?[ _]?(\d{0,3})")  # Headings beside the action's.
SCORES = frozenset(VALUE_KEYS) - {"confidence"}  # Beside these, actions are the names of a long table.
CLOCKS = ("step", "t", "time", "timestamp", "frame")
RUNS = ("plan_id", *(name for name in SEQUENCES if name != "sequence"))  # In a log, that may number the steps.
LOOK = 4096  # Characters that are enough to tell a log from a table of numbers.


def list_log(items: Iterable[Any], lines: Iterable[int] | None = None) -> list[Entry] | None:
    """Each item is a name, None, or a record with an `action`. None if these are not."""
    entries = []
    for item in items:
        if isinstance(item, Mapping) and SCORES.isdisjoint(item):
            item = next((value for key, value in item.items() if str(key).lower() in COLUMNS), item)
        if isinstance(item, tuple) and item and all(split_name(str(word)) == (str(word).lower(),) for word in item):
            item = " ".join(map(str, item))
        if not isinstance(item, str | None):
            return None
        entries.append(Entry(split_name(item or "")))
    return entries if lines is None else [Entry(entry.words, line) for entry, line in zip(entries, lines, strict=True)]


def parse_log(text: str, file: str) -> list[Entry] | None:
    """None if the text is plainly something else. Whether its names are actions is for the caller to tell."""
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(" \t\r,;")]
    with suppress(InputError):
        document = parse_json(text, file)
        if isinstance(document, dict):
            document = next((document[key] for key in COLUMNS if isinstance(document.get(key), list)), document)
        return list_log(document if isinstance(document, list) else [document])
    with suppress(InputError):
        return list_log((parse_json(line, file, at) for at, line in numbered), (number for number, _ in numbered))
    if file.lower().endswith(suffixes.JSON) and numbered:
        return None
    if table := find_columns(text, file, lambda headings: not set(headings).isdisjoint(COLUMNS)):
        return None if SCORES & set(table.headings) else _column(table)
    return parse_plan(text, file)


def log_as_plan(text: str, file: str) -> list[Entry]:
    """A plan that was saved as a log."""
    if file.lower().endswith(".json"):
        parse_json(text, file)
    entries = parse_log(require_utf8(text, file), file)
    if entries is None or not all(entry.words for entry in entries):
        raise InputError("a plan is a list of actions, or a table with a column 'action'", file)
    return entries


def _require_one_log(table: Columns) -> None:
    if (column := table.find(RUNS)) is None:
        return
    runs = [(run, line) for cells, line in zip(table.rows, table.lines, strict=True) if (run := cells[column].strip())]
    if line := next((line for run, line in runs if run != runs[0][0]), None):
        raise InputError(f"'{table.headings[column]}' changes here; give each log a file of its own", table.file, line)


def _column(table: Columns) -> list[Entry]:
    numbered = [(int(found[1] or 0), at) for at, h in enumerate(table.headings) if (found := ARGUMENTS.fullmatch(h))]
    first = next(at for at, heading in enumerate(table.headings) if heading in COLUMNS)
    columns, clock = [first, *(at for _, at in sorted(numbered))], table.find(CLOCKS)
    entries, latest = [], -math.inf
    _require_one_log(table)
    for cells, line in zip(table.rows, table.lines, strict=True):
        if words := split_name(" ".join(cells[at] for at in columns)):
            entries.append(Entry(words, line))
            before = latest
            with suppress(ValueError):
                latest = latest if clock is None else float(cells[clock].replace(",", "."))
            if clock is not None and latest < before:
                message = f"'{table.headings[clock]}' goes back here; give one log, with its rows in order"
                raise InputError(message, table.file, line)
    return entries
