"""unified-planning allows any text as a name, and tells letter cases apart. Our names are words in lower case.

The names that the conversion makes up are in square brackets, which no converted name has.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from plansight.grammar.names import Unique

RENAMED = "renamed "  # Before a kind, in `spellings`: the names that changed in more than their case.
_RESERVED = {
    "types": ("object",),
    "objects": (),
    "predicates": ("and", "or", "not", "imply", "exists", "forall", "when", "="),
    "actions": ("and",),
    "methods": (),
}
_ODD = re.compile(r"[^\w.+=<>*/@!$%^~-]|^-|-$|-(?=>)")


def word(name: str) -> str:
    """
    >>> word("Living Room (2)")
    'living_room__2_'
    """
    return _ODD.sub("_", name.lower()) or "_"


def constant_word(value: bool | int) -> str:
    """Truth values and whole numbers become objects. In PDDL, a name cannot start with a dash."""
    return str(value).lower().replace("-", "minus")


def constant_of(word: str) -> bool | int:
    return word == "true" if word in ("true", "false") else int(word.replace("minus", "-"))


class Rewording:
    """Turns `At(Living Room)`, as unified-planning and s3e print it, into `At(living_room)`. All else stays."""

    def __init__(self, spellings: Mapping[str, Mapping[str, str]]) -> None:
        def renamed(kind: str) -> dict[str, str]:
            return {name: ours for ours, name in spellings.get(RENAMED + kind, {}).items()}

        self._heads, self._objects = renamed("actions") | renamed("predicates"), renamed("objects")
        self._places = re.compile(
            rf"^({_any_of(self._heads)})(?=\(|$)|(?:(?<=[(,])|(?<=, ))({_any_of(self._objects)})(?=[,)])"
        )

    def __bool__(self) -> bool:
        return bool(self._heads or self._objects)

    def __call__(self, text: str) -> str:
        if not self or text.startswith("("):
            return text
        return self._places.sub(lambda at: (self._heads if at.lastindex == 1 else self._objects)[at[0]], text)


def _any_of(names: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"


class Names:
    """`tables` has, for each kind of name, our word for theirs."""

    def __init__(self, tables: Mapping[str, Mapping[str, str]]) -> None:
        self.tables = tables

    @classmethod
    def of_problem(cls, problem: Any) -> "Names":
        things = {
            "types": problem.user_types,
            "objects": problem.all_objects,
            "predicates": problem.fluents,
            "actions": [*problem.actions, *getattr(problem, "tasks", ())],
            "methods": getattr(problem, "methods", ()),
        }
        return cls({kind: _words([thing.name for thing in things[kind]], _RESERVED[kind]) for kind in things})

    @classmethod
    def of_spellings(cls, spellings: Mapping[str, Mapping[str, str]]) -> "Names":
        """From what a compiled model keeps."""
        merged = {kind: {**spellings.get(kind, {}), **spellings.get(RENAMED + kind, {})} for kind in _RESERVED}
        return cls({kind: {name: ours for ours, name in table.items()} for kind, table in merged.items()})

    def ours(self, kind: str, name: str) -> str:
        return self.tables[kind].get(name) or name.lower()

    def theirs(self, kind: str, word: str) -> str:
        return self._reversed[kind].get(word, word)

    def of_constant(self, node: Any) -> str:
        value = node.constant_value()
        return self.ours("objects", value.name) if node.is_object_exp() else constant_word(value)

    def spellings(self) -> dict[str, dict[str, str]]:
        """Plan files get only the spellings that read back as our names."""
        found: dict[str, dict[str, str]] = {kind: {} for kind in self.tables}
        for kind, table in self.tables.items():
            for name, ours in table.items():
                if name != ours:
                    found.setdefault(kind if name.lower() == ours else RENAMED + kind, {})[ours] = name
        return found

    @cached_property
    def _reversed(self) -> dict[str, dict[str, str]]:
        return {kind: {ours: name for name, ours in table.items()} for kind, table in self.tables.items()}


def _words(names: list[str], reserved: Iterable[str]) -> dict[str, str]:
    """Names that would be the same all get a number, so that none can be taken for another."""
    words = {name: word(name) for name in names}
    counts = Counter([*words.values(), *reserved])
    unique = Unique(counts)
    return words | {name: unique(words[name]) for name in sorted(n for n in words if counts[words[n]] > 1)}
