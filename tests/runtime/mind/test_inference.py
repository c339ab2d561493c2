import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import minds
import numpy as np
import pytest
from scene_samples import DOMAIN, PROBLEM, ROOM

import plansight as ps
from plansight.domains.office import room

TO_THE_DESK = np.linspace([3.2, 0.9], [1.3, 2.5], 20)
ON_TO_THE_SHELF = np.vstack([TO_THE_DESK, np.linspace([1.3, 2.5], [1.55, 4.2], 15)])


@pytest.fixture(scope="module")
def office():
    return ps.compile("office"), ps.Layout(room.scene())


def chances(found):
    return {" ".join(e.intent): e.probability for e in found.intents} | {e.belief: e.probability for e in found.beliefs}


def test_walking_to_where_the_mug_was_shows_the_wish_and_the_belief(office):
    model, scene = office
    found = ps.recognize(model, TO_THE_DESK[:16], scene=scene)
    held = chances(found)
    assert held["(drink-water)"] + held["(make-coffee)"] > 0.8 and held["(on mug desk)"] > 0.8
    assert found.help[0].action == "(bring mug)" and "(tell (on mug shelf))" in [each.action for each in found.help]
    later = pickle.loads(pickle.dumps(ps.recognize(model, ON_TO_THE_SHELF, scene=scene)))
    stale = next(each for each in later.beliefs if each.belief == "(on mug desk)")
    assert stale.probability > 0.9 and stale.now < 0.01 and stale.true == 0
    assert list(dict.fromkeys(later.actions))[:2] == ["(go desk)", "(go shelf)"]


def test_any_two_give_the_third(office):
    model, scene = office
    rest = ["(go shelf)", "(take mug shelf)", "(go desk)", "(drink mug)"]
    assert ps.plan(
        model, "drink-water", ["(on mug desk)", "(full mug)"], scene=room.scene() | {"facts": {"full mug": 1}}
    ) == ["(go desk)", *rest]
    assert ps.validate(model, ps.plan(model, "(make-coffee)", {"mug": "shelf"}, scene=scene)).valid
    assert chances(ps.recognize(model, ["go shelf"], scene=scene, intent="(make-coffee)"))["(on mug shelf)"] > 0.999
    assert chances(ps.recognize(model, ["go shelf"], scene=scene, belief="(on mug desk)"))["(read)"] > 0.999
    for belief in ["(on book desk)"], {"(on book desk)": True, "(on book shelf)": False}:
        assert ps.plan(model, ["(read)"], belief)[:2] == ["(go desk)", "(take book desk)"]
    with pytest.raises(ps.InputError, match="did you mean"):
        ps.plan(model, "make-cofee", scene=scene)


def test_equals_bayes_rule_worked_by_hand(office):
    model, scene = office
    # Of six intents, reading leads to the shelf; so do the two with the mug, if it is not believed to be on the desk.
    held = chances(ps.recognize(model, ["(go shelf)"], scene=scene))
    assert [held[key] for key in ("(read)", "(make-coffee)", "(on mug desk)")] == pytest.approx(
        [0.5, 0.25, 0.25], abs=1e-3
    )
    # The fact is drawn once: who sees the mug to be full, and goes to drink, has a full mug.
    found = ps.recognize(model, ["(go shelf)", "(take mug shelf)", "(go desk)"], scene=scene)
    full = next(each for each in found.beliefs if each.belief == "(full mug)")
    assert [full.true, full.probability] == pytest.approx([1, 0.8 + 0.2 * 0.3], abs=2e-3)
    assert found.spatial_tree.children[-1].children[0].name == "mug" and found.next_actions[0].action == "(drink mug)"


@pytest.mark.parametrize("seen", [ON_TO_THE_SHELF, ["(go desk)", "(go shelf)"]])
def test_the_strategies_agree(office, seen):
    model, scene = office
    exact = chances(ps.recognize(model, seen, scene=scene))
    for method, samples in ("rejection", 60_000), ("particles", 8000):
        found = ps.recognize(model, seen, scene=scene, method=method, samples=samples, seed=1)
        assert found.method == method and not found.exact and chances(found) == pytest.approx(exact, abs=0.05)


def test_pddl_goals_and_the_saving_of_help():
    model, scene = ps.compile(DOMAIN, PROBLEM), ROOM | {"beliefs": {"mug": {"desk": 0.5}}}
    assert ps.plan(model, "has key", scene=ROOM | {"objects": {"key": {}}}) == ["(move door bin)", "(grab key bin)"]
    detour = ["(move door desk)", "(move desk shelf)", "(grab mug shelf)"]
    assert ps.plan(model, "(has mug)", "(at mug desk)", scene=scene) == detour and ps.validate(model, detour).valid
    goals = ["(has mug)", "(has key)"]
    assert chances(ps.recognize(model, detour, scene=scene, goals=goals))["(on mug desk)"] > 0.999
    found = ps.recognize(
        model, np.linspace([0, 0], [-2, 2], 9), scene=scene, goals=goals, belief="(on mug desk)", intent="has mug"
    )
    savings = {each.action: each.saving for each in found.help}
    via_desk, straight = np.hypot(2, 2) + 5, np.hypot(2, 5)
    expected = {"(bring mug)": via_desk / 1.2 + 2, "(tell (on mug shelf))": (via_desk - straight) / 1.2}
    assert savings == pytest.approx(expected, rel=0.01)


