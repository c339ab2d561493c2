"""Aligning logs and probabilities of actions."""

import math
from itertools import product

import numpy as np
import pytest

import plansight as ps

MODEL = ps.compile("blocks", params={"blocks": 3})
PLAN = ["(pick-up b)", "(stack b c)", "(pick-up a)", "(stack a b)"]


def test_a_faultless_log():
    trace = ps.align(MODEL, PLAN)
    assert trace.actions == [[action] for action in PLAN] and trace.observed == "prefix" and trace.exact
    assert trace.indices[0] == 0 and "(on a b)" in trace.states[-1] and (trace.confidence == 1).all()
    assert trace.log_probability == pytest.approx(-math.log(3 * 3 * 2 * 2)) == trace.log_likelihood
    assert trace.to_dict()["anomalies"] == []


def test_gaps_are_filled():
    trace = ps.align(MODEL, PLAN[1::2])
    assert trace.actions == [PLAN[:2], PLAN[2:]] and trace.observed == "gaps" and len(trace) == 3


def test_a_wrong_entry_is_mended_and_reported():
    trace = ps.align(MODEL, [*PLAN[:2], "(unstack c a)", PLAN[3]], observed="prefix")
    assert trace.plan == PLAN and [(a.start, a.end) for a in trace.anomalies] == [(3, 4)]
    with pytest.raises(ps.UnexplainedError, match="frame 2"):
        ps.align(MODEL, [*PLAN[:2], "(unstack c a)"], observed="prefix", clip=0)


def test_any_start():
    trace = ps.align(MODEL, ["(unstack a b)", "(put-down a)", "(unstack b c)"], start="any")
    assert {"(on a b)", "(on b c)"} <= trace.states[0] and trace.observed == "prefix"


@pytest.mark.parametrize("seed", range(3))
def test_probabilities_against_brute_force(seed):
    rows, graph = np.random.default_rng(seed).dirichlet(np.ones(MODEL.n_actions), 3), MODEL.graph()
    paths = {}
    for plan in product(range(MODEL.n_actions), repeat=3):
        states, chance = [0], 1.0
        for row, action in zip(rows, plan, strict=True):
            ways = dict(graph.successors(states[-1]))
            chance *= row[action] / len(ways) * (MODEL.actions[action] in ways)
            states.append(ways.get(MODEL.actions[action], 0))
        paths[plan] = chance, states
    plan, total = max(paths, key=paths.get), sum(chance for chance, _ in paths.values())
    trace = ps.align(MODEL, rows, kind="actions", observed="prefix")
    assert trace.plan == [MODEL.actions[action] for action in plan]
    assert [trace.log_probability, trace.log_likelihood] == pytest.approx(np.log([paths[plan][0], total]))
    own = [sum(p for p, states in paths.values() if states[t] == trace.indices[t]) / total for t in range(4)]
    assert trace.confidence == pytest.approx(own) == trace.posteriors[range(4), trace.indices]


def test_a_video_shows_each_action_many_times():
    trace = ps.align(MODEL, [{action: 0.8} for action in PLAN for _ in range(6)])
    assert trace.plan == PLAN and trace.stay > 0.7


def test_the_command(run, tmp_path):
    (tmp_path / "log.txt").write_text("stack b c\nstack a b\n")
    found = run("align", "blocks", "--obs", "log.txt", "--plan-out", "plan", "--report", "page.html", "--json")
    assert found["actions"] == [PLAN[:2], PLAN[2:]] and (tmp_path / "plan").read_text().split("\n")[:4] == PLAN
