"""What travels to a worker: values, users' functions, and to a cluster files too, since it may share no disk."""

import io
import os
import pickle
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from plansight.errors import InputError, PlansightError
from plansight.files import PathLike, os_errors
from plansight.support import plugins

DEPTH = 4  # Nothing that Plansight reads or writes lies deeper in a folder, and links may go round in circles.

_registering = threading.Lock()


def files_in(path: Path, depth: int = DEPTH) -> Iterator[Path]:
    """The file itself, or those in a folder that are not hidden, in order."""
    if path.is_file():
        yield path
    elif depth and path.is_dir():
        for entry in sorted(path.iterdir()):
            if not entry.name.startswith("."):
                yield from files_in(entry, depth - 1)


def read_tree(path: Path) -> dict[str, bytes]:
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in files_in(path)}


def write_tree(path: Path, files: Mapping[str, bytes]) -> None:
    for folder in {(path / name).parent for name in files}:
        folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (path / name).write_bytes(content)


def scratch_folder() -> str:
    """On a Dask worker, in the folder that Dask clears even if the worker is killed."""
    import tempfile

    from distributed import get_worker

    return tempfile.mkdtemp(prefix="plansight-", dir=get_worker().local_directory)


class Carried:
    """A file or folder that a job reads. Its contents count in a fingerprint, and if `far` they go to the worker."""

    def __init__(self, path: PathLike, far: bool) -> None:
        self.name = self.path = os.fspath(path)
        self._far = far

    def __fspath__(self) -> str:
        return self.path

    def __reduce__(self) -> tuple[Any, ...]:
        if not self._far:
            return Carried, (self.path, False)
        with os_errors(self.path, "read"):
            Path(self.path).stat()
            return _Copy, (self.name, Path(self.path).is_dir(), read_tree(Path(self.path)))

    def rename(self, error: PlansightError) -> None:
        """Make an error name the user's file, and not a worker's copy."""
        if isinstance(error, InputError) and error.file:
            error.file = error.file.replace(self.path, self.name)
        error.args = (str(error.args[0]).replace(self.path, self.name),)


class _Copy(Carried):
    """On a worker's own disk, for as long as it is in use."""

    def __init__(self, name: str, is_folder: bool, files: Mapping[str, bytes]) -> None:
        import shutil
        import weakref

        weakref.finalize(self, shutil.rmtree, scratch := scratch_folder(), ignore_errors=True)
        path = Path(scratch, "input" if is_folder else Path(name).name)
        self.name, self.path, self._far = name, str(path), True
        if is_folder:
            path.mkdir()
        write_tree(path, files)


def pack(value: Any) -> bytes:
    """Users' functions go with their code, as a worker may lack their files. Those that hold what cannot be sent, such
    as an open session, go by name, and the worker imports them."""
    import cloudpickle

    class ByName(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, given: Any) -> Any:
            if isinstance(given, FunctionType) and given in plugins.REFERENCES:
                return plugins.import_function, (plugins.REFERENCES[given],)
            return super().reducer_override(given)

    try:
        return pack_whole(value)
    except InputError:
        raise
    except Exception:
        try:
            ByName(buffer := io.BytesIO()).dump(value)
        except Exception as error:
            advice = "name your function as module:name, so that each worker imports it, or pass --jobs 1 (jobs=1)"
            raise InputError(f"this job cannot be sent to a worker ({error}); {advice}") from None
    return buffer.getvalue()


def pack_whole(value: Any) -> bytes:
    """With the code of all that is not installed."""
    import cloudpickle

    with _users_modules_by_value():
        packed: bytes = cloudpickle.dumps(value)
    return packed


def pack_item(item: Any) -> bytes:
    """Items are data, and too many to look through the modules for each. One that cannot be sent goes as its error."""
    try:
        return pickle.dumps(item, pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        return pickle.dumps(error if isinstance(error, InputError) else InputError(f"this cannot be sent: {error}"))


def unpack(packed: bytes) -> Any:
    """Only ever what `pack` made in this run: no file is unpickled."""
    if isinstance(value := pickle.loads(packed), InputError):
        raise value
    return value


@contextmanager
def _users_modules_by_value() -> Iterator[None]:
    import cloudpickle

    with _registering:
        theirs = {"__main__", *cloudpickle.list_registry_pickle_by_value()}
        modules = [
            module
            for name, module in list(sys.modules.items())
            if name not in theirs and name.partition(".")[0] != "plansight" and _is_users(name, module)
        ]
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        try:
            yield
        finally:
            for module in modules:
                cloudpickle.unregister_pickle_by_value(module)


def _is_users(name: str, module: object) -> bool:
    about = getattr(module, "__dict__", {})  # Not getattr(module, "__file__"), which wakes lazy modules.
    file = about.get("__file__")
    written = about.get("__name__") == name and isinstance(file, str) and file.endswith(".py")
    return written and not str(file).startswith(_installed())


@cache
def _installed() -> tuple[str, ...]:
    folders = [entry for entry in sys.path if entry.endswith(("site-packages", "dist-packages"))]
    return str(Path(os.__file__).parent), *folders
