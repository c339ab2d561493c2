import numpy as np
import pytest
import scale
import simulate
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM

import plansight as ps
from plansight.compiler import bits
from plansight.runtime.alignment import on_demand


@pytest.fixture(scope="module")
def large():
    return ps.compile("blocks", params={"blocks": 20})


def small(name):
    return ps.compile(ADL_DOMAIN, ADL_PROBLEM) if name == "adl" else ps.compile(name[0], params=name[1])


@pytest.mark.parametrize("name", ["adl", ("blocks", {"blocks": 4}), ("elevator", {"passengers": 2})])
@pytest.mark.parametrize("timing", [{"stay": 0}, {"stay": 0.4, "skip": 0.2, "weight": 0.7}])
@pytest.mark.parametrize("start", ["any", "init"])
def test_a_wide_beam_is_viterbi(name, timing, start):
    model, rng = small(name), np.random.default_rng(0)
    seen = rng.random((25, model.n_atoms + len(model.derived_atoms)))
    exact, beam = (ps.align(model, seen, kind="atoms", start=start, method=m, **timing) for m in ("viterbi", "beam"))
    assert (beam.indices.tolist(), beam.exact, beam.reachable) == (exact.indices.tolist(), True, True)
    assert (beam.log_probability, beam.log_likelihood) == pytest.approx((exact.log_probability, exact.log_likelihood))
    assert beam.confidence == pytest.approx(exact.confidence)
    assert [len(gap) for gap in beam.actions] == [len(gap) for gap in exact.actions]


def test_softmaxes_count_once_in_a_beam_too():
    model, rng = ps.compile("hanoi", params={"discs": 3, "pegs": 3}), np.random.default_rng(1)
    seen = rng.dirichlet([1] * 3, (12, 3)).reshape(12, 9)
    exact, beam = (ps.align(model, seen, method=method, stay=0.3) for method in ("viterbi", "beam"))
    assert beam.log_likelihood == pytest.approx(exact.log_likelihood)


@pytest.mark.parametrize("skipped", [0, 500])
def test_twenty_blocks(large, skipped):
    states, readings = scale.noisy_walk(large, 400, np.random.default_rng(skipped), skipped)
    trace = ps.align(large, readings)
    assert scale.share_right(large, trace, states) >= 0.98
    assert (trace.method, trace.indices, trace.exact, trace.reachable, trace.anomalies) == (
        "beam",
        None,
        False,
        None,
        [],
    )
    assert large.built_graph is None


def test_from_the_initial_state_the_trace_is_a_plan_and_no_less_probable_than_the_truth(large, monkeypatch):
    monkeypatch.setattr(on_demand, "MAX_BYTES", 300_000)
    states, readings = scale.noisy_walk(large, 300, np.random.default_rng(1))
    trace = ps.align(large, readings, start="init")
    assert trace.reachable
    assert ps.validate(large, trace.plan).step is None
    assert trace.log_probability >= scale.log_probability(large, trace, states, readings) - 1e-6


def test_it_recovers_after_garbage_and_after_what_the_domain_forbids(large):
    rng = np.random.default_rng(2)
    parts = [scale.noisy_walk(large, frames, rng, 300) for frames in (200, 100)]
    states, readings = (np.concatenate(both) for both in zip(*parts, strict=True))
    readings[100:115] = rng.random(readings[100:115].shape) < 0.5
    trace = ps.align(large, readings)
    right = np.array([found == large.true_atoms(state) for found, state in zip(trace.states, states, strict=True)])
    assert min(right[125:195].mean(), right[210:].mean()) > 0.95
    assert [any(a.start <= frame < a.end for a in trace.anomalies) for frame in (50, 105, 150, 201, 260)] == [
        0,
        1,
        0,
        1,
        0,
    ]


def test_an_atom_that_is_always_misread_causes_no_jump(large):
    states, _ = scale.noisy_walk(large, 100, np.random.default_rng(3), 200)
    readings = bits.unpack(states, large.n_atoms).astype(float)
    readings[:, large.atoms.index("(on a b)")], readings[:, large.atoms.index("(clear c)")] = 1, 0
    trace = ps.align(large, readings)
    assert None not in trace.actions
    assert scale.share_right(large, trace, states) > 0.95


