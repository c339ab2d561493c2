"""Reading walking tracks: files, arrays and tables."""

import os
import re
from collections.abc import Mapping, Sequence, Set
from contextlib import suppress
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plansight.errors import InputError
from plansight.files import PathLike, blaming, read_json, read_utf8
from plansight.runtime.evidence.observations import as_array
from plansight.runtime.evidence.records import COUNTERS, FRAME_NUMBERS, SEQUENCES, Rows
from plansight.runtime.evidence.spreadsheet import cell_numbers, split_table
from plansight.support.arrays import Flags, Floats

PEOPLE = ("track", "person", "pedestrian", "ped", "agent", "walker", "subject", "object")
WALKERS = (*(name + end for name in PEOPLE for end in ("", "_id")), *SEQUENCES, "id", "name")
APART = 0.5  # Metres between two rows of one moment, past which they are not one walker.
CLOCKS = sorted(COUNTERS, key=lambda name: name in (*FRAME_NUMBERS, "step"))
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "s": 1.0, "sec": 1.0, "ms": 0.001}
HEIGHTS, BOBBING = (-0.3, 2.6), 0.3  # Metres: where the height of a point of a walker lies, and how far it varies.
WANTED = "a scene takes a log of actions, or a track with the columns t,x,y"
HEADING = re.compile(rf"(?:pos(?:ition)?[._ ])?(.*?)(?:[ _]*[(\[ _]({'|'.join(UNITS)})[)\]]?)?")


class Track(NamedTuple):
    points: Floats  # (frames, 2), in metres.
    times: Floats | None = None
    seen: Flags | None = None  # A frame in which the walker is not seen has its last position.


def read_tracks(source: Any, labels: Sequence[Any] | None = None) -> Track | list[Track]:
    """A file, an array (frames, 2) or (frames, 3) with times first, or columns by name. Several tracks give a list.

    `labels` names the columns of an array, or of a file that has no header.
    """
    if isinstance(source, Track):
        return source
    if isinstance(source, str | os.PathLike):
        with blaming(source):
            return _read(source, labels)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping) and _is_row(source[0]):
        source = {key: [row.get(key) if isinstance(row, Mapping) else None for row in source] for key in source[0]}
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        names = list(source if isinstance(source, Mapping) else source.columns)
        if not all(np.iterable(source[name]) and not isinstance(source[name], str) for name in names):
            raise InputError("a track maps t, x and y to lists of numbers")
        walker, columns, scales = track_columns(names)
        cells = [list(source[names[at]]) for at in columns]
        values = as_array([*(list(map(seconds, times)) for times in cells[:-2]), *cells[-2:]]).T * scales
        return _tracks(values, None if walker is None else list(source[names[walker]]), Rows())
    if isinstance(source, list | tuple) and source and is_state(source[0]):
        raise InputError(f"{WANTED}, and no states; recognize those without the scene")
    if _is_several(source):
        found = [read_tracks(each, labels) for each in source]
        return [track for each in found for track in (each if isinstance(each, list) else [each])]
    values = as_array(source).astype(float)
    if values.ndim != 2 or values.shape[1] not in ((len(labels),) if labels else (2, 3)) or not len(values):
        wanted = "a column for each label" if labels else "the columns x and y"
        raise InputError(f"{WANTED}; an array has {wanted}, not the shape {values.shape}")
    if labels:
        return read_tracks(dict(zip(map(str, labels), values.T, strict=True)))
    return _tracks(_unnamed(values), None, Rows())


def seconds(given: Any) -> Any:
    """A date or a time of day, as ISO 8601 writes it, as a number. Anything else is returned as it is."""
    if isinstance(given, np.datetime64 | np.timedelta64):
        return np.nan if np.isnat(given) else float(given.astype(given.dtype.char + "8[us]").astype(np.int64) / 1e6)
    if isinstance(given, str) and ":" in given:
        text = re.sub(r"^(\d\d?):", lambda hour: f"1970-01-01T{hour[1]:0>2}:", given.strip().upper())
        with suppress(ValueError):
            given = datetime.fromisoformat(text)
    if isinstance(given, datetime) and given == given:  # A missing time in pandas equals nothing.
        return given.replace(tzinfo=given.tzinfo or UTC).timestamp()
    return given.total_seconds() if hasattr(given, "total_seconds") else given


def track_columns(header: Sequence[Any]) -> tuple[int | None, list[int], list[float]]:
    """The column that tells walkers apart; those of time, if any, x and y; and their units."""
    found = [match.groups() for name in header if (match := HEADING.fullmatch(" ".join(str(name).lower().split())))]
    names = [name for name, _ in found]
    if names.count("x") != 1 or names.count("y") != 1:
        raise InputError(f"{WANTED}, once each; but these are {','.join(map(str, header)):.200}")
    columns = [*[names.index(name) for name in CLOCKS if name in names][:1], names.index("x"), names.index("y")]
    walker = next((names.index(name) for name in WALKERS if name in names), None)
    return walker, columns, [UNITS.get(found[at][1], 1.0) for at in columns]


