"""A goal seeker as a behaviour model: how it sets out, and the flow that takes it on."""

import copy
from threading import Lock
from typing import TypeAlias

import numpy as np

from plansight.errors import UnexplainedError
from plansight.runtime.behaviour.costs import reversed_graph
from plansight.runtime.goals._flow import Flow, Pruning
from plansight.runtime.goals._policy import Policy
from plansight.runtime.goals.agent import Agent
from plansight.runtime.goals.layers import Layers
from plansight.support.arrays import Flags, Floats, Ints

TINY = 1e-300

Mass: TypeAlias = tuple[Ints, Floats]  # Some states, and for each a number for every layer.


class Seeker:
    """A behaviour model. One step is: the goal may be redrawn, an action is taken, and a subgoal may be met.

    `start` is the first state, or None for any.
    """

    def __init__(self, layers: Layers, agent: Agent, prior: Floats, start: int | None) -> None:
        self.layers, self.agent, self.start = layers, agent, start
        self.graph, self.n_goals = layers.graph, len(prior)
        possible = np.isfinite(layers.to_go.min(axis=0) if start is None else layers.to_go[start])
        self.reachable: Flags = possible[: self.n_goals]
        self.prior = reachable_prior(prior, self.reachable)
        detours = possible[self.n_goals :]
        self.shares = np.concatenate([self.prior * (1 - agent.kappa * detours.any()), agent.kappa * detours])
        self.shares[self.n_goals :] /= max(1, detours.sum())
        self.independent = not agent.gamma and len(self.shares) == self.n_goals  # No mass passes between layers.
        self.policy = Policy(self.graph, layers.to_go, layers.arrived, agent.beta, agent.lapse, layers.prices)
        backward = reversed_graph(self.graph)
        self.flow = Flow(self.policy, self.graph, backward, self.prior, agent.gamma, layers.has_dead_ends)
        self.lock = Lock()  # The flow has scratch space, and threads may read different parts of one result.
        self.pruner: Pruning | None = None

    @property
    def pruned(self) -> bool:
        return self.pruner is not None and self.pruner.dropped

    def pruning(self, least: float) -> "Seeker":
        """The same, but states with less mass than this are not followed through a gap."""
        other = copy.copy(self)
        other.pruner = Pruning(least, self.graph.n_states)
        return other

    def first(self) -> Mass:
        """Before any subgoal that holds at the start is met."""
        states = np.arange(self.graph.n_states) if self.start is None else np.array([self.start])
        return states.astype(np.int32), np.tile(self.shares / len(states), (len(states), 1))

    def settle(self, mass: Mass, back: bool = False) -> Mass:
        """Those that have met their subgoal turn to their goal. Those that can no longer arrive are ruled out."""
        return mass[0], self.flow.settled(*mass, back)

    def by_goal(self, mass: Mass) -> Floats:
        """The share of each goal. Those still on their way to a subgoal may have any that they can reach."""
        (states, values), goals = mass, self.n_goals
        totals = (np.ones(len(values)) @ values)[:goals]  # With so few columns, `sum` takes ten times as long.
        if self.layers.subgoals is not None:
            totals += values[:, goals:].sum(axis=1) @ np.isfinite(self.layers.to_go[states, :goals]) * self.prior
        return totals / max(float(totals.sum()), TINY)


def reachable_prior(prior: Floats, reachable: Flags) -> Floats:
    if not (prior := prior * reachable).any():
        raise UnexplainedError("none of the goals can be reached" + " that the prior allows" * bool(reachable.any()))
    return prior / float(prior.sum())
