import json
import math

import cfg_oracle as oracle
import numpy as np
import pytest

import plansight as ps
from plansight.compiler.sentences import automaton

CASES = ["arithmetic_9_frames", "cereals_60_frames", "cereals_unfinished", "salads_real", "sum_5_frames"]


@pytest.fixture(params=["tables", "chart"])
def engine(request, monkeypatch):
    """A grammar that has tables must give the same answers by the chart."""
    if request.param == "chart":
        monkeypatch.setattr(automaton, "MAX_POINTS", 0)


def reference(corpus, name):
    case = json.loads((corpus / f"activity/gep_reference/{name}.json").read_text())
    model = ps.compile("\n".join([f"%start {case['start']}", *case["grammar"]]))
    return case, lambda **options: ps.parse(model, case["probabilities"], labels=case["labels"], **options)


@pytest.mark.parametrize("prior", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_the_exhaustive_answers(corpus, engine, name, prior):
    case, parse = reference(corpus, name)
    found, expected = parse(prior=prior), case["exhaustive_with_prior" if prior else "exhaustive_no_prior"]
    assert (found.sentence, found.exact) == (expected["sentence"], True)
    assert found.log_probability == pytest.approx(expected["log_probability"], abs=1e-6)


@pytest.mark.parametrize("name", ["arithmetic_9_frames", "sum_5_frames"])
def test_the_tables_of_parsing_and_prefix_probabilities(corpus, name):
    case, parse = reference(corpus, name)
    found = parse()
    assert found.frame_labels == [case["labels"][label] for label in case["gep_with_prior"]["frame_labels"]]
    for prefix, expected in case["gep_no_prior"]["table"].items():
        assert found.table(prefix).parsing == pytest.approx(expected["parsing"], abs=1e-9)
        assert found.table(prefix).prefix == pytest.approx(expected["prefix"], abs=1e-9)


def test_an_unfinished_activity(corpus, engine):
    case, parse = reference(corpus, "cereals_unfinished")
    found = parse(ongoing=True)
    assert found.sentence == case["gep_with_prior"]["sentence"]
    assert found.log_probability == pytest.approx(case["gep_with_prior"]["log_probability"])


@pytest.mark.parametrize("seed", range(40))
def test_random_grammars_agree_with_brute_force(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    rules, scores = oracle.random_grammar(rng), rng.dirichlet([0.6] * 3, 4)
    summed, best = oracle.inside(rules), oracle.inside(rules, max)
    meanings = [
        ({}, lambda s: summed(s) * oracle.spread(s, scores)),
        ({"prior": False}, lambda s: (best(s) > 0) * oracle.spread(s, scores)),
        ({"ongoing": True}, lambda s: summed(s + "*") * oracle.spread(s, scores)),
        ({"method": "viterbi"}, lambda s: best(s) * oracle.spread(s, scores, max)),
    ]
    for options, weigh in meanings:
        weights = {sentence: weigh(sentence) for sentence in oracle.sentences(len(scores))}
        for points in automaton.MAX_POINTS, 0:
            with monkeypatch.context() as patch:
                patch.setattr(automaton, "MAX_POINTS", points)
                if not any(weights.values()):
                    with pytest.raises((ps.UnexplainedError, ps.InputError)):
                        ps.parse(oracle.text_of(rules), scores, labels=list(oracle.LABELS), **options)
                    continue
                found = ps.parse(oracle.text_of(rules), scores, labels=list(oracle.LABELS), **options)
            assert found.exact
            assert found.log_probability == pytest.approx(math.log(max(weights.values())), abs=1e-6), options
            assert [segment.label for segment in found.segments] == found.sentence
            for other in found.alternatives:
                assert other.log_probability == pytest.approx(math.log(weights["".join(other.sentence)]), abs=1e-6)
