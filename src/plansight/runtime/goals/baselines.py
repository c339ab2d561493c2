"""The classical recognisers. Their scores rank goals; made to sum to one, they are not calibrated."""

from collections.abc import Iterator, Sequence

import numpy as np

from plansight.runtime.behaviour.costs import costs_from
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.goals.answer import answer, posteriors
from plansight.runtime.goals.layers import Layers
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.relaxed import new_actions
from plansight.runtime.goals.seeker import reachable_prior
from plansight.runtime.recognition import Recognition
from plansight.support.arrays import Floats

COST_DIFFERENCE = "cost-difference"
METHODS = (COST_DIFFERENCE, "landmark-uniqueness", "landmark-completion")


def recognise(
    method: str, relaxation: Relaxation, layers: Layers | None, prior: Floats, evidence: ActionEvidence, beta: float
) -> Recognition:
    """With `layers`, cost differences are optimal. A goal weighs exp(−beta · difference), or its landmark score."""
    actions, fresh = new_actions(evidence)
    log, reachable = np.where(fresh, actions, -1).tolist(), relaxation.reachable
    if method == COST_DIFFERENCE:
        rows = optimal_differences(layers, log) if layers else relaxed_differences(relaxation, log)
        differences = np.array(list(rows))
        scores = np.where(np.isfinite(differences), -beta * np.nan_to_num(differences, posinf=0), -np.inf)
        reachable = reachable & np.isfinite(differences[0])
    else:
        scores = np.log(np.array(list(landmark_scores(relaxation, log, method.endswith("uniqueness")))) + 1e-9)
    history = posteriors(scores, reachable_prior(prior, reachable))
    exact, goals = layers is not None, relaxation.goals
    return answer(method, exact, goals, history[-1], reachable, None, evidence.names, history=history[1:])


def optimal_differences(layers: Layers, log: Sequence[int]) -> Iterator[Floats]:
    """Ramírez and Geffner (IJCAI 2009): how much dearer the best plan for each goal is if it must hold the log's
    actions in order. One row for each prefix, the empty one first. An action that no plan can have is passed over.
    """
    graph = layers.graph
    costs, sources = np.full(graph.n_states, np.inf), graph.sources
    costs[0] = 0
    best = np.where(np.isfinite(layers.to_go[0]), layers.to_go[0], 0)
    hopeful = np.isfinite(layers.to_go.min(axis=1))
    yield layers.to_go[0] - best
    for action in log:
        edges, after = np.flatnonzero(graph.actions == action), np.full(graph.n_states, np.inf)
        reached = costs_from(graph, costs, layers.prices)
        np.minimum.at(after, graph.targets[edges], reached[sources[edges]] + layers.prices[edges])
        costs = after if (np.isfinite(after) & hopeful).any() else costs
        held = np.flatnonzero(np.isfinite(costs))
        yield (costs[held, None] + layers.to_go[held]).min(axis=0) - best


def relaxed_differences(relaxation: Relaxation, log: Sequence[int]) -> Iterator[Floats]:
    """The same with relaxed plans, one to each action in turn and one on to the goal."""
    facts, spent = relaxation.start.copy(), 0.0
    rest = relaxation.distances(facts)
    best = np.where(np.isfinite(rest), rest, 0)
    yield rest - best
    for action in log:
        if action >= 0:
            relaxation.explore(facts)
            operator, after = relaxation.nearest(action), facts.copy()
            if np.isfinite(gap := relaxation.prepare(operator, after)):
                after[relaxation.changes(operator, after)] = 0
                facts, spent = after, spent + gap + relaxation.prices[operator]
                rest = relaxation.distances(facts)
        yield spent + rest - best


def landmark_scores(relaxation: Relaxation, log: Sequence[int], unique: bool) -> Iterator[Floats]:
    """Pereira, Oren and Meneguzzi (AIJ 2020): the share of each goal's landmarks that the log's actions need or add,
    or that come before those. With `unique` a landmark weighs less the more goals have it; without, the shares of a
    goal's atoms are averaged.
    """
    landmarks = relaxation.landmarks()
    facts = np.flatnonzero(landmarks.any(axis=0))
    before = relaxation.landmarks(facts)[:, facts]
    if unique:
        weights = landmarks[:, facts] / landmarks[:, facts].sum(axis=0)
    else:
        atoms = np.where(relaxation.wanted[:, facts].any(axis=1, keepdims=True), relaxation.wanted, landmarks)
        weights = atoms[:, facts] @ (before / before.sum(axis=1, keepdims=True))
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-12)
    seen, first = relaxation.start == 0, relaxation.twin()
    first.explore(relaxation.start)
    yield weights @ seen[facts]
    for action in log:
        if action >= 0:
            operator = first.nearest(action)
            seen[relaxation.literals(relaxation.tables.preconditions[operator])] = True
            seen[relaxation.changes(operator, np.where(seen, np.float32(0), relaxation.start))] = True
        yield weights @ before[seen[facts]].any(axis=0)
