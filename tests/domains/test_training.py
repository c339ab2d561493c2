import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import simulate
import torch

import plansight as ps
from plansight.domains import builtin
from plansight.domains.training.heads import make_head
from plansight.domains.training.loop import calibration_error
from plansight.domains.training.unlabelled import Unlabelled
from plansight.runtime.vision.frames import read_frames

STORED = Path(__file__).parent / "stored"
SIZE = {"rows": 2, "columns": 2, "objects": 1}


@pytest.fixture(scope="module")
def model():
    return ps.compile("grid", params=SIZE)


@pytest.fixture(scope="module")
def folder(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    ps.dataset(model, folder, per_state=60, traces=1, length=200, occlusion=0.15, pixels=32)
    return folder


@pytest.fixture(scope="module")
def vision(folder):
    return ps.train(folder, folder / "atoms.onnx", steps=200, scale=0.4, device="cpu").output


def records(split):
    return [json.loads(line) for line in (split / "metadata.jsonl").read_text().splitlines()]


def test_from_pixels_to_a_corrected_trace(model, folder, vision):
    trace, test = ps.align(model, folder / "test/trace-0000", vision=vision), records(folder / "test")
    truth, in_sight = np.array([r["state"] for r in test]), np.array([len(r["objects"]["name"]) == 2 for r in test])
    assert (trace.raw_indices == truth)[in_sight].mean() > 0.97
    assert (trace.indices == truth).mean() > (trace.raw_indices == truth).mean() + 0.08


def test_the_outputs_are_named_and_calibrated(folder, vision):
    recogniser = ps.Recogniser(vision)
    outputs = recogniser(list(read_frames(folder / "test/trace-0000")))
    truth = np.array([[atom in record["atoms"] for atom in recogniser.labels] for record in records(folder / "test")])
    assert calibration_error(outputs.ravel(), truth.ravel()) < 0.03
    assert b"site-packages" not in Path(vision).read_bytes()


def test_a_model_survives_an_edited_goal_but_not_other_atoms(folder, vision):
    domain, problem = (source.text for source in builtin.sources("grid", SIZE))
    edited = ps.compile(domain, problem[: problem.index("(:goal")] + "(:goal (holding o1)))")
    assert len(ps.align(edited, folder / "gifs/trace-0000.gif", vision=vision)) == 200
    with pytest.raises(
        ps.InputError, match=r"trained on another problem: it does not know this model's \(at o1 r1-3\)"
    ):
        ps.align("grid", folder / "gifs/trace-0000.gif", vision=vision)


def test_inference_needs_no_pytorch(folder, vision):
    code = "import sys, plansight as ps; ps.align(*sys.argv[1:3], vision=sys.argv[3]); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, folder / "model.npz", folder / "test/trace-0000", vision], check=True)


def test_a_head_per_state_on_a_dataset_of_ones_own(model, folder, run):
    """It has no boxes, no validation split and no model."""
    shutil.copytree(folder / "train", "own/train")
    lines = (json.dumps({key: record[key] for key in ("file_name", "atoms")}) for record in records(folder / "train"))
    Path("own/train/metadata.jsonl").write_text("\r\n".join(lines))
    train = ["train", "own", "-o", "states.onnx", "--head", "states", "--steps", 200, "--scale", 0.4]
    assert "--model" in run(*train, status=2).stderr
    done = run(*train, "--model", folder / "model.npz", "--json")
    assert (done["outputs"], done["pictures"]) == (20, 1080)
    trace = ps.align(model, folder / "test/trace-0000", vision="states.onnx")
    assert (trace.indices == [record["state"] for record in records(folder / "test")]).mean() > 0.85


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", r"metadata.jsonl:1:2: this is not JSON"),
        ("[]", r"metadata.jsonl:1: each line must be"),
        ('{"file_name": "a.png", "atoms": ["(hodling o1)"]}', "did you mean 'holding'"),
        ('{"file_name": "../a.png", "atoms": []}', "inside its split"),
        ('{"file_name": "a.png", "atoms": []}', r"a\.png: cannot read this picture"),
    ],
)
def test_bad_metadata_writes_nothing(model, tmp_path, line, message):
    (tmp_path / "train").mkdir()
    (tmp_path / "train/metadata.jsonl").write_text(line)
    with pytest.raises(ps.InputError, match=message):
        ps.train(tmp_path, tmp_path / "m.onnx", model=model)
    assert [path.name for path in tmp_path.iterdir()] == ["train"]


def test_an_unknown_device(folder, tmp_path):
    with pytest.raises(ps.InputError, match="cannot train on the device 'abacus'"):
        ps.train(folder, tmp_path / "m.onnx", device="abacus")


def test_what_version_1_stored_still_opens():
    from plansight.domains.training.examples import read_split, stored_model

    model = stored_model(STORED / "dataset-1")
    assert read_split(STORED / "dataset-1/train", model).truth.sum(axis=1).tolist() == [1, 1, 1]
    trace = ps.align(model, STORED / "dataset-1/test/trace-0000", vision=STORED / "vision-1.onnx")
    assert trace.raw_indices.tolist() == [record["state"] for record in records(STORED / "dataset-1/test")]


def test_posteriors_along_unlabelled_traces_are_better_targets_than_the_networks_own_answers(model):
    """Each picture is its own number, and the stand-in network is often wrong."""
    head, rng = make_head("atoms", model), np.random.default_rng(0)
    states = np.concatenate([simulate.walk(model.graph(), 50, rng) for _ in range(20)])
    answers = head.answers(simulate.truth_table(model.graph())[states])
    logits = (
        np.eye(head.possible.shape[1])[answers] + rng.normal(size=(1000, *head.possible.shape)) - 1e4 * ~head.possible
    )
    unlabelled = Unlabelled(head, np.arange(1000), np.split(np.arange(1000), 20), 0)
    rows, targets = unlabelled.draw(1000, lambda pictures: torch.from_numpy(logits[pictures]))
    assert sorted(rows.tolist()) == list(range(1000))
    assert (targets.argmax(2).numpy() == answers[rows]).mean() > (logits.argmax(2) == answers).mean() + 0.1


def test_only_some_frames_need_labels(model, tmp_path):
    ps.dataset(model, tmp_path, per_state=0, traces=10, length=10, pixels=32)
    lines = [r | {"atoms": None} if n % 4 else r for n, r in enumerate(records(tmp_path / "train"))]
    (tmp_path / "train/metadata.jsonl").write_text("\n".join(map(json.dumps, lines)))
    done = ps.train(tmp_path, tmp_path / "few.onnx", labelled=15, steps=4, scale=0.1)
    assert (done.pictures, done.unlabelled) == (15, 65)
    with pytest.raises(ps.InputError, match="needs 21 labelled pictures, and has 20"):
        ps.train(tmp_path, tmp_path / "few.onnx", labelled=21)
