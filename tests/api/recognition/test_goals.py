"""Reading logs, and sampling, fitting and planning for PDDL goals."""

import pickle
from collections import Counter

import numpy as np
import pytest
from goal_oracle import by_index, grid

import plansight as ps

MAP = ps.compile(*grid(".......", ".......", "...S...", ".......", "......."))
CORNERS = ["(at c0-0)", "(at c6-0)", "(at c6-4)"]
WAY = ["(go c3-2 c4-2)", "(go c4-2 c4-1)", "(go c4-1 c5-1)", "(go c5-1 c6-1)", "(go c6-1 c6-0)"]


@pytest.mark.parametrize(("log", "observed"), [(WAY[:3], "prefix"), (WAY, "whole"), (WAY[1::2], "gaps")])
def test_the_reading_is_chosen(log, observed):
    found = ps.recognize(MAP, log, goals=CORNERS)
    assert (found.observed, found.intents[0].index, found.anomalies) == (observed, 1, [])
    assert found.intents[0].probability > 0.9
    told = ps.recognize(MAP, log, goals=CORNERS, observed=observed)
    assert by_index(found.intents) == pytest.approx(by_index(told.intents), abs=1e-4)


def test_a_wrong_entry():
    log = [*WAY[:2], "(go c0-1 c0-0)", *WAY[3:]]
    for observed in (None, "prefix", "whole"):
        found = ps.recognize(MAP, log, goals=CORNERS, observed=observed)
        assert found.intents[0].index == 1 and found.surprise.argmax() == 2
        assert [(anomaly.start, anomaly.end) for anomaly in found.anomalies] == [(2, 3)]
    with pytest.raises(ps.UnexplainedError, match="frame 2"):
        ps.recognize(MAP, log, goals=CORNERS, observed="prefix", clip=0)
    with pytest.raises(ps.UnexplainedError, match="not whole"):
        ps.recognize(MAP, WAY[:2], goals=CORNERS, observed="whole")


def test_actions_at_random_are_reported():
    with pytest.warns(ps.PlansightWarning, match="at random"):
        ps.recognize(MAP, np.random.default_rng(0).choice(MAP.actions[:], 30), goals=CORNERS)


def test_the_goal_sharpens_the_states():
    frames = [["(at c3-2)"], None, None, None, None, {"(at c6-0)": 0.5, "(at c6-2)": 0.5}]
    found = ps.recognize(MAP, frames, goals=CORNERS[1:2], stay=0)
    assert found.states[-1] == {"(at c6-0)"} and found.confidence[-1] > 0.8
    assert ps.align(MAP, frames, stay=0).states[-1] != {"(at c6-0)"}


def test_a_subgoal_is_inferred():
    log = ["(go c3-2 c3-3)", "(go c3-3 c3-4)", "(go c3-4 c3-3)", "(go c3-3 c3-2)", *WAY[:4]]
    found = ps.recognize(MAP, log, goals=CORNERS, agent="subgoals", beta=4)
    assert found.intents[0].index == 1 and found.subgoals[0].subgoal == ["(at c3-4)"]


def test_pictures():
    model, goals = ps.compile("blocks", params={"blocks": 3}), ["(on a b)", "(on b a)"]
    pictures = ps.render(model, [0, 1], seed=0)
    found = ps.recognize(model, pictures, goals=goals, vision=lambda batch: [{"handempty": 0.9}, {"holding(a)": 0.9}])
    assert found.intents[0].index == 0


def test_results_cannot_change_and_can_be_sent_to_workers():
    found = ps.recognize(MAP, WAY[:2], goals=CORNERS, agent="switching")
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()
    assert found.tree is found.beliefs is found.help is None
    with pytest.raises(AttributeError):
        found.method = "other"
    with pytest.raises(TypeError):
        found.intents[0]["probability"] = 1


def test_samples_follow_the_model():
    options = {"goals": CORNERS, "beta": 1, "prior": [1, 2, 5]}
    traces = ps.sample(MAP, 2000, seed=0, **options)
    assert traces[:3] == ps.sample(MAP, 3, seed=0, **options)
    assert all(trace.arrived and set(trace.intent) == trace.states[-1] for trace in traces)
    firsts = Counter(trace.actions[0] for trace in traces)
    for entry in ps.recognize(MAP, [], **options).next_actions:
        assert firsts[entry.action] / 2000 == pytest.approx(entry.probability, abs=0.03)
    assert len(ps.sample("blocks", agent="random", length=7, seed=0).actions) == 7
    assert ps.validate("blocks", ps.sample("blocks", seed=0).actions)


