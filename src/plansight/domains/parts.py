"""Making a folder of files in parts, on workers, so that an interrupted run can go on where it stopped."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from plansight.errors import InputError
from plansight.files import PathLike, os_errors
from plansight.support.progress import Progress
from plansight.workers.parcels import read_tree, scratch_folder, write_tree
from plansight.workers.spreading import Workers

_T = TypeVar("_T")

UNFINISHED = ".plansight-unfinished"

# Writes one part's files into a folder, always the same bytes, and returns text to be kept with them.
Maker: TypeAlias = Callable[[Path, Any], str]


def make_parts(
    make: Maker,
    parts: Sequence[Any],
    finish: Callable[[Path, Iterator[str]], _T],
    *,
    key: str,
    out: PathLike,
    draft: Path,
    workers: Workers,
    pictures: int | None = None,
) -> _T:
    """Fill `draft`, a `draft_folder` of `out`, with the parts and what `finish` adds, given their texts in order.

    Meanwhile the parts are in a hidden folder of `out`, from which a run with the same fingerprint `key` takes them.
    """
    home = Path(out).resolve() / UNFINISHED
    files, receipts = home / key / "files", home / key / "done"
    if not (resumed := receipts.is_dir()):
        shutil.rmtree(home, ignore_errors=True)
        files.mkdir(parents=True)
        receipts.mkdir()
    todo = [number for number in range(len(parts)) if not (receipts / str(number)).exists()]
    work = partial(_make_far, make) if workers.far else partial(_make_near, make, files, os.fspath(out))
    try:
        with (
            Progress("Making", "pictures" if pictures else "parts", pictures or len(parts)) as progress,
            workers.spread(work, [parts[number] for number in todo], wary=resumed) as outcomes,
        ):
            for count, (place, (made, error, _)) in enumerate(outcomes, len(parts) - len(todo) + 1):
                if isinstance(error, InputError):
                    raise error
                if error:
                    raise type(error)(f"part {parts[todo[place]]} was not made: {error}") from error.__cause__
                write_tree(files, made[1])
                (receipts / "next").write_text(made[0], encoding="utf-8")
                (receipts / "next").replace(receipts / str(todo[place]))
                progress.show(count * (pictures or len(parts)) // len(parts))
    except BaseException:
        with suppress(OSError):
            if not any(receipts.iterdir()):
                shutil.rmtree(home)
        raise
    for scrap in [*files.glob(".plansight-*"), *files.glob("*/.plansight-*")]:  # Of a process killed as it wrote.
        scrap.unlink()
    finished = finish(files, ((receipts / str(number)).read_text(encoding="utf-8") for number in range(len(parts))))
    receipts.rename(receipts.with_name("void"))  # From here on, they no longer vouch for the files.
    for entry in list(files.iterdir()):
        entry.rename(draft / entry.name)
    shutil.rmtree(home)
    return finished


def _make_near(make: Maker, folder: Path, out: str, part: Any) -> tuple[str, dict[str, bytes]]:
    with os_errors(out, "write"):
        return make(folder, part), {}


def _make_far(make: Maker, part: Any) -> tuple[str, dict[str, bytes]]:
    folder = Path(scratch_folder())
    try:
        return make(folder, part), read_tree(folder)
    finally:
        shutil.rmtree(folder)
