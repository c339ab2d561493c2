"""What the commands print. Results go to standard output, and all else to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

import click

from plansight.errors import InputError

# Names come from users' files, and must not be able to drive the terminal.
_PRINTABLE = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160), *range(0xD800, 0xE000)], "\ufffd")


def say(text: str) -> None:
    _print(text.translate(_PRINTABLE))


def _print(text: str) -> None:
    try:
        click.echo(text)
    except BrokenPipeError:  # The reader has had enough, as `head` does, and Click ends quietly.
        raise
    except OSError as error:
        with suppress(OSError):
            sys.stdout.close()  # Or Python would try again at exit, and change the status.
        raise InputError(f"cannot write the results: {error.strerror or error}", "standard output") from None


def say_lines(lines: Iterable[str]) -> None:
    remaining = iter(lines)
    while batch := list(islice(remaining, 4096)):
        say("\n".join(batch))


def say_each(found: Any, describe: Callable[[Any], Iterable[str]]) -> None:
    """A result, or a list of them for several sequences."""
    if not isinstance(found, list):
        return say_lines(describe(found))
    for number, each in enumerate(found):
        say_lines([f"Sequence {number}", *describe(each), ""])


def say_json_each(found: Any, plural: str, **more: Any) -> None:
    """A result, or a list of them for several sequences, under the key `plural`."""
    whole = {plural: [each.to_dict() for each in found]} if isinstance(found, list) else found.to_dict()
    say_json(whole | more)


def span(start: int, end: int) -> str:
    """Frames as people count them, with the last included."""
    return f"{start}-{end - 1}" if end - start > 1 else str(start)


def note(text: str) -> None:
    click.echo(text.translate(_PRINTABLE), err=True)


def say_json(value: dict[str, Any]) -> None:
    _print(json.dumps(value, allow_nan=False))


@contextmanager
def resumable(advice: str | None = None) -> Iterator[None]:
    """On Ctrl-C, say how to go on."""
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt(advice or "run the same command to go on") from None


def tree_lines(tree: Any, limit: int = 60) -> list[str]:
    """A parse tree, a node a line. What is not finished is marked."""
    lines, stack = list[str](), [(tree, 0)]
    while stack and len(lines) < limit:
        node, depth = stack.pop()
        notes = [node["method"], node["status"] if node["status"] != "finished" else None]
        lines.append("  " * depth + "  ".join([node["task"], *(f"[{note}]" for note in notes if note)]))
        stack += [(child, depth + 1) for child in reversed(node["children"])]
    return lines + ["..."] * bool(stack)