def test_plans_keep_to_the_problem_and_the_belief():
    model, places = ps.compile(DOMAIN, PROBLEM), {"places": ROOM["places"]}
    assert ps.plan(model, "(has key)", scene=places).path == [[0, 0], [5, 1]]
    for belief in {"(at mug desk)": True, "(at mug shelf)": False}, "(here door) (at mug desk)":
        assert ps.plan(model, "(has mug)", belief) == ["(move door desk)", "(grab mug desk)"]
    with pytest.raises(ps.UnexplainedError):
        ps.plan(model, "(has mug)", scene=ROOM | {"objects": {"mug": {"on": "shelf", "probability": 0}}})


def test_what_the_model_lacks_is_not_passed_over():
    model = ps.compile(DOMAIN, PROBLEM)
    for mistake in {"objects": {"mugg": "desk"}}, {"facts": {"(hass key)": 0.5}}:
        with pytest.raises(ps.InputError, match="did you mean"):
            ps.plan(model, "(has mug)", scene=ROOM | mistake)
    with pytest.warns(ps.PlansightWarning, match="nothing of cup,"):
        ps.plan(model, "(has mug)", scene=ROOM | {"objects": {"cup": "desk", "tray": "bin", "key": "tray"}})


def test_a_wide_berth_is_no_sign_of_a_false_belief(office):
    corners = np.array([[3.9, 1.1], [2.9, 1.3], [2.3, 1.65], [1.95, 2.3], [1.7, 3.2], [1.6, 4.2], [3.4, 4.2]])
    assert chances(ps.recognize(office[0], corners, scene=office[1]))["(on mug shelf)"] > 0.6


def test_threads_share_a_scene(office):
    def answer(scene, seen):
        found = ps.recognize(office[0], seen, scene=scene)
        return chances(found), list(found.actions), found.help[0].saving

    cases = [ON_TO_THE_SHELF[:n] for n in (9, 20, 35)] + [["go desk", "go shelf"], ["go table", "go counter"]]
    shared, interval = ps.Layout(room.scene()), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(5) as pool:
            together = list(pool.map(answer, [shared] * 10, cases * 2))
    finally:
        sys.setswitchinterval(interval)
    for (held, actions, saving), seen in zip(together, cases * 2, strict=True):
        assert (pytest.approx(held), actions, pytest.approx(saving)) == answer(office[1], seen)


def test_a_recursive_grammar_and_its_learned_prior(tmp_path):
    (tmp_path / "g.pcfg").write_text(
        "S -> Tour [0.5] | Bin [0.5]\nTour -> 'desk' 'shelf' [0.6] | 'desk' 'shelf' Tour [0.4]\n"
        "Bin -> 'go_bin' 'drop' [1]"
    )
    model, tour = (
        ps.compile(tmp_path / "g.pcfg"),
        np.vstack([np.linspace([0, 0], [-4, 4], 30), np.linspace([-4, 4], [-1, 6.2], 20)]),
    )
    found = ps.recognize(model, tour, scene=ROOM)
    assert found.intents[0].intent == ["Tour"] and not found.exact and found.path[-1] == [0, 7]
    spans = [(leaf.task, leaf.status, leaf.start) for leaf in found.tree.children[0].children]
    assert spans == [("desk", "finished", 0), ("shelf", "current", pytest.approx(30, abs=2))]
    fitted = ps.fit(model, [tour] * 3, scene=ROOM)
    assert fitted.prior == pytest.approx({"Tour": 3.5 / 4, "Bin": 0.5 / 4}, abs=0.01)
    assert chances(ps.recognize(model, tour[:1], scene=ROOM, **fitted)) == pytest.approx(fitted.prior)
    with pytest.raises(ps.InputError, match="go_bin goes to no place of the scene"):
        ps.recognize(model, tour, scene={"places": {"hall": [0, 0]}})


def test_the_report(office, tmp_path, show):
    ps.recognize(office[0], TO_THE_DESK[:16], scene=office[1], report=tmp_path / "r.html")
    page = show(tmp_path / "r.html")
    assert page.locator("#map image, #map .track").count() == 2 and page.locator("#map .prediction").count() > 1
    assert "(obtain mug)" in page.text_content("#tree") and "on shelf" in page.text_content("#spatial")


def test_the_office_from_depth_frames():
    scores = minds.office_scores(2, seed=1, width=160)
    assert np.mean(scores["intent"]) > 0.9 and np.mean(scores["action"]) > 0.85 and scores["tracks"] == [1, 1]


def test_food_trucks(corpus):
    cases = minds.truck_cases(corpus / "human-judgements" / "food-trucks")
    desires, beliefs = minds.correlations(minds.truck_ratings(cases, minds.TRUCKS), minds.ratings(cases, "human"))
    assert desires > 0.9 and beliefs > 0.75


def test_an_action_is_done_at_an_object_in_its_name():
    scene = {"places": {"sofa": [5, 0], "desk": [0, 5], "door": [-5, 0]}, "objects": {"keys": {"on": "sofa"}}}
    grammar = "S -> Leave | Work\nLeave -> 'take keys' 'go door'\nWork -> 'go desk'"
    assert chances(ps.recognize(grammar, np.linspace([0, 0], [3, 0], 20), scene=scene))["Leave"] > 0.95
