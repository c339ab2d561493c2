import json
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import viplan

import plansight as ps

FRAMES = [{"holding(d)": 0.99}, {"on(d,e)": 0.99}, {"on(d,e)": 0.9}]


def write(frames):
    Path("seen.jsonl").write_text("".join(json.dumps(frame) + "\n" for frame in frames))
    return "seen.jsonl"


def test_json_is_the_result_in_python(run):
    assert run("align", "blocks", "--obs", write(FRAMES), "--json") == ps.align("blocks", FRAMES).to_dict()


def test_the_table_and_the_plan(run):
    result = run("align", "blocks", "--obs", write([None, *FRAMES]), "--start", "init", "--plan-out", "found.plan")
    assert "(stack d e)" in result.stdout
    assert Path("found.plan").read_text() == "(pick-up d)\n(stack d e)\n"


def test_several_sequences(run):
    np.save("seen.npy", np.eye(866)[[[0, 1], [2, 0]]])
    assert [t["indices"] for t in run("align", "blocks", "--obs", "seen.npy", "--json")["traces"]] == [[0, 1], [2, 0]]


def test_exit_statuses(run):
    assert "missing.npy" in run("align", "blocks", "--obs", "missing.npy", status=2).stderr
    assert (
        "--max-states"
        in run("align", "blocks", "--obs", write(FRAMES), "--max-states", 9, "--method", "viterbi", status=3).stderr
    )
    impossible = write([{"holding(a)": 1, "holding(b)": 1}])
    assert "frame 0" in run("align", "blocks", "--obs", impossible, "--clip", 0, status=1).stderr


def test_the_input_is_never_overwritten(run):
    run("align", "blocks", "--obs", write(FRAMES), "--plan-out", "seen.jsonl", status=2)
    assert "holding" in Path("seen.jsonl").read_text()


def test_real_readings(corpus):
    raw, aligned, _ = viplan.score_readings(corpus / "perception/viplan-blocksworld")
    assert raw < 0.13
    assert aligned >= 0.435


def test_real_episodes(corpus, run, recwarn):
    folder = corpus / "perception/viplan-blocksworld"
    for episode in islice((e for e in viplan.episodes(folder) if len(e["frames"]) > 3), 0, None, 25):
        files = folder / "domain.pddl", folder / episode["problem"]
        seen = write(map(viplan.evidence, episode["frames"]))
        result = run("align", *files, "--obs", seen, "--start", "init", "--plan-out", "found.plan", "--json")
        assert len(result["indices"]) == len(episode["frames"])
        assert ps.validate(files, "found.plan").step is None


def test_the_model_is_never_overwritten_from_python(tmp_path):
    ps.compile("blocks").save(path := tmp_path / "model.npz")
    with pytest.raises(ps.InputError, match="already reads or writes"):
        ps.align(path, FRAMES, plan_out=path)
    assert ps.load(path).n_atoms
