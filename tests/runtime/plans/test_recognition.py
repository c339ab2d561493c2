import pickle
import random

import hierarchy
import numpy as np
import pytest
from hddl_samples import chances, method, model

import plansight as ps
from plansight.runtime.plans import filtering, recogniser

DRINK = ["(walk door desk)", "(grasp mug desk)", "(walk desk dispenser)", "(fetch-water mug dispenser)", "(drink mug)"]


@pytest.fixture(scope="module")
def home():
    return ps.compile("household")


@pytest.fixture(scope="module")
def states(home):
    return next(t.states for t in ps.sample(home, 20, seed=0, intent="drink-water") if t.actions == DRINK)


def nodes(tree):
    return [tree, *(node for child in tree.children for node in nodes(child))]


def test_the_household_by_arithmetic(home):
    found = ps.recognize(home, DRINK[:2], observed="prefix")
    wanted = {"(drink-water)": 2 / 7, "(make-tea)": 2 / 7, "(wash-up)": 2 / 7, "(water-plant)": 1 / 7}
    assert (chances(found), found.exact, found.method) == (pytest.approx(wanted), True, "chart")
    assert found.next_actions[0] == {"action": "(walk desk sink)", "probability": pytest.approx(1 / 2)}
    assert chances(ps.recognize(home, DRINK[:2])) == pytest.approx(
        dict.fromkeys(chances(ps.recognize(home, [])), 0) | wanted, abs=1e-3
    )
    assert found.posteriors[-1].tolist() == [entry.probability for entry in found.intents]
    assert pickle.loads(pickle.dumps(found)).to_dict() == found.to_dict()


def test_the_tree_has_finished_current_and_predicted_parts(home):
    statuses = {node.task: (node.status, node.start, node.end) for node in nodes(ps.recognize(home, DRINK[:3]).tree)}
    assert statuses["(get mug)"] == ("finished", 0, 2)
    assert statuses["(fill mug)"] == ("current", 2, 3)
    assert statuses["(drink mug)"] == ("predicted", None, None)


@pytest.mark.parametrize(
    ("log", "observed", "wrong"),
    [
        (DRINK, "whole", []),
        (DRINK[:4], "prefix", []),
        (DRINK[:1] + DRINK[3:], "gaps", []),
        ([*DRINK[:2], "(watch)", *DRINK[2:]], "whole", [2]),
        ([*DRINK[:2], "(walk desk door)", *DRINK[3:]], "whole", [2]),
        ([*DRINK[:2], None, *DRINK[3:]], "whole", []),
    ],
)
def test_faulty_logs_by_default(home, log, observed, wrong):
    found = ps.recognize(home, log)
    assert (found.intents[0].intent, found.observed, found.exact) == (["(drink-water)"], observed, True)
    assert [anomaly.start for anomaly in found.anomalies] == wrong


def test_what_cannot_be_explained(home):
    with pytest.raises(ps.UnexplainedError, match="observation 1") as caught:
        ps.recognize(home, [DRINK[0], DRINK[4]], clip=0, observed="prefix")
    assert caught.value.frame == 1
    with pytest.raises(ps.UnexplainedError, match="no plan ends"):
        ps.recognize(home, DRINK[:2], clip=0, observed="whole")
    with pytest.warns(ps.PlansightWarning, match="most of the observations"):
        ps.recognize(home, ["(watch)", "(eat apple)", "(pour can)", "(boil-kettle)", "(read book)"])


def test_left_recursion_is_exact_at_any_length():
    body = "(:task as) (:task bs)" + method("m", "(top)", "(as)") + method("n", "(top)", "(bs)")
    body += method("more", "(as)", "(as) (use ?v)", ":parameters (?v - thing)") + method("none", "(as)", "")
    body += method("all", "(bs)", "(use ?v) (bs)", ":parameters (?v - thing)") + method("nil", "(bs)", "")
    found = ps.recognize(model(body), ["(use x)", "(use z)"] * 100, observed="whole", weights={"more": 1.01})
    ratio = (1.01 / 2.01 / 0.5) ** 200 / 2.01 / 0.5
    assert (found.exact, chances(found)["(as)"]) == (True, pytest.approx(ratio / (1 + ratio)))


def test_a_beam_says_so(home):
    found = ps.recognize(home, DRINK, beam=100)
    assert (found.method, found.exact, found.intents[0].intent) == ("beam", False, ["(drink-water)"])


