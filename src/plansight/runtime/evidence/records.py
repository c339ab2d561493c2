"""What a log holds beside its evidence: frame counters, wrappers, and long tables of a row for each frame and atom.

CSV files, JSON Lines and data frames all come through here, so that the same log means the same in each.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

from plansight.errors import InputError
from plansight.runtime.evidence import s3e

FRAME_NUMBERS = ("frame", "frame_id", "frame_idx", "frame_index", "frame_no", "frame_number", "frame number")
COUNTERS = (*FRAME_NUMBERS, "step", "timestep", "time_step", "t", "time", "timestamp", "time_s", "time (s)", "seconds")
PICTURES = ("file", "file_name", "filename", "path", "image")
SEQUENCES = ("episode", "episode_id", "sequence", "sequence_id", "trace", "video", "video_id")
# Columns and keys that are no evidence. They are passed over, unless the domain has such a predicate.
INDEX_NAMES = frozenset(
    {"", "#", "unnamed: 0", "index", "id", "note", "notes", "comment", "comments", "remark", "remarks"}
    | {*COUNTERS, *PICTURES, *SEQUENCES}
)
NAME_KEYS = ("atom", "fact", "fluent", "predicate", "label", "name", "state", "action")
VALUE_KEYS = ("probability", "prob", "p", "value", "score", "confidence", "logit")
NUMBER_WRAPPERS, NAME_WRAPPERS = ("probabilities", "probs"), ("atoms", "state")
WRAPPERS = frozenset(NUMBER_WRAPPERS + NAME_WRAPPERS)


class Rows(NamedTuple):
    """Where the rows of a log are."""

    file: str | None = None
    lines: Sequence[int] | None = None

    def error(self, message: str, row: int) -> InputError:
        if self.lines is None:
            return InputError(f"row {row}: {message}", self.file)
        return InputError(message, self.file, self.lines[row])


def unwrap(record: Mapping[Any, Any]) -> Any:
    """The frame in a record. Probabilities come before a list of atoms, which beside them is names or the truth."""
    if s3e.is_s3e(record):
        return s3e.probabilities(record)
    if WRAPPERS.isdisjoint(record):
        return record
    held = [key for key in NUMBER_WRAPPERS + NAME_WRAPPERS if key in record and not isinstance(record[key], Real)]
    if not held:  # The domain has such a predicate.
        return record
    if stray := next((key for key in record if "(" in str(key) and key not in INDEX_NAMES), None):
        raise InputError(f"there is evidence both under '{held[0]}' and beside it, as '{stray}'; leave one out")
    frame, names = record[held[0]], record.get("atoms", record.get("labels"))
    if held[0] in NUMBER_WRAPPERS and isinstance(names, list) and hasattr(frame, "__len__"):
        named = not isinstance(frame, Mapping) and len(names) == len(frame)
        if named and all(isinstance(name, str) for name in names):
            return dict(zip(names, frame, strict=True))
    return s3e.probabilities(frame) if isinstance(frame, Mapping) and s3e.is_s3e(frame) else frame


def bookkeeping(keys: Iterable[Any], index_names: Set[str]) -> list[Any]:
    """Those of `keys` that `require_one_sequence` looks at: the names of the sequence, and the first counter."""
    keys = [key for key in keys if str(key).lower() in index_names]
    counter = _first(keys, COUNTERS)
    return [key for key in keys if key.lower() in SEQUENCES or key == counter]


def require_one_sequence(columns: Mapping[str, Sequence[Any]], rows: Rows, ordered: bool = True) -> None:
    """`columns` are those of `bookkeeping`, with None for a missing value."""
    for key in sorted(columns, key=lambda key: key.lower() not in SEQUENCES):
        given = [(row, value) for row, value in enumerate(columns[key]) if value is not None]
        for (_, before), (row, after) in pairwise(given):
            if key.lower() in SEQUENCES:
                if str(after) != str(before):
                    raise rows.error(f"'{key}' changes here; give each sequence by itself", row)
            elif isinstance(before, Real) != isinstance(after, Real):
                raise rows.error(f"'{key}' goes from {before} to {after} here; give a row for each frame alone", row)
            elif not ordered or not isinstance(after, Real):
                continue
            elif after < before:
                raise rows.error(f"'{key}' goes back here; give one sequence, with its rows in order", row)
            elif after == before and key.lower() in FRAME_NUMBERS:
                raise rows.error(f"'{key}' is repeated here; give all that was seen in a frame in one row", row)


def long_keys(keys: Iterable[Any], index_names: Set[str]) -> tuple[Any, Any, Any] | None:
    """If these are the columns of a long table: those of the frame, the name and the value."""
    keys = list(keys)
    frame = _first(keys, [name for name in COUNTERS + PICTURES if name in index_names])
    found = frame, _first(keys, NAME_KEYS), _first(keys, VALUE_KEYS)
    return None if None in found else found


def gather(
    times: Sequence[Any], names: Sequence[Any], values: Sequence[Any], rows: Rows
) -> tuple[list[dict[Any, Any]], list[int] | None]:
    """A long table's frames, and the line where each starts. Numbered ones are sorted, and others kept as they come."""
    frames: dict[Any, dict[Any, Any]] = {}
    starts: dict[Any, int] = {}
    for row, (time, name, value) in enumerate(zip(times, names, values, strict=True)):
        if time is None or name in (None, "") or isinstance(time, list | dict) or isinstance(name, list | dict):
            raise rows.error("this row needs a frame and a name", row)
        frame = frames.setdefault(time, {})
        if frame.get(name) is None:
            frame[name] = value
        elif value not in (frame[name], None):
            raise rows.error(f"this row gives '{name}' a second value in its frame", row)
        starts.setdefault(time, row)
    order = sorted(frames) if all(isinstance(time, Real) for time in frames) else list(frames)
    return [frames[time] for time in order], None if rows.lines is None else [rows.lines[starts[t]] for t in order]


def _first(keys: Sequence[Any], wanted: Iterable[str]) -> Any:
    spelt = {key.lower(): key for key in keys if isinstance(key, str)}
    return next((spelt[name] for name in wanted if name in spelt), None)
