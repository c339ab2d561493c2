"""Writing files and folders so that none is ever left half written."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from plansight.errors import InputError
from plansight.files.paths import PathLike, as_path, os_errors, protect_folder


@contextmanager
def write_atomically(path: PathLike, mode: str = "w") -> Iterator[IO[Any]]:
    """Write beside `path` and rename when done: readers see the old file or the whole new one."""
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "errors": "replace", "newline": "\n"}
    with os_errors(path, "write"):
        if Path(path).exists() and not Path(path).is_file():  # A pipe or a device must not be replaced.
            with Path(path).open(mode, **text) as file:
                yield file
            return
        target = Path(os.path.realpath(path))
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
def draft_folder(path: PathLike, entries: Collection[str], overwrite: bool, mark: str = "*") -> Iterator[Path]:
    """A scratch folder, whose contents move into `path` when all has gone well.

    `path` must be new or empty. With `overwrite`, those of `entries` that it holds are replaced, and all else is kept.
    A match of the pattern `mark` shows that they are an earlier run's, and not a `test` folder of the user's own.
    It leaves first and comes last, so a folder that a kill left incomplete has none, and `overwrite` mends it.
    """
    import shutil

    target = as_path(path).resolve()
    draft = target / f".plansight-{os.urandom(6).hex()}.part"
    with os_errors(path, "write"):
        protect_folder((), path)
        is_ours = any(target.glob(mark)) or any(target.glob(f".plansight-*.part/new/{mark}"))
        if (held := [name for name in entries if os.path.lexists(target / name)]) and not is_ours:
            raise InputError(
                f"its '{held[0]}' would be replaced, but is not from an earlier run; choose another folder", str(path)
            )
        if not overwrite and target.exists() and any(not p.name.startswith(".plansight-") for p in target.iterdir()):
            raise InputError(
                "this folder is not empty; choose another, or pass --overwrite (overwrite=True)", str(path)
            )
        created = [folder for folder in (target, *target.parents) if not folder.exists()]
        (draft / "new").mkdir(parents=True)
        try:
            yield draft / "new"
            _exchange(target, draft, entries, mark.split("/")[0])
            for stale in target.glob(".plansight-*.part"):  # Left by runs that were killed.
                shutil.rmtree(stale, ignore_errors=True)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
            for folder in created:
                if not any(folder.iterdir()):
                    folder.rmdir()


def _exchange(target: Path, draft: Path, entries: Collection[str], mark: str) -> None:
    """All that is old leaves before anything new comes, and if that is cut short, the old is put back."""
    old = sorted((target / name for name in entries), key=lambda path: not path.match(mark))
    new = sorted((draft / "new").iterdir(), key=lambda path: path.match(mark))
    moves = [(path, draft / f"old-{path.name}") for path in old if os.path.lexists(path)]
    moves += [(path, target / path.name) for path in new]
    try:
        for source, destination in moves:
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(moves):
            if os.path.lexists(destination) and not os.path.lexists(source):
                destination.rename(source)
        raise
