import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hddl_oracle import random_grammar
from pddl_oracle import Oracle, assert_agrees
from pddl_random import random_problem
from pddl_samples import ADL_DOMAIN, ADL_PROBLEM

import plansight as ps
from plansight.compiler import storage

STORED = Path(__file__).with_name("stored")


@pytest.fixture(scope="module")
def oracle():
    return Oracle(ADL_DOMAIN, ADL_PROBLEM)


@pytest.fixture
def saved(tmp_path):
    model = ps.compile(ADL_DOMAIN, ADL_PROBLEM)
    model.graph()
    model.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def assert_whole(model, oracle):
    assert_agrees(model, oracle)
    assert model.graph().index(oracle.states[5]) == 5
    assert model.derived_atoms == ["(dark)", "(live box)", "(live grid)", "(live porch)"]
    assert model.as_written(model.actions)[1] == "(Flip Porch)"
    assert ps.validate(model, ["surge"]).reason.endswith("(dark) is true")


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    np.savez(path, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_files_of_every_release_open_whole(version, oracle):
    """These files are never written again. A new format version adds one."""
    model = ps.load(STORED / f"version-{version}.npz")
    assert model.built_graph is not None
    assert_whole(model, oracle)
    model.built_graph = None  # The ground tables must give the same graph by themselves.
    assert_whole(model, oracle)


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_every_kind_of_model_of_every_release_opens_whole(version, oracle):
    ground = ps.load(STORED / f"ground-version-{version}.npz")
    assert ground.built_graph is None
    assert_whole(ground, oracle)

    tasks = ps.load(STORED / f"hddl-ground-version-{version}.npz")
    assert (tasks.built_graph, tasks.weights["warm"], tasks.n_methods) == (None, 3, 14)
    verdict = ps.validate(tasks, ["wash urn", "boil", "pour mug", "wash jug", "wash bowl"])
    assert "serve mug -> Brew" in verdict.decomposition
    assert "(hot) is false" in ps.validate(tasks, ["pour mug"]).reason

    grammar = ps.load(STORED / f"grammar-version-{version}.npz")
    assert grammar.built_graph is not None
    assert grammar.to_text() == "S -> 'Take Cup' Fill [0.75] | 'rest' [0.25]\nFill -> 'pour' Fill [0.5] | [0.5]\n"
    parsed = ps.parse(grammar, np.eye(3)[[0, 1, 1]], labels=["Take Cup", "pour", "rest"])
    assert parsed.sentence == ["Take Cup", "pour"]

    plain = ps.load(STORED / f"grammar-ground-version-{version}.npz")
    assert (plain.built_graph, plain.has_prior, plain.to_text()) == (None, False, "S -> 'a' S 'b' |\n")
    assert ps.validate(plain, list("aabb")) and not ps.validate(plain, list("aab"))


def test_whatever_is_compiled_opens_again(tmp_path):
    """The checks on opening must refuse nothing that the compiler makes."""
    texts = [random_problem(seed)[:2] for seed in range(6)] + [random_grammar(seed).texts for seed in range(60)]
    for pair in texts:
        model = ps.compile(*pair)
        with suppress(ps.LimitError):
            model.graph(200)
        model.save(tmp_path / "model.npz")
        assert ps.load(tmp_path / "model.npz").actions == model.actions


def test_with_the_graph(saved, oracle):
    model = ps.load(saved)
    assert model.built_graph is not None
    assert_whole(model, oracle)


def test_without_the_graph_and_under_any_name(tmp_path, oracle):
    ps.compile(ADL_DOMAIN, ADL_PROBLEM).save(tmp_path / "model")
    assert [path.name for path in tmp_path.iterdir()] == ["model"]
    model = ps.load(tmp_path / "model")
    assert model.built_graph is None
    assert_whole(model, oracle)


def test_a_cut_file_is_refused(saved):
    data = saved.read_bytes()
    for length in range(0, len(data), 197):
        saved.write_bytes(data[:length])
        with pytest.raises(ps.InputError, match=r"model\.npz: .*(damaged|not a compiled model)"):
            ps.load(saved)


def test_a_flipped_bit_is_refused_or_harmless(saved, oracle):
    data, refused = saved.read_bytes(), 0
    for at in [*range(0, len(data), 61), data.rindex(b"graph.costs"), data.rindex(b"costs.npy")]:
        saved.write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        try:
            model = ps.load(saved)
        except ps.InputError:
            refused += 1
        else:
            assert_agrees(model, oracle)
    assert refused > 100


def test_no_number_out_of_range_reaches_a_kernel(saved):
    data = saved.read_bytes()
    with np.load(saved) as archive:
        keys = [key for key in archive if archive[key].dtype == np.int32 and archive[key].size]
    assert len(keys) > 15
    for key in keys:
        for value in (-(2**30), 2**30):
            saved.write_bytes(data)
            rewrite(saved, lambda _, arrays, key=key, value=value: np.put(arrays[key], 0, value))
            with pytest.raises(ps.InputError, match="damaged"):
                ps.load(saved)


def share_conditions(arrays):
    """Each new row negates the last two, and so takes as long to test as both."""
    offsets, items = arrays["tables.condition_offsets"].tolist(), arrays["tables.condition_items"].tolist()
    for row in range(len(offsets) - 1, len(offsets) + 90):
        items += [~(row - 1), ~(row - 2)]
        offsets.append(len(items))
    arrays["tables.condition_offsets"], arrays["tables.condition_items"] = np.int32(offsets), np.int32(items)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda header, _: header.update(version=storage.VERSION + 1), "upgrade Plansight"),
        (lambda header, _: header.update(format="other"), "not a model compiled by Plansight"),
        (lambda header, _: header["origin"].update(texts=[]), "damaged"),
        (lambda header, _: header["origin"].update(spellings={}), "damaged"),
        (lambda header, _: header["numbers"].update(goal=0.5), "damaged"),
        (lambda header, _: header["objects"].reverse(), "damaged"),
        (lambda header, _: header["origin"].update(language="pcfg"), "damaged"),
        (lambda _, arrays: np.put(arrays["graph.states"], 1, 2**63), "damaged"),
        (lambda _, arrays: arrays["graph.targets"].fill(0), "damaged"),
        (lambda _, arrays: arrays["tables.operator_actions"].fill(0), "damaged"),
        (lambda _, arrays: arrays["names.actions"].fill(0), "damaged"),
        (lambda _, arrays: share_conditions(arrays), "damaged"),
        (lambda _, arrays: arrays.pop("graph.costs"), "damaged"),
        (lambda _, arrays: arrays.pop("tables.changes"), "damaged"),
    ],
)
def test_wrong_contents(saved, change, words):
    rewrite(saved, change)
    with pytest.raises(ps.InputError, match=words):
        ps.load(saved)


def test_a_pickle_is_never_run(saved):
    marker = saved.with_name("ran")

    class Touch:
        def __reduce__(self):
            return Path.touch, (marker,)

    rewrite(saved, lambda _, arrays: arrays.update({"tables.initial": np.array([Touch()])}))
    with pytest.raises(ps.InputError, match="damaged"):
        ps.load(saved)
    assert not marker.exists()


def test_an_interrupted_save_keeps_the_old_file(saved, monkeypatch):
    def interrupted(file, **_):
        file.write(b"PK")
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr(np, "savez", interrupted)
    with pytest.raises(KeyboardInterrupt):
        ps.load(saved).save(saved)
    assert list(saved.parent.iterdir()) == [saved] and saved.read_bytes() == before


def test_no_output_replaces_what_a_model_was_compiled_from(tmp_path):
    texts = ps.compile("blocks").origin.texts
    for path, text in zip(paths := [tmp_path / "d.pddl", tmp_path / "p.pddl"], texts, strict=True):
        path.write_text(text)
    model = ps.compile(*paths)
    for write in model.save, lambda path: ps.align(model, [None], plan_out=path):
        with pytest.raises(ps.InputError, match="another name"):
            write(paths[0])
    assert paths[0].read_text() == texts[0]