@pytest.mark.parametrize("more", [{}, {"gamma": 0.25}, {"kappa": 0.8, "subgoals": ["(at c0-4)", "(at c3-4)"]}])
def test_parameters_are_recovered(more):
    traces = ps.sample(MAP, 100, goals=CORNERS, prior=[0.6, 0.3, 0.1], beta=1.3, seed=1, **more)
    agent = "switching" if "gamma" in more else "subgoals" if more else None
    fitted = ps.fit(MAP, traces, goals=CORNERS, agent=agent, subgoals=more.get("subgoals"))
    assert fitted.beta == pytest.approx(1.3, abs=0.2) and fitted.prior == pytest.approx([0.6, 0.3, 0.1], abs=0.1)
    for name in {"gamma", "kappa"} & more.keys():
        assert fitted[name] == pytest.approx(more[name], abs=0.09)
    assert by_index(ps.recognize(MAP, [], goals=CORNERS, **fitted).intents) == pytest.approx(fitted.prior)


def test_what_is_given_is_not_fitted():
    traces = [trace.states for trace in ps.sample(MAP, 20, goals=CORNERS, prior=[1, 0, 0], seed=0)]
    fitted = ps.fit(MAP, traces, goals=CORNERS, beta=3, stay=0)
    assert fitted.beta == 3 and fitted.prior[0] == pytest.approx(20.5 / 21.5, abs=0.01)


def test_a_prior_is_learned_at_any_size():
    model, goals = ps.compile("blocks", params={"blocks": 12}), ["(on a b) (on b c)", "(on d e) (on e f)"]
    fitted = ps.fit(model, [["(stack b c)", "(stack a b)"]] * 8 + [["(stack e f)", "(stack d e)"]], goals=goals)
    assert fitted == {"prior": pytest.approx([0.85, 0.15], abs=0.02)}


def test_plans():
    model = ps.compile("hanoi")
    assert (
        len(ps.plan(model)) == model.graph().optimal_cost
        and ps.plan(model).exact
        and ps.validate(model, ps.plan(model))
    )
    assert ps.plan(MAP, "(at c6-2)", belief={"(at c3-2)": False, "(at c5-2)": True}) == ["(go c5-2 c6-2)"]
    assert ps.plan(MAP, ["(at c6-2)"], belief=["(at c5-2)", "(at c0-0)"]) == ["(go c5-2 c6-2)"]
    large = ps.compile("blocks", params={"blocks": 15})
    assert ps.validate(large, ps.plan(large)) and not ps.plan(large).exact
    with pytest.raises(ps.UnexplainedError, match="no plan"):
        ps.plan(large, "(on a b) (on a c)")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goals": None}, "list the candidate goals"),
        ({"agent": "swiching"}, "did you mean 'switching'"),
        ({"agent": "fixed", "gamma": 0.1}, "belongs to the agent 'switching'"),
        ({"beta": -1}, "beta must be"),
        ({"beta": float("nan")}, "beta must be"),
        ({"prior": [1, 2]}, "2 numbers for 3 goals"),
        ({"prior": {0: 0.2, 1: 0.3, 2: 0.5}}, "list of numbers"),
        ({"depth": 2}, "no option 'depth'"),
        ({"method": "magic"}, "no method 'magic'"),
        ({"observed": "some"}, "observed must be"),
        ({"skip": 0.1}, "about frames"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ps.InputError, match=message):
        ps.recognize(MAP, WAY, **{"goals": CORNERS} | options)


def test_the_page(show, tmp_path):
    domain = "(define (domain d) (:predicates (p<b>x) (q)) (:action a<i>y :effect (p<b>x)) (:action b :effect (q)))"
    model = ps.compile(domain, "(define (problem q<u>z) (:domain d) (:init) (:goal (q)))")
    ps.recognize(model, ["(a<i>y)"], goals=["(p<b>x)", "(q)"], agent="switching", report=tmp_path / "r.html")
    page = show(tmp_path / "r.html")
    assert page.locator("h1").inner_text() == "Recognition on q<u>z"
    assert page.locator("#intents code").all_inner_texts() == ["(p<b>x)", "(q)"]
    assert page.locator(".chart polyline").count() == 4 and page.locator("#surprise rect").count() == 1
