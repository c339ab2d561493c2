import pickle

import numpy as np
import pytest

import plansight as ps

FRAME = {"holding(a)": 0.9}


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 3})


def test_an_estimate_is_fixed_and_reset_forgets(model):
    tracker = ps.Tracker(model, goals=["(on a b)", "(on b a)"])
    first = tracker.update(FRAME)
    for _ in range(9):
        tracker.update({"holding(b)": 0.9})
    tracker.reset()
    assert first.to_dict() == tracker.update(FRAME).to_dict() == pickle.loads(pickle.dumps(first)).to_dict()
    with pytest.raises(AttributeError):
        first.state = frozenset()
    with pytest.raises(ValueError, match="read-only"):
        first.probabilities[0] = 1


@pytest.mark.parametrize(
    "bad",
    [
        {"holding(a)": 1.5},
        {"holding(a)": np.nan},
        {"holding(z)": 1},
        np.ones(3),
        np.ones((2, 22)),
        7,
        "(pick-up a)",
        b"x",
    ],
    ids=repr,
)
def test_a_refused_frame_changes_nothing(model, bad):
    tracker, other = ps.Tracker(model), ps.Tracker(model)
    assert tracker.update(FRAME).state == other.update(FRAME).state
    with pytest.raises(ps.InputError, match="frame 1"):
        tracker.update(bad)
    assert tracker.update(FRAME).to_dict() == other.update(FRAME).to_dict()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": -1}, "lag"),
        ({"stay": 2}, "stay"),
        ({"beta": 1}, "goals"),
        ({"sty": 1}, "stay"),
        ({"kind": "track"}, "scene"),
    ],
)
def test_bad_options(model, options, message):
    with pytest.raises(ps.InputError, match=message):
        ps.Tracker(model, **options)


def test_pictures(model):
    def vision(batch):
        return np.eye(22)[batch[:, 0, 0, 0]]

    tracker = ps.Tracker(model, vision=vision)
    assert [tracker.update(np.full((4, 4, 3), state, np.uint8)).index for state in (0, 1, 1)] == [0, 1, 1]
    with pytest.raises(ps.InputError, match="vision"):
        ps.Tracker(model).update(np.zeros((4, 4, 3)))
