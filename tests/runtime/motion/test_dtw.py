import pickle

import numpy as np
import pytest
from dtaidistance import dtw_ndim
from motion_oracle import warp

import plansight as ps


def walks(seed, n, m, dimensions):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, dimensions)).cumsum(axis=0), rng.normal(size=(m, dimensions)).cumsum(axis=0)


def cost_along(a, b, path):
    steps = np.diff(path, axis=0)
    assert path[0].tolist() == [0, 0] and path[-1, 0] == len(a) - 1
    assert np.isin(steps, (0, 1)).all() and steps.any(axis=1).all()
    return np.sqrt(((a[path[:, 0]] - b[path[:, 1]]) ** 2).sum())


@pytest.mark.parametrize(
    "n, m, dimensions", [(1, 1, 1), (1, 9, 2), (100, 100, 2), (33, 250, 3), (1500, 1100, 2), (70, 40, 17)]
)
@pytest.mark.parametrize("band", [None, 0, 12])
def test_equals_dtaidistance(n, m, dimensions, band):
    a, b = walks(n, n, m, dimensions)
    found = ps.dtw(a, b, band=band)
    expected = dtw_ndim.distance_fast(a, b, window=None if band is None else band + 1, use_pruning=False)
    assert found.distance == pytest.approx(expected, rel=1e-5)
    assert cost_along(a, b, found.path) == pytest.approx(expected, rel=1e-5) and found.path[-1, 1] == m - 1


def test_path_and_mean_distance_equal_dtaidistance():
    a, b = walks(0, 80, 120, 2)
    path = np.array(dtw_ndim.warping_path(a, b, use_c=True))
    found = pickle.loads(pickle.dumps(ps.dtw(a, b)))
    assert found.to_dict()["path"] == path.tolist()
    assert found.mean_distance == pytest.approx(np.linalg.norm(a[path[:, 0]] - b[path[:, 1]], axis=1).mean())


def test_open_ends_and_bands_equal_the_textbook():
    rng = np.random.default_rng(0)
    for seed in range(40):
        a, b = walks(seed, *rng.integers(1, 90, 2), rng.integers(1, 4))
        band = [None, 0, 2, 15][seed % 4]
        found, expected = ps.dtw(a, b, band=band, open_end=True), warp(a, b, band, True)
        assert [found.distance, cost_along(a, b, found.path)] == pytest.approx([expected] * 2, rel=1e-5)


@pytest.mark.parametrize("scale, offset, gap", [(1, 5e6, 1), (1e4, 0, 1e-7), (1e30, 0, 1), (1e-30, 0, 1), (1, 0, 0)])
def test_keeps_its_precision_where_float32_would_not(scale, offset, gap):
    a, other = walks(1, 60, 60, 2)
    a, b = a * scale + offset, (a + gap * other) * scale + offset
    assert ps.dtw(a, b).distance == pytest.approx(warp(a, b), rel=1e-5, abs=0)


def test_takes_any_layout_and_many_predictions():
    a, b = walks(2, 30, 40, 2)
    expected = [ps.dtw(a, b).distance, ps.dtw(a, b[:9]).distance]
    assert [each.distance for each in ps.dtw(a.tolist(), [np.asfortranarray(b), b[:9].tolist()])] == expected
    assert [each.distance for each in ps.dtw(a, np.array([b, b]))] == expected[:1] * 2
    assert ps.dtw(a[::-1, 0], b[::2, 1]).distance == pytest.approx(warp(a[::-1, :1], b[::2, 1:]), rel=1e-5)
    found, path = ps.dtw(a, b), ps.dtw(a, b).path
    a[:] = 0
    assert (found.path == path).all()


@pytest.mark.parametrize(
    "a, b, message",
    [
        ([], [1], "a frame or more"),
        ([[0, 1]], np.zeros((2, 3)), "the same dimensions"),
        ([0, np.nan], [1], "frame 1 of a"),
        (np.zeros(3), np.array([0, 0, np.inf]), "frame 2 of b"),
        ("far", [1], "real numbers"),
    ],
)
def test_refuses(a, b, message):
    with pytest.raises(ps.InputError, match=message):
        ps.dtw(a, b)
