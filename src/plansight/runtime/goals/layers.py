"""Goals and subgoals laid over the state graph: where each holds, and how far it is from every state."""

from typing import NamedTuple

import numpy as np

from plansight import limits
from plansight.compiler import bits
from plansight.compiler.graph import Graph
from plansight.runtime.behaviour.costs import costs_to_go, mean_cost
from plansight.runtime.goals.candidates import Goals, atom_goals
from plansight.runtime.goals.relaxation import Relaxation
from plansight.support.arrays import Flags, Floats
from plansight.support.caching import remembered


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


def lay_out(graph: Graph, goals: Goals, subgoals: Goals | None = None, foresight: str = "optimal") -> Layers:
    parts = [goals] if subgoals is None else [goals, subgoals]
    if graph.n_states * sum(map(len, parts)) > limits.GOAL_CELLS.value:
        advice = "list fewer goals" if subgoals is None else "list the candidates with --subgoals (subgoals=)"
        raise limits.GOAL_CELLS.error("the table of states by goals and subgoals", advice)

    def measure() -> tuple[Floats, Flags, Floats, bool]:
        prices = graph.costs
        prices = prices / mean_cost(graph.model.tables.operator_costs if graph.transitions.costs is None else prices)
        arrived = np.concatenate([part.satisfied(graph.states) for part in parts if len(part)])
        to_go = costs_to_go(graph, arrived, prices).T.copy()
        if foresight == "relaxed":
            estimates = np.hstack([Relaxation(part).estimates(graph.states) for part in parts])
            to_go = np.where(np.isfinite(to_go), estimates, np.inf)
        return prices, arrived.T.copy(), to_go, bool(to_go.max() == np.inf)

    key = foresight, [part.keys for part in parts]  # The next sequence often has the same goals.
    return Layers(graph, goals, subgoals, *remembered(graph.cache, "layers", measure, key))


def default_subgoals(graph: Graph, start: int | None) -> Goals:
    """Each atom that the actor could make true: on a map, each place."""
    ever = np.bitwise_or.reduce(graph.states)
    already = np.bitwise_and.reduce(graph.states) if start is None else graph.states[start]
    atoms = np.flatnonzero(bits.unpack(ever & ~already, graph.model.n_atoms))
    return atom_goals(graph.model, atoms.tolist())