@pytest.mark.parametrize("listed", [True, False])
def test_every_kind_of_evidence(states, listed, monkeypatch):
    home, rng = ps.compile("household"), np.random.default_rng(0)
    monkeypatch.setattr(filtering, "SMALL_RULES", 5000 * listed)  # Without, states are met on demand.
    video = [state for state in states for _ in range(8)]
    atoms = np.abs([[atom in state for atom in home.atoms] for state in video] - rng.beta(1, 3, (48, home.n_atoms)))
    labels = sorted({tuple(sorted(state)) for trace in ps.sample(home, 100, seed=0) for state in trace.states})
    per_state = [[0.6 if set(label) == state else 0.4 / len(labels) for label in labels] for state in video]
    actions = np.where(np.array(DRINK)[:, None] == home.actions[:], 0.5, 0.5 / home.n_actions)
    for observations, options in (
        (atoms, {}),
        ([sorted(state) for state in states], {"start": "init", "stay": 0}),
        (np.array(per_state), {"labels": list(map(list, labels))}),
        (actions, {"kind": "actions"}),
        (actions.repeat(10, axis=0), {"labels": home.actions}),
    ):
        found = ps.recognize(home, observations, **options)
        assert (found.intents[0].intent, found.anomalies) == (["(drink-water)"], [])
        assert (found.intents[0].probability > 0.9, len(found.history)) == (True, len(observations))
    with pytest.warns(ps.PlansightWarning, match="shuffled"):
        ps.recognize(home, atoms[:, ::-1])


def test_pictures(home, states):
    pictures = [np.full((4, 4, 3), shade, np.uint8) for shade in range(4)]

    def perceive(batch):
        return [{atom: 0.9 if atom in states[shade] else 0.1 for atom in home.atoms} for shade in batch[:, 0, 0, 0]]

    assert ps.recognize(home, pictures, vision=perceive).next_actions[0].action == DRINK[3]


def test_the_filter_equals_alignment_on_the_graph(home, states):
    """With no skips both follow the same chain, so the chance of each next action agrees."""
    frames = np.random.default_rng(1).random((6, home.n_atoms))
    found, graph = ps.recognize(home, frames, start="init", stay=0.3), home.graph()
    last = ps.align(home, frames, start="init", stay=0.3).posteriors[-1]
    wanted = np.bincount(graph.actions, last[graph.sources] * graph.probabilities, home.n_actions)
    for entry in found.next_actions:
        assert entry.probability == pytest.approx(wanted[home.actions.index(entry.action)], abs=1e-5)


def test_alignment_finds_the_plan(home, states):
    labels = [sorted(state) for state in states]
    assert ps.align(home, labels).plan == ps.align(home, np.eye(6)[np.repeat(range(6), 3)], labels=labels).plan == DRINK


def test_weights_are_learned_through_ambiguity_guards_and_dead_ends():
    body = (
        "(:task t)" + method("m", "(top)", "(t) (t)") + method("pair", "(t)", "(a) (a)") + method("one", "(t)", "(a)")
    )
    body += method("up", "(t)", "(on)") + method("down", "(t)", "(off)", ":precondition (lit)")
    compiled, truth = model(body), {"m": 1, "pair": 0.1, "one": 0.2, "up": 0.4, "down": 0.3}
    fitted = ps.fit(compiled, ps.sample(compiled, 4000, seed=0, weights=truth))
    assert fitted.weights == pytest.approx(truth, abs=0.025)
    assert ps.recognize(compiled, ["(on)", "(off)"], **fitted).exact


def test_sampling_keeps_to_an_intent_and_a_seed(home):
    traces = ps.sample(home, 30, seed=4, intent="water-plant")
    assert traces == ps.sample(home, 30, seed=4, intent=["(WATER-PLANT)"])
    assert len({tuple(trace.actions) for trace in traces}) == 4
    assert all(ps.validate(home, trace) and trace.exact for trace in traces)
    assert ps.plan(home, "read-book")[-1] == "(read book)"
    with pytest.raises(ps.UnexplainedError, match="this intent"):
        ps.sample(home, intent="(get mug)")