def test_shuffled_columns_are_reported(large):
    readings = scale.noisy_walk(large, 40, np.random.default_rng(4), 200)[1]
    with pytest.warns(ps.PlansightWarning, match="shuffled"):
        assert ps.align(large, readings[:, np.random.default_rng(0).permutation(large.n_atoms)]).mismatch


def test_what_the_beam_does_not_take(large):
    model = ps.compile("blocks")
    seen = simulate.classifier(model.graph(), np.arange(3), np.random.default_rng(0))
    with pytest.raises(ps.InputError, match="evidence per atom"):
        ps.align(model, seen, method="beam")
    with pytest.raises(ps.UnexplainedError, match="frame 1"):
        ps.align(large, [{"holding(a)": 0}, {"on(a,b)": 1}], start="init", stay=0, clip=0)


def test_the_command(run, show):
    np.save("seen.npy", scale.noisy_walk(ps.compile("blocks", params={"blocks": 12}), 9, np.random.default_rng(0))[1])
    words = "align", "blocks", "--param", "blocks=12", "--obs", "seen.npy"
    assert run(*words, "--start", "init", "--plan-out", "p", "--json")["indices"] is None
    assert "unproven" in run(*words, "--report", "r.html").stdout
    page = show("r.html")
    assert page.locator(".frame").count() == 9 and page.locator(".corrected del").count()
    assert "unproven" in page.inner_text("body")


def test_a_beam_gives_a_trace_like_any_other(large):
    trace = ps.align(large, [None, {"holding(a)": 0.9, "on(a,b)": 0.6}], start="init", stay=0)
    assert isinstance(trace, ps.Trace) and trace.corrected.tolist() == [False, True]
    assert trace.raw_state(1) - trace.states[1] == {"(on a b)"}
    with pytest.raises(ps.InputError, match="no best traces; the methods viterbi"):
        trace.best(2)


@pytest.mark.parametrize("width", [-1, 0.5, "wide"])
def test_a_bad_width_is_refused_without_a_graph_too(large, width):
    with pytest.raises(ps.InputError, match="beam must be a whole number"):
        ps.align(large, [{"holding(a)": 0.9}], beam=width)


@pytest.mark.parametrize("idle", [0, -1])
def test_a_change_of_pace_after_the_opening(large, idle):
    states, rng = scale.noisy_walk(large, 300, np.random.default_rng(5), 300)[0], np.random.default_rng(6)
    states = np.repeat(states, np.where(np.arange(300) == idle % 300, 400, 1), axis=0)
    true = bits.unpack(states, large.n_atoms)
    trace = ps.align(large, true ^ (rng.random(true.shape) < 0.05))
    assert scale.share_right(large, trace, states) > 0.98
    assert len(trace.plan) == pytest.approx(299, abs=6)


def test_the_first_frame_s_noise_is_not_taken_for_its_state():
    """No mutex group rules out what the noise says of these switches."""
    domain = "(define (domain d) (:predicates (lit ?x)) (:action light :parameters (?x) :effect (lit ?x)))"
    objects = " ".join(f"s{number}" for number in range(600))
    model = ps.compile(domain, f"(define (problem p) (:domain d) (:objects {objects}) (:init) (:goal (lit s0)))")
    true = np.tri(40, 600, -1, bool)
    trace = ps.align(model, true ^ (np.random.default_rng(0).random(true.shape) < 0.05), stay=0.1, weight=0.4)
    assert len(trace.states[0]) <= 2


@pytest.mark.parametrize("sure", [0.99, 0.996, 0.999, 1])
def test_a_few_readings_are_believed_by_default(large, sure):
    trace = ps.align(large, [None, {"holding(a)": sure}, {"on(a,t)": sure}], start="init")
    assert trace.plan == ["(pick-up a)", "(stack a t)"]
