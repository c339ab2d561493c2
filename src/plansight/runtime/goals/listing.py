"""Candidate goals and their prior as users list them, before any name is looked up."""

import os
import re
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from plansight import limits
from plansight.errors import InputError, counted
from plansight.files import parse_json, read_utf8
from plansight.files.columns import find_columns
from plansight.grammar.names import format_name, split_name, split_names
from plansight.support.arrays import Floats

HEADINGS = ("goal", "goals", "hypothesis", "hypotheses", "candidates", "intent")
PRIORS = ("prior", "probability", "prob", "p", "weight")
NESTED = re.compile(r"\([^()]*\(")
_COMMENT = re.compile(r"(^\s*;|;(?!\s*(\(|[^\s(]+\())(?<=\);)|(?<=\s);(?!\s*\()|(?<!\S)#).*")
_NUMBERING = re.compile(r"^\s*(\d+\s*[.):,;\t]|[-*•]\s)")


class ListedGoal(NamedTuple):
    """One goal: a formula, or atoms in any spelling."""

    text: str
    file: str | None = None
    line: int | None = None


def list_goals(given: Any, predicates: Set[str]) -> list[ListedGoal]:
    """A file, or a list whose items are each a text or a list of atoms and formulas."""
    if isinstance(given, str) and "(" in given and not os.path.lexists(given):
        raise InputError(f"goals must be a file or a list of goals; for one goal, write [{given!r:.60}]")
    if isinstance(given, str | os.PathLike):
        return parse_goals(read_utf8(given), str(given), predicates)
    if isinstance(given, Mapping | Set) or not isinstance(given, Iterable):
        raise InputError(f"goals must be a file or a list of goals, not a {type(given).__name__}")
    return _checked([goal if isinstance(goal, ListedGoal) else ListedGoal(_text(goal)) for goal in given], None)


def parse_goals(text: str, file: str, predicates: Set[str]) -> list[ListedGoal]:
    """A JSON list, or a goal a line. A formula may run on until its parentheses close."""
    if isinstance(listed := _json(text, file, "goals"), list):
        return _checked([ListedGoal(_text(goal), file) for goal in listed], file)
    if isinstance(listed, dict):
        raise InputError("the goals must be a JSON list, which may stand under the key 'goals'", file)
    if tabled := _tabled(text, file, predicates):
        return _checked(tabled, file)
    goals: list[ListedGoal] = []
    parts: list[str] = []
    depth = 0
    for number, written in enumerate(text.split("\n"), 1):
        line = _COMMENT.sub("", written)
        if not parts and not line.strip(" \t\r,;\"'"):
            continue
        parts.append(line if parts else _NUMBERING.sub(lambda found: " " * len(found[0]), line))
        depth += line.count("(") - line.count(")")
        if depth < 0:
            raise InputError("this line has a ')' too many", file, number)
        if depth == 0:
            goals.append(ListedGoal("\n".join(parts), file, number - len(parts) + 1))
            parts = []
    if parts:
        raise InputError("a '(' of this goal is never closed", file, number - len(parts) + 1)
    while goals and _is_title(goals[0].text, predicates):
        del goals[0]
    return _checked(goals, file)


def atom_names(arities: Mapping[str, int], text: str) -> list[str]:
    """In `on a,b, clear c` a comma ends an atom only where a predicate follows."""
    if "(" in text:
        return split_names(text)
    names: list[str] = []
    for part in filter(split_name, (part for name in split_names(text) for part in re.split(r"[,\t]", name))):
        before = split_name(names[-1]) if names else ()
        if before and len(before) <= arities.get(before[0], 0):
            names[-1] += " " + part
        else:
            names.append(part)
    return names


def _tabled(text: str, file: str, predicates: Set[str]) -> list[ListedGoal] | None:
    """The column of goals in a table. Where atoms stand in other columns too, it is a list under a title."""
    headings = [name for name in HEADINGS if name not in predicates]
    table = find_columns(text, file, lambda names: sum(map(bool, names)) > 1 and {*names} & {*headings})
    if table is None or (column := table.find(headings)) is None:
        return None
    others = (cell for row in table.rows for at, cell in enumerate(row[: len(table.headings)]) if at != column)
    if any("(" in cell and not predicates.isdisjoint(split_name(cell)[:1]) for cell in others):
        return None
    return [ListedGoal(goal, file, line) for goal, line in table.filled(column)]


