"""Files of true labels, as transcripts or frame by frame, and of durations."""

import re
from collections.abc import Mapping
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from plansight import limits
from plansight.errors import InputError
from plansight.files import PathLike, os_errors, read_json, read_utf8
from plansight.files.columns import Columns, find_columns

COLUMNS = {"start": ("start", "begin"), "end": ("end", "stop"), "label": ("label", "action", "class")}
FRAME = ("frame", "frame_id", "t")
HEADINGS = {"label", "action", "class", "video"}  # A transcript may well hold "start" and "end", but hardly these too.
GROUPS = {"frame": FRAME, "name": ("video", "sequence", "name", "trace"), "intent": ("intent", "activity")}


class Labelled(NamedTuple):
    """One sequence. If `timed`, it has a label for each frame, and else for each step."""

    labels: list[str]
    intent: str | None = None
    timed: bool = False

    @property
    def transcript(self) -> list[str]:
        return [label for label, _ in groupby(self.labels)] if self.timed else self.labels


def read_labelled(path: PathLike) -> list[Labelled]:
    """A transcript a line; a label a line, for each frame; a table of segments or frames; or a folder of such files.

    Names that differ only in letter case get their first spelling.
    """
    spellings: dict[str, str] = {}
    first = cache(lambda name: name and spellings.setdefault(normalize("NFKC", name).lower(), normalize("NFC", name)))
    return [Labelled(list(map(first, labels)), first(intent), timed) for labels, intent, timed in _read(path)]


def _read(path: PathLike) -> list[Labelled]:
    if Path(path).is_dir():
        with os_errors(path, "read"):
            files = sorted(file for file in Path(path).iterdir() if file.is_file() and not file.name.startswith("."))
        return [sequence for file in files for sequence in _read(file)]
    if table := find_columns(text := read_utf8(path), str(path), _is_header, "\t;,| "):
        return _segments(table)
    numbered = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    numbered = [(number, line) for number, line in numbered if line.strip(",;\t ") and not line.startswith("#")]
    rows = [_transcript(line) for _, line in numbered]
    if not rows:
        raise InputError("there are no labels in this file", str(path))
    if sum(len(row.labels) == 1 and row.intent is None for row in rows) > max(1, 0.9 * len(rows)):
        if odd := [number for (number, _), row in zip(numbered, rows, strict=True) if len(row.labels) != 1]:
            raise InputError("the other lines have one label each, for a frame, but this has more", str(path), odd[0])
        return [Labelled([row.labels[0] for row in rows], timed=True)]
    return rows


def read_durations(path: PathLike) -> Mapping[str, Any]:
    durations = read_json(path)
    if not isinstance(durations, dict):
        raise InputError('the durations must be a JSON object such as {"pour": {"mean": 90}}', str(path))
    return durations


def _words(line: str) -> list[str]:
    return ["".join(found) for found in re.findall(r""""([^"]*)"|'([^']*)'|([^\s,;]+)""", line)]


def _transcript(line: str) -> Labelled:
    found = re.fullmatch(r"""["']?([^:,;"']+)["']?:(\s.*|)""", line)
    return Labelled(_words(found[2]), found[1].strip()) if found else Labelled(_words(line))


def _whole(cell: str) -> int:
    if not (number := float(cell.replace(",", "."))).is_integer() or re.fullmatch(r"[1-9]\d*[.,]\d{3}", cell):
        raise ValueError
    return int(number)


def _is_header(words: list[str]) -> bool:
    found = sum(not set(words).isdisjoint(names) for names in (*COLUMNS.values(), FRAME))
    return found >= 2 and not HEADINGS.isdisjoint(words)


def _segments(table: Columns) -> list[Labelled]:
    headings, file = table.headings, table.file
    places = {key: headings.index(n) for key, names in (COLUMNS | GROUPS).items() for n in names if n in headings}
    groups: dict[tuple[str, str], list[tuple[int, int, str, int]]] = {}
    for line, row in zip(table.lines, table.rows, strict=True):
        try:
            cells = {key: row[place] for key, place in places.items()}
            start = _whole(cells["start" if "start" in cells else "frame"])
            segment = start, _whole(cells["end"]) if "start" in cells else start + 1, cells["label"], line
            if not cells["label"] or "\n" in cells["label"]:
                raise ValueError
        except (LookupError, ValueError):
            raise InputError(
                "each row needs a label, and its frame or its start and end, as whole numbers", file, line
            ) from None
        groups.setdefault((cells.get("name", ""), cells.get("intent", "")), []).append(segment)
    sequences, total = [], 0
    for (_, intent), segments in groups.items():
        labels: list[str] = []
        for start, end, label, line in sorted(segments):
            if start != len(labels) or end <= start:
                rule = "frames count from 0, and an end is excluded"
                raise InputError(f"this segment must start at {len(labels)} and end later: {rule}", file, line)
            limits.FRAMES.check(total := total + end - start, file)
            labels += [label] * (end - start)
        sequences.append(Labelled(labels, intent or None, True))
    return sequences
