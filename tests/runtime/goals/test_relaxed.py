"""The relaxation, the baselines and the planner against brute force, and the fitted recogniser on large problems."""

import math
from itertools import pairwise

import numpy as np
import pytest
from goal_oracle import by_index, grid
from pddl_random import Writer, random_problem
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import plansight as ps
from plansight.runtime.behaviour.costs import costs_to_go
from plansight.runtime.goals.candidates import compile_goals, read_goals
from plansight.runtime.goals.listing import list_goals
from plansight.runtime.goals.planning import find_plan
from plansight.runtime.goals.prospect import Prospect
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.signals import Witness

LARGE = ps.compile("blocks", params={"blocks": 12})
TOWERS = [[f"(on {a} {b})" for a, b in pairwise(word)] for word in ("abcde", "edcba", "fghij", "kabcl")]


def relaxation(model, goals):
    return Relaxation(compile_goals(model, list_goals(goals, set())))


@pytest.mark.parametrize("kind", ["equal", "whole", "real"])
def test_costs_to_go_against_scipy(kind):
    graph, rng = ps.compile("elevator").graph(), np.random.default_rng(0)
    size = graph.n_transitions
    prices = {"equal": np.full(size, 0.1), "whole": rng.integers(0, 4, size) * 1.0, "real": rng.lognormal(0, 3, size)}[
        kind
    ]
    goals = rng.random((4, graph.n_states)) < 0.003
    backward = csr_array((prices, graph.targets, graph.offsets), copy=True).T
    expected = [dijkstra(backward, indices=np.flatnonzero(row), min_only=True) for row in goals]
    np.testing.assert_allclose(costs_to_go(graph, goals, prices), expected)


