"""The built-in models, by name."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from plansight.domains import problems
from plansight.errors import InputError, LimitError
from plansight.support.checks import require_count

if TYPE_CHECKING:
    from plansight.grammar.sexpr import Source

MAX_PARAMETER = 1000


class Builtin(NamedTuple):
    domain: str
    generate: Callable[..., str]
    parameters: Mapping[str, int]


def _bundled(file: str) -> str:
    return Path(__file__).parent.joinpath("pddl", file).read_text(encoding="utf-8")


BUILTINS = {
    "blocks": Builtin("blocks.pddl", problems.blocks, {"blocks": 5}),
    "elevator": Builtin("elevator.pddl", problems.elevator, {"floors": 4, "passengers": 5}),
    "grid": Builtin("grid.pddl", problems.grid, {"rows": 3, "columns": 3, "objects": 2}),
    "grid-3x4": Builtin("grid.pddl", problems.grid, {"rows": 3, "columns": 4, "objects": 2}),
    "hanoi": Builtin("hanoi.pddl", problems.hanoi, {"discs": 5, "pegs": 4}),
    "household": Builtin("household.hddl", lambda: _bundled("household-problem.hddl"), {}),
    "office": Builtin("office.hddl", lambda: _bundled("office-problem.hddl"), {}),
}


def sources(name: str, parameters: Mapping[str, int]) -> "tuple[Source, Source]":
    """The domain and the problem, with some of the problem's sizes changed."""
    from plansight.grammar.sexpr import Source

    builtin = BUILTINS[name]
    for key, value in parameters.items():
        if key not in builtin.parameters:
            raise InputError(f"{name} has no parameter '{key}'; it has {', '.join(builtin.parameters) or 'none'}")
        if require_count(key, value) > MAX_PARAMETER:
            raise LimitError(f"{key} is above the limit of {MAX_PARAMETER:,}")
    problem = builtin.generate(**{**builtin.parameters, **parameters})
    return Source(_bundled(builtin.domain), builtin.domain), Source(problem, f"{name}-problem.pddl")
