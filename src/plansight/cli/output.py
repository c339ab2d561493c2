"""What the commands print. Results go to standard output, and all else to standard error."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Any

import click

# Names come from users' files, and must not be able to drive the terminal.
_PRINTABLE = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "\ufffd")


def say(text: str) -> None:
    click.echo(text.translate(_PRINTABLE))


def say_lines(lines: Iterable[str]) -> None:
    remaining = iter(lines)
    while batch := list(islice(remaining, 4096)):
        say("\n".join(batch))


def note(text: str) -> None:
    click.echo(text.translate(_PRINTABLE), err=True)


def say_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def tree_lines(tree: Any, limit: int = 60) -> list[str]:
    """A parse tree, a node a line. What is not finished is marked."""
    lines, stack = list[str](), [(tree, 0)]
    while stack and len(lines) < limit:
        node, depth = stack.pop()
        notes = [node["method"], node["status"] if node["status"] != "finished" else None]
        lines.append("  " * depth + "  ".join([node["task"], *(f"[{note}]" for note in notes if note)]))
        stack += [(child, depth + 1) for child in reversed(node["children"])]
    return lines + ["..."] * bool(stack)
