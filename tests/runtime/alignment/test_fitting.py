import accuracy
import numpy as np
import pytest
import simulate

import plansight as ps


@pytest.mark.parametrize("case", accuracy.CASES)
def test_default_options_do_as_well_as_the_true_rates(case):
    model = ps.compile("grid")
    _, gain, _, actions = accuracy.compare(model, *accuracy.observe(model, case, 21))
    assert gain >= (-1 if case in list(accuracy.CASES)[:4] else -2)
    assert actions == pytest.approx(1, abs=0.15)


def test_bursts_per_atom_invent_few_actions():
    model = ps.compile("blocks")
    _, gain, _, actions = accuracy.compare(model, *accuracy.observe(model, "bursts of a wrong state, per atom", 1))
    assert gain >= -2
    assert actions == pytest.approx(1, abs=0.15)


def test_bursts_are_no_mismatch():
    model = ps.compile("elevator")
    assert not ps.align(model, accuracy.observe(model, "bursts of a wrong state, per atom", 1)[1]).mismatch


def test_errors_that_outlast_short_visits_do_not_freeze_the_path():
    model, rng = ps.compile("elevator"), np.random.default_rng(2)
    states, stay, skip = simulate.film(simulate.walk(model.graph(), 1000, rng), rng, dwell=3, dropped=0.1)
    evidence = simulate.detectors(simulate.truth_table(model.graph()), states, rng, 2.6, errors="drifting")
    _, gain, given, actions = accuracy.compare(model, states, evidence, stay, skip)
    assert gain >= -6
    assert actions > 0.8 * given


def filmed(seed, steps=300, **filming):
    model, rng = ps.compile("blocks"), np.random.default_rng(seed)
    states = simulate.film(simulate.walk(model.graph(), steps, rng), rng, **filming)[0]
    return model, states, simulate.classifier(model.graph(), states, rng, 4)


def test_the_rates_are_recovered():
    model, _, evidence = filmed(0, 900, dwell=3, dropped=0.15)
    trace = ps.align(model, evidence)
    assert (trace.stay, trace.skip, trace.weight) == pytest.approx((0.5, 0.15, 1), abs=0.06)


def test_given_values_are_kept():
    model, _, evidence = filmed(1, dwell=9)
    settings = lambda **given: (lambda t: (t.stay, t.skip, t.weight))(ps.align(model, evidence, **given))  # noqa: E731
    assert settings(stay=0.25) == (0.25, 0, 1)
    assert settings(skip=0.3)[:2] == (pytest.approx(0.8, abs=0.05), 0.3)
    assert settings(weight=0.5)[::2] == (pytest.approx(0.8, abs=0.05), 0.5)
    assert settings(skip=0)[1] == 0


@pytest.mark.parametrize("name", ["blocks", "grid", "hanoi", "elevator"])
@pytest.mark.parametrize(("steps", "dwell"), [(1, 1), (2, 1), (3, 1), (1, 40), (12, 1), (60, 1), (30, 12)])
@pytest.mark.parametrize("clip", [None, 0])
def test_clean_evidence_comes_back_unchanged(name, steps, dwell, clip):
    model, rng = ps.compile(name), np.random.default_rng(steps)
    states = simulate.film(simulate.walk(model.graph(), steps, rng), rng, dwell)[0]
    for evidence in np.eye(model.graph().n_states)[states], [model.graph().atoms(state) for state in states]:
        trace = ps.align(model, evidence, clip=clip)
        assert trace.indices.tolist() == states.tolist()
        assert trace.anomalies == []


def test_shuffled_columns_are_reported():
    model, _, evidence = filmed(2)
    with pytest.warns(ps.PlansightWarning, match="shuffled"):
        trace = ps.align(model, evidence[:, np.random.default_rng(5).permutation(866)])
    assert trace.mismatch
    assert [(anomaly.start, anomaly.end) for anomaly in trace.anomalies] == [(0, 300)]


@pytest.mark.parametrize(("name", "steps", "dwell"), [("elevator", 60, 1), ("grid", 30, 10)])
def test_shuffled_atoms_are_told_from_real_ones(name, steps, dwell, recwarn):
    model = ps.compile(name)
    table, real, shuffled = simulate.truth_table(model.graph()), 0, 0
    for rng in map(np.random.default_rng, range(10)):
        evidence = simulate.detectors(
            table, simulate.film(simulate.walk(model.graph(), steps, rng), rng, dwell)[0], rng
        )
        real += ps.align(model, evidence).mismatch
        shuffled += ps.align(model, evidence[:, rng.permutation(model.n_atoms)]).mismatch
    assert real == 0
    assert shuffled >= 9


def test_a_stretch_that_breaks_the_rules_is_an_anomaly():
    model, states, _ = filmed(3)
    rng = np.random.default_rng(0)
    states[100:120] = rng.integers(866, size=20)
    trace = ps.align(model, simulate.classifier(model.graph(), states, rng, 4))
    (anomaly,) = trace.anomalies
    assert (anomaly.start, anomaly.end) == pytest.approx((100, 120), abs=3)
    assert not trace.mismatch


def test_skips_are_allowed_for_only_if_there_is_one():
    model, states, _ = filmed(4, dwell=2)
    evidence, visits = np.eye(866)[states], np.cumsum(np.diff(states, prepend=-1) != 0)
    assert ps.align(model, evidence).skip == 0
    dropped = next(v for v in range(100, 200) if states[visits == v - 1][0] != states[visits == v + 1][0])
    trace = ps.align(model, evidence[visits != dropped])
    assert trace.skip > 0 and trace.indices.tolist() == states[visits != dropped].tolist()


def test_confidence_on_two_threads_is_the_posterior():
    model, _, evidence = filmed(5, 700, dwell=3, dropped=0.1)
    trace = ps.align(model, evidence**0.5)
    assert trace.confidence == pytest.approx(trace.posteriors[np.arange(len(trace)), trace.indices], abs=1e-9)


@pytest.mark.parametrize("flipped", [0, 0.05])
def test_a_lasting_change_that_no_action_makes_is_an_anomaly(flipped):
    domain = """(define (domain d) (:predicates (at ?x) (next ?x ?y) (broken))
      (:action go :parameters (?x ?y) :precondition (and (at ?x) (next ?x ?y))
        :effect (and (not (at ?x)) (at ?y)))
      (:action break :effect (broken)))"""
    objects = " ".join(f"r{number}" for number in range(30))
    ring = "(at r0)" + "".join(f"(next r{number} r{(number + 1) % 30})" for number in range(30))
    model = ps.compile(domain, f"(define (problem p) (:domain d) (:objects {objects}) (:init {ring}) (:goal (and)))")
    rng = np.random.default_rng(0)
    true = np.column_stack([np.eye(30)[np.arange(200) % 30], np.arange(200) < 110]) > 0  # Mended at frame 110.
    seen, labels = np.where(true ^ (rng.random(true.shape) < flipped), 0.95, 0.05), [f"at {r}" for r in objects.split()]
    (anomaly,) = ps.align(model, seen, labels=[*labels, "broken"]).anomalies
    assert (anomaly.start, anomaly.end) == pytest.approx((110, 200), abs=4)
