import numpy as np
import pytest
from PIL import Image

import plansight as ps
from plansight.domains.office import room
from plansight.domains.office.episodes import Office
from plansight.domains.office.renderer import body
from plansight.runtime.depth.camera import read_camera
from plansight.runtime.motion.maps import read_map


def test_a_real_walk(corpus, run):
    folder = corpus / "motion" / "rgbd_walk"
    found = run("track", folder / "depth", "--camera", folder / "camera.json", "--out", "out", "--json")
    (file,), (person,) = found["tracks"], found["people"]
    assert 1.7 < person["height"] < 1.9 and person["end"] - person["start"] > 28
    assert found["floor"]["camera_height"] == pytest.approx(2.35, abs=0.03)
    points, plan = np.loadtxt(file, delimiter=",", skiprows=1)[:, 1:], read_map(found["map"])
    assert ps.Planner(plan).are_clear(points[:-1], points[1:]).all() and (plan.blocked & ~plan.unknown).sum() > 1000
    assert "not empty" in run("track", folder, "--camera", folder / "camera.json", "--out", "out", status=2).stderr


def test_two_people_who_pass_keep_their_tracks_and_one_who_stands_has_none():
    office, rng = Office(ps.compile("office"), 240), np.random.default_rng(0)
    ways = np.linspace([1.8, 0.9], [4.6, 1.0], 30), np.linspace([5.0, 1.7], [1.4, 1.6], 30)
    people = [[*body(a, 0, 0, 1.8, (9, 9, 9)), *body(b, 3, 0, 1.6, (9, 9, 9))] for a, b in zip(*ways, strict=True)]
    still = office.empty.with_shapes(body(np.array([4.5, 3.8]), 0, 0, 1.7, (9, 9, 9)))
    found = ps.track([still.with_shapes(shapes).sensed(rng) for shapes in people], office.camera)
    assert [person.height for person in found.people] == pytest.approx([1.6, 1.8], abs=0.04)
    for track, way in zip(found.tracks, ways[::-1], strict=True):
        assert np.abs(track[:, 1:] - way).mean() < 0.06


@pytest.mark.parametrize("pitch", [0, 30, 90])
def test_finds_the_floor_beside_a_larger_wall(pitch, monkeypatch):
    monkeypatch.setattr("plansight.domains.office.renderer.PITCH", pitch)
    monkeypatch.setattr("plansight.domains.office.renderer.EYE", (3.2, 1, 1.2) if pitch < 90 else (3.2, 3.8, 3.5))
    office, rng = Office(ps.compile("office"), 160), np.random.default_rng(0)
    people = [body(point, 0, 0, 1.75, (9, 9, 9)) for point in np.linspace([2.3, 3.8], [4.1, 3.8], 12)]
    found = ps.track([office.empty.with_shapes(shapes).sensed(rng) for shapes in people], office.camera)
    assert found.floor.camera_height == pytest.approx(1.2 if pitch < 90 else 3.5, abs=0.03)
    assert [person.metres for person in found.people] == pytest.approx([1.8], abs=0.3)


@pytest.mark.parametrize("steps", [5000, 4000, 100])
def test_another_depth_unit_is_noticed(steps):
    office, rng = Office(ps.compile("office"), 160), np.random.default_rng(0)
    people = [body(point, 0, 0, 1.75, (9, 9, 9)) for point in np.linspace([2.3, 0.6], [4.1, 0.6], 12)]
    frames = [(office.empty.with_shapes(shapes).sensed(rng) * (steps / 1000)).astype(np.uint16) for shapes in people]
    camera = office.camera | {"depth_unit_m": None}
    with pytest.raises(ps.InputError, match="depth_scale"):
        ps.track(frames, camera)
    assert len(ps.track(frames, camera | {"depth_scale": steps}).people) == 1


def test_from_a_dataset_to_an_intent(run, tmp_path):
    run("dataset", "office", "--out", "d", "--traces", 1, "--pixels", 160, "--seed", 0)
    found = run(
        "track", "d/test/trace-0000", "--camera", "d/camera.json", "--boxes", "d/boxes.json", "--out", "o", "--json"
    )
    mug = next(each for each in found["objects"] if each["name"] == "mug")
    assert [*mug["position"], mug["height"]] == pytest.approx(
        np.mean(room.thing_at("mug", "shelf")[:2], axis=0), abs=0.15
    )
    tree = ps.Layout(found["scene"]).tree
    assert tree.on("mug", "shelf") > 0.8 and tree.on("desk", "floor") == 0 and "desk" in tree.sites
    plan, spots = read_map(found["map"]), np.array([[3.2, 2.45], [3.2, 3.8], [4.5, 1.5]])
    assert ps.Planner(plan).are_clear(spots, spots).tolist() == [False, True, True]
    answer = run("recognize", "office", "--scene", "d/scene.json", "--obs", found["tracks"][0], "--json")
    assert (
        f'"intent": ["{answer["intents"][0]["intent"][0]}"]' in (tmp_path / "d/test/trace-0000/truth.json").read_text()
    )


@pytest.mark.parametrize(
    "given",
    [
        {"fx": 500, "fy": 510, "cx": 320, "cy": 240, "depth_scale": 1000},
        {"intrinsic_matrix": [500, 0, 0, 0, 510, 0, 320, 240, 1]},
        {"camera_matrix": {"rows": 3, "cols": 3, "data": [500, 0, 320, 0, 510, 240, 0, 0, 1]}},
    ],
)
def test_cameras_as_tools_save_them(given):
    camera = read_camera(given)
    assert camera.matrix.tolist() == [[500, 0, 320], [0, 510, 240], [0, 0, 1]] and camera.unit == 0.001


@pytest.mark.parametrize(
    "dtype, camera, message",
    [
        (np.uint8, {}, "16-bit PNG"),
        (np.uint16, {"width": 640, "height": 480}, "the frames are 40×30"),
        (np.uint16, {}, "no floor"),
        (np.uint16, {"fx": None}, "needs its intrinsics"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, dtype, camera, message):
    Image.fromarray(np.zeros((30, 40), dtype)).save(tmp_path / "0.png")
    with pytest.raises(ps.InputError, match=message):
        ps.track(tmp_path, {"fx": 50, "cx": 20, "cy": 15} | camera, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_office_refuses_options_that_it_would_ignore(tmp_path):
    with pytest.raises(ps.InputError, match="no option 'length'"):
        ps.dataset("office", tmp_path / "d", length=20)
