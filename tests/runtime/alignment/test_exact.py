"""Viterbi and forward–backward against brute force and hmmlearn."""

import tracemalloc
from itertools import pairwise, product

import numpy as np
import pytest
import simulate
from hmm_oracle import all_paths, dense_hmm, matrices, model_of, random_model

import plansight as ps
from plansight.runtime.alignment import posterior, trellis
from plansight.runtime.alignment.trellis import Task
from plansight.runtime.alignment.viterbi import viterbi
from plansight.runtime.behaviour.chain import Chain, Timing
from plansight.runtime.evidence.states import StateEvidence


@pytest.mark.parametrize("seed", range(60))
def test_brute_force(seed):
    rng = np.random.default_rng(seed)
    model = random_model(rng, size := int(rng.integers(1, 7)), rng.uniform(0, 2))
    stay, skip = rng.choice([0, 0.3, 0.9]), rng.choice([0, 0.2, 1])
    weight, start = rng.choice([1, 0.4]), rng.choice(["any", "init"])
    evidence = rng.dirichlet(np.full(size, 0.5), int(rng.integers(1, 6))) * 0.999 + 1e-4
    options = {"stay": stay, "skip": skip, "weight": weight, "start": start, "kind": "states"}
    trace = ps.align(model, evidence, **options)

    first = np.eye(size)[0] if start == "init" else np.full(size, 1 / size)
    summed, best = matrices(model.graph(), stay, skip)
    paths, chances = all_paths(first, best, evidence**weight)
    assert trace.log_probability == pytest.approx(np.log(chances.max()))
    assert chances[(paths == trace.indices).all(axis=1)] == pytest.approx(chances.max())
    chances = all_paths(first, summed, evidence**weight)[1]
    marginals = np.array([np.bincount(column, chances, size) for column in paths.T]) / chances.sum()
    assert trace.log_likelihood == pytest.approx(np.log(chances.sum()))
    assert trace.posteriors == pytest.approx(marginals, abs=1e-9)
    assert trace.confidence == pytest.approx(marginals[np.arange(len(evidence)), trace.indices], abs=1e-9)
    assert ps.align(model, evidence, method="posterior", **options).confidence == pytest.approx(marginals.max(axis=1))

    for (source, target), actions in zip(pairwise(trace.indices), trace.actions, strict=True):
        for action in actions:
            source = dict(model.graph().successors(source))[action]
        assert source == target


@pytest.mark.parametrize(("size", "stay", "dtype"), [(37, 0, "f8"), (90, 0.6, "f4"), (603, 0, "f4"), (520, 0.5, "f8")])
def test_hmmlearn(size, stay, dtype):
    rng = np.random.default_rng(size)
    model = random_model(rng, size)
    evidence = np.maximum(rng.dirichlet(np.full(size, 0.3), 40), 1e-9).astype(dtype)
    hmm = dense_hmm(matrices(model.graph(), stay, 0)[0])
    trace = ps.align(model, evidence, stay=stay)
    likelihood, marginals = hmm.score_samples(evidence.astype(float))
    assert trace.log_likelihood == pytest.approx(likelihood)
    assert trace.posteriors == pytest.approx(marginals, abs=1e-9)
    if not stay:  # Else a dead end has two routes to itself, which a dense matrix adds up.
        best, path = hmm.decode(evidence.astype(float))
        assert (trace.log_probability, trace.indices.tolist()) == (pytest.approx(best), path.tolist())


def test_100_000_frames():
    rng = np.random.default_rng(0)
    model = model_of(12, [(n, (n + step) % 12) for n in range(12) for step in (1, 3, 4)])
    graph = model.graph()
    evidence = simulate.classifier(graph, simulate.walk(graph, 100_000, rng), rng, 1.5)
    hmm = dense_hmm(matrices(graph, 0.2, 0)[0])
    trace = ps.align(model, evidence, stay=0.2)
    (best, path), (likelihood, marginals) = (
        hmm.decode(evidence.astype(float)),
        hmm.score_samples(evidence.astype(float)),
    )
    assert trace.log_probability == pytest.approx(best, rel=1e-10)
    assert trace.log_likelihood == pytest.approx(likelihood, rel=1e-10)
    assert np.abs(trace.posteriors - marginals).max() < 1e-6
    assert (viterbi(trace._chain, [trace._task], np.float32)[0] == path).mean() > 0.9999


def test_a_path_far_below_the_best_is_not_lost():
    """Two chains that never meet. The first leads by 2,700 nats, and then the second overtakes it."""
    model = model_of(3, [(0, 1), (0, 2)])
    evidence = np.array([[0, 1, 0]] * 100 + [[0, 0, 1]] * 101, float)
    trace = ps.align(model, evidence, stay=0, kind="states")
    assert trace.indices[-1] == 2
    assert trace.confidence[50] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(40))
