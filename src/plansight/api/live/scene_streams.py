"""A stream in a scene, of positions or of actions: reading its frames, and choosing what follows them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from plansight.api.scenes.setting import OPTIONS, Setting
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files.documents import brief, number
from plansight.runtime.evidence import logs
from plansight.runtime.evidence.meaning import Reading
from plansight.runtime.evidence.observations import as_array
from plansight.runtime.evidence.spreadsheet import MISSING
from plansight.runtime.live.estimate import Findings
from plansight.runtime.live.scene import Positions, SceneActions
from plansight.runtime.walkers.tracks import WANTED, Track, is_state, seconds, track_columns
from plansight.support.checks import require_options

ROW = re.compile(r"[\s\d\"]*[-+.\d,;\t]")  # How a row of a table begins, and no action does.


class SceneFrame(NamedTuple):
    kind: str
    value: Any


class SceneFollowing:
    """Does for a scene what `streams.StreamReader` and `following.Following` do without one."""

    def __init__(self, model: Model | None, reading: Reading, kind: str | None, options: Mapping[str, Any]) -> None:
        require_options(options, ("scene", "observed", *OPTIONS), "in a scene, live tracking")
        if kind not in (None, "track", "actions") or reading.logits or reading.clip is not None:
            raise InputError("in a scene the frames are positions or actions, with no logits and no clip")
        if options.get("observed") == "whole":
            raise InputError("a live stream is never whole; observed may be prefix or gaps")
        self.setting, self.labels, self.kind = Setting(model, **options), reading.labels, kind
        self._walker: Any = None

    def guess(self, kind: str | None) -> str:
        return self.kind or ("actions" if self.setting.observed == "gaps" else "track")

    def check(self, kind: str) -> None:
        if self.kind not in (None, kind):
            raise InputError(f"the kind of this stream is {self.kind}, and this frame's is {kind}")

    def begin(self, kind: str) -> Callable[[SceneFrame | None], Findings]:
        layout, self._walker = self.setting.layout, None
        start = layout.points[0] if layout.start is None else layout.start
        follower = SceneActions(self.setting.reading()) if kind == "actions" else Positions(self.setting.walking, start)
        return lambda seen: follower.see(seen and seen.value)

    def read(self, frame: Any) -> SceneFrame | None:
        if frame is None or (isinstance(frame, Mapping) and not frame):
            return None
        if is_state(frame):
            raise InputError(f"{WANTED}, and no states; follow those without the scene")
        numbers = isinstance(frame, tuple) and not all(isinstance(word, str) for word in frame)
        if not numbers and (entries := logs.list_log([frame])) is not None:
            return SceneFrame("actions", self.setting.action(entries[0].words)) if entries[0].words else None
        if not isinstance(frame, Mapping):
            cells, names = as_array(frame).ravel().tolist(), self.labels or ("x", "y")
            if len(cells) != len(names):
                advice = "give [x, y], or name the numbers, in a dict, a header or labels such as t, x and y"
                raise InputError(f"{brief(frame)} is no position in a scene; {advice}")
            frame = dict(zip(map(str, names), cells, strict=True))
        return self._position(list(frame), list(frame.values()))

    def _position(self, names: Sequence[Any], cells: Sequence[Any]) -> SceneFrame | None:
        walker, columns, scales = track_columns(names)
        if any(str(cells[at]).strip().lower() in (*MISSING, "nan", "nat") for at in columns):
            return None
        *time, x, y = (number(seconds(cells[at]), f"'{names[at]}'", -1e20, 1e20) for at in columns)
        point = np.array([[x, y]]) * scales[-2:]
        if np.abs(point).max() > 1e9:
            raise InputError("a position must be within ±1e9 m")
        if walker is not None and str(names[walker]).lower() != "id":  # That may as well count the rows.
            if self._walker not in (None, cells[walker]):
                raise InputError(f"'{names[walker]}' changes here; keep a tracker for each walker")
            self._walker = cells[walker]
        return SceneFrame("track", Track(point, np.array(time) if time else None))


def named_rows(lines: Iterable[tuple[int | None, Any]]) -> Iterator[tuple[int | None, Any]]:
    """Lines of a table, as frames. Its header, if it has one, names the cells of the rows below."""
    header: list[str] = []
    for line, frame in lines:
        if isinstance(frame, str):
            separator = next((mark for mark in "\t;," if mark in frame), None)
            cells = [cell.strip(' "') for cell in frame.split(separator)]
            if not header and _is_header(cells):
                header = cells
                continue
            if len(header) > 2 and all(cell.lower() in MISSING for cell in cells):  # A rule, or a row of units.
                continue
            if header or ROW.match(frame):
                cells = [cell.replace(",", ".").replace("−", "-") for cell in cells]
                padded = cells + [""] * len(header)
                frame = dict(zip(header, padded, strict=False)) if header else _numbers(cells, frame)
        yield line, frame


def _is_header(cells: list[str]) -> bool:
    try:
        track_columns(cells)
    except InputError:
        return not set(logs.COLUMNS).isdisjoint(map(str.lower, cells))
    return True


def _numbers(cells: list[str], text: str) -> list[float] | str:
    try:
        return [float(cell or "nan") for cell in cells]
    except ValueError:
        return text
