"""Traces drawn from a state graph: what an actor does, and which of it a camera catches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError
from plansight.runtime.behaviour.costs import costs_to_go
from plansight.support.arrays import Flags, Floats, Words
from plansight.support.caching import remembered
from plansight.support.checks import require_choice, require_count, require_number

ACTORS = ("random", "goal")
MAX_LENGTH = 1_000_000
FIRST_STRIDE, STRIDE = 1000, 40  # Actions before the first sampled state, and between two.

_T = TypeVar("_T")


class Frame(NamedTuple):
    state: int
    actions: tuple[str, ...]  # Those since the frame before.


@dataclass(frozen=True)
class Filming:
    length: int = 50  # Frames. A goal-directed trace ends sooner if it reaches the goal.
    actor: str = "random"
    start: str = "any"
    repeat: int = 1  # Each state lasts from 1 to this many frames.
    drop: float = 0.0  # The probability that a frame is lost.

    def __post_init__(self) -> None:
        require_count("length", self.length, most=MAX_LENGTH)
        require_count("repeat", self.repeat, most=MAX_LENGTH)
        require_choice("actor", self.actor, ACTORS)
        require_choice("start", self.start, ("any", "init"))
        require_number("drop", self.drop, 0.99, "probability")


def film(graph: Graph, filming: Filming, rng: "np.random.Generator") -> list[Frame]:
    """The random actor is the one that alignment assumes. The other takes any of the cheapest ways to the goal."""
    to_go = _costs_to_go(graph) if filming.actor == "goal" else None
    state = 0
    if filming.start == "any":
        starts = None if to_go is None else np.flatnonzero(np.isfinite(to_go) & ~graph.is_goal)
        state = int(rng.integers(graph.n_states) if starts is None or not len(starts) else rng.choice(starts))

    def steps(state: int) -> Iterator[tuple[str | None, int]]:
        while to_go is None or not graph.is_goal[state]:
            edges = _choices(graph, state, to_go)
            edge = edges[rng.integers(len(edges))] if edges else None
            state = state if edge is None else int(graph.targets[edge])
            yield None if edge is None else graph.model.actions[int(graph.actions[edge])], state

    final = graph.is_goal.__getitem__ if to_go is not None else lambda state: False
    return [Frame(*shot) for shot in _shots(state, steps(state), final, filming, rng)]


def film_unlisted(model: Model, filming: Filming, rng: "np.random.Generator") -> list[tuple[Words, tuple[str, ...]]]:
    """Without a graph: each frame's packed state, and the actions since the frame before."""
    if filming.actor != "random":
        raise InputError("goal-directed traces need the state graph, and this one is too large; use the random actor")
    first = model.packed_initial_state if filming.start == "init" else next(scattered(model, rng))
    steps = ((None if action is None else model.actions[action], state) for action, state in wander(model, first, rng))
    return _shots(first, steps, lambda state: False, filming, rng)


def scattered(model: Model, rng: "np.random.Generator") -> Iterator[Words]:
    """States far apart along a random walk, which starts afresh at a dead end. They are not drawn uniformly."""
    state, successors = model.packed_initial_state, model.successors
    for stride in chain([FIRST_STRIDE], repeat(STRIDE)):
        for choice in rng.random(stride + rng.integers(2)).tolist():  # In many domains each action flips a parity.
            if operators := successors.applicable(state):
                state = successors.after(state, operators[int(choice * len(operators))])[0]
            else:
                state = model.packed_initial_state
        yield state


def _shots(
    state: _T,
    steps: Iterator[tuple[str | None, _T]],
    final: Callable[[_T], Any],
    filming: Filming,
    rng: "np.random.Generator",
) -> list[tuple[_T, tuple[str, ...]]]:
    shots: list[tuple[_T, tuple[str, ...]]] = []
    pending: list[str] = []
    while len(shots) < filming.length:
        for _ in range(rng.integers(filming.repeat) + 1):
            if not shots or final(state) or rng.random() >= filming.drop:
                shots.append((state, tuple(pending)))
                pending = []
        if final(state):
            break
        action, state = next(steps)
        pending += [action] if action else []
    return shots[: filming.length]


def _choices(graph: Graph, state: int, to_go: Floats | None) -> list[int]:
    """One transition to each successor that the actor may go to."""
    found: dict[int, int] = {}
    for edge in range(graph.offsets[state], graph.offsets[state + 1]):
        target = int(graph.targets[edge])
        if target != state and (to_go is None or _prices(graph)[edge] + to_go[target] <= to_go[state] + 1e-9):
            found.setdefault(target, edge)
    return list(found.values())


def _costs_to_go(graph: Graph) -> Floats:
    def make() -> Floats:
        if not graph.is_goal.any():
            raise InputError("the goal cannot be reached, so there are no goal-directed traces")
        return costs_to_go(graph, graph.is_goal, _prices(graph))

    return remembered(graph.cache, "costs to go", make)


def _prices(graph: Graph) -> Floats:
    """Free actions must not let the actor go round in circles."""
    prices: Floats = remembered(graph.cache, "prices", lambda: graph.costs + 1e-6 * (graph.costs == 0))
    return prices


def cheapest_way(graph: Graph, state: int, goals: Flags) -> list[int] | None:
    """The transitions of an optimal plan, each the first by name; None if there is no plan."""
    to_go, edges = costs_to_go(graph, goals, _prices(graph)), []
    if to_go[state] == np.inf:
        return None
    while not goals[state]:
        edges.append(_choices(graph, state, to_go)[0])
        state = int(graph.targets[edges[-1]])
    return edges


def wander(model: Model, state: Words, rng: "np.random.Generator") -> Iterator[tuple[int | None, Words]]:
    """The random actor without a graph: each action, or None at a dead end, and the state after it, without end."""
    successors = model.successors
    while True:
        outcomes = {successors.after(state, op)[0].tobytes(): op for op in reversed(successors.applicable(state))}
        outcomes.pop(state.tobytes(), None)
        operator = sorted(outcomes.values())[rng.integers(len(outcomes))] if outcomes else None
        state = state if operator is None else successors.after(state, operator)[0]
        yield None if operator is None else int(model.tables.operator_actions[operator]), state
