"""Traces drawn from a goal seeker."""

from bisect import bisect
from itertools import accumulate

import numpy as np

from plansight.compiler.graph import Graph
from plansight.runtime.behaviour.walks import Filming, film
from plansight.runtime.goals.seeker import Seeker
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import Array

LENGTH, WALK = 1000, 50  # The most actions by default: of a goal seeker, and of the random walker.


def draw(seeker: Seeker, length: int, rng: "np.random.Generator") -> Record:
    """It ends when the actor first stays where it is, or after `length` actions.

    `intent` and `index` are those of the last goal, and `goals` has the index of the one behind each action.
    """
    graph, layers, gamma = seeker.graph, seeker.layers, seeker.agent.gamma
    goal = _pick(seeker.prior, rng)
    state = _pick(np.isfinite(layers.to_go[:, goal]), rng) if seeker.start is None else seeker.start
    layer = _pick(seeker.shares, rng)
    subgoal = layer - seeker.n_goals
    states, goals = [state], []
    actions: list[str] = []
    while len(actions) < length:
        if actions and rng.random() < gamma:
            goal = _pick(seeker.prior, rng)
        if layer < seeker.n_goals or layers.arrived[state, layer]:
            layer = goal
        chances = seeker.policy.choices(state, layer)
        if (choice := bisect(list(accumulate(chances)), rng.random())) == len(chances):
            break
        edge = graph.offsets[state] + choice
        states.append(state := int(graph.targets[edge]))
        actions.append(graph.model.actions[int(graph.actions[edge])])
        goals.append(layers.goals.indices[goal])
    return Record(
        intent=FrozenList(layers.goals.intents[goal]),
        index=layers.goals.indices[goal],
        goals=FrozenList(goals),
        subgoal=FrozenList(layers.subgoals.intents[subgoal]) if layers.subgoals and subgoal >= 0 else None,
        actions=FrozenList(actions),
        states=FrozenList(graph.atoms_of_each(states)),
        state_indices=FrozenList(states),
        arrived=bool(layers.arrived[state, goal] and (layer < seeker.n_goals or layers.arrived[state, layer])),
    )


def wander(graph: Graph, filming: Filming, rng: "np.random.Generator") -> Record:
    """The random walker that alignment assumes. It has no intent."""
    frames = film(graph, filming, rng)
    frames = [frames[0], *(frame for frame in frames if frame.actions)]  # At a dead end it stays.
    states = FrozenList(frame.state for frame in frames)
    actions = FrozenList(action for frame in frames for action in frame.actions)
    return Record(intent=None, actions=actions, states=FrozenList(graph.atoms_of_each(states)), state_indices=states)


def _pick(weights: Array, rng: "np.random.Generator") -> int:
    totals = weights.cumsum()
    return int(totals.searchsorted(rng.random() * totals[-1], "right"))