def test_sums_in_probabilities_equal_those_in_logarithms(seed, monkeypatch):
    """Under evidence so sharp, and with so many jumps, that the floor of the probabilities often matters."""
    rng = np.random.default_rng(seed)
    model = ps.compile("hanoi", params={"discs": 4, "pegs": 3})
    graph, method = model.graph(), rng.choice(["viterbi", "greedy"])
    states = np.concatenate([simulate.walk(graph, 12, rng) for _ in range(rng.integers(1, 4))])
    logits = (np.eye(graph.n_states)[states] + rng.random((len(states), graph.n_states))) * rng.choice([3, 30, 300])
    options = {"stay": rng.choice([0, 0.5]), "weight": rng.choice([0.3, 1, 3]), "clip": rng.choice([0, 1e-12])}
    evidence = logits if seed % 2 else simulate.softmax(logits)
    trace = ps.align(model, evidence, logits=bool(seed % 2), method=method, **options)
    found = trace.confidence, trace.posteriors, trace.log_likelihood
    monkeypatch.setattr(posterior, "DEEPEST", -np.inf)
    total, marginals = posterior.marginals(trace._chain, trace._task)[0], posterior.table(trace._chain, trace._task)
    assert found[0] == pytest.approx(marginals[np.arange(len(states)), trace.indices], abs=1e-9)
    assert np.abs(found[1] - marginals).max() < 1e-9
    assert found[2] == pytest.approx(total, rel=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_confidence_over_several_blocks_of_very_sharp_evidence(seed, monkeypatch):
    monkeypatch.setattr(trellis, "BLOCK_SCORES", 1)
    model = ps.compile("hanoi", params={"discs": 4, "pegs": 3})
    evidence = np.eye(81)[np.random.default_rng(seed).integers(81, size=100)]
    trace = ps.align(model, evidence, stay=0.5, weight=100)
    assert trace.confidence == pytest.approx(trace.posteriors[np.arange(100), trace.indices], abs=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_rounding_does_not_break_a_tie_of_posteriors(seed):
    """Nothing moves, and each state gets the same numbers in another order."""
    row = np.random.default_rng(seed).dirichlet(np.ones(22))
    evidence = np.array([np.roll(row, shift) for shift in range(22)])
    trace = ps.align(ps.compile("blocks", params={"blocks": 3}), evidence, stay=1, method="posterior")
    assert not trace.indices.any()


def test_naming_actions_takes_no_memory_for_those_not_taken():
    domain = """(define (domain d) (:predicates (at ?x))
        (:action go :parameters (?x ?y) :precondition (at ?x) :effect (and (not (at ?x)) (at ?y))))"""
    places = [f"p{number:03}" for number in range(200)]
    problem = f"(define (problem e) (:domain d) (:objects {' '.join(places)}) (:init (at p000)) (:goal (at p001)))"
    visits = np.random.default_rng(0).integers(200, size=10_000)
    trace = ps.align(ps.compile(domain, problem), np.eye(200)[visits], kind="atoms", stay=0.1)
    tracemalloc.start()
    actions, peak = trace.actions, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert actions == [[f"(go {places[a]} {places[b]})"] * int(a != b) for a, b in pairwise(visits)]
    assert peak < 10**7


@pytest.mark.parametrize("options", [{"stay": 0}, {"stay": 0.3, "skip": 0.1, "start": "init"}, {}])
@pytest.mark.parametrize("name", ["blocks", "elevator"])
def test_a_batch_equals_its_sequences(name, options):
    model, rng = ps.compile(name), np.random.default_rng(0)
    batch = [simulate.classifier(model.graph(), simulate.walk(model.graph(), 30, rng), rng, 4) for _ in range(17)]
    alone = [ps.align(model, sequence, **options).indices.tolist() for sequence in batch]
    assert [trace.indices.tolist() for trace in ps.align(model, np.array(batch), jobs=2, **options)] == alone
    mixed = [batch[0][:20], batch[1].astype(float), *batch[2:9]]
    assert [trace.indices.tolist() for trace in ps.align(model, mixed, **options)][1:] == alone[1:9]


def test_checkpoints_change_nothing(monkeypatch):
    model, rng = ps.compile("hanoi"), np.random.default_rng(0)
    evidence = simulate.classifier(model.graph(), simulate.walk(model.graph(), 150, rng), rng)
    whole = ps.align(model, evidence, stay=0.2, skip=0.1).to_dict()
    monkeypatch.setattr(trellis, "MAX_BYTES", 1)
    pieces = ps.align(model, evidence, stay=0.2, skip=0.1)
    assert pieces.indices.tolist() == whole["indices"]
    assert pieces.confidence == pytest.approx(whole["confidence"])


class OnEdges(StateEvidence):
    def score_edges(self, start, count, dtype):
        return self.on_edges[start : start + count].astype(dtype)


@pytest.mark.parametrize("seed", range(10))
def test_hidden_nodes_and_evidence_on_edges(seed):
    rng = np.random.default_rng(seed)
    states, labels, frames, timing = np.int32([0, 1, 2, 0, 1]), rng.integers(3, size=10), 4, Timing(0.3, 0, 0.7)
    targets = np.concatenate([rng.choice(np.delete(range(5), node), 2, replace=False) for node in range(5)])
    chances = rng.dirichlet([1, 1], 5).ravel()
    chain = Chain(np.full(5, 2, np.int32), targets.astype(np.int32), chances, states, labels.astype(np.int32))
    evidence = OnEdges(rng.dirichlet(np.ones(3), frames), 3, None, False, None)
    evidence.on_edges = np.log(rng.random((frames + 1, 4)))

    def probability(path):
        total = (evidence.values[np.arange(frames), states[list(path)]] ** 0.7).prod() / 5
        for frame, (a, b) in enumerate(pairwise(path), 1):
            seen = np.exp(0.7 * evidence.on_edges[frame])
            moves = sum(0.7 * chances[e] * seen[labels[e]] for e in (2 * a, 2 * a + 1) if targets[e] == b)
            total *= moves + 0.3 * seen[3] * (a == b)
        return total

    paths = {path: probability(path) for path in product(range(5), repeat=frames)}
    task, total = Task(evidence, timing), sum(paths.values())
    assert tuple(viterbi(chain, [task], np.float64)[0]) == max(paths, key=paths.get)
    assert posterior.marginals(chain, task)[0] == pytest.approx(np.log(total))
    second = [sum(p for path, p in paths.items() if states[path[1]] == state) / total for state in range(3)]
    assert posterior.table(chain, task)[1] == pytest.approx(second)
