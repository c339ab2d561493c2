"""The archives of the goal recognition benchmark (Ramírez and Geffner; Pereira and Meneguzzi), read in memory."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zlib
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from plansight import limits
from plansight.errors import InputError
from plansight.files import PathLike, os_errors, require_utf8
from plansight.grammar.sexpr import Source
from plansight.runtime.evidence.plan_file import Entry, parse_plan

MEMBERS = ("domain.pddl", "template.pddl", "hyps.dat", "obs.dat")  # The answer, in real_hyp.dat, is never read.
_OPENERS: dict[bytes, Any] = {b"BZh": bz2.open, b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = tarfile.TarError, EOFError, zlib.error, lzma.LZMAError, RuntimeError, ValueError, IndexError, OverflowError


class Archive(NamedTuple):
    domain: Source
    problem: Source  # With an empty goal.
    goals: str
    log: list[Entry]


def read_archive(path: PathLike) -> Archive:
    texts = read_members(path, MEMBERS)
    domain, template, goals, log = (texts[name] for name in MEMBERS)
    problem = re.sub("<HYPOTHESIS>", "(and)       ", template, flags=re.IGNORECASE)  # As long, to keep the columns.
    return Archive(
        Source(domain, f"{path}/domain.pddl"),
        Source(problem, f"{path}/template.pddl"),
        require_utf8(goals, f"{path}/hyps.dat"),
        parse_plan(log, f"{path}/obs.dat"),
    )


def read_members(path: PathLike, names: tuple[str, ...]) -> dict[str, str]:
    """The files with these names, in whatever folder of the archive."""
    texts = {}
    with os_errors(path, "read"):
        try:
            with tarfile.open(fileobj=_unpacked(path), mode="r:") as archive:
                for count, member in enumerate(archive, 1):
                    limits.ARCHIVE_FILES.check(count, path)
                    name = PurePosixPath(member.name).name.lower()
                    if name in texts:
                        raise InputError(f"it holds {name} twice; give an archive for each problem", str(path))
                    if name in names and member.isfile() and (file := archive.extractfile(member)):
                        limits.MODEL_BYTES.check(member.size, f"{path}/{name}")  # A sparse file is larger inside.
                        texts[name] = re.sub(r"\r\n?", "\n", file.read().decode("utf-8-sig", "replace"))
        except InputError:
            raise
        except _DAMAGE:
            raise InputError("this is not a whole tar archive", str(path)) from None
    if missing := [name for name in names if name not in texts]:
        raise InputError(f"a benchmark archive holds {', '.join(names)}, but this has no {missing[0]}", str(path))
    return texts


def _unpacked(path: PathLike) -> io.BytesIO:
    """tarfile would unpack a name of any length before its size could be checked."""
    unpacked = io.BytesIO()
    with Path(path).open("rb") as packed:
        start = packed.peek(6)
        file = next((opener(packed) for magic, opener in _OPENERS.items() if start.startswith(magic)), packed)
        while part := file.read(2**20):
            limits.MODEL_BYTES.check(unpacked.tell() + unpacked.write(part), f"{path}, once unpacked,")
    unpacked.seek(0)
    return unpacked
