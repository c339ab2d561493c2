"""Input that would otherwise give a confident, wrong answer."""

import numpy as np
import pytest

import plansight as ps

SCENE = {"places": {"kettle": [6, 1.5], "door": [0, 4]}}
ROWS = "0,1,0,0\n0,2,0,1\n1,1,3,.7\n1,2,0,2\n2,1,6,1.5\n2,2,0,3\n"


def test_two_walkers_are_never_merged(tmp_path):
    (tmp_path / "t.csv").write_text("frame,ped_id,x,y\n" + ROWS)
    assert [each.intents[0].intent for each in ps.recognize(None, tmp_path / "t.csv", scene=SCENE)] == [
        ["kettle"],
        ["door"],
    ]
    (tmp_path / "t.csv").write_text("frame,badge,x,y\n" + ROWS)
    with pytest.raises(ps.InputError, match="two places at one time"):
        ps.recognize(None, tmp_path / "t.csv", scene=SCENE)


def test_a_walk_to_no_place_of_the_scene():
    with pytest.raises(ps.InputError, match="goes to no place of the scene; did you mean 'door'"):
        ps.recognize(ps.compile("S -> 'go_kettle' | 'go_dor'"), [[0, 0], [0, 1], [0, 2]], scene=SCENE)


def test_a_calibration_for_larger_frames():
    with pytest.raises(ps.InputError, match="calibration for this size"):
        ps.track(np.full((3, 120, 160), 2000, np.uint16), {"fx": 520, "fy": 520, "cx": 319.5, "cy": 239.5})


def test_heights_are_not_taken_for_positions():
    rng = np.random.default_rng(0)
    straight = np.linspace([0, 0, 1.7], [6, 1.5, 1.7], 30)
    for points in straight, straight + rng.normal(0, 0.02, straight.shape):
        with pytest.raises(ps.InputError, match="t,x,y or x,y,z"):
            ps.recognize(None, points, scene=SCENE)
        named = ps.recognize(None, points, scene=SCENE, labels=["x", "y", "z"])
        assert named.intents == ps.recognize(None, points[:, :2], scene=SCENE).intents
    timed = np.column_stack([np.arange(30), straight[:, :2]])
    assert ps.recognize(None, timed, scene=SCENE).intents[0].intent == ["kettle"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(30))


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [
        ("s.yaml", BOMB, "scene_bytes"),
        ("s.yaml", "places: " + "[" * 500 + "]" * 500, "nesting"),
        ("s.json", '{"places": ' + "[" * 100_000, "nesting"),
        ("s.yaml", "places:\n" + "".join(f" p{n}: [0, {n}]\n" for n in range(2001)), "places"),
        ("s.yaml", "places: {a: [1, 1]}\nmap: m.map", "map_cells"),
    ],
    ids=range(5),
)
def test_a_huge_scene_names_its_limit(tmp_path, name, text, limit):
    (tmp_path / name).write_text(text)
    (tmp_path / "m.map").write_text("type octile\nheight 90000\nwidth 90000\nmap\n..\n")
    with pytest.raises(ps.LimitError, match=f"--limit {limit}="):
        ps.Layout(tmp_path / name)


@pytest.mark.parametrize("point", [[np.nan, 1], [np.inf, 1], [1.5, 0.5], [-9, 0]])
def test_a_bad_goal_does_not_reach_the_kernel(point):
    with pytest.raises(ps.InputError):
        ps.Planner(ps.Map([[0, 1, 0]])).ahead(np.array([[0.5, 0.5]]), np.array([point], float), 1, 1)
