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
