import io
import json
import re
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import refusals
from PIL import Image

import plansight as ps
from plansight import limits
from plansight.files import parse_json

MANUAL = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def restored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = ps.set_limits()
    yield
    ps.set_limits(**before)


def test_the_manual_states_every_limit():
    stated = {name: int(n.replace(",", "")) for name, n in re.findall(r"^\| `(\w+)` \| ([\d,]+)", MANUAL, re.MULTILINE)}
    assert stated == {name: limit.default for name, limit in limits.ALL.items()}


@pytest.mark.parametrize("values", [{"nestin": 3}, {"nesting": 0}, {"nesting": 10**4}, {"goals": "9"}, {"goals": True}])
def test_a_wrong_limit_changes_none(values):
    with pytest.raises(ps.InputError, match="limit"):
        ps.set_limits(pixels=5, **values)
    assert limits.PIXELS.value == limits.PIXELS.default


def compressed():
    np.savez_compressed("frames.npz", np.ones((3, 866)))
    return refusals.aligning("frames.npz")


def two_members():
    with tarfile.open("problem.tar", "w") as archive:
        for name in "a", "b":
            archive.addfile(tarfile.TarInfo(name))
    return ["recognize", "problem.tar"]


def picture():
    Image.new("RGB", (9, 9)).save("frame.png")
    refusals.written("blind.py", "def look(pictures): return [{'(handempty)': 1}] * len(pictures)")
    return refusals.aligning("frame.png", None, "--vision", "blind:look")


def segments():
    return ["learn", refusals.written("truth.csv", "start,end,label\n0,5,a\n5,9,b"), "-o", "learnt.pcfg"]


def goals():
    listed = refusals.written("goals.txt", "(on a b)\n(on b a)")
    return ["recognize", "blocks", "--obs", refusals.written("log.txt", "(pick-up a)"), "--goals", listed]


def frames():
    return refusals.aligning("frames.jsonl", '{"probs": {"(on a b)": 0.9, "(clear a)": 1}}')


@pytest.mark.parametrize(
    ("name", "command", "status"),
    [
        ("model_bytes", lambda: refusals.pddl("", "(:action a :effect (done))"), 0),
        ("nesting", lambda: refusals.pddl("", "(:action a :effect (and (and (done))))"), 0),
        ("nesting", frames, 0),
        ("text_bytes", frames, 0),
        ("values", frames, 0),
        ("archive_bytes", compressed, 0),
        ("archive_files", two_members, 2),
        ("pixels", picture, 0),
        ("frames", segments, 0),
        ("goals", goals, 0),
        ("ground", lambda: ["compile", "blocks"], 0),
        ("states", lambda: ["compile", "blocks", "--list", "states"], 0),
        ("export_edges", lambda: ["compile", "household", "--ground-only", "--and-or", "tasks.dot"], 0),
    ],
)
def test_a_limit_refuses_and_can_be_raised(run, name, command, status):
    said = run(*command(), "--limit", f"{name}=1", status=3).stderr
    assert f"--limit {name}=N" in said or f"--max-{name} N" in said
    assert limits.ALL[name].value == limits.ALL[name].default
    ps.set_limits(**{name: 1})
    run(*command(), status=3)
    run(*command(), "--limit", f"{name}={min(1e6, limits.ALL[name].ceiling)}", status=status)


@pytest.mark.heavy
def test_formulas_as_deep_as_the_highest_limit(run):
    formula = "(or (done) (and (not (p)) " * 445 + "(p)" + "))" * 445
    command = refusals.pddl("(p)", f"(:action a :effect (and (p) (done))) (:action b :precondition {formula})")
    run(*command, status=3)
    assert run(*command[:3], "--limit", "nesting=900", "--json")["states"] == 2


@pytest.mark.parametrize("padding", ["", "[", '"]', "\\", '\\"{' * 300])
def test_only_brackets_outside_strings_nest(padding):
    document = padding
    for _ in range(limits.NESTING.value):
        document = [padding, document]
    assert parse_json(json.dumps(document)) == document
    with pytest.raises(ps.LimitError, match="nesting"):
        parse_json(json.dumps({padding: document}))


@pytest.mark.parametrize("shape", [(10**12, 866), (10**12, 0), (10**12, 0, 0), (-1, 866), (2**62, 2**62)])
@pytest.mark.parametrize("name", ["frames.npy", "frames.npz"])
def test_a_header_that_lies(run, name, shape):
    data = refusals.npy_header(*shape) + bytes(64)
    refusals.zipped(name, "a.npy", data, 0) if name.endswith("z") else refusals.written(name, data)
    assert name in run(*refusals.aligning(name), status=2).stderr


def test_a_zip_that_numpy_would_not_write_is_not_unpacked(run):
    np.save(array := io.BytesIO(), np.ones((3, 866)))
    with zipfile.ZipFile("frames.npz", "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.npy", array.getvalue())
    run(*refusals.aligning("frames.npz"), status=2)


def test_thousands_of_existential_variables_in_one_condition(run):
    needs = "(exists (?x) (p ?x))" * 3000
    body = f"(:action a :parameters (?x) :effect (p ?x)) (:action b :precondition (and {needs}) :effect (done))"
    assert run(*refusals.pddl("(p ?x)", body, objects=1)[:3], "--json")["states"] == 3


def test_types_nest_too(run):
    types = " ".join(f"t{number + 1} - t{number}" for number in range(300))
    command = refusals.pddl("", f"(:types {types}) (:constants c - t300)")
    assert "types" in run(*command, status=3).stderr
    run(*command, "--limit", "nesting=300")


def test_a_vast_name_makes_a_short_message():
    with pytest.raises(ps.InputError, match="unknown atom") as caught:
        ps.align("blocks", [{"a" * 10**5: 1}])
    assert len(str(caught.value)) < 2000


@pytest.mark.heavy
@pytest.mark.parametrize("name", refusals.CASES)
def test_default_limits_refuse_within_two_gigabytes(name):
    status, _, megabytes, message = refusals.refuse(name)
    assert status == 3 and "limit" in message and megabytes < 2000, message


@pytest.mark.parametrize(
    "rules",
    [
        "".join(f"S{n} -> S{n + 1} 'a' | S{n + 1} 'b' | S{n + 1} S{n + 1}\n" for n in range(40)) + "S40 -> 'c'",
        f"S -> {'A ' * 8}\nA -> " + " | ".join(f"'t{number}'" for number in range(3000)),
    ],
    ids=["exponential", "dense"],
)
def test_a_grammar_whose_automaton_is_vast_is_parsed_without_it(rules):
    grammar = ps.compile(rules)
    sentence = ["c", *"ab" * 20] if "c" in grammar.terminals else grammar.terminals[:8]
    assert ps.parse(grammar, [{label: 1} for label in sentence]).sentence == sentence
