import numpy as np
from scipy import special

from plansight.runtime import numeric


def test_they_agree_with_scipy_far_from_zero():
    scores = np.array([[-1e4, -3, 0, 2], [800, 801, -np.inf, 0]])
    np.testing.assert_allclose(numeric.softmax(scores), special.softmax(scores, axis=1))
    np.testing.assert_allclose(numeric.sigmoid(scores), special.expit(scores))


def test_runs_reach_both_ends():
    assert numeric.runs(np.array([1, 0, 0, 1, 1], bool)).tolist() == [[0, 1], [3, 5]]


def test_sure_traces_give_their_smoothed_shares():
    np.testing.assert_allclose(numeric.mixture_weights(np.eye(3)[[0, 0, 1]]), np.array([2.5, 1.5, 0.5]) / 4.5)
