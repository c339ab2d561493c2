import gc
import json
import pickle
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner

import plansight as ps
from plansight.cli.group import plansight
from plansight.domains.office import room

SCENE = {"places": {"kettle": [4, 0], "desk": [8, 0], "door": [0, 6]}}
WAIT = np.vstack([np.linspace([0, 0], [4, 0], 30), np.full((15, 2), [4, 0]), np.linspace([4, 0], [3, -4], 30)])
FETCH = np.vstack(
    [np.linspace([3.2, 0.9], [1.3, 2.5], 20), np.linspace([1.3, 2.5], [1.55, 4.2], 15), [[1.55, 4.2]] * 9]
)


def by_name(intents):
    return {" ".join(each.intent): each.probability for each in intents if each.probability > 1e-9}


@pytest.mark.parametrize(
    ("model", "scene", "frames"),
    [
        (None, SCENE, list(map(tuple, WAIT.tolist()))),
        ("S -> 'go_desk' 'Take Cup' | 'go_door' 'sit'", SCENE, ["go_desk", "Take Cup", "go_door", "sit", "go_desk"]),
        (None, SCENE, [{"t": at**1.2, "x": x, "y": None if 20 < at < 26 else y} for at, (x, y) in enumerate(WAIT)]),
        (None, SCENE | {"desires": {"kettle": [0, 20], "desk": [0, 20]}}, WAIT),
        ("office", room.scene(), FETCH),
        ("office", room.scene(), ["go shelf", "take book shelf", "pour can", None, "go printer", "go desk"]),
    ],
)
def test_equals_the_offline_answer_at_each_frame(model, scene, frames, monkeypatch):
    monkeypatch.setattr("plansight.runtime.mind.watching.SLACK", 0)
    whole, tracker = ps.recognize(model, frames, scene=scene), ps.Tracker(model, scene=scene)
    live = [tracker.update(frame) for frame in frames]
    for estimate, expected in zip(live, whole.history, strict=True):
        assert by_name(estimate.intents) == pytest.approx(by_name(expected), abs=1e-6)
    flagged = {each.anomaly.start: each.anomaly.end for each in live if each.anomaly}
    assert list(flagged) == [each.start for each in whole.anomalies]
    assert model == "office" or not (model and flagged)
    early, then = pickle.loads(pickle.dumps(live[4])), ps.recognize(model, frames[:5], scene=scene)
    assert type(early) is type(ps.Tracker("blocks").update(None)) and early.beliefs == then.beliefs
    assert early.next_action == then.next_actions[0].action


def test_the_state_follows_the_actions():
    tracker = ps.Tracker("office", scene=room.scene())
    states = [tracker.update(action).state for action in ("go shelf", "take book shelf")]
    assert states[0] - states[1] == {"(on book shelf)"} and states[1] - states[0] == {"(holding book)"}


@pytest.mark.parametrize("bad", [[1, np.inf], [0, 1, 2], [5000, 0], {"x": 1}, {"t": 0, "x": 1, "y": 0}, "walk desk", 7])
def test_a_refused_frame_changes_nothing(bad):
    tracker, other = ps.Tracker(None, scene=SCENE), ps.Tracker(None, scene=SCENE)
    assert tracker.update([0, 0]).intents == other.update([0, 0]).intents
    with pytest.raises(ps.InputError, match="frame 1"):
        tracker.update(bad)
    assert tracker.update([1, 0]).to_dict() == other.update([1, 0]).to_dict()


@pytest.mark.parametrize("method", [None, "enumeration"])
def test_memory_is_flat(method):
    tracker, sizes = ps.Tracker(None, scene=SCENE, method=method), []
    tracemalloc.start()
    for _ in range(3):
        for point in [[0, 0], [4, 0], [0, 6]] * 8:
            tracker.update(point)
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] - sizes[1] < 8000  # Those 600 strides would take ten times that.


@pytest.mark.parametrize(
    "lines",
    [
        "[0, 0]\nnull\n[0, 2]\n",
        "t;X;Y\r\n0;0;0\r\n0,5;;\r\n1;0;2,0\r\n",
        "0 0\n0 1\n0 2\n",
        "walk desk\nwalk door\nwalk door",
    ],
)
def test_the_command(tmp_path, lines):
    (tmp_path / "s.json").write_text(json.dumps(SCENE))
    arguments = ["recognize", "--scene", str(tmp_path / "s.json"), "--obs", "-", "--follow"]
    answers = list(map(json.loads, CliRunner().invoke(plansight, arguments, input=lines).stdout.splitlines()))
    assert [each["frame"] for each in answers] == [0, 1, 2] and answers[-1]["intents"][0]["intent"] == ["door"]
