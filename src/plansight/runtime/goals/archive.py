"""The archives of the goal recognition benchmark (Ramírez and Geffner; Pereira and Meneguzzi), read in memory."""

import lzma
import re
import tarfile
import zlib
from pathlib import PurePosixPath
from typing import NamedTuple

from plansight.errors import InputError, LimitError
from plansight.files import PathLike, os_errors, require_utf8
from plansight.grammar.sexpr import Source
from plansight.runtime.evidence.actions import Entry
from plansight.runtime.plans.plan_file import parse_plan

MEMBERS = ("domain.pddl", "template.pddl", "hyps.dat", "obs.dat")  # The answer, in real_hyp.dat, is never read.
MAX_BYTES, MAX_MEMBERS = 2**28, 1000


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
        [Entry(*step) for step in parse_plan(log, f"{path}/obs.dat")],
    )


def read_members(path: PathLike, names: tuple[str, ...]) -> dict[str, str]:
    """The files with these names, in whatever folder of the archive."""
    texts, size = {}, 0
    with os_errors(path, "read"):
        try:
            with tarfile.open(path) as archive:
                for count, member in enumerate(archive):
                    if (size := size + member.size) > MAX_BYTES or count >= MAX_MEMBERS:
                        raise LimitError(f"{path} is past the limit of {MAX_BYTES >> 20} MiB in {MAX_MEMBERS} files")
                    name = PurePosixPath(member.name).name.lower()
                    if name in texts:
                        raise InputError(f"it holds {name} twice; give an archive for each problem", str(path))
                    if name in names and member.isfile() and (file := archive.extractfile(member)):
                        texts[name] = re.sub(r"\r\n?", "\n", file.read().decode("utf-8-sig", "replace"))
        except (tarfile.TarError, EOFError, zlib.error, lzma.LZMAError):
            raise InputError("this is not a whole tar archive", str(path)) from None
    if missing := [name for name in names if name not in texts]:
        raise InputError(f"a benchmark archive holds {', '.join(names)}, but this has no {missing[0]}", str(path))
    return texts
