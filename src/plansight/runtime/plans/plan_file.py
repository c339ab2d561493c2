"""Plan files as planners write them: an action a line, with comments, step numbers and durations allowed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike, read_text, require_utf8, write_atomically
from plansight.grammar.names import format_name, split_name, split_names

_COMMENT = re.compile(r"(;|^[ \t]*#).*", re.MULTILINE)
# "step 3: ", "0.001: " or "3. " before the action; "[1.000]" or "(1)" after it.
_DECORATION = re.compile(r"^\s*(step\s+)?\d+(\.\d+)?\s*[:.)]\s*|\s*\[[^\]]*\]\s*$|\s+\(\d+(\.\d+)?\)\s*$", re.IGNORECASE)


class Step(NamedTuple):
    words: tuple[str, ...]
    line: int | None = None


def read_plan(path: PathLike) -> list[Step]:
    steps = []
    for number, line in enumerate(require_utf8(_COMMENT.sub("", read_text(path)), str(path)).split("\n"), 1):
        line = _DECORATION.sub("", line).strip()
        if line.count("(") != line.count(")"):
            raise InputError("the parentheses do not match; write an action a line", str(path), number, 1, "  " + line)
        names = split_names(line) if line.count("(") > 1 else [line.strip("\"'")]
        steps += [Step(words, number) for words in map(split_name, names) if words]
    return steps


def write_plan(model: Model, actions: Iterable[str | None], path: PathLike) -> None:
    """In the IPC format and the user's spelling. None, a gap that no action bridges, becomes a comment."""
    written = model.as_written(model.actions)
    with write_atomically(path) as file:
        for action in actions:
            if action is None:
                file.write("; the states before and after this line are not connected\n")
            else:
                file.write(format_name(written.words(model.actions.index(action))) + "\n")
