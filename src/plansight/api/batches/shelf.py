"""The folder in which a batch keeps its results, a JSON file for each input."""

import json
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from plansight.api.batches.inputs import is_path
from plansight.errors import InputError
from plansight.files import PathLike, as_path, os_errors, protect_folder, write_atomically
from plansight.workers.outcomes import Outcome

FORMAT = "plansight-result"
RUNNING = ".plansight-running"
_OPENING = json.dumps({"format": FORMAT})[:-1].encode()


class Shelf:
    """`stored` has the outcomes that still hold, by input; each value is a function, which reads it again.
    `abandoned` says that the last run here died.

    Before any work, it refuses to replace an input, one of the files in `read`, or any file that is not a result.
    """

    def __init__(
        self, out: PathLike, key: str, names: Sequence[str | int], items: Sequence[Any], job: Any, read: Iterable[Any]
    ) -> None:
        from plansight.workers.fingerprints import fingerprint, of_job

        self._out, self._key, self._names, shared = as_path(out), key, names, of_job(job)
        self._files = [self._out / f"{name}.json" for name in _stems(names)]
        protect_folder([*names, *read], self._out, self._files)
        self.abandoned, self.stored = (self._out / RUNNING).exists(), dict[int, Outcome]()
        self._fingerprints: list[str] = []
        for number, item in enumerate(items):
            try:
                self._fingerprints.append(fingerprint(shared, item))
            except InputError:  # It cannot be read, and will be reported when its turn comes.
                self._fingerprints.append(os.urandom(16).hex())
            if outcome := self._recall(number):
                self.stored[number] = outcome._replace(value=partial(self._reread, number))

    def __enter__(self) -> None:
        with os_errors(self._out, "write"):
            for folder in {file.parent for file in self._files}:
                folder.mkdir(parents=True, exist_ok=True)
            (self._out / RUNNING).touch()

    def __exit__(self, *_: object) -> None:
        (self._out / RUNNING).unlink(missing_ok=True)

    def store(self, number: int, outcome: Outcome) -> Outcome:
        """A failure is not stored, so it is tried again. An old result in its place is kept under another name."""
        path = self._files[number]
        if outcome.error:
            with os_errors(path, "write"), suppress(FileNotFoundError):
                path.replace(f"{path}.outdated")
            return outcome
        about = {"format": FORMAT, "fingerprint": self._fingerprints[number], "input": self._names[number]}
        with write_atomically(path) as file:
            file.write(json.dumps(about | {"warnings": outcome.warnings, self._key: outcome.value}) + "\n")
        return outcome._replace(value=partial(self._reread, number))

    def _reread(self, number: int) -> Any:
        if (outcome := self._recall(number)) is None:
            raise InputError("this result was changed or deleted after the batch ran", str(self._files[number]))
        return outcome.value

    def _recall(self, number: int) -> Outcome | None:
        if not (path := self._files[number]).exists():
            return None
        with os_errors(path, "read"), path.open("rb") as file:
            if not _OPENING.startswith(opening := file.read(len(_OPENING))):  # A crash may have cut it short.
                raise InputError("this is not a result, but one would replace it; choose another --out", str(path))
            content = opening + file.read()
        try:
            stored = json.loads(content)
            if stored["fingerprint"] == self._fingerprints[number]:
                return Outcome(list(map(dict, stored[self._key])), None, tuple(stored["warnings"]))
            other, name = Path(stored["input"]), Path(str(self._names[number]))
            if not (other.exists() and name.exists()) or other.samefile(name):
                return None
        except (ValueError, LookupError, TypeError, RecursionError):
            return None
        raise InputError(f"this is the result of {other}, but {name} would replace it; choose another --out", str(path))


def without_results(given: list[Any], out: PathLike | None) -> list[Any]:
    """The pattern that found the inputs may now match their results too, or the folders that hold those."""
    if out is None or not (root := as_path(out).resolve()).is_dir():
        return given
    paths = (as_path(each).resolve() if is_path(each) else None for each in given)
    stale = (path is not None and path.is_relative_to(root) and _is_result(path) for path in paths)
    return [each for each, dropped in zip(given, stale, strict=True) if not dropped] or given


def _is_result(path: Path) -> bool:
    try:
        if path.is_dir():
            return all(each.name.startswith(".plansight-") or _is_result(each) for each in path.iterdir())
        if path.suffix not in (".json", ".outdated") or not path.is_file():
            return False
        with path.open("rb") as file:
            return file.read(len(_OPENING)) == _OPENING
    except OSError:  # It stays an input, and is reported as one.
        return False


def _stems(names: Sequence[str | int]) -> list[str]:
    """Each path from the folder that holds them all, so that `a/seen.csv` and `b/seen.csv` stay apart."""
    paths = {name: Path(os.path.abspath(name)) for name in names if isinstance(name, str)}  # noqa: PTH100
    common = os.path.commonpath([path.parent for path in paths.values()]) if paths else ""
    return [str(paths[name].relative_to(common)) if isinstance(name, str) else f"#{name}" for name in names]
