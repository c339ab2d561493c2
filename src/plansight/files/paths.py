"""Paths: which can be used, and the errors that name them."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from plansight.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


def as_path(path: object) -> Path:
    """Refuse what no system takes as a file's name."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a file is given by its path, not by {path!r:.60}")
    try:
        if b"\0" not in os.fsencode(path):
            return Path(os.fsdecode(path))
    except UnicodeError:
        pass
    raise InputError(f"{os.fspath(path)!r:.200} cannot be a file's name: it holds a character that none may have")


@contextmanager
def os_errors(path: PathLike, verb: str) -> Iterator[None]:
    """Turn the system's refusal to read or write into an error that names the file."""
    as_path(path)
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot {verb} this file: {error.strerror or error}", str(path)) from None


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """If `source` is a path, errors about input that name no file name it."""
    try:
        yield
    except InputError as error:
        if error.file is None and isinstance(source, str | os.PathLike):
            error.file = str(source)
        raise


def protect(inputs: Iterable[object], *outputs: PathLike | None) -> None:
    """Refuse, before any work, outputs that would replace an input or each other, or that have no folder."""
    taken = _identities(inputs)
    for output in filter(None, outputs):
        path = Path(os.path.realpath(as_path(output)))
        if _identity(path) in taken:
            raise InputError("the command already reads or writes this file; give the output another name", str(output))
        if not path.parent.is_dir() or path.is_dir():
            raise InputError("this is a folder" if path.is_dir() else "its folder does not exist", str(output))
        taken.add(_identity(path))


def protect_folder(inputs: Iterable[object], folder: PathLike, outputs: Iterable[Path] = ()) -> None:
    """`protect`, for a folder that is made if need be, and for files in it."""
    taken, path = _identities(inputs), as_path(folder).resolve()
    if path.exists() and not path.is_dir():
        raise InputError("this is a file, but the output is a folder", str(folder))
    if not taken.isdisjoint(map(_identity, (path, *path.parents))):
        raise InputError("the results would lie inside an input; choose another --out", str(folder))
    for output in outputs:
        if _identity(output) in taken:
            raise InputError("this is an input, but a result would replace it; choose another --out", str(output))


def _identities(given: Iterable[object]) -> set[object]:
    return {_identity(Path(path)) for path in given if isinstance(path, str | os.PathLike) and os.path.lexists(path)}


def _identity(path: Path) -> object:
    """Where the file system ignores letter case, two names that differ may be one file."""
    if os.path.isfile(path) and (status := path.stat()).st_ino:  # noqa: PTH113
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


def natural(path: Path) -> tuple[list[int | str], str]:
    """A key that sorts 2 before 10."""
    parts = re.split(r"(\d+)", path.stem.lower())
    return [int(part) if number % 2 else part for number, part in enumerate(parts)], path.name
