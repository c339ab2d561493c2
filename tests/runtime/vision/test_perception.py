"""A state of the three-state model is shown as pure red, green or blue, so the mean colour is its probability."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from PIL import Image

import plansight as ps

PATH = [0, 1, 0, 2, 0]
PICTURES = [Image.new("RGB", (20, 12), ("red", "lime", "blue")[state]) for state in PATH]


@pytest.fixture(scope="module")
def model():
    return ps.compile("hanoi", params={"discs": 1, "pegs": 3})


def mean_colour(path, shape, axes, **about):
    node = helper.make_node("ReduceMean", ["x"], ["y"], axes=axes, keepdims=0)
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, s)] for name, s in (("x", shape), ("y", None))]
    made = helper.make_model(
        helper.make_graph([node], "g", *ends), opset_imports=[helper.make_opsetid("", 13)], ir_version=8
    )
    if about:
        helper.set_model_props(made, {"plansight": json.dumps(about)})
    onnx.save(made, path)
    return path


@pytest.mark.parametrize(
    ("shape", "axes"),
    [(["n", 3, 8, 8], [2, 3]), ([1, 3, 8, 8], [2, 3]), ([4, 8, 6, 3], [1, 2]), (["n", 3, "h", "w"], [2, 3])],
)
def test_an_onnx_model_of_ones_own(model, tmp_path, shape, axes):
    vision = mean_colour(tmp_path / "own.onnx", shape, axes)
    assert ps.align(model, PICTURES, vision=vision).indices.tolist() == PATH
    labels = ["on(d1,p3)", "on(d1,p2)", "on(d1,p1)"]
    assert ps.align(model, PICTURES, vision=vision, labels=labels).indices.tolist() == [2 - state for state in PATH]


def test_functions(model):
    def rows(batch):
        return batch.mean(axis=(1, 2)) / 255

    def dicts(batch):
        return [{f"on(d1,p{row.argmax() + 1})": 0.99} for row in rows(batch)]

    for vision in rows, dicts, lambda batch: rows(batch).tolist():
        assert ps.align(model, iter(PICTURES * 30), vision=vision, stay=0.2).indices.tolist() == PATH * 30
    with pytest.raises(ps.InputError, match=r"returned shape \(3,\) for 5 pictures"):
        ps.align(model, PICTURES, vision=lambda batch: rows(batch)[0])
    with pytest.raises(ps.InputError, match="failed with AttributeError"):
        ps.align(model, PICTURES, vision=lambda batch: batch.convert("L"))


def test_posteriors_are_divided_by_the_priors(model, tmp_path):
    """The blue channel is left out of the group here, so it stands for none of the group's atoms being true."""
    about = {"format": "plansight-vision", "version": 1, "head": "atoms", "atoms": list(model.atoms)}
    about |= {"labels": list(model.atoms), "groups": [[0, 1], [2]], "priors": [[0.8, 0.1, 0.1], [0.5, 0.5]]}
    vision = mean_colour(tmp_path / "ours.onnx", ["n", 3, 4, 4], [2, 3], **about)
    likelihoods = np.exp(ps.align(model, [Image.new("RGB", (4, 4), (153, 51, 51))], vision=vision).scores[0])
    expected = np.array([0.6 / 0.8 * 0.8, 0.2 / 0.1 * 0.8, 0.2 / 0.1 * 0.2])
    assert likelihoods / likelihoods.sum() == pytest.approx(expected / expected.sum(), rel=1e-5)


@pytest.mark.parametrize(
    ("about", "message"),
    [({"version": 2}, "a later release"), ({"version": 1}, "damaged"), ({"format": "x"}, "damaged")],
)
def test_metadata_that_cannot_be_used(tmp_path, about, message):
    with pytest.raises(ps.InputError, match=message):
        ps.Recogniser(mean_colour(tmp_path / "m.onnx", ["n", 3, 4, 4], [2, 3], **about))


def test_the_command(run):
    for take in "take10", "take2":
        Path("seen", take).mkdir(parents=True)
        for number, picture in enumerate(PICTURES[take == "take10" :]):
            picture.save(f"seen/{take}/{number}.png")
    Path("eyes.py").write_text("def look(batch):\n    return batch[:, 0, 0] / 255\n")
    Path("bad.onnx").write_text("nonsense")
    align = "align hanoi --param discs=1 --param pegs=3 --obs".split()  # noqa: SIM905
    assert run(*align, "seen/take2", "--vision", "eyes.py:look", "--json")["indices"] == PATH
    both = run(*align, "seen", "--vision", mean_colour("m.onnx", ["n", 3, 4, 4], [2, 3]), "--json")
    assert [trace["indices"] for trace in both["traces"]] == [PATH, PATH[1:]]
    assert "--vision" in run(*align, "seen/take2", status=2).stderr
    assert "bad.onnx: this is not an ONNX model" in run(*align, "seen", "--vision", "bad.onnx", status=2).stderr
    assert "pickle" in run(*align, "seen", "--vision", "net.pt", status=2).stderr


def test_several_sequences_of_pictures(model, tmp_path):
    def look(batch):
        return batch.mean(axis=(1, 2)) / 255

    PICTURES[0].save(gif := tmp_path / "a.gif", save_all=True, append_images=PICTURES[1:])
    for several in [gif, gif], [PICTURES, PICTURES], np.array([PICTURES, PICTURES]):
        assert [trace.indices.tolist() for trace in ps.align(model, several, vision=look)] == [PATH, PATH]
    with pytest.raises(ps.InputError, match="put a single one in a list"):
        ps.align(model, np.array(PICTURES[0]), vision=look)
