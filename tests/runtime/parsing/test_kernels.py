"""The recurrence and the bounds, on more frames than the kernels take at a time."""

import numpy as np
import pytest

import plansight as ps
from plansight.compiler.sentences import automaton
from plansight.compiler.sentences.rules import Rules
from plansight.runtime.parsing._bounds import Bounds

GRAMMAR = "S -> 'a' S [0.2] | 'a' T [0.3] | 'b' T [0.5]\nT -> 'c' S [0.3] | 'c' [0.3] | 'b' 'a' [0.4]"


def noisy(seed):
    rng = np.random.default_rng(seed)
    scores = rng.dirichlet([0.5] * 4, 600) + 2 * np.repeat(np.eye(4)[[3, 0, 2, 3, 1, 2]], 100, axis=0)
    scores[rng.integers(600, size=5), rng.integers(4, size=5)] = 0
    return scores / scores.sum(axis=1, keepdims=True)


@pytest.mark.parametrize(("method", "plus"), [("best-sentence", np.logaddexp), ("viterbi", max)])
def test_the_recurrence_is_the_textbooks(method, plus):
    scores, row = noisy(0), [0.0] + [-np.inf] * 600
    with np.errstate(divide="ignore"):
        for logs in np.log(scores.T[[0, 2, 1, 2]]):
            before, row = row, [-np.inf]
            for entry, score in zip(before, logs, strict=False):
                row.append(plus(row[-1], entry) + score)
    found = ps.parse(GRAMMAR, scores, labels=list("abc-"), method=method, clip=0)
    assert found.table(list("acbc")).log_parsing == pytest.approx(row[1:], abs=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_the_bounds_meet_viterbi_and_cover_the_best_sentence(seed):
    model, ongoing = ps.compile(GRAMMAR), bool(seed & 1)
    options = {"background": "-"} if seed & 2 else {}
    options |= {"durations": {"a": 90, "b": 3, "c": {"mean": 100, "deviation": 20}}} if seed & 4 else {}
    for summing, method in enumerate(["viterbi", "best-sentence"]):
        found = ps.parse(model, noisy(seed), labels=list("abc-"), method=method, ongoing=ongoing, **options)
        tables = automaton.exact(Rules.of(model), True, summing, ongoing)
        ceiling = Bounds(found._parser.frames, tables, summing).fill(summing)
        assert found.log_probability - 1e-6 < ceiling < found.log_probability + (np.inf if summing else 1e-6)