def _unnamed(values: Floats) -> Floats:
    """Three columns are t, x and y, unless they may as well be x, y and z."""
    whole = values[np.isfinite(values).all(axis=1)]
    if values.shape[1] == 2 or len(whole) < 2:
        return values
    steps, last = np.diff(whole, axis=0), whole[:, 2]
    even = steps.std(axis=0) <= 0.02 * np.abs(steps.mean(axis=0)) + 1e-9
    clock = whole[0, 0] > 1e8 or (steps[0, 0] > 0 and even[0] and not even[1])
    if not clock and np.ptp(last) < BOBBING and HEIGHTS[0] < np.median(last) < HEIGHTS[1]:
        advice = "give x and y alone, or name the columns with a header or with --labels (labels= in Python)"
        raise InputError(f"these three columns may be t,x,y or x,y,z; {advice}")
    return values


def is_state(frame: Any) -> bool:
    """Whether it is a list of atoms."""
    return isinstance(frame, list | Set) and any(isinstance(each, str) and each.endswith(")") for each in frame)


def _is_row(record: Mapping[Any, Any]) -> bool:
    return not any(hasattr(value, "__len__") and not isinstance(value, str) for value in record.values())


def _is_several(source: Any) -> bool:
    if not isinstance(source, list | tuple):
        return getattr(source, "ndim", 0) == 3
    if not source or isinstance(first := source[0], Track | str | os.PathLike | Mapping) or hasattr(first, "columns"):
        return bool(source)
    return getattr(first, "ndim", 0) > 1 or (isinstance(first, list | tuple) and any(map(np.iterable, first)))


def _read(path: PathLike, labels: Sequence[Any] | None) -> Track | list[Track]:
    from plansight.files.numpy_files import read_array

    suffix, file = Path(path).suffix.lower(), str(path)
    if suffix in (".npy", ".npz", ".json"):
        given = read_json(path) if suffix == ".json" else read_array(path)
        if isinstance(given, str) or (isinstance(given, list) and any(isinstance(each, str) for each in given)):
            raise InputError("a track is a list of points, and this is text")
        return read_tracks(given, labels)
    header, body, width = split_table(read_utf8(path), file)
    if labels and not header and len(labels) != width:
        raise InputError(f"there are {len(labels)} labels for {width} columns; give one for each")
    header = header or list(map(str, labels or ()))
    if not header and width not in (2, 3):
        raise InputError(f"these {width} columns have no header; a track has the columns t,x,y")
    walker, columns, scales = track_columns(header or ["t", "x", "y"][-width:])
    for _, cells in body:
        for at in columns:
            cell = cells[at].strip()
            cells[at] = "" if cell.lower() in ("nan", "nat") else str(seconds(cell)) if at in columns[:-2] else cell
    values = cell_numbers(body, sorted(columns), file, header)[:, np.argsort(np.argsort(columns))]
    if len(columns) == 3:  # A frame would have its time, so a row with no number is a rule or a row of units.
        filled = np.asarray(~np.isnan(values).all(axis=1))
        values, body = values[filled], list(compress(body, filled))
    walkers = None if walker is None else [cells[walker].strip() for _, cells in body]
    return _tracks(values * scales if header else _unnamed(values), walkers, Rows(file, [line for line, _ in body]))


def _tracks(values: Floats, walkers: list[Any] | None, rows: Rows) -> Track | list[Track]:
    """A frame without a position keeps the last one. A column that differs in every row only numbers them."""
    if values.ndim != 2 or not len(values):
        raise InputError("the track has no frames")
    if len(bad := np.flatnonzero((np.abs(values[:, -2:]) > 1e9).any(axis=1) | (np.abs(values[:, 0]) > 1e20))):
        raise rows.error("a track's numbers must be finite, and its positions within ±1e9 m", bad[0])
    groups: dict[Any, list[int]] = {}
    for row, walker in enumerate(walkers or ()):
        groups.setdefault(walker, []).append(row)
    tracks = []
    for group in map(np.array, groups.values()) if 1 < len(groups) < len(values) else [np.arange(len(values))]:
        seen = np.asarray(~np.isnan(values[group]).any(axis=1))
        if not seen.any():
            raise rows.error("this track has no row with all its numbers", group[0])
        kept = values[group[np.maximum.accumulate(np.where(seen, np.arange(len(group)), seen.argmax()))]]
        times = kept[:, 0] if values.shape[1] == 3 else None
        if times is not None and len(back := np.flatnonzero(seen[1:] & (np.diff(kept[:, 0]) < 0))):
            advice = "put the rows of t,x,y (not x,y,z) in order, and tell walkers apart by a column 'track'"
            raise rows.error(f"the time goes back here; {advice}", group[back[0] + 1])
        same = np.diff(kept[:, 0]) == 0 if times is not None else False
        if len(twice := np.flatnonzero(same & (np.hypot(*np.diff(kept[:, -2:], axis=0).T) > APART))):
            advice = "tell walkers apart by a column 'track'"
            raise rows.error(f"the walker is in two places at one time here; {advice}", group[twice[0] + 1])
        tracks.append(Track(np.ascontiguousarray(kept[:, -2:]), times, None if seen.all() else seen))
    return tracks[0] if len(tracks) == 1 else tracks
