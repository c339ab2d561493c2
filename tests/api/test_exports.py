import csv
import json
import tarfile

import numpy as np
import pytest
from PIL import Image

import plansight as ps


def stretches(path):
    """Each plan_id's states and actions."""
    found = {}
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            key, action = row.pop("plan_id"), row.pop("action")
            found.setdefault(key, []).append((frozenset(name for name in row if row[name] == "1"), action))
    return list(found.values())


def test_each_row_is_a_state_and_the_action_taken_in_it(tmp_path):
    model, path = ps.compile("blocks"), tmp_path / "out.csv"
    walk = ps.sample(model, agent="random", length=8, seed=1)
    wanted = [list(zip(walk.states, [*walk.actions, ""], strict=True))]
    hurried = [walk.states[frame] for frame in (0, 0, 1, 2, 3, 3, 4, 6, 7, 8)]
    for trace in walk, walk.actions, ps.align(model, hurried, stay=0.2, skip=0.2), ps.align(model, walk.actions):
        ps.write_csv(model, trace, path)
        assert stretches(path) == wanted
    ps.align(model, [hurried, hurried], stay=0.2, skip=0.2, csv_out=path)
    assert stretches(path) == wanted * 2
    with pytest.raises(ps.InputError, match=r"\(stack a b\) cannot be done"):
        ps.write_csv(model, ["(stack a b)"], path)
    assert stretches(path) == wanted * 2


def test_a_jump_starts_another_plan(tmp_path):
    graph = ps.compile("blocks").graph()
    trace = ps.align(graph, np.eye(graph.n_states)[[0, 1, 800]], method="greedy", k=1, stay=0, csv_out=tmp_path / "out")
    assert trace.actions[1] is None and list(map(len, stretches(tmp_path / "out"))) == [2, 1]


def test_names_stay_text(run, tmp_path):
    (tmp_path / "d").write_text(
        "(define (domain d) (:predicates (=1+1 ?x)) (:action @Sum :parameters (?x) :effect (=1+1 ?x)))"
    )
    (tmp_path / "p").write_text("(define (problem p) (:objects +A1))")
    (tmp_path / "log.txt").write_text("(@sum +a1)")
    run("align", "d", "p", "--obs", "log.txt", "--csv-out", "out.csv")
    assert (tmp_path / "out.csv").read_text() == "plan_id,action,(=1+1 +A1)\n0,(@Sum +A1),0\n0,,1\n"
    run("align", "d", "p", "--obs", "log.txt", "--csv-out", "d", status=2)


@pytest.mark.heavy
def test_macq_learns_the_actions(tmp_path):
    from macq.extract import Extract, modes
    from macq.generate.csv import load
    from macq.observation import IdentityObservation

    model = ps.compile("blocks", params={"blocks": 2})
    ps.write_csv(model, ps.sample(model, 5, agent="random", length=30, seed=0), tmp_path / "walks.csv")
    traces = load(tmp_path / "walks.csv", "action", "plan_id")
    assert [len(trace) for trace in traces] == [31] * 5
    for trace in traces:  # Its loader counts steps from 0 and gives each an action, unlike the rest of macq.
        trace[-1].action = None
        for step in trace:
            step.index += 1
    learnt = {action.name: action for action in Extract(traces.tokenize(IdentityObservation), modes.OBSERVER).actions}
    assert learnt.keys() <= set(model.actions)
    assert learnt["(stack a b)"].add == {"((on a b))", "((clear a))", "((handempty))"}


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data") / "blocks.v1"
    ps.dataset(ps.compile("blocks", params={"blocks": 3}), folder, per_state=3, traces=4, length=6, gifs=1)
    return folder


