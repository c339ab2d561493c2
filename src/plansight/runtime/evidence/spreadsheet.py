"""Tables as people and spreadsheets save them: a row a frame, or a row for each frame and atom."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Set
from contextlib import suppress
from itertools import islice

import numpy as np

from plansight.errors import InputError
from plansight.files.columns import join_names
from plansight.runtime.evidence import records
from plansight.runtime.evidence.checks import NAN
from plansight.runtime.evidence.observations import Table, from_frames
from plansight.support.arrays import Floats

SEPARATORS = "\t;|, "
WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none", "-", "?"})
HEADINGS = records.INDEX_NAMES.union(records.NAME_KEYS, records.VALUE_KEYS)
ATOM = re.compile(r"\w\(|\(\S+ ")

Row = tuple[int, list[str]]  # A line's number and its cells.


def read_spreadsheet(text: str, file: str, index_names: Set[str]) -> Table:
    return _table(*split_table(text, file), file, index_names)


def split_table(text: str, file: str) -> tuple[list[str], list[Row], int]:
    """The header, which may be empty, the rows below it, and their width."""
    lines = io.StringIO(text.removeprefix("# ")).readlines()
    try:
        rows = _rows(lines, max(SEPARATORS, key=lambda separator: _suitability(_rows(lines, separator, 40), separator)))
    except csv.Error as error:
        raise InputError(f"this is not a table: {error}", file) from None
    first = next((at for at in range(len(rows)) if _is_data(rows[at][1]) and not _is_title(rows, at)), len(rows))
    if first == len(rows):
        raise InputError("there are no rows of numbers in this file; give a row for each frame", file)
    first = _first_below_header(rows, first)
    body = rows[first:]
    header = join_names(rows[first - 1][1]) if first else []
    if body and len(header) == len(body[0][1]) - 1 > 1 and len(set(map(len, (r for _, r in body)))) == 1:
        header = ["", *header] if body[0][1][-1].strip() else header  # R leaves its row names without a heading.
    if first and len(_trimmed(header)) == 1 and body and len(_trimmed(body[0][1])) > 1:
        header = []  # A title, over a table that has no header.
    header = _trimmed(header)
    width = len(header) or max((len(_trimmed(cells)) for _, cells in body[:40]), default=0)
    for line, cells in body:
        if len(cells) > width:
            cells[:] = join_names(cells)
        if len(cells) != width:
            if len(cells) < width or len(_trimmed(cells)) > width:
                raise InputError(f"this row has {len(cells)} cells, but the table has {width} columns", file, line)
            del cells[width:]
    return header, body, width


def _table(header: list[str], body: list[Row], width: int, file: str, index_names: Set[str]) -> Table:
    def column(name: str) -> list[float | str | None]:
        at = header.index(name)
        return [_value(cells[at]) for _, cells in body]

    noted = records.bookkeeping(header, index_names)
    long = records.long_keys(header, index_names)
    if noted:  # A frame would have its number, so a row of dashes is a rule or a row of units.
        body = [row for row in body if not all(cell.strip().lower() in MISSING for cell in row[1])]
    rows = records.Rows(file, [line for line, _ in body])
    records.require_one_sequence({name: column(name) for name in noted}, rows, not long)
    if long:
        at, numbers = header.index(long[1]), cell_numbers(body, [header.index(long[2])], file, header)[:, 0].tolist()
        atoms = [cells[at].strip() for _, cells in body]
        frames, lines = records.gather(column(long[0]), atoms, [None if math.isnan(n) else n for n in numbers], rows)
        return from_frames(frames, frozenset(), file, lines)
    kept = [at for at in range(width) if not header or header[at].lower() not in index_names]
    names = [header[at] for at in kept] if header else None
    values = cell_numbers(body, kept, file, header)
    return Table(values, names, bool(np.isnan(values).any()), None, file, rows.lines)


def split_line(line: str) -> list[str]:
    """One line of names."""
    separator = next((separator for separator in "\t;," if separator in re.sub(r"\([^()]*\)", "", line)), " ")
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"this is not a line of names: {error}") from None
    return [name for name in join_names(cells, separator) if name]


def _rows(lines: list[str], separator: str, limit: int | None = None) -> list[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, cells) for cells in reader if any(map(str.strip, cells)))
    return list(islice(rows, limit))


def _suitability(rows: list[Row], separator: str) -> tuple[bool, float]:
    """Whether the separator splits the rows, and how much it leaves as numbers. A tie goes to the rarer one."""
    body = rows[len(rows) // 2 :]
    width = Counter(len(cells) for _, cells in body).most_common(1)[0][0] if body else 0
    cells = [cell for _, row in body for cell in row[:50]] if width > 1 else []
    numeric = sum(_number(cell) is not None for cell in cells) / max(1, len(cells))
    # In "0,5;0,5" the commas split more cells, but not into numbers alone.
    return width > 1 and numeric > 0, numeric if separator in ", " else 1.0


def _is_data(cells: list[str]) -> bool:
    """Half of the filled cells are numbers, or the last one is, as in a long table or beside file names."""
    filled = [cell for cell in cells if cell.strip()]
    return _number(filled[-1]) is not None or sum(_number(cell) is not None for cell in filled) * 2 >= len(filled)


def _is_title(rows: list[Row], at: int) -> bool:
    """A line such as "run, 3" that stands above the header."""
    return any(
        len(_trimmed(cells)) > len(_trimmed(rows[at][1])) and not _is_data(cells) for _, cells in rows[at + 1 : at + 6]
    )


def _first_below_header(rows: list[Row], first: int) -> int:
    """Given the first row that looks like data. The header may look so too, and the first frames may not."""
    data, signs = join_names(rows[first][1]), {}
    for at in range(max(0, first - 40), first):
        cells = join_names(rows[at][1])
        count = sum(cell.lower() in HEADINGS or bool(ATOM.search(cell)) for cell in cells if cell)
        if len(_trimmed(cells)) >= len(data) or (count > 1 and len(cells) >= len(data)):
            signs[at] = count
    if signs and (max(signs.values()) or first - 1 in signs):
        return 1 + max(reversed(signs), key=signs.__getitem__)
    return first + _counts_columns(rows[first][1])


def _counts_columns(cells: list[str]) -> bool:
    """A header of numbers, as pandas writes one, or counting from 1. Two of them alone are a frame."""
    cells = [cell.strip() for cell in _trimmed(cells)]
    numbers = cells[1:] if cells[0].lower() in records.INDEX_NAMES else cells
    return len(cells) > 2 and numbers in ([str(base + at) for at in range(len(numbers))] for base in (0, 1))


def _trimmed(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _number(cell: str) -> float | None:
    """NaN for a cell that is marked as missing, and None for text."""
    word = cell.strip().lower()
    if word in MISSING or word in WORDS:
        return WORDS.get(word, math.nan)
    try:
        value = float(word.removesuffix("%").replace(",", ".").replace("−", "-"))
    except ValueError:
        return None
    return value / 100 if word.endswith("%") else value


def _value(cell: str) -> float | str | None:
    number = _number(cell)
    return cell.strip() if number is None else None if math.isnan(number) else number


def cell_numbers(body: list[Row], columns: list[int], file: str, header: list[str]) -> Floats:
    used = [cells if len(columns) == len(cells) else [cells[at] for at in columns] for _, cells in body]
    values = np.full((len(body), len(columns)), np.nan)
    for frame, cells in enumerate(used):
        with suppress(ValueError):
            values[frame] = list(map(float, cells))
    for frame in np.flatnonzero(np.isnan(values).any(axis=1)).tolist():
        for at, cell in enumerate(used[frame]):
            value = _number(cell)
            if value is None or (math.isnan(value) and cell.strip().lower() not in MISSING):
                problem = f"'{cell[:40]}' is not a number" if value is None else NAN
                heading = f", under '{header[columns[at]]}'" if header else ""
                raise InputError(f"cell {columns[at] + 1} of this row{heading}: {problem}", file, body[frame][0])
            values[frame, at] = value
    return values
