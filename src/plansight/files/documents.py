"""The JSON and YAML files that describe scenes, maps and cameras, and the numbers in them."""

import math
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plansight import limits
from plansight.errors import InputError, suggest
from plansight.files import PathLike, parse_json, read_text, require_utf8
from plansight.support.arrays import Floats


def read_document(path: PathLike) -> Any:
    """YAML's scalars stay text, or `on` and `no` would be truth values."""
    file = str(path)
    text = require_utf8(read_text(path, limits.SCENE_BYTES), file)
    if Path(path).suffix.lower() == ".json":
        return parse_json(text, file, object_pairs_hook=lambda pairs: _once(pairs, file))
    return _parse_yaml(text.expandtabs(), file)


def fields(given: Any, what: str, known: Collection[str] | None = None) -> dict[str, Any]:
    """A mapping, with its keys in lower case and without its empty values."""
    if not isinstance(given, Mapping):
        raise InputError(f"{what} must be a mapping of names to values, not {brief(given)}")
    found = _once([(str(key).strip().lower(), value) for key, value in given.items()], None)
    for key in found if known is not None else ():
        if known is not None and key not in known:
            raise InputError(f"{what} has no key '{key}'" + (suggest(key, known) or f"; it takes {', '.join(known)}"))
    return {key: value for key, value in found.items() if not is_empty(value)}


def named(given: Any, what: str) -> dict[str, Any]:
    """A mapping, or a list of records that each have a name. The names keep their spelling."""
    if isinstance(given, list | tuple):
        records = [fields(record, f"each of {what}") for record in given]
        if not all("name" in record for record in records):
            raise InputError(f"each of {what} needs a name")
        given = _once([(str(record.pop("name")), record) for record in records], None)
    fields(given, what)
    return {str(name).strip(): {} if is_empty(value) else value for name, value in given.items()}


def is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value in ("", "null", "~"))


def number(given: Any, what: str, low: float = -1e12, high: float = 1e12) -> float:
    try:
        value = math.inf if isinstance(given, str) and given.lower() == ".inf" else float(given)
    except (TypeError, ValueError, OverflowError):
        value = math.nan
    if not low <= value <= high:
        bounds = "" if low <= -1e12 else f" of at least {low:g}" if high >= 1e12 else f" from {low:g} to {high:g}"
        raise InputError(f"{what} must be a number{bounds}, not {brief(given)}")
    return value


def numbers(given: Any, what: str, sizes: Collection[int]) -> Floats:
    """A list, or a list of lists, as one row."""
    rows = given.tolist() if isinstance(given, np.ndarray) else given
    flat = []
    if isinstance(rows, list | tuple) and len(rows) <= max(sizes):
        flat = [value for row in rows for value in (row if isinstance(row, list | tuple) else [row])]
    if len(flat) not in sizes:
        raise InputError(f"{what} must be a list of {min(sizes)} numbers, not {brief(given)}")
    return np.array([number(value, f"each value of {what}") for value in flat])


def position(given: Any, what: str) -> Floats:
    """[x, y] or {x, y}. A height is passed over."""
    if isinstance(given, Mapping):
        named = fields(given, what)
        given = [named["x"], named["y"]] if "x" in named and "y" in named else named.get("position", given)
    return numbers(given, what, (2, 3))[:2]


def brief(value: Any) -> str:
    import reprlib

    return reprlib.repr(value)[:80]


def _parse_yaml(text: str, file: str) -> Any:
    import yaml

    class Loader(yaml.CBaseLoader):
        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            super().construct_mapping(node, deep)
            return _once(self.construct_pairs(node, deep), file)

    try:
        _require_within_limits(yaml.parse(text, Loader), file)
        return yaml.load(text, Loader)
    except yaml.YAMLError as error:
        if "nesting depth" in str(getattr(error, "problem", "")):  # The scanner looks ahead, and has its own limit.
            raise limits.NESTING.error(file) from None
        mark = getattr(error, "problem_mark", None)
        place = (mark.line + 1, mark.column + 1) if mark else ()
        raise InputError(
            f"this is not YAML: {getattr(error, 'problem', 'it has a bad character')}", file, *place
        ) from None


def _require_within_limits(events: Iterable[Any], file: str) -> None:
    """Before anything is built, since building recurses, and aliases of aliases can stand for any amount of text."""
    import yaml

    size, sizes, opened = 0, dict[str, int](), list[tuple[str, int]]()
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor or "", 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor or ""] = len(event.value) + 1
            size += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor or "", size))
            size += 1
            limits.NESTING.check(len(opened), file)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = size - before
        limits.SCENE_BYTES.check(size, f"{file}, with its aliases written out,")


def _once(pairs: list[tuple[Any, Any]], file: str | None) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"'{key}' is given twice", file)
        found[key] = value
    return found
