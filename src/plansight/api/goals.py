"""The verbs of recognition for a PDDL model: which goals, which agent, and which method."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from plansight.api.actions import Seen
from plansight.api.alignment import find_start
from plansight.arrays import Floats
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model, require_count
from plansight.errors import InputError
from plansight.runtime.alignment.fitting import Given
from plansight.runtime.behaviour import walks
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.meaning import Interpreter, Reading
from plansight.runtime.goals import exact, learning, sampling
from plansight.runtime.goals.candidates import Goals, compile_goals, own_goal
from plansight.runtime.goals.listing import list_goals, list_prior
from plansight.runtime.goals.seeker import Agent, Layers, Seeker, default_subgoals, lay_out
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record

Start: TypeAlias = str | int | Iterable[str] | None
METHODS = (exact.METHOD,)


def recognize(
    model: Model,
    sequences: Sequence[Seen],
    reading: Reading,
    *,
    goals: Any = None,
    prior: Any = None,
    method: str | None = None,
    agent: str | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    kappa: float | None = None,
    lapse: float | None = None,
    subgoals: Any = None,
    observed: str | None = None,
    noise: float | None = None,
    start: Start = None,
    stay: float | None = None,
    skip: float | None = None,
    weight: float | None = None,
) -> list[Recognition]:
    candidates, chances = _candidates(model, goals, prior)
    actor = Agent.given(agent or (None if subgoals is None else "subgoals"), beta, gamma, kappa, lapse)
    watcher = exact.Watcher(observed, noise, Given(stay, skip, weight))
    graph = model.graph()
    interpret, found = Interpreter(graph, reading), []
    for seen in sequences:
        first = find_start(graph, start, seen)
        seeker = Seeker(_layers(graph, candidates, actor, subgoals, first), actor, chances, first)
        found.append(exact.recognise(seeker, seen if isinstance(seen, ActionEvidence) else interpret(seen), watcher))
    return found


def sample(
    model: Model,
    n: int,
    rng: np.random.Generator,
    *,
    goals: Any = None,
    prior: Any = None,
    agent: str | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    kappa: float | None = None,
    lapse: float | None = None,
    subgoals: Any = None,
    start: Start = "init",
    length: int | None = None,
) -> list[Record]:
    if length is not None and require_count("length", length) >= walks.MAX_LENGTH:
        raise InputError(f"length must be less than {walks.MAX_LENGTH:,}")
    if agent == "random":
        if any(value is not None for value in (goals, prior, beta, gamma, kappa, lapse, subgoals)):
            raise InputError("the random agent has no goal, and takes only start and length")
        filming = walks.Filming((length or 50) + 1, start=start if isinstance(start, str) else repr(start))
        return [sampling.wander(model.graph(), filming, rng) for _ in range(n)]
    candidates, chances = _candidates(model, goals, prior, optional=True)
    actor = Agent.given(agent or (None if subgoals is None else "subgoals"), beta, gamma, kappa, lapse)
    graph = model.graph()
    first = find_start(graph, start or 0)
    seeker = Seeker(_layers(graph, candidates, actor, subgoals, first), actor, chances, first)
    return [sampling.draw(seeker, length or sampling.LENGTH, rng) for _ in range(n)]


def fit(
    model: Model,
    sequences: Sequence[Seen],
    reading: Reading,
    *,
    goals: Any = None,
    prior: Any = None,
    agent: str | None = None,
    beta: float | None = None,
    gamma: float | None = None,
    kappa: float | None = None,
    lapse: float | None = None,
    subgoals: Any = None,
    observed: str | None = None,
    noise: float | None = None,
    start: Start = None,
    stay: float | None = None,
    skip: float | None = None,
    weight: float | None = None,
) -> learning.Fit:
    """What is given is held, and the rest of the prior, beta, and the agent's gamma or kappa is learned."""
    candidates, chances = _candidates(model, goals, prior, optional=True)
    actor = Agent.given(agent or (None if subgoals is None else "subgoals"), beta, gamma, kappa, lapse)
    watcher = exact.Watcher(observed, noise, Given(stay, skip, weight))
    graph = model.graph()
    starts = [find_start(graph, start, seen) for seen in sequences]
    layers, interpret = _layers(graph, candidates, actor, subgoals, starts[0]), Interpreter(graph, reading)
    seekers = {first: Seeker(layers, actor, chances, first) for first in set(starts)}
    traces = [
        (
            exact.sequence_of(seekers[first], seen if isinstance(seen, ActionEvidence) else interpret(seen), watcher),
            first,
        )
        for seen, first in zip(sequences, starts, strict=True)
    ]
    rate = {"switching": {"gamma": gamma}, "subgoals": {"kappa": kappa}}.get(actor.name, {})
    free = [name for name, value in {"prior": prior, "beta": beta, **rate}.items() if value is None]
    actor, chances, log_likelihood = learning.learn(layers, actor, chances, traces, free)
    found = {name: getattr(actor, name) for name in ("beta", *rate, *["lapse"] * bool(lapse))}
    listed = FrozenList(chances[candidates.merged].tolist())
    return learning.Fit({"agent": actor.name, "prior": listed, **found}, log_likelihood)


def _candidates(model: Model, goals: Any, prior: Any, optional: bool = False) -> tuple[Goals, Floats]:
    if goals is None and not optional:
        raise InputError("list the candidate goals with --goals FILE (goals= in Python), a formula or atom list each")
    found = (
        own_goal(model) if goals is None else compile_goals(model, list_goals(goals, model.origin.predicates.keys()))
    )
    return found, found.prior(list_prior(prior, len(found.merged)))


def _layers(graph: Graph, goals: Goals, agent: Agent, subgoals: Any, start: int | None) -> Layers:
    if subgoals is None:
        return lay_out(graph, goals, default_subgoals(graph, start) if agent.name == "subgoals" else None)
    if agent.name != "subgoals":
        raise InputError(f"subgoals belong to the agent 'subgoals', not to '{agent.name}'")
    return lay_out(graph, goals, _candidates(graph.model, subgoals, None)[0])
