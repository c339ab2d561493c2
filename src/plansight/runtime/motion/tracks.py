"""Walking tracks: reading them, and cutting them into strides of equal length."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from plansight.arrays import Floats
from plansight.errors import InputError, LimitError
from plansight.files import PathLike, blaming, read_text, require_utf8
from plansight.runtime.evidence.observations import as_array
from plansight.runtime.evidence.records import COUNTERS, FRAME_NUMBERS, SEQUENCES, Rows
from plansight.runtime.evidence.spreadsheet import cell_numbers, split_table
from plansight.runtime.motion.documents import read_document

MAX_STRIDES = 200_000
JITTER, LEAP, MEMORY = 0.055, 0.9, 40  # Metres of jitter that are halved, and that are no jitter; frames to judge by.
PEOPLE = ("track", "person", "pedestrian", "ped", "agent", "walker", "subject", "object")
WALKERS = (*(name + end for name in PEOPLE for end in ("", "_id")), *SEQUENCES, "id", "name")
APART = 0.5  # Metres between two rows of one moment, past which they are not one walker.
CLOCKS = sorted(COUNTERS, key=lambda name: name in (*FRAME_NUMBERS, "step"))
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "s": 1.0, "sec": 1.0, "ms": 0.001}
HEADING = re.compile(rf"(?:pos(?:ition)?[._ ])?(.*?)(?:[ _]*[(\[ _]({'|'.join(UNITS)})[)\]]?)?")


class Track(NamedTuple):
    points: Floats  # (frames, 2), in metres.
    times: Floats | None = None


class Steadier:
    """Smooths a track, causally, as far as it jitters. Jitter shows as steps that undo each other; walking does not."""

    def __init__(self) -> None:
        self._state: tuple[complex, complex, complex, float, int] | None = None

    def __call__(self, points: Floats) -> Floats:
        given, steadied = (points[:, 0] + 1j * points[:, 1]).tolist(), []
        last, step, steady, variance, count = self._state or (given[0], 0j, given[0], 0.0, 0)
        for point in given:
            if point != last:
                before, step, last = step, point - last, point
                if 0 < abs(before) < LEAP > abs(step):
                    count += 1
                    variance += (-(before * step.conjugate()).real / 2 - variance) / min(count + 3, MEMORY)
                kept = 1 - 1 / (1 + max(0, variance) / JITTER**2) if abs(step) < LEAP else 0
                steady = point + kept * (steady - point)
            steadied.append((steady.real, steady.imag))
        self._state = last, step, steady, variance, count
        return np.array(steadied)


class Strides:
    """Marks along a track, each one stride from the last as the crow flies.

    So neither the frame rate, nor a pause, nor jitter that is smaller than a stride changes them.
    """

    def __init__(self, length: float) -> None:
        self.length, self.marks = length, np.empty((0, 2))
        self._last = 0.0, 0.0

    def extend(self, points: Floats) -> Floats:
        """Returns how far the track has come at each point, in strides."""
        marks, walked, length = self.marks[-1:].tolist() or points[:1].tolist(), [], self.length
        (mx, my), before = marks[0], max(0, len(self.marks) - 1)
        ax, ay = self._last if len(self.marks) else marks[0]
        for x, y in points.tolist():
            while (gap := math.hypot(x - mx, y - my)) >= length:
                if before + len(marks) + gap / length > MAX_STRIDES:
                    limit = f"{MAX_STRIDES * length:,.0f} m"
                    raise LimitError(f"the track is longer than the limit of {limit}; check that it is in metres")
                # Where the step from a to (x, y) leaves the circle about the last mark.
                dx, dy, fx, fy = x - ax, y - ay, ax - mx, ay - my
                square, half = dx * dx + dy * dy, fx * dx + fy * dy
                share = (math.sqrt(max(0, half * half - square * (fx * fx + fy * fy - length**2))) - half) / square
                mx, my = ax, ay = ax + share * dx, ay + share * dy
                marks.append([mx, my])
            ax, ay = x, y
            walked.append(before + len(marks) - 1 + gap / length)
        self._last, self.marks = (ax, ay), np.vstack([self.marks[:-1], marks])
        return np.array(walked)

    def at(self, walked: Floats) -> Floats:
        """The points that are so many strides along."""
        walked = walked.clip(0, len(self.marks) - 1)
        low = walked.astype(int)
        before, after = self.marks[low], self.marks[np.minimum(low + 1, len(self.marks) - 1)]
        points: Floats = before + (walked - low)[..., None] * (after - before)
        return points


def idling(track: Track, walked: Floats) -> Floats:
    """How long the walker has stood at each frame, in the time that a stride has taken it on average until then.

    The two strides' time after a mark do not count. Without a clock, the frames are taken to be evenly spaced.
    """
    times = np.arange(len(walked), dtype=float) if track.times is None else track.times - track.times[0]
    marks = walked.astype(int)
    since = times[marks.searchsorted(marks)]
    late: Floats = ((times - since) * marks / np.where(since > 0, since, np.inf) - 2).clip(0)
    return late


def read_tracks(source: Any) -> Track | list[Track]:
    """A file, an array (frames, 2) or (frames, 3) with times first, or columns by name. Several tracks give a list."""
    if isinstance(source, Track):
        return source
    if isinstance(source, str | os.PathLike):
        with blaming(source):
            return _read(source)
    if isinstance(source, list | tuple) and source and isinstance(source[0], Mapping) and _is_row(source[0]):
        source = {key: [row.get(key) if isinstance(row, Mapping) else None for row in source] for key in source[0]}
    if isinstance(source, Mapping) or hasattr(source, "columns"):
        names = list(source if isinstance(source, Mapping) else source.columns)
        walker, columns, scales = _columns(list(map(str, names)))
        values = as_array([list(source[names[at]]) for at in columns]).T * scales
        return _tracks(values, None if walker is None else list(source[names[walker]]), Rows())
    if _is_several(source):
        found = [read_tracks(each) for each in source]
        return [track for each in found for track in (each if isinstance(each, list) else [each])]
    values = as_array(source).astype(float)
    if values.ndim != 2 or values.shape[1] not in (2, 3) or not len(values):
        raise InputError(f"a track is an array (frames, 2) of x and y, or a CSV file, not one of shape {values.shape}")
    if not isinstance(source, np.ma.MaskedArray) and np.isnan(values).any():
        frame = np.isnan(values).any(axis=1).argmax()
        raise InputError(f"frame {frame} of the track is NaN; leave out the frames in which the walker was not seen")
    return _tracks(values, None, Rows())


def _is_row(record: Mapping[Any, Any]) -> bool:
    return not any(hasattr(value, "__len__") and not isinstance(value, str) for value in record.values())


def _is_several(source: Any) -> bool:
    if not isinstance(source, list | tuple):
        return getattr(source, "ndim", 0) == 3
    if not source or isinstance(first := source[0], Track | str | os.PathLike | Mapping) or hasattr(first, "columns"):
        return bool(source)
    return getattr(first, "ndim", 0) > 1 or (isinstance(first, list | tuple) and any(map(np.iterable, first)))


def _read(path: PathLike) -> Track | list[Track]:
    from plansight.files.numpy_files import read_array

    suffix, file = Path(path).suffix.lower(), str(path)
    if suffix in (".npy", ".npz", ".json"):
        given = read_document(path) if suffix == ".json" else read_array(path)
        if isinstance(given, str) or (isinstance(given, list) and any(isinstance(each, str) for each in given)):
            raise InputError("a track is a list of points, and this is text")
        return read_tracks(given)
    header, body, width = split_table(require_utf8(read_text(path), file), file)
    if not header and width not in (2, 3):
        raise InputError(f"these {width} columns have no header; a track has the columns t,x,y")
    walker, columns, scales = _columns(header or ["t", "x", "y"][-width:])
    values = cell_numbers(body, sorted(columns), file, header)[:, np.argsort(np.argsort(columns))]
    walkers = None if walker is None else [cells[walker].strip() for _, cells in body]
    return _tracks(values * scales, walkers, Rows(file, [line for line, _ in body]))


def _columns(header: list[str]) -> tuple[int | None, list[int], list[float]]:
    """The column that tells walkers apart; those of time, if any, x and y; and their units."""
    found = [match.groups() for name in header if (match := HEADING.fullmatch(" ".join(name.lower().split())))]
    names = [name for name, _ in found]
    if names.count("x") != 1 or names.count("y") != 1:
        raise InputError(f"a track has the columns t,x,y, once each, but these are {','.join(header):.200}")
    columns = [*[names.index(name) for name in CLOCKS if name in names][:1], names.index("x"), names.index("y")]
    walker = next((names.index(name) for name in WALKERS if name in names), None)
    return walker, columns, [UNITS.get(found[at][1], 1.0) for at in columns]


def _tracks(values: Floats, walkers: list[Any] | None, rows: Rows) -> Track | list[Track]:
    """A frame without a position keeps the last one. A column that differs in every row only numbers them."""
    if values.ndim != 2 or not len(values):
        raise InputError("the track has no frames")
    if len(bad := np.flatnonzero((np.abs(values[:, -2:]) > 1e9).any(axis=1) | np.isinf(values[:, 0]))):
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
        times = np.where(np.isnan(values[group, 0]), kept[:, 0], values[group, 0]) if values.shape[1] == 3 else None
        if times is not None and len(back := np.flatnonzero(seen[1:] & (np.diff(kept[:, 0]) < 0))):
            advice = "put the rows of t,x,y in order, and tell walkers apart by a column 'track'"
            raise rows.error(f"the time goes back here; {advice}", group[back[0] + 1])
        same = np.diff(kept[:, 0]) == 0 if times is not None else False
        if len(twice := np.flatnonzero(same & (np.hypot(*np.diff(kept[:, -2:], axis=0).T) > APART))):
            advice = "tell walkers apart by a column 'track'"
            raise rows.error(f"the walker is in two places at one time here; {advice}", group[twice[0] + 1])
        tracks.append(Track(np.ascontiguousarray(kept[:, -2:]), times))
    return tracks[0] if len(tracks) == 1 else tracks
