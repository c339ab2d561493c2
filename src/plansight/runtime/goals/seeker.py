"""The goal seekers of Baker, Saxe and Tenenbaum (Cognition 2009), as layers over the state graph."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np

from plansight.arrays import Flags, Floats, Ints
from plansight.compiler.graph import Graph
from plansight.errors import InputError, LimitError, UnexplainedError, suggest
from plansight.runtime.behaviour.costs import costs_to_go, reversed_graph
from plansight.runtime.goals._flow import Flow
from plansight.runtime.goals.candidates import Goals, atom_goals

AGENTS = ("fixed", "switching", "subgoals")
BETA, GAMMA, KAPPA = 2.0, 0.1, 0.5
MAX_CELLS = 2**27  # States × layers.
TINY = 1e-300

Mass: TypeAlias = tuple[Ints, Floats]  # Some states, and for each a number for every layer.


@dataclass(frozen=True)
class Agent:
    """`gamma` is 0 but for the switching agent, and `kappa` but for the one with subgoals."""

    name: str = "fixed"
    beta: float = BETA
    gamma: float = 0.0
    kappa: float = 0.0
    lapse: float = 0.0

    @classmethod
    def given(
        cls, name: str | None, beta: float | None, gamma: float | None, kappa: float | None, lapse: float | None
    ) -> "Agent":
        """Without a name, the parameters say which agent is meant."""
        name = name or ("switching" if gamma is not None else "fixed" if kappa is None else "subgoals")
        if name not in AGENTS:
            advice = suggest(str(name), AGENTS) or f"; choose from {', '.join(AGENTS)}"
            raise InputError(f"there is no agent '{name}'{advice}")
        if beta is not None and not (isinstance(beta, Real) and 0 <= float(beta) <= 1e6):
            raise InputError(f"beta must be a number from 0 to 1,000,000, not {beta!r}")
        for option, value, owner in (
            ("gamma", gamma, "switching"),
            ("kappa", kappa, "subgoals"),
            ("lapse", lapse, name),
        ):
            if value is not None and owner != name:
                raise InputError(f"{option} belongs to the agent '{owner}', not to '{name}'")
            require_probability(option, value)
        gamma = GAMMA * (name == "switching") if gamma is None else gamma
        kappa = KAPPA * (name == "subgoals") if kappa is None else kappa
        return cls(name, float(BETA if beta is None else beta), float(gamma), float(kappa), float(lapse or 0))


def require_probability(option: str, value: object) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= 1):
        raise InputError(f"{option} must be a probability from 0 to 1, not {value!r}")


def mean_cost(costs: Floats) -> float:
    """Of the actions that cost anything."""
    return float(costs[costs > 0].mean()) if costs.any() else 1.0


class Layers(NamedTuple):
    """One layer for each goal, and then one for each subgoal. Costs are in units of the mean action.

    On the way to a subgoal the actor behaves alike whatever its goal, so the layers add, and do not multiply.
    """

    graph: Graph
    goals: Goals
    subgoals: Goals | None
    prices: Floats  # Of each transition.
    arrived: Flags  # (states, layers)
    to_go: Floats  # (states, layers)
    has_dead_ends: bool


def lay_out(graph: Graph, goals: Goals, subgoals: Goals | None = None) -> Layers:
    parts = [goals] if subgoals is None else [goals, subgoals]
    if graph.n_states * sum(map(len, parts)) > MAX_CELLS:
        advice = "list fewer goals" if subgoals is None else "list the candidates with --subgoals (subgoals=)"
        raise LimitError(f"states times goals and subgoals are past the limit of {MAX_CELLS:,}; {advice}")
    key = [part.keys for part in parts]
    known, arrays = graph.cache.get("layers", (None, None))  # The next sequence often has the same goals.
    if known != key:
        prices = graph.costs
        prices = prices / mean_cost(graph.model.tables.operator_costs if graph.transitions.costs is None else prices)
        arrived = np.concatenate([part.satisfied(graph.states) for part in parts if len(part)])
        to_go = costs_to_go(graph, arrived, prices).T.copy()
        arrays = prices, arrived.T.copy(), to_go, bool(to_go.max() == np.inf)
        graph.cache["layers"] = key, arrays
    return Layers(graph, goals, subgoals, *arrays)


def default_subgoals(graph: Graph, start: int | None) -> Goals:
    """Each atom that the actor could make true: on a map, each place."""
    ever = np.bitwise_or.reduce(graph.states)
    already = np.bitwise_and.reduce(graph.states) if start is None else graph.states[start]
    atoms = np.flatnonzero(np.unpackbits((ever & ~already).view(np.uint8), bitorder="little"))
    return atom_goals(graph.model, atoms.tolist())


class Seeker:
    """A behaviour model. One step is: the goal may be redrawn, an action is taken, and a subgoal may be met.

    `start` is the first state, or None for any. Mass under `least` is dropped, and `pruned` then set.
    """

    def __init__(self, layers: Layers, agent: Agent, prior: Floats, start: int | None, least: float = TINY) -> None:
        self.layers, self.agent, self.start, self.least, self.pruned = layers, agent, start, least, False
        self.graph, self.n_goals = layers.graph, len(prior)
        self.flow = Flow(self.graph, layers.to_go, layers.arrived, agent.beta, agent.lapse, layers.prices)
        possible = np.isfinite(layers.to_go.min(axis=0) if start is None else layers.to_go[start])
        self.reachable: Flags = possible[: self.n_goals]
        self.prior = reachable_prior(prior, self.reachable)
        detours = possible[self.n_goals :]
        self.shares = np.concatenate([self.prior * (1 - agent.kappa * detours.any()), agent.kappa * detours])
        self.shares[self.n_goals :] /= max(1, detours.sum())
        self.independent = not agent.gamma and len(self.shares) == self.n_goals  # No mass passes between layers.

    def first(self) -> Mass:
        """Before any subgoal that holds at the start is met."""
        states = np.arange(self.graph.n_states) if self.start is None else np.array([self.start])
        return states.astype(np.int32), np.tile(self.shares / len(states), (len(states), 1))

    def step(self, mass: Mass, factor: float, likelihoods: Floats | None, resting: bool, back: bool = False) -> Mass:
        """mass · P, or with `back`, P · mass. `resting` includes the actors that stay at their goal."""
        mass = self.settle(mass, back) if back else self.redraw(mass, back)
        if back:
            self.flow.pull(*mass, factor, likelihoods, reversed_graph(self.graph))
        else:
            self.flow.push(*mass, factor, likelihoods)
        if resting:
            self.flow.pour(*mass, factor, True)
        return self.redraw(self._take(), back) if back else self.settle(self._take(), back)

    def mix(self, *terms: tuple[float, Mass]) -> Mass:
        """A weighted sum."""
        if len(used := [term for term in terms if term[0]]) == 1:
            return used[0][1][0], used[0][0] * used[0][1][1]
        for factor, mass in used:
            self.flow.pour(*mass, factor)
        return self._take()

    def redraw(self, mass: Mass, back: bool = False) -> Mass:
        (states, values), gamma = mass, self.agent.gamma
        if not gamma:
            return mass
        drawn = (values @ self.prior)[:, None] if back else values.sum(axis=1, keepdims=True) * self.prior
        return states, (1 - gamma) * values + gamma * drawn

    def settle(self, mass: Mass, back: bool = False) -> Mass:
        """Those that have met their subgoal turn to their goal. Those that can no longer arrive are ruled out."""
        (states, values), goals, layers = mass, self.n_goals, self.layers
        alive = np.isfinite(layers.to_go[states]) if layers.has_dead_ends else None
        if back and alive is not None:
            values = values * alive
        if layers.subgoals is not None:
            met, values = layers.arrived[states, goals:], values.copy()
            if not back:
                values[:, :goals] += (values[:, goals:] * met).sum(axis=1, keepdims=True) * self.prior
            values[:, goals:] = np.where(met, (values[:, :goals] @ self.prior)[:, None] * back, values[:, goals:])
        return states, values if back or alive is None else values * alive

    def by_goal(self, mass: Mass) -> Floats:
        """The share of each goal. Those still on their way to a subgoal may have any that they can reach."""
        (states, values), goals = mass, self.n_goals
        totals: Floats = values[:, :goals].sum(axis=0)
        if self.layers.subgoals is not None:
            totals += values[:, goals:].sum(axis=1) @ np.isfinite(self.layers.to_go[states, :goals]) * self.prior
        return totals / max(float(totals.sum()), TINY)

    def _take(self) -> Mass:
        states, values, dropped = self.flow.take(self.least)
        self.pruned |= dropped > TINY
        return states, values


def reachable_prior(prior: Floats, reachable: Flags) -> Floats:
    if not (prior := prior * reachable).any():
        raise UnexplainedError("none of the goals can be reached" + " that the prior allows" * bool(reachable.any()))
    return prior / float(prior.sum())
