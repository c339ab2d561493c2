"""The weights of methods: a JSON object, or a name and a number a line, as flat YAML and CSV have them."""

import math
import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeAlias

from plansight.errors import InputError, suggest
from plansight.files import PathLike, blaming, parse_json, read_utf8
from plansight.support.checks import is_within

Weights: TypeAlias = Mapping[str, Any] | PathLike

MAX_WEIGHT = 1e100
_COMMENT = re.compile(r"^\s*;.*|(?<!\S)#.*|(?<=\d)\s+;.*", re.MULTILINE)
_CELL = re.compile(r"""[^\s:=,;|"'()]+""")
_DECIMAL_COMMA = re.compile(r"""([\s:=;|"]\d+),(\d{1,2}|\d{4,})\b|([\s:=;|"]0),(\d{3})\b""")
_ENDS_IN_NUMBER = re.compile(r"""(^\S+\s|[\t:=,;|])[\s"']*[-+.\d][-+.\de%]*["']?$""")


def read_weights(given: Weights, methods: Collection[str]) -> dict[str, float]:
    """By name in lower case. Mappings may be nested, such as by task."""
    weights: dict[str, float] = {}
    known = set(methods)
    with blaming(given):
        if isinstance(given, str | os.PathLike):
            entries = _read(read_utf8(given), str(given), known)
        elif isinstance(given, Mapping):
            entries = _flattened(given)
        else:
            raise InputError(f"weights must be a dict from methods' names to numbers, or a file; not {given!r}")
        for written, value, line in entries:
            name = written.strip("() ").lower()
            if name not in known:
                advice = suggest(name, known) or f"; the domain has {', '.join(list(methods)[:20])}"
                raise InputError(f"there is no method '{written}'{advice}", line=line)
            if isinstance(value, bool) or not is_within(value, 0, MAX_WEIGHT):
                message = f"the weight of '{written}' must be a number of at least 0, not {value!r:.60}"
                raise InputError(message, line=line)
            if weights.setdefault(name, float(value)) != value:
                raise InputError(f"'{written}' is given two different weights", line=line)
        if not weights and not isinstance(given, Mapping):
            raise InputError("there are no weights here; write a method's name and a number on each line")
    return weights


def _flattened(given: Mapping[str, Any]) -> Iterator[tuple[str, Any, int | None]]:
    nested = given.get("weights")
    for name, value in (nested if isinstance(nested, Mapping) else given).items():  # What `fit` returns has more keys.
        yield from _flattened(value) if isinstance(value, Mapping) else [(str(name), value, None)]


def _read(text: str, file: str, known: Collection[str]) -> Iterator[tuple[str, Any, int | None]]:
    if text.lstrip().startswith("{") or file.lower().endswith(".json"):
        if not isinstance(document := parse_json(text, file), dict):
            raise InputError('the weights must be a JSON object such as {"walk": 2}')
        yield from _flattened(document)
        return
    begun, lines = False, text.split("\n")
    for number, written in enumerate(lines, 1):
        line = _DECIMAL_COMMA.sub(r"\1\3.\2\4", _COMMENT.sub("", written)).strip(" \t\r,;|")
        cells = [cell for cell in _CELL.findall(line) if cell.strip("-")]
        at = next((at for at, cell in reversed(list(enumerate(cells))) if cell.lower() in known), None)
        if at is not None and line.endswith(":") and _is_last_of_block(lines, number):
            raise InputError(f"'{cells[at]}' has no weight", line=number)
        # A title or a header may stand above the weights, and a task's name above its own.
        if not cells or line.endswith(":") or (at is None and not begun and not _ENDS_IN_NUMBER.search(line)):
            continue
        begun, at = True, at or 0
        before, after = (
            [v for v in map(_number, part) if isinstance(v, float)] for part in (cells[:at], cells[at + 1 :])
        )
        if before and after and any(cell.lower() in known for cell in cells[:at]):
            raise InputError("this line has several weights; write a method's name and a number on each", line=number)
        values = after or before  # Other columns may hold words, or in front a row's number.
        yield cells[at], values[0] if len(values) == 1 else " ".join(cells[at + 1 :]), number


def _is_last_of_block(lines: list[str], number: int) -> bool:
    """Whether nothing is indented under a line, as methods are under a task that shares a name with one."""
    below = next((lines[at] for at in range(number, len(lines)) if lines[at].strip()), "")
    indents = [len(line) - len(line.lstrip(" \t-")) for line in (lines[number - 1], below)]
    return indents[1] <= indents[0]


def _number(text: str) -> float | str:
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return text
    return value if math.isfinite(value) else text
