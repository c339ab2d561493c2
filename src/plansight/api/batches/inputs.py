"""Listing the inputs of a batch."""

import glob
import os
from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Any, TypeGuard, TypeVar, cast

from plansight.errors import InputError
from plansight.files import PathLike, as_path, natural, read_utf8
from plansight.runtime.vision import IMAGE_SUFFIXES

_V = TypeVar("_V", bound=Callable[..., Any])

ANIMATED = (".gif", ".webp", ".avif", ".tif", ".tiff")


def batchable(verb: _V) -> _V:
    """Given the options that only `batch` has, as its command may be, a verb hands its files over to that."""
    theirs = {"out", "scheduler", "jobs"} - set(verb.__kwdefaults__ or ())

    @wraps(verb)
    def choose(model: Any, observations: Any = None, **options: Any) -> Any:
        options = {name: value for name, value in options.items() if value is not None or name not in theirs}
        if theirs.isdisjoint(options):
            return verb(model, observations, **options)
        files = [] if observations is None else listed(observations)
        if not files or not all(map(is_path, files)) or not any(map(os.path.lexists, files)):
            raise InputError("out, scheduler and jobs are for files, and these are none; ps.batch takes any inputs")
        return import_module("plansight.api.batches.verbs").batch(verb.__name__, model, files, **options)

    return cast(_V, choose)


def is_path(given: object) -> TypeGuard[PathLike]:
    return isinstance(given, str | os.PathLike)


def is_pattern(given: object) -> bool:
    return is_path(given) and glob.has_magic(os.fspath(given)) and not os.path.lexists(as_path(given))


def listed(given: Any) -> list[Any]:
    """Patterns give way to their matches, in natural order. A folder is one input, of pictures."""
    given = [given] if is_path(given) else given
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f"the inputs of a batch are a list or a pattern, not a {type(given).__name__}")
    found: list[Any] = []
    for each in given:
        found += _matches(os.fspath(each)) if is_pattern(each) else [each]
    if not found:
        raise InputError("there are no inputs")
    suffixes = [as_path(each).suffix.lower() if is_path(each) else "" for each in found]
    if len(found) > 1 and all(suffix in IMAGE_SUFFIXES and suffix not in ANIMATED for suffix in suffixes):
        raise InputError(f"each picture would be a sequence by itself; give their folder, {Path(found[0]).parent}")
    return found


def read_list(path: PathLike) -> list[str]:
    """A path or a pattern a line. They start from the working folder, or else all from the list's own."""
    lines = (line.strip().strip('"') for line in read_utf8(path).split("\n"))
    if not (paths := [str(Path(line).expanduser()) for line in lines if line and not line.startswith("#")]):
        raise InputError("this list is empty; give a path a line", str(path))
    beside = [str(Path(path).parent / each) for each in paths]
    here, there = (sum(map(_exists, each[:100])) for each in (paths, beside))
    return beside if there > here else paths


def _exists(path: str) -> bool:
    return os.path.lexists(path) or any(glob.iglob(path, recursive=True))  # noqa: PTH207


def _matches(pattern: str) -> list[str]:
    if not (paths := glob.glob(pattern, recursive=True)):  # noqa: PTH207  # Path.glob takes no absolute pattern.
        raise InputError("no file matches this pattern", pattern)
    return sorted(paths, key=lambda path: [natural(Path(part)) for part in Path(path).parts])
