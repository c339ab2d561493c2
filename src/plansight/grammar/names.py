"""Ground names as people write them: `(on a b)`, `on(a,b)`, `on a,b` and `on a b` are one, in any letter case."""

import re
from collections.abc import Iterable
from typing import Any

_SEPARATORS = str.maketrans("(),", "   ")
_IN_LIST = re.compile(r"\([^()]*\)|[^\s(),;|&]+(?:\([^()]*\))?")


def split_name(text: str) -> tuple[str, ...]:
    """The head and the arguments.

    >>> split_name("On(A, b)")
    ('on', 'a', 'b')
    """
    return tuple(text.lower().translate(_SEPARATORS).split())


def format_name(words: Iterable[str]) -> str:
    return f"({' '.join(words)})"


def split_names(text: str) -> list[str]:
    """The names in one string that lists several. Without parentheses, `;`, `|` or `&` stand between them.

    >>> split_names("(on a b), clear(a) handempty")
    ['(on a b)', 'clear(a)', 'handempty']
    """
    text = re.sub(r"""[][{}"']""", " ", text)
    if "(" not in text:
        return [name.strip() for name in re.split(r"[;|&]", text) if name.strip()]
    return _IN_LIST.findall(re.sub(r"^\s*\(and\s*(\(.*\))\s*\)\s*$", r"\1", text, flags=re.IGNORECASE | re.DOTALL))


def list_names(given: Any) -> Iterable[Any]:
    """From a string that lists them, or a list. Anything else stands for one name, for the caller to refuse."""
    return split_names(given) if isinstance(given, str) else given if isinstance(given, Iterable) else [given]


def as_text(name: object) -> str:
    """A name may be given as its words: `("on", "a", "b")`."""
    return " ".join(map(str, name)) if isinstance(name, tuple | list) else str(name)


class Unique:
    """Hands out names, and numbers those that are taken.

    >>> list(map(Unique(["a"]), "abb"))
    ['a-1', 'b', 'b-1']
    """

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._counts = dict.fromkeys(taken, 0)

    def __call__(self, wanted: str) -> str:
        name = wanted
        while name in self._counts:
            self._counts[wanted] += 1
            name = f"{wanted}-{self._counts[wanted]}"
        self._counts[name] = 0
        return name
