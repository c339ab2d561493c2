"""S-expressions: text to nested lists of lower-case words that can say where they stood."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING, Any

from plansight import limits
from plansight.errors import InputError
from plansight.files import PathLike, read_text, require_utf8

if TYPE_CHECKING:
    import pyparsing

_COMMENT = re.compile(r";[^\r\n]*")
_TOKEN = re.compile(r"[()]|\?[^\s()?]*|[^\s()?]+")
_FLAT = re.compile(r"\(([^()]*+)\)")  # (on a b)
_WRAPPED = re.compile(r"\(([^()]*+)\(([^()]*+)\)([^()]*+)\)")  # (not (on a b)), (= (length a b) 3)


class Node(list[Any]):
    """A parenthesised list of words and nodes. `offset` is where it opens."""

    __slots__ = ("offset",)
    offset: int

    @property
    def head(self) -> str:
        """The first word, or "" if there is none."""
        return self[0] if self and isinstance(self[0], str) else ""


def _words(text: str) -> list[str]:
    return text.lower().replace("?", " ?").split()


def _node(text: str, offset: int) -> Node:
    node = Node(_words(text))
    node.offset = offset
    return node


@cache
def _grammar() -> "pyparsing.ParserElement":
    """Runs of shallow lists are single elements, so a megabyte of facts costs pyparsing one step.

    Nesting is left to a stack: a recursive `Forward` would reach Python's recursion limit at about 80 levels.
    """
    import pyparsing as pp

    pieces = {  # Unless a possessive group is atomic too, early Python 3.11 keeps part of its last, failed turn.
        "flat": rf"(?>{_FLAT.pattern}\s*+)++",
        "wrapped": rf"(?>{_WRAPPED.pattern}\s*+)++",
        "opening": r"\([^()]*+",
        "closing": r"\)",
        "words": r"[^()]++",
    }
    either = "|".join(f"(?P<{name}>{pattern})" for name, pattern in pieces.items())  # `MatchFirst` raises at each miss.
    return pp.Regex(either, as_match=True).parse_with_tabs()


class Source:
    """The text of one file, which parses itself and makes errors that point into it."""

    def __init__(self, text: str, file: str) -> None:
        limits.MODEL_BYTES.check(len(text), file)
        self.text = text = text.removeprefix("\ufeff")
        self.file = file
        # Blanking comments, rather than cutting them, keeps every offset.
        self._code = require_utf8(_COMMENT.sub(lambda comment: " " * len(comment[0]), text), file)

    @classmethod
    def read(cls, path: PathLike) -> "Source":
        return cls(read_text(path, limits.MODEL_BYTES), str(path))

    def parse(self) -> Node:
        """The list of everything at the top level."""
        code = self._code
        stack = [_node("", -1)]
        # The pieces cover every character. Taking them one at a time refuses deep nesting without reading on.
        for (piece,), _, _ in _grammar().scan_string(code):
            top, (start, end) = stack[-1], piece.span()
            match piece.lastgroup:
                case "flat":
                    top += [_node(found[1], found.start()) for found in _FLAT.finditer(code, start, end)]
                case "wrapped":
                    for found in _WRAPPED.finditer(code, start, end):
                        outer = _node(found[1], found.start())
                        outer += [_node(found[2], found.start(2) - 1), *_words(found[3])]
                        top.append(outer)
                case "opening":
                    stack.append(_node(piece[0][1:], start))
                    top.append(stack[-1])
                    if len(stack) > limits.NESTING.value:
                        raise limits.NESTING.error(f"{self.file}:{self._line(start)}: this list")
                case "closing":
                    if len(stack) == 1:
                        raise self._closed_early(top) or self.error_at(start, "this ')' closes nothing")
                    stack.pop()
                case _:
                    top += _words(piece[0])
        if len(stack) > 1:
            raise self._unclosed(stack)
        return stack[0]

    def spellings(self, node: Node, count: int) -> dict[str, str]:
        """How the names among the first `count` items of `node` were written, if not in lower case."""
        words = [item[0] for item in islice(self._items(node), count)]
        # What follows a '-' is a type, which may share its name with an object.
        return {word.lower(): word for last, word in pairwise(["", *words]) if word != word.lower() and last != "-"}

    def error(self, message: str, node: Node, index: int | None = None) -> InputError:
        """An error that points at `node`, or at its item `index`."""
        return self.error_at(self._offset(node, index), message)

    def error_at(self, offset: int, message: str) -> InputError:
        start = self.text.rfind("\n", 0, offset) + 1
        shown = max(start, offset - 80)  # Generated files may be one enormous line.
        line = self.text[shown : offset + 80].split("\n")[0].replace("\t", " ").rstrip()
        excerpt = f"  {line}\n  {' ' * (offset - shown)}^" if line else None
        return InputError(message, self.file, self._line(offset), offset - start + 1, excerpt)

    def _line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def _offset(self, node: Node, index: int | None = None) -> int:
        items = [] if index is None else list(self._items(node))[index:]
        return items[0].start() if items else max(node.offset, 0)

    def _items(self, node: Node) -> Iterator[re.Match[str]]:
        """The first token of each item of `node`. Words keep no offsets, so this scans for them again."""
        depth = 0
        for token in _TOKEN.finditer(self._code, node.offset + 1):
            if token[0] == ")":
                if depth == 0:
                    return
                depth -= 1
                continue
            if depth == 0:
                yield token
            depth += token[0] == "("

    def _unclosed(self, stack: list[Node]) -> InputError:
        """A missing ')' shows only at the end of the file; the first keyword that sits too deep betrays the place."""
        for section in stack[1]:
            if isinstance(section, Node) and (found := _misplaced_keyword(section, inside=False)):
                line = self._line(self._offset(*found))
                return self.error(f"{_title(section)} is not closed: a ')' is missing before line {line}", section)
        node = stack[min(2, len(stack) - 1)]
        last = node[-1] if len(stack) == 2 and node else None
        where = f", or inside {_title(last)} on line {self._line(last.offset)}" if isinstance(last, Node) else ""
        return self.error(f"{_title(node)} is not closed: a ')' is missing at the end of the file{where}", node)

    def _closed_early(self, top: Node) -> InputError | None:
        """An extra ')' inside a section throws the rest of that section out beside it."""
        if not (top and isinstance(top[0], Node) and top[0].head == "define"):
            return None
        items = [*top[0][2:], *top[1:]]
        for section, following in pairwise(items):
            if isinstance(section, Node) and not (isinstance(following, Node) and following.head.startswith(":")):
                return self.error(f"{_title(section)} closes too early: it has a ')' too many", section)
        if len(top) > 1 and isinstance(top[0][-1], Node):
            return self.error(f"{_title(top[0][-1])} has a ')' too many, which ends the definition", top[0][-1])
        return None


def _misplaced_keyword(node: Node, inside: bool) -> tuple[Node, int] | None:
    for index, item in enumerate(node):
        if isinstance(item, Node):
            if found := _misplaced_keyword(item, inside=True):
                return found
        elif inside and item.startswith(":"):
            return node, index
    return None


def _title(node: Node) -> str:
    """`(:action take ...)`"""
    return "(" + " ".join([*(word for word in node[:2] if isinstance(word, str)), "..."]) + ")"
