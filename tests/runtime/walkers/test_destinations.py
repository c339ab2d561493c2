import json

import numpy as np
import pytest
import walkers

import plansight as ps
from plansight.runtime.walkers.tracks import read_tracks

SCENE = {"places": {"Kettle": [8, 2], "desk": [8, -2], "door": [0, 6]}}


def line(*corners, step=0.1):
    corners = np.array(corners, float)
    lengths = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    along = np.linspace(0, lengths[-1], round(lengths[-1] / step) + 1)
    return np.column_stack([np.interp(along, lengths, axis) for axis in corners.T])


def chances(track, scene=SCENE, **options):
    return {e.intent[0]: e.probability for e in ps.recognize(None, track, scene=scene, **options).intents}


def test_sharpens_with_distance_whatever_the_frame_rate():
    found = ps.recognize(None, line((0, 0), (6, 1.5)), scene=SCENE)
    assert found.intents[0].intent == ["Kettle"] and len(found.history) == len(found.actions) == 63
    assert found.posteriors[0] == pytest.approx([1 / 3] * 3) and (np.diff(found.posteriors[::5, 0]) > 0).all()
    assert found.intents[0].probability > 0.95 and found.path == [[6, 1.5], [8, 2]]
    slow = line((0, 0), (2, 0), (4, 1), step=np.sqrt(5) / 200)
    for same in [(0, 0), (2, 0), (4, 1)], np.repeat(slow, 3, axis=0):
        assert chances(same) == pytest.approx(chances(slow), abs=0.005)


@pytest.mark.parametrize("method", [None, "enumeration"])
def test_standing_at_a_place_counts_for_it_whatever_the_frame_rate(method):
    scene, found = {"places": {"near": [4, 0], "far": [8, 0]}}, []
    for fps in 2, 30:
        times = np.arange(0, 7.01, 1 / fps)
        track = {"t": times, "x": times.clip(max=4), "y": 0 * times}
        found += [chances(each, scene, method=method)["near"] for each in (track, np.c_[track["x"], track["y"]])]
    assert found == pytest.approx([found[0]] * 4, abs=0.003) and found[0] > 0.95
    hidden = track | {"x": np.where(times > 4.01, np.nan, times)}
    assert chances(hidden, scene, method=method)["near"] < 0.6
    onward = track | {"t": np.arange(300) / 30, "x": np.append(track["x"], np.linspace(4, 7, 89)), "y": np.zeros(300)}
    assert chances(onward, scene, method=method)["far"] > 0.9


def test_follows_a_change_of_mind_and_jitter():
    assert chances(line((0, 0), (5, 1.25), (6, 0.17)))["desk"] > 0.8
    shaky = line((0, 0), (5, 1.25), step=0.04)
    assert chances(shaky + np.random.default_rng(0).normal(0, 0.12, shaky.shape))["Kettle"] > 0.7
    assert ps.recognize(None, line((0, 0), (-3, -3)), scene=SCENE).anomalies


def test_walls_change_the_answer_and_an_unreachable_place_is_named():
    blocked = np.zeros((60, 100), bool)
    blocked[:45, 49:51] = blocked[:12, 87] = blocked[12, 87:] = blocked[50:, :10] = True
    places = {"behind": [7, 1], "ahead": [3, 5.5], "vault": [9.4, 0.5], "on-a-table": [0.8, 5.3]}
    scene, track = {"map": ps.Map(blocked, 0.1), "places": places}, line((3, 1), (4.2, 3.6))
    found = ps.recognize(None, track, scene=scene)
    assert found.intents[0].intent == ["behind"] and chances(track, {"places": places})["ahead"] > 0.5
    assert (
        found.unreachable == [["vault"]] and chances(track, scene)["vault"] == 0 < chances(track, scene)["on-a-table"]
    )
    with pytest.raises(ps.UnexplainedError, match="no way to vault"):
        chances(track, scene | {"places": {"vault": places["vault"]}})
    with pytest.raises(ps.InputError, match="same frame"):
        chances(track * 100, scene)


def test_priors_are_given_or_learned():
    start = line((0, 0), (1.5, 0))
    for prior in [1, 3, 0], {"kettle": 1, "DESK": 3}, "1,3,0":
        assert chances(start, prior=prior) == pytest.approx({"Kettle": 0.25, "desk": 0.75, "door": 0})
    rng = np.random.default_rng(0)
    earlier = [line((0, 0), (3, y), (8, -2), step=0.3) for y in rng.normal(0, 0.2, 9)] + [line((5, 5), (8, 2))] * 9
    fitted = ps.fit(None, earlier, scene=SCENE)
    assert chances(start, **fitted)["desk"] > 0.85 and fitted.prior["door"] < 0.05
    assert chances(start, earlier=earlier) == chances(start, prior=fitted) == chances(start, **fitted)
    assert (
        ps.fit(None, [track + rng.normal(0, 0.1, track.shape) for track in earlier], scene=SCENE).noise > fitted.noise
    )


