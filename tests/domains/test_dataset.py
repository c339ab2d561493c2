import json
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import plansight as ps
from plansight.domains.pictures import png
from plansight.runtime.vision.frames import read_frames


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 3})


def records(folder):
    return [json.loads(line) for line in (folder / "metadata.jsonl").read_text().splitlines()]


def traces(folder):
    return [list(frames) for _, frames in groupby(records(folder / "test"), lambda record: record["trace"])]


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_layout(model, tmp_path):
    done = ps.dataset(model, tmp_path, per_state=3, traces=2, length=5)
    assert (done.train, done.validation, done.test) == (66, 22, 10)
    assert np.bincount([record["state"] for record in records(tmp_path / "train")]).tolist() == [3] * 22
    types = set()
    for split in "train", "validation", "test":
        assert len(records(tmp_path / split)) == len(list((tmp_path / split).rglob("*.png"))) == done[split]
        for record in records(tmp_path / split):
            types.add(tuple((key, type(value)) for key, value in record.items()))
            assert set(record["atoms"]) == model.graph().atoms(record["state"])
            picture = np.asarray(Image.open(tmp_path / split / record["file_name"]))
            assert all(picture[y + h // 2, x + w // 2].max() > 150 for x, y, w, h in record["objects"]["bbox"])
    assert len(types) == 1
    assert list(dict(*types)) == ["file_name", "state", "atoms", "action", "trace", "step", "objects"]


@pytest.mark.parametrize("filming", [{}, {"repeat": 4}, {"drop": 0.4}])
def test_the_actions_lead_from_frame_to_frame(model, tmp_path, filming):
    ps.dataset(model, tmp_path, per_state=1, traces=4, length=30, **filming)
    counts = set()
    for before, after in (pair for trace in traces(tmp_path) for pair in pairwise(trace)):
        state, actions = before["state"], [name + ")" for name in (after["action"] + " ").split(") ") if name.strip()]
        for action in actions:
            state = dict(model.graph().successors(state))[action]
        assert (state, after["step"]) == (after["state"], before["step"] + 1)
        counts.add(min(len(actions), 2))
    assert counts == ({0, 1} if "repeat" in filming else {1, 2} if filming else {1})


def test_goal_directed_traces_are_cheapest_plans(model, tmp_path):
    ps.dataset(model, tmp_path, per_state=1, traces=3, actor="goal", start="init")
    for trace in traces(tmp_path):
        verdict = ps.validate(model, [frame["action"] for frame in trace[1:]])
        assert (verdict.valid, verdict.cost) == (True, model.graph().optimal_cost)


def test_the_same_seed_gives_the_same_bytes_for_any_jobs(model, tmp_path):
    options = {"per_state": 50, "traces": 3, "length": 4, "occlusion": 0.2, "noise": 0.05, "pixels": 24}
    for name, seed, jobs in ("one", 1, 1), ("two", 1, 2), ("other", 2, 1):
        ps.dataset(model, tmp_path / name, seed=seed, jobs=jobs, **options)
    assert contents(tmp_path / "one") == contents(tmp_path / "two") != contents(tmp_path / "other")


def test_a_gif_holds_every_frame(model, tmp_path):
    ps.dataset(model, tmp_path, per_state=1, traces=1, length=20, occlusion=0.8)
    pairs = zip(read_frames(tmp_path / "gifs/trace-0000.gif"), read_frames(tmp_path / "test/trace-0000"), strict=True)
    assert all(np.abs(np.asarray(a, int) - np.asarray(b)).max() < 8 for a, b in pairs)


def test_nothing_is_overwritten_unasked_or_half_written(model, tmp_path):
    ps.dataset(model, tmp_path, per_state=2, traces=1)
    (tmp_path / "notes.txt").write_text("mine")
    before, calls = contents(tmp_path), iter(range(30, -1, -1))
    with pytest.raises(ps.InputError, match="--overwrite"):
        ps.dataset(model, tmp_path, per_state=1)
    with pytest.raises(ps.InputError, match="ZeroDivisionError"):
        ps.dataset(model, tmp_path, overwrite=True, renderer=lambda scene: 1 / next(calls))
    assert contents(tmp_path) == before
    ps.dataset(model, tmp_path, per_state=1, traces=0, overwrite=True)
    assert len(list((tmp_path / "train").rglob("*.png"))) == 22
    assert (tmp_path / "notes.txt").exists()
    assert not (tmp_path / "gifs").exists()


def test_too_many_pictures_are_refused(model, tmp_path):
    with pytest.raises(ps.LimitError, match="--per-state"):
        ps.dataset(model, tmp_path / "out", per_state=10**7)
    assert not list(tmp_path.iterdir())


def test_the_command_with_a_renderer_of_ones_own(run):
    Path("mine.py").write_text("def draw(scene):\n    scene.fill((0, 0, 1, 1), 'red')\n")
    words = "dataset blocks --param blocks=2 --out d --per-state 1 --traces 1 --renderer mine.py:draw --pixels 8"
    assert run(*words.split(), "--json")["train"] == 5
    assert Image.open("d/train/states-0000/0000.png").getcolors() == [(64, (255, 0, 0))]
    assert "not empty" in run(*words.split(), status=2).stderr


def test_states_are_sampled_where_they_are_too_many_to_list(tmp_path):
    large = ps.compile("blocks", params={"blocks": 12})
    assert ps.dataset(large, tmp_path, states=30, per_state=2, traces=1, length=9, start="init").train == 60
    assert len({tuple(record["atoms"]) for record in records(tmp_path / "train")}) == 30
    assert ps.validate(large, [frame["action"] for frame in traces(tmp_path)[0][1:]]).step is None
    assert large.built_graph is None


@pytest.mark.parametrize("size", [(1, 1), (5, 3), (200, 301)])
@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
def test_pillow_reads_the_pngs_back(tmp_path, size, mode):
    picture = Image.fromarray(np.random.default_rng(0).integers(256, size=(*size, len(mode)), dtype=np.uint8))
    png.write(picture, path := str(tmp_path / "a.png"))
    Image.open(path).verify()
    assert Image.open(path).tobytes() == picture.convert("RGB").tobytes()