def list_prior(given: Any, n_goals: int) -> Floats:
    """A number for each goal listed: a list, a text such as `0.5,0.3,0.2`, or a file. They need not sum to one."""
    if given is None:
        return np.ones(n_goals)
    file = str(given) if isinstance(given, os.PathLike) or (isinstance(given, str) and os.path.lexists(given)) else None
    if file or isinstance(given, str):
        given = _numbers(read_utf8(file) if file else given, file)
    try:
        if isinstance(given, Mapping | Set):
            raise TypeError
        prior = np.array(list(given), float)
    except (TypeError, ValueError, OverflowError):
        raise InputError("the prior must be a list of numbers, one for each goal, in their order", file) from None
    if prior.shape != (n_goals,):
        raise InputError(f"the prior has {counted(prior.size, 'number')} for {counted(n_goals, 'goal')}", file)
    if not (np.isfinite(prior).all() and prior.min() >= 0 and prior.max() > 0):
        raise InputError("the prior's numbers must be finite and at least 0, and one must be positive", file)
    scaled: Floats = prior / prior.max()
    return scaled


def _json(text: str, file: str | None, key: str) -> Any:
    """The document, or in an object what stands under `key`. None if the text is not JSON."""
    try:
        document = parse_json(text, file)
    except InputError:
        if str(file).lower().endswith(".json"):
            raise
        return None
    return document.get(key, document) if isinstance(document, dict) else document


def _numbers(text: str, file: str | None) -> Any:
    if isinstance(document := _json(text, file, "prior"), dict | list):
        return document
    if table := file and find_columns(text, file, lambda names: sum(map(bool, names)) > 1 and {*names} & {*PRIORS}):
        text = "".join(f"{cell};\n" for cell, _ in table.filled(table.find(PRIORS) or 0))
    lines = [line.strip(" \t\r,;") for line in text.split("\n") if re.search(r"\d", line.partition("#")[0])]
    if len(lines) > 1 or ";" in text:  # Commas are not what parts the numbers, so they are decimal points.
        lines = [re.sub(r"(?<![\d.,])(\d+),(?=\d+(?![\d.,]))", r"\1.", line) for line in lines]
    words = re.findall(r"""[^\s,;"']+""", "\n".join(line.partition("#")[0] for line in lines))
    try:
        return [float(word.removesuffix("%")) / (100 if word.endswith("%") else 1) for word in words or [text]]
    except ValueError:
        fault = "this must hold numbers alone" if file else f"the prior '{text:.60}' is no file or list of numbers"
        raise InputError(f"{fault}: give one for each goal, such as 0.5,0.3,0.2", file) from None


def _text(goal: Any) -> str:
    if isinstance(goal, str):
        return goal
    if isinstance(goal, Mapping) or not isinstance(goal, Iterable):
        raise InputError(f"a goal is a formula or a list of atoms such as '(on a b)', and {goal!r:.60} is not one")
    parts = [" ".join(map(str, part)) if isinstance(part, tuple | list) else str(part) for part in goal]
    return " ".join(part if "(" in part else format_name(split_name(part)) for part in parts)


def _is_title(text: str, predicates: Set[str]) -> bool:
    """Words of which none is a predicate, and that are a known heading or a phrase."""
    words = [word.strip(":") for name in split_names(text) for word in split_name(name)]
    return "(" not in text and predicates.isdisjoint(words) and not set(words).isdisjoint(HEADINGS)


def _checked(goals: list[ListedGoal], file: str | None) -> list[ListedGoal]:
    if not goals:
        raise InputError("there are no goals here; list the candidates, a formula or a list of atoms each", file)
    limits.GOALS.check(len(goals), file or "the list of goals")
    return goals