def test_sampling_searches_where_nearly_all_tries_die():
    body = method("m", "(top)", "(on) (off)") + "".join(method(f"n{n}", "(top)", "(off)") for n in range(9))
    compiled = model(body, f":ordered-subtasks (and {'(top) ' * 30})")
    trace = ps.sample(compiled, seed=0)
    assert (trace.actions, trace.exact) == (["(on)", "(off)"] * 30, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"goals": ["(watered)"]}, "has no option 'goals'"),
        ({"method": "baem"}, "did you mean 'beam'"),
        ({"depth": -1}, "depth must be"),
        ({"missed": 1.5}, "missed must be a probability"),
        ({"skip": 0.1}, "about frames"),
        ({"weights": {"thirsy": 1}}, "did you mean 'thirsty'"),
    ],
)
def test_bad_options(home, options, message):
    with pytest.raises(ps.InputError, match=message):
        ps.recognize(home, DRINK, **options)


def test_the_command_and_its_report(run, tmp_path):
    (tmp_path / "log").write_text("\n".join(DRINK[:2]))
    (tmp_path / "weights.yaml").write_text("cold: 10\n")
    found = run("recognize", "household", "--obs", "log", "--weights", "weights.yaml", "--report", "r.html", "--json")
    assert found["intents"][0]["intent"] == [found["tree"]["children"][0]["task"]] == ["(make-tea)"]
    page = (tmp_path / "r.html").read_text()
    assert all(f'class="node {status}"' in page for status in ("finished", "current", "predicted"))
    assert "<polyline" in page
    assert "(drink mug)  [predicted]" in run("recognize", "household", "--obs", "log").stdout


@pytest.mark.parametrize("name", hierarchy.DEPTHS)
def test_the_corpus(corpus, name):
    depth, right = hierarchy.DEPTHS[name], 0
    for number, (compiled, actions, truth, unique) in enumerate(hierarchy.sequences(name)):
        found = ps.recognize(compiled, actions, depth=depth)
        assert found.intents[0].intent == truth or not unique
        if number % 4 == 0:
            assert all(any(e.intent == truth and e.probability > 0 for e in step) for step in found.history)
            log = hierarchy.corrupted(compiled, actions, random.Random(number))
            right += ps.recognize(compiled, log, depth=depth, beam=20_000).intents[0].intent == truth
    assert right >= 4


@pytest.mark.parametrize("method", [None, "rejection"])
def test_a_whole_log_was_a_prefix_until_its_end(method):
    model, log = (
        ps.compile("S -> T [0.6] | C [0.4]\nT -> 'boil' 'steep' [1]\nC -> 'boil' 'grind' [1]"),
        ["boil", "grind"],
    )
    found = ps.recognize(model, log, observed="whole", method=method)
    assert [entry.probability for entry in found.history[0]] == pytest.approx([0.6, 0.4], abs=0.02)
    assert found.intents == [{"intent": ["C"], "probability": 1}]


def chores():
    """Five tasks side by side, each done in one of three ways of three actions."""
    ways = {(task, way): [f"x{task}{way}{step}" for step in range(3)] for task in range(5) for way in range(3)}
    body = "".join(f"(:action {name})" for names in ways.values() for name in names)
    body += "".join(f"(:task t{task})" for task in range(5))
    body += "".join(method(f"m{t}{w}", f"(t{t})", f"({') ('.join(names)})") for (t, w), names in ways.items())
    body += "(:method all :task (top) :subtasks (and (t0) (t1) (t2) (t3) (t4)))"
    return model(body), [f"(x{task}{task % 3}{step})" for step in range(3) for task in range(5)]


def test_a_narrow_beam_puts_off_the_misses_of_other_tasks():
    compiled, plan = chores()
    found = ps.recognize(compiled, [action for step, action in enumerate(plan) if step not in (3, 7)], beam=150)
    assert not found.anomalies
    assert [node.task for node in nodes(found.tree) if node.status == "missed"] == [plan[7], plan[3]]


def test_a_hasty_reading_that_strays_is_done_again(monkeypatch):
    compiled, plan = chores()
    patient = ps.recognize(compiled, plan[1:])
    monkeypatch.setattr(recogniser, "UNSURE_TURNS", (80_000, 4, 1_200_000))
    monkeypatch.setattr(recogniser, "HASTE", 10**6)
    monkeypatch.setattr(recogniser, "HASTY_TURNS", 1)
    hasty = ps.recognize(compiled, plan[1:])
    assert not hasty.anomalies
    assert sum(hasty.surprise) == pytest.approx(sum(patient.surprise), abs=0.5)