def test_shards_hold_every_picture_once(dataset, run, tmp_path):
    done = run("shard", dataset, "--out", "shards", "--size", 14, "--json")
    assert [len(done[split]) for split in ("train", "validation", "test")] == [5, 2, 2]
    for split in "train", "test":
        records = []
        for name in done[split]:
            with tarfile.open(name) as archive:
                members = archive.getmembers()
                for picture, labels in zip(members[::2], members[1::2], strict=True):
                    assert picture.name.count(".") == 1 and picture.name[:-4] == labels.name[:-5]
                    records.append(json.load(archive.extractfile(labels)))
                    assert (
                        archive.extractfile(picture).read() == (dataset / split / records[-1]["file_name"]).read_bytes()
                    )
        lines = (dataset / split / "metadata.jsonl").read_text().splitlines()
        assert sorted(map(json.dumps, records)) == sorted(lines) and list(map(json.dumps, records)) != lines
    assert [record["step"] for record in records] == list(range(6)) * 4
    before = (tmp_path / done["train"][0]).read_bytes()
    run("shard", dataset, "--out", "shards", status=2)
    run("shard", dataset, "--out", "shards", "--size", 14, "--overwrite")
    assert (tmp_path / done["train"][0]).read_bytes() == before


@pytest.mark.parametrize(
    ("verb", "source", "own"),
    [(ps.dataset, "blocks", name) for name in ("train/run.py", "gifs/cat.gif", "model.npz")]
    + [(ps.dataset, "office", name) for name in ("test/test_mine.py", "scene.json")]
    + [(ps.shard, None, name) for name in ("test/test_mine.py", "model.npz")],
)
def test_overwriting_spares_what_only_shares_a_name_with_the_output(dataset, tmp_path, verb, source, own):
    (path := tmp_path / "project" / own).parent.mkdir(parents=True)
    path.write_text("mine")
    for overwrite in False, True:
        with pytest.raises(ps.InputError, match="not from an earlier run"):
            verb(source or dataset, tmp_path / "project", overwrite=overwrite)
    assert [file for file in (tmp_path / "project").rglob("*") if file.is_file()] == [path]
    assert path.read_text() == "mine"


def test_a_table_of_several_plans_is_not_read_as_one_log(tmp_path):
    plans, path = [["(pick-up a)"], ["(pick-up b)"]], tmp_path / "plans.csv"
    ps.write_csv("blocks", plans[:1], path)
    assert ps.align("blocks", path).plan == plans[0]
    ps.write_csv("blocks", plans, path)
    for verb in ps.align, ps.validate:
        with pytest.raises(ps.InputError, match="'plan_id' changes here") as raised:
            verb("blocks", path)
        assert raised.value.line == 4


def test_shards_replace_no_dataset_and_are_whole_or_absent(dataset, tmp_path):
    (tmp_path / "own/train").mkdir(parents=True)
    for out in dataset, dataset / "train", dataset.parent:
        with pytest.raises(ps.InputError, match="separate folders"):
            ps.shard(dataset, out, overwrite=True)
    for name, message in ("lost.png", "cannot read"), ("../../secret.png", "inside its split's folder"):
        (tmp_path / "own/train/metadata.jsonl").write_text(json.dumps({"file_name": name}))
        with pytest.raises(ps.InputError, match=message):
            ps.shard(tmp_path / "own", tmp_path / "out")
    assert not (tmp_path / "out").exists()
    with pytest.raises(ps.InputError, match="holds a dataset"):
        ps.shard(dataset, tmp_path / "own", overwrite=True)


@pytest.mark.heavy
def test_webdataset_and_hugging_face_load_them(dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    import datasets
    import webdataset

    sizes, shards = {"train": 66, "validation": 22, "test": 24}, ps.shard(dataset, tmp_path / "shards.v1", size=20)
    samples = list(webdataset.WebDataset(shards.train, shardshuffle=False).decode("pil").to_tuple("png", "json"))
    assert len(samples) == 66 and samples[0][0] == Image.open(dataset / "train" / samples[0][1]["file_name"]).convert(
        "RGB"
    )
    packed = datasets.load_dataset("webdataset", data_dir=shards.out, cache_dir=tmp_path / "cache")
    assert packed.num_rows == sizes and packed["test"][0]["png"].size == (48, 48)
    graph = ps.load(dataset / "model.npz").graph()
    for how in {"path": "imagefolder", "data_dir": str(dataset)}, {"path": str(dataset)}:
        loaded = datasets.load_dataset(**how, cache_dir=tmp_path / "cache")
        assert loaded.num_rows == sizes
        assert all(
            set(row["atoms"]) == graph.atoms(row["state"]) and row["image"].size == (48, 48) for row in loaded["test"]
        )
