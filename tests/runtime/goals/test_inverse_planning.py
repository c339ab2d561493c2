"""The three agents against brute force, on random maps with one-way doors, dead ends and unequal costs."""

import math
from collections import defaultdict
from itertools import pairwise, permutations

import numpy as np
import pytest
from goal_oracle import Oracle, by_index, grid, rooms
from numpy.testing import assert_allclose

import plansight as ps
from plansight.runtime.goals import inference, readings

GOALS = [["(at r2)"], ["(at r3)", "(lit)"], ["(at r4)"]]
SUBGOALS = [["(at r1)"], ["(lit)"]]
AGENTS = [{}, {"gamma": 0.3}, {"kappa": 0.6, "subgoals": SUBGOALS}, {"gamma": 0.2, "lapse": 0.1}, {"lapse": 0.2}]
CASES = pytest.mark.parametrize(("seed", "agent"), [(seed, agent) for seed in range(4) for agent in AGENTS])


def case(seed, agent):
    rng = np.random.default_rng(seed)
    ways = {
        way: rng.choice([0, 1, 1, 2.5]) for way in permutations([f"r{i}" for i in range(5)], 2) if rng.random() < 0.35
    }
    model = ps.compile(*rooms(ways | {("r0", "r1"): 1, ("r1", "r2"): 2, ("r3", "r4"): 1}, "r0", switch=True))
    options = {"goals": GOALS, "beta": rng.uniform(0.3, 3), "prior": rng.random(3).tolist(), **agent}
    return model, options, Oracle(model, **options), rng


def check_smoothing(found, oracle, paths):
    steps = range(len(paths[0][0]))
    assert found.log_likelihood == pytest.approx(math.log(sum(p for _, p in paths)))
    assert_allclose(found.confidence, [max(oracle.shares(paths, step, 0)) for step in steps], atol=1e-9)
    assert_allclose(
        found.confidence, [oracle.shares(paths, step, 0)[found.state_indices[step]] for step in steps], atol=1e-9
    )
    if found.agent == "switching":
        assert_allclose(list(map(by_index, found.retrospective)), [oracle.shares(paths, t) for t in steps], atol=1e-9)
    if found.agent == "subgoals":
        shares = {entry.subgoal[0]: entry.probability for entry in found.subgoals}
        assert_allclose([shares[atom] for (atom,) in SUBGOALS], oracle.shares(paths, part=2), atol=1e-9)


@CASES
def test_a_log(seed, agent):
    model, options, oracle, _ = case(seed, agent)
    log = max((trace.actions for trace in ps.sample(model, 5, seed=seed, length=4, **options)), key=len)
    found = ps.recognize(model, log, observed="prefix", **options)
    prefixes = [oracle.of_actions([{action: 1} for action in log[:end]]) for end in range(len(log) + 1)]
    assert found.exact and found.method == "inverse-planning" and found.history[-1] == found.intents
    assert_allclose(list(map(by_index, found.history)), list(map(oracle.shares, prefixes[1:])), atol=1e-12)
    totals = [sum(p for _, p in paths) for paths in prefixes]
    assert_allclose(found.surprise, -np.diff(np.log(totals)), atol=1e-9)
    check_smoothing(found, oracle, prefixes[-1])
    if found.agent != "subgoals" and "lapse" not in agent:  # The oracle drops the steps that doom an actor.
        following = defaultdict(float)
        for history, p in prefixes[-1]:
            for action, _, q in oracle.steps(history[-1]):
                following[action] += p * q / totals[-1]
        expected = {action: p for action, p in following.items() if action and p > 1e-9}
        assert {entry.action: entry.probability for entry in found.next_actions} == pytest.approx(expected)


@CASES
def test_probabilities_of_actions(seed, agent):
    model, options, oracle, rng = case(seed, agent)
    rows = [dict(zip(model.actions, row, strict=True)) for row in rng.dirichlet(np.ones(model.n_actions), 3)]
    found, paths = ps.recognize(model, rows, observed="prefix", **options), oracle.of_actions(rows)
    assert_allclose(by_index(found.intents), oracle.shares(paths), atol=1e-9)
    check_smoothing(found, oracle, paths)


@CASES
@pytest.mark.parametrize(("start", "stay", "skip", "weight"), [("any", 0, 0, 1), ("init", 0.3, 0.2, 0.7)])
def test_probabilities_of_states(seed, agent, start, stay, skip, weight):
    model, options, oracle, rng = case(seed, agent)
    rows = rng.dirichlet(np.ones(len(oracle.atoms)), 3)
    found = ps.recognize(model, rows, kind="states", start=start, stay=stay, skip=skip, weight=weight, **options)
    starts = range(len(oracle.atoms)) if start == "any" else [0]
    prefixes = [oracle.of_frames(rows[:end] ** weight, starts, stay, skip) for end in (1, 2, 3)]
    assert_allclose(list(map(by_index, found.history)), list(map(oracle.shares, prefixes)), atol=1e-9)
    check_smoothing(found, oracle, prefixes[-1])


