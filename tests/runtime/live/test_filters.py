"""With given rates, a tracker is the offline filter."""

import hmm_oracle
import numpy as np
import pytest
import simulate

import plansight as ps

GOALS = ["(on a b)", "(on b a)", "(on c a) (on a b)"]
RATES = {"stay": 0.3, "skip": 0.1, "weight": 0.8}
GRAMMAR = "S -> A [0.6] | B [0.4]\nA -> A 'x' [0.5] | 'y' [0.5]\nB -> 'y' B 'z' [0.3] | 'y' 'x' [0.7]"


@pytest.fixture(scope="module")
def blocks():
    return ps.compile("blocks", params={"blocks": 3})


def followed(model, frames, **options):
    tracker = ps.Tracker(model, **options)
    return [tracker.update(frame) for frame in frames]


def shares(entries, key="intent"):
    return {
        str(entry[key]): pytest.approx(entry.probability, abs=1e-7) for entry in entries if entry.probability > 1e-8
    }


def filmed(model, steps, seed=0):
    rng, graph = np.random.default_rng(seed), model.graph()
    return simulate.film(simulate.walk(graph, steps, rng), rng, dwell=2)[0], rng


@pytest.mark.parametrize("seed", range(6))
def test_against_every_path(seed):
    rng, lag = np.random.default_rng(seed), seed % 3
    model = hmm_oracle.random_model(rng, 4)
    frames, matrix = rng.dirichlet(np.ones(4), 6), hmm_oracle.matrices(model.graph(), 0.3, 0.1)[0]
    for seen, estimate in enumerate(followed(model, frames, lag=lag, **RATES), 1):
        paths, chances = hmm_oracle.all_paths(np.full(4, 0.25), matrix, frames[:seen] ** 0.8)
        assert estimate.frame == max(0, seen - 1 - lag) and estimate.exact
        assert estimate.probabilities == pytest.approx(np.bincount(paths[:, estimate.frame], chances) / chances.sum())
        assert estimate.log_likelihood == pytest.approx(np.log(chances.sum()))


@pytest.mark.parametrize("form", ["states", "logits", "row", "dicts", "partial", "lists", "labelled", "softmax"])
def test_each_form_of_frame(blocks, form):
    (states, rng), graph, options = filmed(blocks, 9), blocks.graph(), dict(RATES)
    frames = simulate.detectors(simulate.truth_table(graph), states, rng)
    if form in ("states", "logits"):
        frames, options["logits"] = simulate.classifier(graph, states, rng).astype(float), form == "logits"
        frames = np.log(frames) if form == "logits" else frames
    elif form == "labelled":
        frames, options["labels"] = frames[:, ::-1].tolist(), list(blocks.atoms)[::-1]
    elif form == "lists":
        frames = [sorted(graph.atoms(state)) for state in states]
    elif form == "softmax":
        group = blocks.mutex_atoms[0]
        frames[:, group] /= frames[:, group].sum(axis=1, keepdims=True)
    elif form != "row":
        kept = 1 if form == "dicts" else 0.5
        frames = [
            {a: p for a, p in zip(blocks.atoms, row.tolist(), strict=True) if rng.random() < kept} for row in frames
        ]
        frames[0] = frames[4] = None
    for seen, estimate in list(enumerate(followed(blocks, frames, lag=2, **options), 1))[1:]:
        trace = ps.align(blocks, frames[:seen], method="posterior", **options)
        assert estimate.probabilities == pytest.approx(trace.posteriors[estimate.frame], abs=1e-9)
        assert estimate.state == trace.states[estimate.frame] and estimate.segments[-1].state == trace.states[-1]
        assert estimate.log_likelihood == pytest.approx(trace.log_likelihood)


@pytest.mark.parametrize("agent", ["fixed", "switching", "subgoals"])
def test_goals_from_frames(blocks, agent):
    states, rng = filmed(blocks, 6, 1)
    frames, options = simulate.classifier(blocks.graph(), states, rng, 2.0), RATES | {"goals": GOALS, "agent": agent}
    for seen, estimate in enumerate(followed(blocks, frames, lag=2, **options), 1):
        found = ps.recognize(blocks, frames[:seen], **options)
        assert shares(estimate.intents) == shares(found.intents)
        assert shares(estimate.next_actions, "action") == shares(found.next_actions, "action")
        assert estimate.confidence == pytest.approx(found.confidence[estimate.frame])
        assert estimate.log_likelihood == pytest.approx(found.log_likelihood)


@pytest.mark.parametrize("options", [{"observed": "prefix"}, {"observed": "prefix", "noise": 0.1}])
def test_goals_from_a_log(blocks, options):
    log = [None, "put-down c", "pick-up(a)", {"action": "(stack a b)"}]
    for seen, estimate in list(enumerate(followed(blocks, log, goals=GOALS, **options), 1))[1:]:
        found = ps.recognize(blocks, log[:seen], goals=GOALS, **options)
        assert shares(estimate.intents) == shares(found.intents)
        assert estimate.state == found.states[-1] and not estimate.anomaly


def test_probabilities_of_actions(blocks):
    rows, options = np.random.default_rng(0).dirichlet(np.ones(blocks.n_actions), 5), {"stay": 0.4, "kind": "actions"}
    estimate = followed(blocks, rows, goals=GOALS, lag=2, **options)[-1]
    found = ps.recognize(blocks, rows, goals=GOALS, observed="prefix", noise=0, **options)
    assert shares(estimate.intents) == shares(found.intents)
    assert estimate.confidence == pytest.approx(found.confidence[2])


@pytest.mark.parametrize(("model", "seed"), [("household", 0), (GRAMMAR, 1), (GRAMMAR, 4)])
def test_a_hierarchy_from_a_log(model, seed):
    model = ps.compile(model)
    log = ps.sample(model, seed=seed).actions[:6]
    for seen, estimate in enumerate(followed(model, log), 1):
        found = ps.recognize(model, log[:seen], observed="prefix")
        assert shares(estimate.intents) == shares(found.intents) and not estimate.anomaly
        assert shares(estimate.next_actions, "action") == shares(found.next_actions, "action")
    assert not model.n_atoms or estimate.state == ps.align(model, log).states[-1]


@pytest.mark.filterwarnings("ignore:most of the observations")
def test_a_grammar_from_scores():
    rows = [dict(zip("xyz", row, strict=True)) for row in np.random.default_rng(0).dirichlet(np.ones(3), 7).tolist()]
    options = {"stay": 0.5, "noise": 0, "observed": "prefix"}
    found, estimates = ps.recognize(GRAMMAR, rows, **options), followed(GRAMMAR, rows, **options)
    assert [shares(estimate.intents) for estimate in estimates] == list(map(shares, found.history))


def test_a_hierarchy_from_frames():
    model = ps.compile("household")
    states = ps.align(model, ps.sample(model, seed=0).actions[:4]).states
    frames = [{atom: 0.8 if atom in state else 0.3 for atom in model.atoms} for state in states]
    estimate = followed(model, frames, stay=0.2, start="init")[-1]
    assert shares(estimate.intents) == shares(ps.recognize(model, frames, stay=0.2, start="init").intents)
    assert estimate.state == states[-1]


def test_a_log_on_a_model_too_large_to_list():
    model, log = ps.compile("blocks", params={"blocks": 12}), ["pick-up a", "stack a b", "pick-up c"]
    estimate = followed(model, log, goals=GOALS)[-1]
    found = ps.recognize(model, log, goals=GOALS, observed="prefix")
    assert shares(estimate.intents) == shares(found.intents) and estimate.method == found.method
    assert {"(on a b)", "(holding c)"} <= estimate.state
