"""Users' observations as tables of numbers, before their columns mean anything."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from io import IOBase
from typing import Any, NamedTuple

import numpy as np

from plansight import limits
from plansight.errors import InputError
from plansight.grammar.names import split_names
from plansight.runtime.evidence import records
from plansight.runtime.evidence.checks import NAN
from plansight.runtime.evidence.records import INDEX_NAMES as INDEX_NAMES
from plansight.support.arrays import Array, Flags


class Table(NamedTuple):
    """One sequence. Where `partial`, NaN in `values` is no evidence; elsewhere it is a mistake."""

    values: Array  # (frames, columns)
    names: Sequence[Any] | None = None
    partial: bool = False
    whole: Flags | None = None  # The frames that list a state, in which every other atom is false.
    file: str | None = None
    lines: Sequence[int] | None = None  # Of each frame.
    groups: Sequence[Sequence[int]] | None = None  # The columns of each softmax, where the source has said which.

    def error(self, message: str, frame: int | None = None) -> InputError:
        line = None if frame is None or self.lines is None else self.lines[frame]
        return InputError(message if frame is None else f"frame {frame}{message}", self.file, line)


def tabulate(observed: Any, index_names: Set[str]) -> Table | list[Table]:
    """An array-like or a list of frames; several of either give a list."""
    if hasattr(observed, "columns") and hasattr(observed, "to_numpy"):  # pandas and polars
        return _from_data_frame(observed, index_names)
    if _is_array(observed) and getattr(observed, "dtype", None) != np.dtype(object):
        array, masked = as_array(observed), is_masked(observed)
        return [Table(part, partial=masked) for part in array] if array.ndim == 3 else Table(array, partial=masked)
    if isinstance(observed, Mapping | Set):
        raise InputError("the observations must be a list of frames; put a single frame in a list: [frame]")
    if not isinstance(observed, Iterable) or isinstance(observed, bytes | IOBase):
        raise InputError(f"the observations must be an array, a list of frames or a path, not {observed!r:.60}")
    items = list(observed)
    if any(map(_is_sequence_of_frames, items[:8])):
        tables = [tabulate(item, index_names) for item in items]
        if not all(isinstance(table, Table) for table in tables):
            raise InputError("the observations are nested too deeply: give frames, or a list of sequences of frames")
        return [table for table in tables if isinstance(table, Table)]
    return from_frames(items, index_names)


def as_array(values: Any) -> Array:
    """No copy is made of a NumPy array or a CPU tensor of floats."""
    if hasattr(values, "detach"):  # NumPy has no bfloat16.
        values = values.detach().cpu()
        values = (values if values.element_size() >= 4 else values.float()).numpy()
    elif hasattr(values, "toarray"):
        values = values.toarray()
    elif is_masked(values):
        values = values.astype(float).filled(np.nan)
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "fiubO":
            raise TypeError
        return array if array.dtype.kind == "f" else array.astype(float)
    except (TypeError, ValueError, OverflowError):
        raise InputError("the observations must be real numbers, with as many in each frame") from None


def from_frames(
    frames: list[Any], index_names: Set[str], file: str | None = None, lines: Sequence[int] | None = None
) -> Table:
    """Each frame is a dict, None, a list of atoms or a row of numbers."""
    frames, lines = _from_records(frames, index_names, records.Rows(file, lines))
    place = Table(np.empty(0), file=file, lines=lines)
    alike: dict[tuple[Any, ...] | int, list[int]] = defaultdict(list)  # The frames with these keys, or this width.
    rows: list[Any] = [None] * len(frames)
    whole = np.zeros(len(frames), bool)
    for number, frame in enumerate(frames):
        if isinstance(frame, str):
            frame = split_names(frame)
        elif isinstance(frame, Iterator):
            frame = list(frame)
        if frame is None:
            continue
        if isinstance(frame, Mapping):
            keys, rows[number] = tuple(frame), list(frame.values())
        elif not isinstance(frame, Iterable) or getattr(frame, "ndim", 1) == 0:
            advice = "a dict of probabilities, a list of atoms or a row of numbers; put a single frame in a list"
            raise place.error(f" is {frame!r}, but must be {advice}", number)
        elif isinstance(frame, Set) or all(isinstance(name, str) for name in frame):
            keys = tuple(frame)
            rows[number], whole[number] = [1] * len(keys), True
        else:
            rows[number] = as_array(frame) if _is_array(frame) else list(frame)
            alike[len(rows[number])].append(number)
            continue
        alike[keys].append(number)

    if any(isinstance(keys, int) for keys in alike):
        return _from_rows(place, rows, alike)
    names = [key for key in dict.fromkeys(k for keys in alike for k in _keys(keys)) if _is_data(key, index_names)]
    limits.VALUES.check(len(frames) * len(names), f"a table of {len(frames):,} frames by {len(names):,} names")
    columns = dict(zip(names, range(len(names)), strict=True))
    values = np.full((len(frames), len(names)), np.nan)
    for shape, numbers in alike.items():
        keys = _keys(shape)
        used = [at for at, key in enumerate(keys) if key in columns]
        cells = [rows[n] if len(used) == len(keys) else [rows[n][at] for at in used] for n in numbers]
        block = _numbers(place, cells, numbers, [f"'{keys[at]}'" for at in used])
        values[np.ix_(numbers, [columns[keys[at]] for at in used])] = block
    return place._replace(values=values, names=names, partial=True, whole=whole if whole.any() else None)


def _from_data_frame(table: Any, index_names: Set[str]) -> Table:
    """NaN is how a data frame marks a missing value."""

    def column(name: Any) -> list[Any]:
        return [None if isinstance(value, float) and math.isnan(value) else value for value in table[name].to_list()]

    long, rows = records.long_keys(table.columns, index_names), records.Rows()
    noted = records.bookkeeping(table.columns, index_names)
    records.require_one_sequence({name: column(name) for name in noted}, rows, not long)
    if long:
        times, names, values = map(column, long)
        return from_frames(records.gather(times, names, values, rows)[0], frozenset())
    kept = [name for name in table.columns if _is_data(name, index_names)]
    return Table(as_array(table[kept].to_numpy()), kept, partial=True)


def _from_records(
    frames: list[Any], index_names: Set[str], rows: records.Rows
) -> tuple[list[Any], Sequence[int] | None]:
    """The frames that dicts hold, and their lines. The first dict shows what kind of log this is."""

    def column(key: Any) -> list[Any]:
        return [frame.get(key) if isinstance(frame, Mapping) else None for frame in frames]

    first = next((frame for frame in frames if isinstance(frame, Mapping)), None)
    if first is None:
        return frames, rows.lines
    long = records.long_keys(first, index_names)
    long = long if long and isinstance(first[long[1]], str | int) else None
    records.require_one_sequence({key: column(key) for key in records.bookkeeping(first, index_names)}, rows, not long)
    if long:
        times, names, values = map(column, long)
        return records.gather(times, names, values, rows)
    unwrapped = []
    for row, frame in enumerate(frames):
        try:
            unwrapped.append(records.unwrap(frame) if isinstance(frame, Mapping) else frame)
        except InputError as error:
            raise rows.error(error.message, row) from None
    return unwrapped, rows.lines


def _from_rows(place: Table, rows: list[Any], alike: Mapping[Any, list[int]]) -> Table:
    (width, numbers), *others = alike.items()
    if others:
        first = f"frame {numbers[0]}"
        raise place.error(f" is not like {first}: give all as rows of equal length, or all by name", others[0][1][0])
    values = np.full((len(rows), width), np.nan)
    values[numbers] = _numbers(place, [rows[n] for n in numbers], numbers, [f"column {i}" for i in range(width)])
    return place._replace(values=values, partial=bool(np.isnan(values).any()))


def _numbers(place: Table, cells: list[Any], frames: list[int], columns: list[str]) -> Array:
    """None becomes NaN, which is refused where it was given."""
    try:
        block = np.array(cells, float).reshape(len(cells), len(columns))
        suspects = np.argwhere(np.isnan(block)).tolist()
    except (TypeError, ValueError, OverflowError, RuntimeError):
        block = np.full((len(cells), len(columns)), np.nan)
        suspects = np.argwhere(np.isnan(block)).tolist()
    for row, column in suspects:
        if (cell := cells[row][column]) is None:
            continue
        try:
            block[row, column] = value = float(cell.detach() if hasattr(cell, "detach") else cell)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            raise place.error(f", {columns[column]}: {cell!r:.40} is not a number", frames[row]) from None
        if math.isnan(value):
            raise place.error(f", {columns[column]}: {NAN}", frames[row])
    return block


def _keys(shape: tuple[Any, ...] | int) -> tuple[Any, ...]:
    return shape if isinstance(shape, tuple) else ()


def _is_data(key: Any, index_names: Set[str]) -> bool:
    return not isinstance(key, str) or key.lower() not in index_names


def is_masked(value: Any) -> bool:
    """Naming the class would import `numpy.ma`, which is slow."""
    return isinstance(value, np.ndarray) and hasattr(value, "filled")


def _is_array(value: Any) -> bool:
    return hasattr(value, "shape") or hasattr(value, "__array__")


def _is_sequence_of_frames(item: Any) -> bool:
    if _is_array(item):
        return len(getattr(item, "shape", ())) >= 2
    if not isinstance(item, list | tuple):
        return False
    first = next((frame for frame in item if frame is not None), None)
    if isinstance(first, str):
        return len(split_names(first)) > 1
    return isinstance(first, Mapping | Set | list | tuple) or len(getattr(first, "shape", ())) >= 1