def test_real_walkers(corpus):
    scenes = [walkers.load(corpus / "motion" / name) for name in walkers.SCENES]
    examples = [walkers.examples(*each) for each in scenes]
    assert np.mean([((misfits @ walkers.WEIGHTS).argmin(axis=1) == goals).mean() for misfits, goals in examples]) > 0.8
    scene, tracks = scenes[-1]
    fitted = ps.fit(None, [track for track, _ in tracks[::6]], scene=scene)
    assert np.mean(walkers.hits(scene, tracks[1::12], **fitted)) > np.mean(walkers.hits(scene, tracks[1::12])) + 0.04


@pytest.mark.parametrize(
    "text",
    [
        "t,x,y\n0,1,2\n0.5,1.5,2.5\n",
        "My walk\n\nY;Time (s);X;note\r\n2;0;1;starts\r\n\r\n2,5;0,5;1,5;\r\n",
        "y,t,x\n2,0,1\n2.5,0.5,1.5\n",
        "t,x,y\n-,-,-\n0,1,2\n0.5,1.5,2.5\n",
        "0.0 1.0 2.0\n0.5 1.5 2.5\n",
        "time,x,y\n1970-01-01T00:00:00Z,1,2\n1970-01-01 01:00:00.5+01:00,1.5,2.5\n",
        "t,x,y,z\n0:00:00,1,2,NaN\n00:00:00.500,1.5,2.5,1\n",
        "person,frame,t [ms],x_cm,y_cm\nann,0,0,100,200\nann,1,500,150,250\n",
    ],
)
def test_tracks_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    track = read_tracks(tmp_path / "t.csv")
    assert track.points.tolist() == [[1, 2], [1.5, 2.5]] and track.times.tolist() == [0, 0.5]


def test_the_command(run, tmp_path, show):
    (tmp_path / "s.yaml").write_text("places:\n  no: [8, 2]\n  <b>on: {x: 8, y: -2}\n")
    (tmp_path / "two.csv").write_text("track,t,x,y\na,0,0,0\nb,0,0,0\na,1,4,1\nb,1,4,-1\n")
    (tmp_path / "one.csv").write_text("t,x,y\n0,0,0\n1,NaN,\n2,4,1\n")
    both = run("recognize", "--scene", "s.yaml", "--obs", "two.csv", "--json")["recognitions"]
    assert [each["intents"][0]["intent"] for each in both] == [["no"], ["<b>on"]]
    found = run(
        "recognize", "--scene", "s.yaml", "--obs", "one.csv", "--earlier", "two.csv", "--report", "r.html", "--json"
    )
    assert len(found["history"]) == 3 and found.keys() >= {"next_actions", "tree", "beliefs", "help", "exact"}
    assert "<b>on" in show("r.html").text_content("#map")
    assert "give a model, or a scene" in run("recognize", "--obs", "one.csv", status=2).stderr


@pytest.mark.parametrize(
    "scene, track, message",
    [
        ({"place": {}}, "x,y\n0,0", "s.json: .*did you mean 'places'"),
        ({"places": {"a": [1]}}, "x,y\n0,0", "the position of 'a'"),
        ({"places": {"a": [1, 1], "A": [2, 2]}}, "x,y\n0,0", "given twice"),
        (SCENE | {"map": "none.yaml"}, "x,y\n0,0", "none.yaml: cannot read"),
        (SCENE, "t,x,y\n1,0,0\n0,1,1", "t.csv:3: the time goes back"),
        (SCENE, "t,x,y\n", "no rows of numbers"),
        (SCENE, "t,x,z\n1,0,0", "columns t,x,y"),
        (SCENE, "t,x,y\n0,0,0\n1,far,0", "t.csv:3: .*not a number"),
    ],
)
def test_bad_input(tmp_path, scene, track, message):
    (tmp_path / "s.json").write_text(json.dumps(scene))
    (tmp_path / "t.csv").write_text(track)
    with pytest.raises(ps.InputError, match=message):
        ps.recognize(None, tmp_path / "t.csv", scene=tmp_path / "s.json")


def test_a_track_that_ends_a_hair_short_of_a_stride():
    for far in np.arange(1, 30) / 10:
        assert chances([[0, 0], [0, far]], {"places": {"end": [0, far]}}) == {"end": 1}
