"""Action logs as people keep them: a plan file, a JSON list, JSON Lines, or a table with a column of actions."""

import csv
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import Any

from plansight.errors import InputError
from plansight.files import parse_json
from plansight.grammar.names import split_name
from plansight.runtime.evidence.actions import Entry
from plansight.runtime.evidence.records import VALUE_KEYS
from plansight.runtime.plans.plan_file import parse_plan

COLUMNS = ("action", "actions", "activity", "event", "observation", "operator")
ARGUMENTS = re.compile(r"(arg|argument|object|param|parameter)s?[ _]?\d*")  # Headings beside the action's.
SCORES = frozenset(VALUE_KEYS) - {"confidence"}  # Beside these, actions are the names of a long table.
CLOCKS = ("step", "t", "time", "timestamp", "frame")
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
    if file.lower().endswith((".json", ".jsonl", ".ndjson")) and numbered:
        return None
    for at, (_, line) in enumerate(numbered[:5]):
        separator = next((separator for separator in "\t;|," if separator in line), "\t")
        headings = [cell.strip(" \"'\r").lower() for cell in line.split(separator)]
        if not set(headings).isdisjoint(COLUMNS):
            return None if SCORES & set(headings) else _column(numbered[at + 1 :], separator, headings, file)
    return [Entry(*step) for step in parse_plan(text, file)]


def _column(rows: list[tuple[int, str]], separator: str, headings: list[str], file: str) -> list[Entry]:
    first = next(at for at, heading in enumerate(headings) if heading in COLUMNS)
    columns = [first, *(at for at, heading in enumerate(headings) if ARGUMENTS.fullmatch(heading))]
    clock = next((headings.index(name) for name in CLOCKS if name in headings), len(headings))
    entries, times = [], []
    for number, line in rows:
        # Commas within parentheses are part of a name, whether or not it is quoted.
        line = re.sub(r"\([^()]*\)", lambda name: name[0].replace(",", " "), line)
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error as error:
            raise InputError(f"this is not a row of a table: {error}", file, number) from None
        if words := split_name(" ".join(cells[at] for at in columns if at < len(cells))):
            entries.append(Entry(words, number))
            with suppress(ValueError, IndexError):
                times.append((float(cells[clock].replace(",", ".")), number))
    for (before, _), (after, number) in pairwise(times):
        if after < before:
            raise InputError(f"'{headings[clock]}' goes back here; give one log, with its rows in order", file, number)
    return entries
