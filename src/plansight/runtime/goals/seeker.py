"""A goal seeker as a behaviour model: how it sets out, and where one step takes it."""

import copy
from typing import TypeAlias

import numpy as np

from plansight.errors import UnexplainedError
from plansight.runtime.behaviour.costs import reversed_graph
from plansight.runtime.goals._flow import Flow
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
        self.layers, self.agent, self.start, self.least, self.pruned = layers, agent, start, TINY, False
        self._kept: Flags = np.zeros(0, bool)
        self.graph, self.n_goals = layers.graph, len(prior)
        self.flow = Flow(self.graph, layers.to_go, layers.arrived, agent.beta, agent.lapse, layers.prices)
        possible = np.isfinite(layers.to_go.min(axis=0) if start is None else layers.to_go[start])
        self.reachable: Flags = possible[: self.n_goals]
        self.prior = reachable_prior(prior, self.reachable)
        detours = possible[self.n_goals :]
        self.shares = np.concatenate([self.prior * (1 - agent.kappa * detours.any()), agent.kappa * detours])
        self.shares[self.n_goals :] /= max(1, detours.sum())
        self.independent = not agent.gamma and len(self.shares) == self.n_goals  # No mass passes between layers.

    def pruning(self, least: float) -> "Seeker":
        """The same, but `prune` drops the states with less mass than this."""
        other = copy.copy(self)
        other.least, other.pruned, other._kept = least, False, np.zeros(self.graph.n_states, bool)
        return other

    def prune(self, mass: Mass, back: bool) -> Mass:
        """Going back, a small number may be the one that matters, so all that was kept going forward is kept."""
        if self.least == TINY:
            return mass
        states, values = mass
        kept = self._kept[states] if back else values.max(axis=1, initial=0) > self.least
        self._kept[states[kept]] = True
        self.pruned |= not (back or kept.all())
        return states[kept], values[kept]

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

    def tarry(self, mass: Mass, stay: float, back: bool) -> Mass:
        """stay · mass + (1 − stay) · `step`. Where a step is nothing but its action, that is one sum."""
        if not self.independent or self.layers.has_dead_ends:
            return self.mix((stay, mass), (1, self.step(mass, 1 - stay, None, True, back)))
        if stay:
            self.flow.pour(*mass, stay)
        return self.step(mass, 1 - stay, None, True, back)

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
        totals = by_layer(values)[:goals]
        if self.layers.subgoals is not None:
            totals += values[:, goals:].sum(axis=1) @ np.isfinite(self.layers.to_go[states, :goals]) * self.prior
        return totals / max(float(totals.sum()), TINY)

    def _take(self) -> Mass:
        return self.flow.take(TINY)


def by_layer(values: Floats) -> Floats:
    """The sums of the columns. With so few, `sum` takes ten times as long."""
    return np.ones(len(values)) @ values


def reachable_prior(prior: Floats, reachable: Flags) -> Floats:
    if not (prior := prior * reachable).any():
        raise UnexplainedError("none of the goals can be reached" + " that the prior allows" * bool(reachable.any()))
    return prior / float(prior.sum())
