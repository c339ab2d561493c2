"""Plan files as planners write them: an action a line, with comments, step numbers and durations allowed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.files import PathLike, require_utf8, write_atomically
from plansight.grammar.names import format_name, split_name, split_names

_COMMENT = re.compile(r"(;|(?<!\S)#).*")
# These two see single spaces only. Before an action: "step 3: ", "0.001: ", "3. ", "3 " or a bullet.
_BEFORE = re.compile(r"(?:step )?(\d+(?:\.\d+)?)(?: ?[:.)]| (?=\()) ?|[-*•] ", re.IGNORECASE)
# After it: "[1.000]", "(1)", or "[D:1.00; C:0.10]", of which the comment takes half.
_AFTER = re.compile(r"\[ ?(?:D:)?[\d.]+ ?\]?$| \([\d.]+\)$")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")


class Entry(NamedTuple):
    """One line of a plan or a log. No words stand for an action that could not be made out."""

    words: tuple[str, ...]
    line: int | None = None


def parse_plan(text: str, path: PathLike) -> list[Entry]:
    steps, latest = [], 0.0
    for number, written in enumerate(require_utf8(_COMMENT.sub("", text), str(path)).split("\n"), 1):
        line = _AFTER.sub("", " ".join(written.split()))
        before = _BEFORE.match(line)
        moment = float(before[1]) if before and before[1] else latest
        line = line[before.end() :] if before else line
        place = (str(path), number, 1, "  " + written.strip()[:160])
        if moment < latest:
            raise InputError(f"step {moment:g} comes after step {latest:g}; put one plan's steps in order", *place)
        if line.count("(") != line.count(")"):
            raise InputError("the parentheses do not match; write an action a line", *place)
        steps += [Entry(words, number) for words in map(split_name, _names(line)) if words]
        latest = moment
    return steps


def _names(line: str) -> list[str]:
    """A line is one action, several in parentheses, or part of a list that JSON or Python printed."""
    line = line.strip("[], ")
    if line.startswith(('"', "'")) and (quoted := _QUOTED.findall(line)):
        return [name for _, name in quoted]
    return split_names(line) if line.count("(") > 1 else [line]


def write_plan(model: Model, actions: Iterable[str | None], path: PathLike) -> None:
    """In the IPC format and the user's spelling. None, a gap that no action bridges, becomes a comment."""
    written = model.as_written(model.actions)
    with write_atomically(path) as file:
        for action in actions:
            if action is None:
                file.write("; the states before and after this line are not connected\n")
            else:
                file.write(format_name(written.words(model.actions.index(action))) + "\n")
