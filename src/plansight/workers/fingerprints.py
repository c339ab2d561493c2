"""Telling whether what an earlier run stored is the answer to the same question."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import Any

import numpy as np

from plansight.compiler.model import Model
from plansight.files import os_errors
from plansight.limits import set_limits
from plansight.release import __version__
from plansight.workers.parcels import Carried, files_in, pack_whole


def fingerprint(*values: Any) -> str:
    """The same in every process. Files count by their contents, and users' functions by their code and what it uses.

    What cannot be looked into, such as a pipe or an open session, is never taken for the same.
    """
    digest = hashlib.sha256()
    for piece in _pieces(values):
        view = memoryview(piece.encode(errors="backslashreplace") if isinstance(piece, str) else piece)
        digest.update(view.nbytes.to_bytes(8))
        digest.update(view)
    return digest.hexdigest()[:32]


def of_job(*values: Any) -> str:
    """The release counts, and so do the limits, since they decide when an answer is approximate."""
    return fingerprint(__version__, set_limits(), *values)


def _pieces(value: Any) -> Iterator[Any]:
    yield type(value).__name__
    if isinstance(value, str | int | float | np.generic | None):
        yield repr(value)
    elif isinstance(value, Carried):
        yield from _contents(Path(value))
    elif type(value) is np.ndarray and value.dtype.kind in "biuf":
        yield from (f"{value.dtype}{value.shape}", value.ravel().view(np.uint8))
    elif isinstance(value, Model):
        names = [(table.heads, table.objects, table.rows) for table in (value.atoms, value.actions)]
        spelt: Any = sorted((kind, sorted(words.items())) for kind, words in value.origin.spellings.items())
        yield from _pieces((value.origin._replace(spellings=spelt), names, value.tables, value.grounded.hierarchy))
        yield from _pieces((value.max_states, value.built_graph is None))  # They choose the method.
    elif isinstance(value, Set):
        yield from (str(len(value)), *sorted(map(fingerprint, value)))
    elif isinstance(value, Mapping | list | tuple):
        yield str(len(value))
        for part in value.items() if isinstance(value, Mapping) else value:
            yield from _pieces(part)
    else:
        try:
            yield pack_whole(value)
        except Exception:
            yield os.urandom(16)


def _contents(path: Path) -> Iterator[Any]:
    """The suffix says how a file is read. Its name and its date do not matter."""
    with os_errors(path, "read"):
        yield path.suffix if path.is_file() or path.is_dir() else os.urandom(16)
        for file in files_in(path):
            with file.open("rb") as opened:
                yield from (file.relative_to(path).as_posix(), hashlib.file_digest(opened, "sha256").digest())
