"""plansight recognize, and the archives of the goal recognition benchmark."""

import io
import tarfile
from importlib.resources import files

import numpy as np
import pytest
from goals import answer_of, calibration_error, credit

import plansight as ps

MEMBERS = {
    "domain.pddl": files("plansight.domains").joinpath("pddl/blocks.pddl").read_text(),
    "template.pddl": "(define (problem p) (:domain blocks) (:objects A B C - block) (:init (HANDEMPTY) (CLEAR A) "
    "(CLEAR B) (CLEAR C) (ONTABLE A) (ONTABLE B) (ONTABLE C))\r\n(:goal (and\r\n<HYPOTHESIS>\r\n)))",
    "hyps.dat": "(ON A B),(ON B C)\r\n(ON C A), (ON A B)\r\n(ON B C),(ON A B)\r\n",
    "obs.dat": "(STACK A B)\r\n(FLY A)\r\n(STACK C A)\r\n",
    "._obs.dat": "\0\5\x16",
}


def archive(path, members):
    with tarfile.open(path, "w:bz2") as file:
        for name, text in members.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(text.encode())
            file.addfile(member, io.BytesIO(text.encode()))
    return path


def test_a_log(run, tmp_path):
    (tmp_path / "goals").write_text("(on a b) (on b c)\n(on c b)\n(on a b) (on b a)\n")
    (tmp_path / "log").write_text("pick-up b\nstack b c\n")
    words = ("recognize", "blocks", "--goals", "goals", "--obs", "log", "--prior", "1,5,1", "--beta", 1, "--seed", 3)
    found = run(*words, "--json", "--report", "page.html")
    assert found == ps.recognize("blocks", "log", goals="goals", prior=[1, 5, 1], beta=1).to_dict()
    assert {"intents", "next_actions", "history", "tree", "beliefs", "help", "exact", "method"} <= found.keys()
    assert "cannot be reached: (on a b) (on b a)" in run(*words).stdout and (tmp_path / "page.html").exists()
    assert "already reads" in run(*words, "--report", "goals", status=2).stderr
    assert "--obs" in run("recognize", "blocks", "--goals", "goals", status=2).stderr
    run(*words, "--max-states", 10, status=3)
    run(*words, "--observed", "whole", status=1)


def test_archives(run, tmp_path):
    one = archive(tmp_path / "hyp-0.tar.bz2", MEMBERS | {"real_hyp.dat": "(ON A B),(ON B C)"})
    found, other = run("recognize", one, "--json"), archive(tmp_path / "other.tar.bz2", MEMBERS)
    assert [entry["index"] for entry in found["intents"]] == [1, 0] and found == ps.recognize(other).to_dict()
    both = run("recognize", one, other, "--json")["recognitions"]
    assert both == [{"input": str(path), **found} for path in (one, other)]
    assert run("recognize", one, "--max-states", 1, "--json")["method"] == "relaxed-plans"


def test_bad_archives(run, tmp_path):
    (tmp_path / "cut.tar.bz2").write_bytes(archive(tmp_path / "a.tar.bz2", MEMBERS).read_bytes()[:200])
    assert "not a whole tar archive" in run("recognize", "cut.tar.bz2", status=2).stderr
    assert "has no template.pddl" in run("recognize", archive("b.tar.bz2", {"domain.pddl": ""}), status=2).stderr
    wrong = archive("c.tar.bz2", MEMBERS | {"hyps.dat": "(ON A B)\n(ON A Z)"})
    assert "c.tar.bz2/hyps.dat:2" in run("recognize", "a.tar.bz2", wrong, status=2).stderr


@pytest.mark.parametrize("method", [None, "cost-difference", "landmarks"])
def test_the_benchmark(corpus, method):
    """A sample of every domain. The weights have seen these, so this guards against breakage and measures nothing."""
    paths = sorted((corpus / "goal-recognition").glob("*/*/*.tar.bz2"))[:: 13 if method is None else 41]
    found = [each.intents for each in ps.recognize(paths, method=method)]
    credits = list(map(credit, found, map(answer_of, paths)))
    assert np.mean(credits) > (0.55 if method else 0.8)
    assert method or calibration_error([intents[0].probability for intents in found], credits) < 0.15