def test_random_adl_problems():
    """The relaxation loses no goal, plans are found where there are any, and no plan avoids a landmark."""
    solved = marks = 0
    for seed in range(60):
        model, writer = ps.compile(*random_problem(seed)[:2]), Writer(seed)
        graph = model.graph()
        goals = [writer.test([], 2) for _ in range(3)] + model.atoms[-3:] + model.derived_atoms[:2]
        relaxed = relaxation(model, goals + [f"(not {atom})" for atom in sorted(model.initial_state)[:2]])
        for goal, holds in enumerate(relaxed.goals.satisfied(graph.states)):
            plan = find_plan(relaxed, goal, model.packed_initial_state)
            assert (plan is not None) == holds.any() <= relaxed.reachable[goal]
            states = {0}
            for action in plan or ():
                states = {t for s in states for name, t in graph.successors(s) if name == model.actions[action]}
            assert plan is None or holds[list(states)].any()
            solved += bool(plan)
            for fact in np.flatnonzero(relaxed.landmarks()[goal] & (relaxed.start > 0)).tolist():
                free = np.array([model.atoms[fact // 2] not in graph.atoms(s) for s in range(graph.n_states)])
                prices = np.where(free[graph.targets], 1, np.inf)
                assert costs_to_go(graph, holds, prices)[0] == np.inf
                marks += 1
    assert solved > 15 and marks > 5


def test_relaxed_plans_of_a_known_size():
    relaxed = relaxation(
        LARGE, [TOWERS[0], "(holding a)", "(not (handempty))", "(or (on a b) (holding c))", "(clear a)"]
    )
    assert relaxed.distances(relaxed.start).tolist() == [8, 1, 1, 1, 0]
    needed = {LARGE.atoms[fact // 2] for fact in np.flatnonzero(relaxed.landmarks()[1])}
    assert needed == {"(holding a)", "(clear a)", "(ontable a)", "(handempty)"}


@pytest.mark.parametrize("max_states", [None, 1])
def test_cost_differences_on_a_map(max_states):
    model = ps.compile(*grid(".....", "..S..", "....."), max_states=max_states)
    goals = ["(at c4-1)", "(at c4-0)", "(at c0-1)"]
    found = ps.recognize(model, ["(go c3-1 c3-0)"], goals=goals, method="cost-difference", beta=0.5)
    weights = np.exp(-0.5 * np.array([2, 0, 4] if found.exact else [1, 0, 2]))
    assert found.exact == (max_states is None) and by_index(found.intents) == pytest.approx(weights / weights.sum())


def test_landmark_scores():
    model, goals = ps.compile(*grid("..S....")), ["(at c0-0)", "(at c4-0)", "(at c6-0)"]
    scores = {"landmark-completion": [1 / 3, 1, 3 / 5], "landmark-uniqueness": [1 / 7, 1, 4 / 10]}
    for method, expected in scores.items():
        found = ps.recognize(model, ["(go c3-0 c4-0)"], goals=goals, method=method)
        assert by_index(found.intents) == pytest.approx(np.divide(expected, sum(expected)), abs=1e-5)


@pytest.mark.parametrize("goal", range(4))
def test_a_problem_too_large_to_list(goal):
    plan = ps.plan(LARGE, TOWERS[goal])
    logs = {"whole": plan, "prefix": plan[:6], "gaps": plan[1::2]}
    for observed, log in logs.items():
        found = ps.recognize(LARGE, log, goals=TOWERS)
        assert (found.method, found.exact, found.observed) == ("relaxed-plans", False, observed)
        assert found.intents[0].index == goal and found.intents[0].probability > 0.7
        assert len(found.history) == len(found.surprise) == len(log) and found.history[-1] == found.intents
    assert ps.recognize(LARGE, plan[:7], goals=TOWERS).next_actions[0].action == plan[7]
    assert ps.recognize(LARGE, [*plan[1::2], "(unstack h b)"], goals=TOWERS).intents[0].index == goal
    assert by_index(ps.recognize(LARGE, plan, goals=TOWERS, observed="whole").intents) == list(np.eye(4)[goal])
    assert LARGE.built_graph is None


def test_the_order_of_goals_does_not_count():
    log = ["(stack b c)", "(pick-up a)"]
    one, other = (by_index(ps.recognize(LARGE, log, goals=goals).intents) for goals in (TOWERS, TOWERS[::-1]))
    assert one == pytest.approx(other[::-1], abs=1e-5)
    weighed = np.multiply(one, [1, 2, 3, 4])
    assert by_index(ps.recognize(LARGE, log, goals=TOWERS, prior=[1, 2, 3, 4]).intents) == pytest.approx(
        weighed / weighed.sum()
    )


@pytest.mark.parametrize("goal", range(4))
def test_uncertain_evidence_at_any_size(goal):
    plan, rng, relaxed = ps.plan(LARGE, TOWERS[goal])[:6], np.random.default_rng(goal), relaxation(LARGE, TOWERS)
    states = [LARGE.packed_initial_state]
    for action in plan:
        states.append(relaxed.after(states[-1], LARGE.actions.index(action))[1])
    true = np.array([[atom in LARGE.true_atoms(state) for atom in LARGE.atoms] for state in states]).repeat(3, axis=0)
    atoms = np.where(true ^ (rng.random(true.shape) < 0.03), 0.9, 0.1)
    actions = [{action: 0.35, rng.choice(LARGE.actions[:]): 0.4} for action in plan]
    for seen in (atoms, actions, list(map(LARGE.true_atoms, states))):
        found = ps.recognize(LARGE, seen, goals=TOWERS)
        assert found.method == "relaxed-plans" and found.intents[0].index == goal and len(found.history) == len(seen)


def test_an_agent_is_honoured_or_refused():
    with pytest.raises(ps.LimitError, match="needs the state graph"):
        ps.recognize(ps.compile("blocks", max_states=100), ["(pick-up a)"], goals=TOWERS[:2], beta=1)
    with pytest.raises(ps.InputError, match="has no agent"):
        ps.recognize(LARGE, ["(pick-up a)"], goals=TOWERS, agent="switching", method="relaxed-plans")


def test_relaxed_foresight():
    """With the hand full, both ways to free it look alike to an actor that ignores what they undo."""
    model, goals = ps.compile("blocks", params={"blocks": 3}), ["(on a b)"]
    chances = [
        {
            e.action: e.probability
            for e in ps.recognize(model, ["(pick-up c)"], goals=goals, beta=1, **more).next_actions
        }
        for more in ({}, {"foresight": "relaxed"})
    ]
    assert [c["(stack c a)"] / c["(put-down c)"] for c in chances] == pytest.approx([math.exp(-2), math.exp(-1)])


def test_a_copy_of_a_witness_goes_on_by_itself():
    model = ps.compile("blocks")
    prospect = Prospect(Relaxation(read_goals(model, ["(on a b) (on b c)", "(on c b)"])))
    first, stray, last = (model.actions.index(name) for name in ("(pick-up b)", "(stack d e)", "(stack a b)"))
    witness, alone = Witness(prospect), Witness(prospect)
    expected = [alone.see(action) for action in (first, last)][-1]
    witness.see(first)
    witness.copy().see(stray)
    np.testing.assert_equal(tuple(witness.see(last)), tuple(expected))
