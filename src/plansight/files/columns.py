"""Tables of words under a header, as spreadsheets save them: labels, goals, action logs and transcripts."""

import csv
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from plansight.errors import InputError

LOOK = 10  # Lines among which the header must be, below any titles.


class Columns(NamedTuple):
    headings: list[str]  # In lower case.
    rows: list[list[str]]  # Each is at least as wide.
    lines: list[int]
    file: str

    def find(self, names: Sequence[str]) -> int | None:
        """The column under the first of these headings that is there."""
        return next((self.headings.index(name) for name in names if name in self.headings), None)

    def filled(self, column: int) -> Iterator[tuple[str, int]]:
        """Each cell with its line. The last column takes what is left of its row, where that was not quoted."""
        end = None if column == len(self.headings) - 1 else column + 1
        for row, line in zip(self.rows, self.lines, strict=True):
            if not (cell := ", ".join(filter(None, row[column:end]))):
                raise InputError(f"this row has nothing under '{self.headings[column]}'", self.file, line)
            yield cell, line


def find_columns(
    text: str, file: str, is_header: Callable[[list[str]], object], marks: str = "\t;|,"
) -> Columns | None:
    """None if there is no header. Empty rows and comments are passed over."""
    numbered = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t\r,;|"')]
    for at, (_, line) in enumerate(numbered[:LOOK]):
        line = line.strip(" ")
        mark = next((mark for mark in marks if mark in line), "\t")
        headings = [cell.strip(" \"'\r").lower() for cell in (line.split() if mark == " " else line.split(mark))]
        below = numbered[at + 1 :]
        is_comment = line.startswith(("#", ";")) and not (below and mark in below[0][1])
        if not is_comment and is_header(headings):
            while not headings[-1]:
                headings.pop()
            rows = [(n, row) for n, row in below if not row.startswith("# ") and (row[0] != "#" or mark in row)]
            return _read(headings, rows, mark, file)
    return None


def join_names(cells: list[str], mark: str = ",") -> list[str]:
    """Put `on(a,b)` together again, where it was written without quotes."""
    names: list[list[str]] = []
    depth = 0
    for cell in cells:
        if depth > 0 and (len(names[-1]) > 1 or names[-1][0].strip() != "("):
            names[-1].append(cell)
        else:
            names.append([cell])
            depth = 0
        depth += cell.count("(") - cell.count(")")
    return [mark.join(parts).strip() for parts in names]


def _read(headings: list[str], numbered: list[tuple[int, str]], mark: str, file: str) -> Columns:
    table, done = Columns(headings, [], [], file), 0
    reader = csv.reader((line.lstrip(" ") + "\n" for _, line in numbered), delimiter=mark, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > done + 1 and sum(line.count('"') for _, line in numbered[done : reader.line_num]) % 2:
                raise csv.Error("a quote is not closed")
            cells = join_names(cells, mark)
            table.rows.append(cells + [""] * (len(headings) - len(cells)))
            table.lines.append(numbered[done][0])
            done = reader.line_num
    except csv.Error as error:
        raise InputError(f"this is not a row of a table: {error}", file, numbered[done][0]) from None
    return table