def test_probabilities_of_atoms():
    model, options, oracle, rng = case(1, AGENTS[1])
    frames = [dict(zip(model.atoms, row, strict=True)) for row in rng.uniform(0.1, 0.9, (3, model.n_atoms))]
    rows = [
        [math.prod(p if a in atoms else 1 - p for a, p in frame.items()) for atoms in oracle.atoms] for frame in frames
    ]
    found, paths = ps.recognize(model, frames, stay=0, **options), oracle.of_frames(rows, range(len(oracle.atoms)))
    assert_allclose(by_index(found.intents), oracle.shares(paths), atol=1e-9)
    check_smoothing(found, oracle, paths)


@pytest.mark.parametrize(("seed", "agent"), list(enumerate(AGENTS)))
def test_a_log_with_gaps(seed, agent):
    model, options, oracle, _ = case(seed, agent)
    log = max((trace.actions for trace in ps.sample(model, 9, seed=seed, length=4, **options)), key=len)[1::2]
    found = ps.recognize(model, [*log, None], observed="gaps", noise=0, **options)
    paths = oracle.with_gaps(log, found.parameters.missed, 300)
    assert_allclose(by_index(found.history[-2]), oracle.shares(paths), atol=1e-9)
    assert sum(found.surprise[:-1]) == pytest.approx(-math.log(sum(p for _, p in paths)))


def test_pruning_on_a_large_graph_changes_little(monkeypatch):
    options, log = {"goals": ["(on a b) (on b c)", "(on a b) (on c a)", "(on d e)"]}, ["(stack b d)", "(stack a b)"]
    whole = ps.recognize("blocks", log, **options)
    monkeypatch.setattr(readings, "LARGE", 0)
    pruned = ps.recognize("blocks", log, **options)
    assert whole.exact and not pruned.exact
    assert_allclose(
        [*by_index(pruned.intents), *pruned.confidence], [*by_index(whole.intents), *whole.confidence], atol=1e-3
    )


def test_a_detour_counts_only_without_the_wall():
    goals, log = [["(at c4-2)"], ["(at c0-0)"]], ["(go c0-2 c0-1)"]
    walled = ps.compile(*grid(".....", ".....", "S#..."))
    open_ = ps.compile(*grid(".....", ".....", "S...."))
    assert by_index(ps.recognize(walled, log, goals=goals, observed="prefix").intents) == pytest.approx([0.5, 0.5])
    assert by_index(ps.recognize(walled, log, goals=goals).intents)[0] == pytest.approx(0.5, abs=0.02)
    assert by_index(ps.recognize(open_, log, goals=goals).intents)[0] < 0.05


def test_a_goal_comes_back_from_any_way_behind():
    model = ps.compile(*grid("." * 20 + "S" + "." * 60))
    path = [*range(20, 1, -1), *range(1, 60)]
    log = [f"(go c{a}-0 c{b}-0)" for a, b in pairwise(path)]
    found = ps.recognize(model, log, goals=[["(at c0-0)"], ["(at c80-0)"]], beta=50, observed="prefix")
    assert by_index(found.history[18]) == [1, 0] and by_index(found.intents) == [0, 1]


def sharp_frames(jumping):
    """Of one walk; or of two, so that the states after the first are ones that the filter had all but ruled out."""
    model = ps.compile("grid")
    walks = [ps.sample(model, agent="random", start="any", length=14, seed=seed) for seed in range(1 + jumping)]
    frames = [{atom: float(atom in state) for atom in model.atoms} for walk in walks for state in walk.states]
    return model, frames, [f"(robot-at r{row}-{column})" for row in (1, 2, 3) for column in (1, 2, 3)]


@pytest.mark.parametrize("jumping", [False, True])
@pytest.mark.parametrize("agent", [{}, {"gamma": 0.2}])
def test_smoothing_from_sketches_equals_that_from_whole_beliefs(monkeypatch, jumping, agent):
    model, frames, goals = sharp_frames(jumping)
    redone, up_to = [], inference.Pass._up_to

    def counting(self, last):
        redone.append(len(beliefs := up_to(self, last)))
        return beliefs

    monkeypatch.setattr(inference.Pass, "_up_to", counting)
    sketched = ps.recognize(model, frames, goals=goals, stay=0.1, skip=0.1, **agent).confidence
    assert (max(redone) > 1) == jumping
    monkeypatch.setattr(inference, "ROOM", 0)
    assert_allclose(sketched, ps.recognize(model, frames, goals=goals, stay=0.1, skip=0.1, **agent).confidence, 1e-7)


@pytest.mark.parametrize("count", range(2, 10))
def test_goals_side_by_side_are_as_likely_as_each_alone(count):
    model, frames, goals = sharp_frames(False)
    options = {"stay": 0.2, "skip": 0.1, "beta": 0.2, "observed": "prefix"}
    alone = np.array([ps.recognize(model, frames, goals=[goal], **options).log_likelihood for goal in goals[:count]])
    found = ps.recognize(model, frames, goals=goals[:count], **options)
    assert_allclose(by_index(found.intents), np.exp(alone - np.logaddexp.reduce(alone)), 1e-9)


def test_a_goal_that_no_trace_can_have_is_fitted_half_a_trace():
    goals = ["(robot-at r1-3)", "(robot-at r1-3) (robot-at r3-1)"]
    assert ps.fit("grid", ps.sample("grid", 9, goals=goals, seed=0), goals=goals).prior == pytest.approx([0.95, 0.05])
