"""Standard input; and --follow, for align and recognize."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import wraps
from pathlib import Path
from typing import IO, Any

import click

from plansight import limits
from plansight.cli import options, output
from plansight.errors import InputError
from plansight.files import os_errors, parse_json, suffixes

STDIN = "standard input"
JSON = re.compile(r'[{[]|null$|"(?![^"]*"[,;\t])')  # A quote may also begin a row of a table.
WHOLE_ONLY = ("best", "report", "plan_out", "csv_out", "jobs")
SCENE_ONLY = ("method", "samples")


def streaming(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command `--obs -`, `--follow` and `--lag`."""

    @click.option("--follow", is_flag=True, help="Read a frame a line (--obs - for a pipe), and write JSON for each.")
    @click.option("--lag", type=int, help="With --follow: give each state so many frames late, and surer.")
    @wraps(command)
    def streamed(obs: str | None, as_json: bool, follow: bool, lag: int | None, **given: Any) -> None:
        if follow:
            return _follow(obs, given | {"lag": lag})
        if lag is not None:
            raise InputError("--lag goes with --follow; without it, each frame is seen in the light of all the others")
        with as_file(obs) as path:
            return command(obs=path, as_json=as_json, **given)

    return streamed


def as_file(obs: str | None) -> AbstractContextManager[str | None]:
    is_pipe = obs == "-" or (isinstance(obs, str) and os.path.lexists(obs) and Path(obs).is_fifo())
    return _copied(obs) if is_pipe else nullcontext(obs)


@contextmanager
def _copied(obs: Any) -> Iterator[str]:
    """All of a pipe as a file, so that it is read as any other is."""
    import shutil
    import tempfile

    with (
        tempfile.TemporaryDirectory() as folder,
        nullcontext(sys.stdin.buffer) if obs == "-" else _opened(obs) as pipe,
    ):
        first = pipe.read(6)
        path = Path(folder, "input.npy" if first == b"\x93NUMPY" else "input")
        with os_errors(path, "write"), path.open("wb") as file:
            file.write(first)
            shutil.copyfileobj(pipe, file)
        try:
            yield str(path)
        except InputError as error:
            error.file = _name(obs) if error.file == str(path) else error.file
            raise


def _name(obs: str) -> str:
    return STDIN if obs == "-" else obs


def _follow(obs: str | None, given: dict[str, Any]) -> None:
    from plansight.api.live.tracker import Tracker
    from plansight.compiler.tasks.model import HierarchicalModel

    if obs is None:
        raise InputError("--follow needs observations; give --obs - for standard input")
    in_scene = given.get("scene") is not None
    refused = WHOLE_ONLY if in_scene else WHOLE_ONLY + SCENE_ONLY
    if stray := next((name for name in refused if given.pop(name, None) is not None), None):
        raise InputError(f"--{stray.replace('_', '-')} is for a whole sequence, and does not go with --follow")
    model: Any = options.compiled(given)
    if model and not in_scene and not isinstance(model, HierarchicalModel) and given.get("goals", "") is None:
        raise InputError("list the candidate goals with --goals FILE, a formula or atom list each")
    unused = ("model", "k") if in_scene else ("model", "k", "seed")
    given = {name: value for name, value in given.items() if name not in unused and value is not None}
    tracker, frames = Tracker(model, **given), _frames(obs, "vision" in given)
    if in_scene:
        from plansight.api.live.scene_streams import named_rows

        frames = named_rows(frames)
    for line, frame in frames:
        try:
            output.say_json(tracker.update(frame).to_dict())
        except InputError as error:
            if error.file is None:
                error.file, error.line = _name(obs), line
            raise


def _frames(obs: str, seeing: bool) -> Iterator[tuple[int | None, Any]]:
    """Each with its line, if it has one."""
    from plansight.files.numpy_files import read_array
    from plansight.runtime.vision import holds_pictures

    if obs == "-":
        yield from _lines(sys.stdin.buffer, STDIN)
    elif holds_pictures(obs) or (seeing and obs.lower().endswith(".npy")):
        from plansight.runtime.vision.frames import read_frames

        yield from ((None, picture) for picture in read_frames(obs))
    elif obs.lower().endswith(suffixes.NUMPY):
        if (rows := read_array(obs)).ndim != 2:
            raise InputError(f"the observations have shape {rows.shape}, but must be (frames, columns)", obs)
        yield from ((None, row) for row in rows)
    else:
        with _opened(obs) as file:
            yield from _lines(file, obs)


def _opened(path: str) -> IO[bytes]:
    with os_errors(path, "read"):
        return Path(path).open("rb")


def _lines(file: IO[bytes], name: str) -> Iterator[tuple[int, Any]]:
    """JSON, or else bare text: an action, a state's atoms, or a picture's path."""
    for number, line in enumerate(iter(lambda: file.readline(limits.TEXT_BYTES.value + 1), b""), 1):
        limits.TEXT_BYTES.check(len(line), f"{name}:{number}: this line")
        try:
            text = line.decode().removeprefix("\ufeff").strip()
        except UnicodeError:
            raise InputError("this is not UTF-8 text; --follow reads JSON Lines", name, number) from None
        for part in text.split("\r"):  # Old Macs, and some serial devices, end lines so.
            if part.strip(",;") and not part.startswith((";", "#")):
                yield number, parse_json(part, name, number) if JSON.match(part) else part
