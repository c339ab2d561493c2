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


def test_an_impossible_frame_does_not_end_a_softmax(model):
    softmax = {"holding(a)": 0.7, "holding(b)": 0.2, "holding(c)": 0.05, "handempty": 0.05}
    tracker, other = (ps.Tracker(model, stay=0.5, clip=0) for _ in range(2))
    for _ in range(8):
        assert tracker.update(softmax).state == other.update(softmax).state
    with pytest.raises(ps.UnexplainedError, match="frame 8"):
        tracker.update(dict.fromkeys(softmax, 1))
    assert tracker.update(softmax).to_dict() == other.update(softmax).to_dict()


def test_a_refused_first_frame_does_not_settle_the_kind_of_stream(model):
    tracker = ps.Tracker(model, stay=0.5)
    with pytest.raises(ps.InputError, match="stay is about frames"):
        tracker.update("(pick-up a)")
    assert tracker.update(FRAME).to_dict() == ps.Tracker(model, stay=0.5).update(FRAME).to_dict()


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


@pytest.mark.parametrize(
    "form",
    [
        lambda frame, number: {"frame": number, "file": f"{number}.png", **frame},
        lambda frame, number: {"t": number, "probabilities": frame},
        lambda frame, number: dict(sorted(frame.items(), reverse=number % 2)),
        lambda frame, number: {name: int(p) if number % 3 else bool(p) for name, p in frame.items()},
        lambda frame, number: frame | {"(clear a)": frame["(clear a)"], "clear(a)": frame["(clear a)"]},
        lambda frame, number: [int(p) for p in frame.values()],
    ],
    ids=["counters", "wrapped", "reordered", "whole numbers", "two spellings", "row"],
)
def test_a_frame_means_the_same_when_its_layout_has_been_seen(model, form):
    rows = np.random.default_rng(0).integers(2, size=(9, model.n_atoms)).astype(float)
    frames = [form(dict(zip(model.atoms, row.tolist(), strict=True)), number) for number, row in enumerate(rows)]
    last = list(map(ps.Tracker(model, stay=0.5, recover=False).update, frames))[-1]
    assert last.log_likelihood == pytest.approx(ps.align(model, rows, stay=0.5).log_likelihood)


@pytest.mark.parametrize("bad", [-0.1, 2, 10**400, np.nan, "high"], ids=lambda bad: str(bad)[:5])
def test_a_bad_number_is_refused_in_a_layout_that_has_been_seen(model, bad):
    for frame in {"frame": 0, "holding(a)": 0.9}, dict.fromkeys(map(str, range(22)), 0.04):
        tracker = ps.Tracker(model)
        for _ in range(7):
            tracker.update(frame)
        with pytest.raises(ps.InputError, match="frame 7"):
            tracker.update(frame | {list(frame)[-1]: bad})
