"""The plans that a model's intents lead to: the parse trees of a hierarchy, or the cheapest plans for goals."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, pairwise
from typing import Any

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import UnexplainedError
from plansight.runtime.behaviour.costs import costs_to_go
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.mind._derivations import list_derivations
from plansight.runtime.mind.staging import WORLDS, Staged
from plansight.runtime.mind.wants import (
    BETA,
    UNCHANGED,
    Belief,
    Changes,
    Costs,
    Intent,
    Options,
    Plan,
    normalise,
    softmax,
)
from plansight.runtime.plans.posterior import members_of
from plansight.runtime.plans.sampling import Sampler, actions_of
from plansight.runtime.plans.trees import Derivation
from plansight.runtime.scene.facts import Variable
from plansight.runtime.scene.layout import Layout
from plansight.support.arrays import Floats

LEAST, MAX_TREES, BUDGET = 1e-6, 3000, 300_000  # Past these, parse trees are drawn and not listed.
DRAWS = 1000
MAX_PLANS = 120  # For a goal.


class TaskFollowing(Staged):
    """P(Y) is the hierarchy's, in the world that the actor believes in. `prior` replaces its shares of the intents."""

    def __init__(
        self,
        layout: Layout,
        variables: Sequence[Variable],
        model: HierarchicalModel,
        depth: int,
        prior: Callable[[Intent], float] | None = None,
    ) -> None:
        super().__init__(layout, variables, model)
        self.depth, self.prior, self._listed = depth, prior, lru_cache(WORLDS)(self._list)

    def plans(
        self, taste: int, belief: Belief, refuted: tuple[int, ...], costs: Costs | None, since: Changes
    ) -> Options:
        return self._listed(belief, since)

    def _list(self, belief: Belief, since: Changes) -> Options:
        world: Any = self.world(self.atoms(belief, since))
        merged: dict[Any, list[Any]] = {}
        for members, chance, events in sorted(self._derive(world), key=lambda found: -found[1]):
            merged.setdefault((tuple(members), actions_of(events).tobytes()), [0, members, events])[0] += chance
        options = []
        for chance, members, events in merged.values():
            steps = self.steps(world, world.packed_initial_state, belief, since, actions_of(events).tolist())
            plan = Plan(
                tuple(sorted(map(world.name, members))), steps, partial(Derivation.replay, world, events), since
            )
            options.append((plan, chance))
        if self.prior is not None:
            totals: dict[Intent, float] = {}
            for plan, chance in options:
                totals[plan.intent] = totals.get(plan.intent, 0) + chance
            options = [(plan, p / totals[plan.intent] * self.prior(plan.intent)) for plan, p in options]
        return normalise(options)

    def _derive(self, world: HierarchicalModel) -> list[tuple[list[int], float, Any]]:
        progression = Progression(world)
        found, complete = list_derivations(progression, self.depth, LEAST, MAX_TREES, BUDGET) or ([], False)
        self.exact &= complete
        if found or complete:
            intents = members_of(progression, np.array([label for label, _, _ in found], np.int32))
            return [(m, p, np.array(e, np.int32).reshape(-1, 3)) for m, (_, p, e) in zip(intents, found, strict=True)]
        try:
            sampler = Sampler(world, np.random.default_rng(0), self.depth)
            return [(members, 1 / DRAWS, events) for members, events in sampler.draws(DRAWS)]
        except UnexplainedError:
            return []


class GoalSeeking(Staged):
    """For each goal, the plans of least cost; of which the actor prefers those with less walking."""

    resumes = False

    def __init__(
        self,
        layout: Layout,
        variables: Sequence[Variable],
        model: Model,
        candidates: Callable[[Model], tuple[Goals, Floats]],
        between: Floats,
        beta: float = BETA,
    ) -> None:
        """`between` has the metres from site to site."""
        super().__init__(layout, variables, model)
        self.candidates = candidates
        self.between = between
        self.beta = beta
        self._listed = lru_cache(WORLDS)(self._list)
        self._solved = lru_cache(WORLDS)(self._solve)

    def plans(
        self, taste: int, belief: Belief, refuted: tuple[int, ...], costs: Costs | None, since: Changes
    ) -> Options:
        options: list[tuple[Plan, float]] = []
        for chance, plans in self._listed(belief, since):
            walks = [(plan, rest + (costs[plan.site(0)] if costs and plan.steps else 0)) for plan, rest in plans]
            scored = [(plan, -self.beta * min(metres, 1e9)) for plan, metres in walks]
            options += [(plan, chance * share) for plan, share in softmax(scored)]
        return normalise(options)

    def _solve(self, world: Model) -> tuple[Goals, Floats, Floats, Floats]:
        (goals, prior), graph = self.candidates(world), world.graph()
        prices = graph.costs + 1e-6  # So that no plan goes round in free actions.
        return goals, prior, prices, costs_to_go(graph, goals.satisfied(graph.states), prices)

    def _list(self, belief: Belief, since: Changes) -> list[tuple[float, Options]]:
        """For each goal, its prior; and its plans, with the metres from their first site on."""
        world, now = self.world(self.atoms(belief, UNCHANGED)), self.atoms(belief, since)
        state = self.pack(world, now)
        if state is None or (start := int(world.graph().find(state[None])[0])) < 0:
            world, start = self.world(now), 0
        goals, prior, prices, lefts = self._solved(world)
        graph = world.graph()
        listed = list[tuple[float, Options]]()
        for intent, chance, left in zip(goals.intents, prior, lefts, strict=True):
            found = list(islice(_cheapest(graph, start, prices, left), MAX_PLANS + 1))
            self.exact &= len(found) <= MAX_PLANS
            routes = [self.steps(world, graph.states[start], belief, since, actions) for actions in found]
            plans = [Plan(tuple(intent), steps, None, since) for steps in routes]
            metres = [sum(self.between[a.site, b.site] for a, b in pairwise(plan.steps)) for plan in plans]
            listed.append((chance, list(zip(plans, metres, strict=True))))
        return listed


def _cheapest(graph: Graph, start: int, prices: Floats, left: Floats) -> Iterator[list[int]]:
    stack: list[tuple[int, list[int]]] = [(start, [])] if np.isfinite(left[start]) else []
    while stack:
        state, actions = stack.pop()
        if not left[state]:
            yield actions
            continue
        edges = np.arange(graph.offsets[state], graph.offsets[state + 1])
        for edge in edges[prices[edges] + left[graph.targets[edges]] <= left[state] + 1e-7][::-1]:
            stack.append((int(graph.targets[edge]), [*actions, int(graph.actions[edge])]))
