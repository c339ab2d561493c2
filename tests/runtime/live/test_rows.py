"""Rows against sums of logarithms, at depths where probabilities underflow."""

import hmm_oracle
import numpy as np
import pytest
from scipy.special import logsumexp

from plansight.runtime.behaviour.chain import random_walker
from plansight.runtime.live._rows import Row


@pytest.mark.parametrize("depth", [1, 300, 3000])
@pytest.mark.parametrize("seed", range(4))
def test_the_forward_recurrence(seed, depth):
    rng, size = np.random.default_rng(seed), 5 + 3 * seed
    graph, (stay, skip) = hmm_oracle.random_model(rng, size).graph(), (0.3, 0.1 * (seed % 2))
    with np.errstate(divide="ignore"):
        matrix = np.log(hmm_oracle.matrices(graph, stay, skip)[0])
    logs = np.where(np.arange(size), -np.inf, 0)
    row = Row.of_logs(logs)
    for scores in -depth * rng.random((12, size)):
        row = row.moved(random_walker(graph).forward, stay, skip, True).times(Row.of_logs(scores, 0.8))
        logs = logsumexp(logs[:, None] + matrix, axis=0) + 0.8 * scores
        assert row.scale == pytest.approx(logsumexp(logs))
        logs -= logsumexp(logs)
        assert row.chances == pytest.approx(np.exp(logs), rel=1e-8, abs=1e-290)


def test_a_floor_leaves_the_impossible_as_it_is():
    edges = random_walker(hmm_oracle.random_model(np.random.default_rng(0), 3).graph()).forward
    row = Row.of_logs(np.array([0, -5000, -np.inf])).moved(edges, 1, 0, False)
    assert row.chances.tolist() == [1, 1e-280, 0]
    assert row.times(Row.of_logs(np.array([-np.inf, -np.inf, 0]))).scale == -np.inf
