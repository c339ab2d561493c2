"""The errors and the warning that Plansight raises."""

import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


class PlansightError(Exception):
    """Base of every error that Plansight raises on purpose."""


class InputError(PlansightError, ValueError):
    """A file or an argument is wrong. `file`, `line` and `column` say where, when there is a place."""

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        excerpt: str | None = None,
    ) -> None:
        super().__init__(message if len(message) < 2000 else f"{message[:600]} ... {message[-600:]}")  # A vast name.
        self.file = file
        self.line = line
        self.column = column
        self.excerpt = excerpt

    @property
    def message(self) -> str:
        return str(self.args[0])

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        text = f"{place}: {self.message}" if place else self.message
        return f"{text}\n{self.excerpt}" if self.excerpt else text


class LimitError(PlansightError):
    """The job is larger than a stated limit. The message names the limit and how to raise it."""


class UnexplainedError(PlansightError):
    """No behaviour of the model can produce the evidence. `frame` is the first one that rules all out."""

    def __init__(self, message: str, frame: int | None = None) -> None:
        super().__init__(message)
        self.frame = frame


class PlansightWarning(UserWarning):
    """A result was computed, but there is reason to doubt the input."""


def exit_status(error: PlansightError) -> int:
    return 2 if isinstance(error, InputError) else 3 if isinstance(error, LimitError) else 1


def warn(message: str) -> None:
    """Issue a PlansightWarning at the user's own line, unless this thread is collecting them."""
    if (collected := _collected.get()) is not None:
        return collected.append(message)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("plansight."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PlansightWarning, stacklevel=level)


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """For one thread alone, which `warnings.catch_warnings` is not."""
    token = _collected.set(collected := list[str]())
    try:
        yield collected
    finally:
        _collected.reset(token)


def suggest(name: str, known: Iterable[str], likeness: float = 0.5) -> str:
    """The end of a message that offers the nearest known name, or nothing if none is near."""
    from difflib import get_close_matches

    near = get_close_matches(name, list(known), n=1, cutoff=likeness)
    return f"; did you mean '{near[0]}'?" if near else ""


def counted(number: int, noun: str) -> str:
    """`1 argument`, `2 arguments`."""
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
