"""Reading users' text, and writing files so that none is ever left half written."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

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


def read_text(path: PathLike) -> str:
    """Bytes that are not UTF-8 become U+FFFD, since comments may hold any. `require_utf8` refuses the others."""
    with os_errors(path, "read"):
        return Path(path).read_text(encoding="utf-8-sig", errors="replace")


def require_utf8(text: str, file: str) -> str:
    """Return `text`, or point at its first undecodable byte."""
    bad = [offset for offset in (text.find("\ufffd"), text.find("\0")) if offset >= 0]
    if bad:
        offset = min(bad)
        line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
        raise InputError("this file is not UTF-8 text; save it again with the UTF-8 encoding", file, line, column)
    return text


@contextmanager
def write_atomically(path: PathLike, mode: str = "w") -> Iterator[IO[Any]]:
    """Write beside `path` and rename when done: readers see the old file or the whole new one."""
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": "\n"}
    with os_errors(path, "write"):
        if Path(path).exists() and not Path(path).is_file():  # A pipe or a device must not be replaced.
            with Path(path).open(mode, **text) as file:
                yield file
            return
        target = Path(path).resolve()
        draft = target.with_name(f".plansight-{os.urandom(6).hex()}.part")
        try:
            with draft.open(mode, **text) as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def draft_folder(path: PathLike, entries: Collection[str], overwrite: bool) -> Iterator[Path]:
    """A scratch folder, whose contents move into `path` when all has gone well.

    `path` must be new or empty. With `overwrite`, those of `entries` that it holds are replaced, and all else is kept.
    """
    import shutil

    target = as_path(path).resolve()
    draft = target / f".plansight-{os.urandom(6).hex()}.part"
    with os_errors(path, "write"):
        if target.exists() and not target.is_dir():
            raise InputError("this is a file, but the output is a folder", str(path))
        if not overwrite and target.exists() and any(not p.name.startswith(".plansight-") for p in target.iterdir()):
            raise InputError(
                "this folder is not empty; choose another, or pass --overwrite (overwrite=True)", str(path)
            )
        created = [folder for folder in (target, *target.parents) if not folder.exists()]
        (draft / "new").mkdir(parents=True)
        try:
            yield draft / "new"
            for name in entries:
                if os.path.lexists(target / name):
                    (target / name).rename(draft / name)
            for made in list((draft / "new").iterdir()):
                made.rename(target / made.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            for folder in created:
                if not any(folder.iterdir()):
                    folder.rmdir()


def protect(inputs: Iterable[object], *outputs: PathLike | None) -> None:
    """Refuse, before any work, outputs that would replace an input or each other, or that have no folder."""
    taken = {Path(path).resolve() for path in inputs if isinstance(path, str | os.PathLike) and os.path.lexists(path)}
    for output in filter(None, outputs):
        path = Path(output).resolve()
        if path in taken:
            raise InputError("the command already reads or writes this file; give the output another name", str(output))
        if not path.parent.is_dir() or path.is_dir():
            raise InputError("this is a folder" if path.is_dir() else "its folder does not exist", str(output))
        taken.add(path)
