import numpy as np
import pytest
from motion_oracle import clearance, shortest_lengths
from PIL import Image

import plansight as ps
from plansight.runtime.motion.maps import read_map
from plansight.runtime.motion.planner import length_of


def free_points(blocked, n, seed=0):
    return np.random.default_rng(seed).permutation(np.argwhere(~blocked))[:n, ::-1] + 0.5


@pytest.mark.parametrize("seed", range(6))
def test_paths_are_clear_and_nearly_shortest_and_found_if_there_are_any(seed):
    blocked = np.random.default_rng(seed).random((18, 22)) < 0.08 + 0.06 * seed
    plan, points = ps.Map(blocked, 0.3, (5, -2, 0.7)), free_points(blocked, 7)
    planner, shortest, metres = ps.Planner(plan), shortest_lengths(blocked, points), plan.to_metres(points)
    for start, goal in zip(*np.triu_indices(len(points), 1), strict=True):
        path = planner.path(metres[start], metres[goal])
        assert (path is None) == np.isinf(shortest[start, goal])
        if path is not None:
            assert 0.9999 < length_of(path) / 0.3 / shortest[start, goal] < 1.03
            assert clearance(blocked, plan.to_cells(path)) > 0 and (path[[0, -1]] == metres[[start, goal]]).all()


def test_a_round_walker_bends_around_a_wall_and_fits_only_a_door_that_is_wide_enough():
    blocked = np.zeros((40, 41), bool)
    blocked[:30, 20] = True
    path = ps.Planner(ps.Map(blocked), 3).path((17 - 0.01, 10), (24 + 0.01, 10))
    assert clearance(blocked, path) > 3 and length_of(path) == pytest.approx(41 + 3 * np.pi, rel=0.01)
    assert ps.Planner(ps.Map(blocked), 4.9).path((10, 10), (30, 10)) is not None
    assert ps.Planner(ps.Map(blocked), 5.01).path((10, 10), (30, 10)) is None
    assert ps.Planner(ps.Map([[0, 1], [1, 0]])).path((0.5, 0.5), (1.5, 1.5)) is None


def test_the_corpus_maps(corpus):
    for file in [*corpus.glob("motion/movingai/*.map"), *corpus.glob("motion/*/map.yaml")]:
        plan = read_map(file)
        planner = ps.Planner(plan, 0.2)
        points, regions = planner.settle(plan.to_metres(free_points(plan.blocked, 5)))
        for start, region in zip(points[1:], regions[1:], strict=True):
            path = planner.path(start, points[0])
            assert (path is not None) == (region == regions[0])
            assert path is None or clearance(plan.blocked, plan.to_cells(path)) > 0.2 / plan.resolution


@pytest.mark.parametrize("name", ["arena", "maze512-32-9"])
def test_no_path_is_longer_than_the_benchmarks_best_on_the_grid(corpus, name):
    planner = ps.Planner(corpus / "motion" / "movingai" / f"{name}.map")
    rows = np.loadtxt(corpus / "motion" / "movingai" / f"{name}.map.scen", skiprows=1, usecols=range(4, 9))
    for *ends, best in rows[:: len(rows) // 8]:
        assert 0.91 * best - 2 < length_of(planner.path(*np.reshape(ends, (2, 2)) + 0.5)) < best * 1.001


def test_ros_maps(tmp_path):
    Image.fromarray(np.array([[0, 205, 254], [254, 254, 100]], np.uint8)).save(tmp_path / "m.png")
    header = "image: m.png\nresolution: 5e-1\norigin: [1, 2, 0]\noccupied_thresh: 0.65\nfree_thresh: 0.196\nnegate: "
    (tmp_path / "m.yaml").write_text(header + "0")
    plan = read_map(tmp_path / "m.yaml")
    assert plan.blocked.tolist() == [[0, 0, 1], [1, 1, 0]] and plan.unknown.tolist() == [[0, 0, 1], [0, 1, 0]]
    assert plan.to_metres(np.array([2.5, 1.5])).tolist() == [2.25, 2.75]
    plan.save(tmp_path / "again.yaml")
    assert read_map(tmp_path / "again.yaml") == plan
    (tmp_path / "m.yaml").write_text(header + "true")
    assert read_map(tmp_path / "m.yaml").blocked.tolist() == [[1, 1, 1], [0, 1, 1]]


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("m.map", "type octile\nheight 2\nwidth 2\nmap\n..\n.\n", "m.map:6: this row has 1 cells"),
        ("m.map", "type octile\nheight 1\nwidth 2\nmap\n.x\n", "no terrain"),
        ("m.yaml", "image: m.pgm\norigin: [0, 0, 0]", "needs 'resolution'"),
        ("m.yaml", "image: [", "not YAML"),
        ("m.pgm", "P2", "a ROS .yaml file"),
    ],
)
def test_bad_maps(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ps.InputError, match=message):
        read_map(tmp_path / name)


def test_a_walker_that_is_hundreds_of_cells_wide():
    blocked = np.zeros((2003, 2501), bool)
    blocked[:1100, 1249] = True
    path = ps.Planner(ps.Map(blocked, 0.001), 0.3).path([0.5, 0.5], [2, 0.5])
    points = np.linspace(path[:-1], path[1:], 200).reshape(-1, 2)
    assert 0.3 < np.hypot(points[:, 0] - 1.2495, (points[:, 1] - 1.1).clip(0)).min() < 0.35
