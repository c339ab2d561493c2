"""Files of observations and of labels."""

import re
from collections.abc import Iterable, Mapping, Set
from pathlib import Path
from typing import Any

from plansight.errors import InputError
from plansight.files import PathLike, blaming, parse_json, read_utf8, suffixes
from plansight.files.columns import Columns, find_columns
from plansight.files.numpy_files import read_array
from plansight.grammar.names import split_names
from plansight.runtime.evidence.observations import Table, from_frames, tabulate
from plansight.runtime.evidence.spreadsheet import read_spreadsheet, split_line

FORMATS = ".npy, .npz, .jsonl, .json, .csv or .tsv"
HEADINGS = ("label", "labels", "atom", "atoms", "state", "states", "class", "classes", "name", "names")
NUMBER_HEADINGS = ("index", "id", "column", "number", "")
NUMBERED = re.compile(r""""?(\d+)"?[\s,;:.]+(\S.*)""")


def read_observations(path: PathLike, index_names: Set[str]) -> Table | list[Table]:
    file, suffix = str(path), Path(path).suffix.lower()
    if suffix in suffixes.PICKLES:
        raise InputError("a pickle can run code, so it is not opened; save the array with numpy.save", file)
    if suffix in suffixes.UNREAD:
        raise InputError(f"this format is not read; save the observations as {FORMATS}", file)
    if suffix in suffixes.NUMPY:
        found = tabulate(read_array(path), index_names)
    else:
        text = read_utf8(path)
        if suffix not in suffixes.JSON and not text.lstrip().startswith(("{", "[", "null")):
            return read_spreadsheet(text, file, index_names)
        found = _read_json(text, file, index_names)
    return found._replace(file=file) if isinstance(found, Table) else [table._replace(file=file) for table in found]


def read_labels(path: PathLike) -> list[Any]:
    """JSON, a label a line, or one line of them. The lines may be numbered, and may have a heading."""
    text = read_utf8(path)
    with blaming(path):
        if Path(path).suffix.lower() == ".json" or (text.lstrip().startswith(("[", "{")) and _is_json(text, str(path))):
            return labels_in_order(parse_json(text, str(path)))
        lines = [line for line in text.split("\n") if line.strip(" \t,;") and not line.lstrip().startswith("#")]
        if not lines:
            raise InputError("there are no labels in this file; give one a line")
        if len(lines) == 1:
            return split_line(lines[0].strip())
        if table := find_columns(text, str(path), lambda names: len(names) > 1 and {*names} & {*HEADINGS}):
            return _label_column(table)
        lines = [line.strip(" \t,;") for line in lines]
        lines = lines[1:] if lines[0].strip('"').lower() in HEADINGS else lines
        numbered = [found for line in lines if (found := NUMBERED.fullmatch(line))]
        if len(numbered) == len(lines):
            return _by_column([(found[1], found[2].strip('"')) for found in numbered])
        return [line.strip('"') for line in lines]


def _label_column(table: Columns) -> list[Any]:
    labels = [label for label, _ in table.filled(table.find(HEADINGS) or 0)]
    for column in (table.headings.index(name) for name in NUMBER_HEADINGS if name in table.headings):
        numbers = [row[column].removesuffix(".0") for row in table.rows]
        if all(number.isdecimal() for number in numbers):
            return _by_column(list(zip(numbers, labels, strict=True)))
    return labels


def labels_in_order(labels: Any) -> list[Any]:
    """From a list, or from a dict of each column's label or of each label's column, as classifiers keep them."""
    if isinstance(labels, Mapping):
        by_column = all(str(key).isdecimal() for key in labels)
        return _by_column([(key, value) if by_column else (value, key) for key, value in labels.items()])
    if not isinstance(labels, Iterable) or isinstance(labels, str | set | frozenset):
        raise InputError(f"labels must be a file, or a list in the order of the columns, not {labels!r:.60}")
    return list(labels)


def _by_column(pairs: list[tuple[Any, Any]]) -> list[Any]:
    labels = {str(column): label for column, label in pairs}
    columns = list(map(str, range("0" not in labels, ("0" not in labels) + len(pairs))))
    if missing := [column for column in columns if column not in labels]:
        raise InputError(f"the labels are numbered, but none has the number {missing[0]}; give one for each column")
    return [labels[column] for column in columns]


def _read_json(text: str, file: str, index_names: Set[str]) -> Table | list[Table]:
    """JSON Lines of a frame each, or one JSON list of frames."""
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if len(numbered) > 1 and _is_json(numbered[0][1], file):
        frames = [parse_json(line, file, number) for number, line in numbered]
        return from_frames(frames, index_names, file, [number for number, _ in numbered])
    document = parse_json(text, file) if numbered else []
    if isinstance(document, dict) and isinstance(document.get("frames"), list):
        document = document["frames"]
    is_frame = not isinstance(document, list) or any(map(_is_part_of_frame, document))
    return tabulate([document] if is_frame else document, index_names)


def _is_part_of_frame(item: Any) -> bool:
    return isinstance(item, int | float) or (isinstance(item, str) and len(split_names(item)) == 1)


def _is_json(text: str, file: str) -> bool:
    try:
        parse_json(text, file)
    except InputError:
        return False
    return True
