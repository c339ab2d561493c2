import json

import numpy as np
import pytest

import plansight as ps

FRAMES = [{"on(a,b)": 0.25, "holding(a)": 0.5}, {"on(a,b)": 1}, {"on(a,b)": 0.125, "holding(a)": 0.75}]
LINES = [json.dumps(frame) for frame in FRAMES]
SAME = {
    "plain.jsonl": "\n".join(LINES),
    "windows.JSONL": "\ufeff" + "\r\n\r\n".join(LINES) + "\r\n",
    "wrapped.jsonl": "\n".join(json.dumps({"t": t, "note": "x", "atoms": frame}) for t, frame in enumerate(FRAMES)),
    "list.json": json.dumps(FRAMES, indent=2),
    "line.json": json.dumps(FRAMES),
    "plain.csv": '"on(a,b)",holding(a)\n0.25,0.5\n1,\n0.125,0.75\n',
    "unquoted.csv": "on(a,b),holding(a)\n0.25,0.5\n1,NA\n0.125,0.75",
    "german.csv": "Run 3\n\nFrame;ON(A,B);Holding(A)\n1;0,25;0,5\n2;TRUE;\n;;\n3;0,125;0,75\n",
    "pandas.csv": ",(on a b),(holding a)\n0,0.25,0.5\n1,1.0,\n2,0.125,0.75\n",
    "r.csv": '"on(a,b)","holding(a)"\n"1",0.25,0.5\n"2",1,NA\n"3",0.125,0.75\n',
    "files.tsv": "file\ton a,b\tholding a\t\nf1.png\t25%\t50%\t\nf2.png\t100%\t\t\nf3.png\t12.5%\t75%\t\n",
    "spaces.txt": "# on(a,b) holding(a)\n0.25  0.5\n1 -\n0.125 0.75\n",
    "long.csv": "frame,atom,p\n0,on a b,.25\n0,holding a,.5\n10,on a b,.125\n10,holding a,.75\n2,on a b,1\n",
    "long-bare.csv": "frame,atom,p\n0,on(a,b),.25\n0,holding(a),.5\n1,on(a,b),1\n2,on(a,b),.125\n2,holding(a),.75\n",
    "long-pictures.csv": "image,atom,p\nz,on(a,b),.25\nz,holding a,.5\ny,on(a,b),1\nx,on(a,b),.125\nx,holding a,.75",
    "long.jsonl": "\n".join(
        json.dumps({"frame": t, "atom": atom, "p": p}) for t in (2, 0, 1) for atom, p in FRAMES[t].items()
    ),
    "parallel.jsonl": "\n".join(json.dumps({"atoms": list(f), "probs": list(f.values())}) for f in FRAMES),
    "with-truth.jsonl": "\n".join(json.dumps({"atoms": ["(clear a)"], "probs": frame}) for frame in FRAMES),
    "units.csv": "Time (s),on(a,b),holding(a),Remarks\n-,-,-,-\n0,0.25,0.5,ok\n0,1,,\n1,0.125,0.75,ok\n",
    "episode.csv": "episode,on(a,b),holding(a)\n7,0.25,0.5\n7,1,\n7,0.125,0.75\n",
}


@pytest.fixture(scope="module")
def model():
    return ps.compile("blocks", params={"blocks": 3})


@pytest.mark.parametrize("name", SAME)
def test_files_as_people_save_them(model, tmp_path, name):
    (tmp_path / name).write_bytes(SAME[name].encode())
    assert ps.align(model, tmp_path / name, stay=0.5).to_dict() == ps.align(model, FRAMES, stay=0.5).to_dict()


def test_arrays_and_their_labels(model, tmp_path):
    values = np.random.default_rng(0).dirichlet(np.ones(22), 5)
    np.save(tmp_path / "a.npy", values)
    np.savez_compressed(tmp_path / "a.npz", values)
    np.savetxt(tmp_path / "a.txt", values)
    np.savetxt(tmp_path / "a.csv", values, delimiter=",", header=",".join(map(str, range(22))), comments="")
    expected = ps.align(model, values).to_dict()
    for name in "a.npy", "a.npz", "a.txt", "a.csv":
        assert ps.align(model, tmp_path / name).to_dict() == expected
    states = [sorted(model.graph().atoms(state)) for state in reversed(range(22))]
    (tmp_path / "labels.txt").write_text("\n".join(map(" ".join, states)))
    (tmp_path / "labels.json").write_text(json.dumps(states))
    for name in "labels.txt", "labels.json":
        assert ps.align(model, values[:, ::-1], labels=tmp_path / name).indices.tolist() == expected["indices"]


@pytest.mark.parametrize(
    ("rows", "first"),
    [("a.png,0,1", {"clear(a)": 0, "clear(b)": 1}), (",0,1", {"clear(a)": 0, "clear(b)": 1}), ("a.png,,", None)],
)
def test_a_first_frame_is_not_taken_for_the_header(model, tmp_path, rows, first):
    (tmp_path / "a.csv").write_text(f"file,clear(a),clear(b)\n{rows}\nb.png,0.5,0.25\n")
    expected = ps.align(model, [first, {"clear(a)": 0.5, "clear(b)": 0.25}])
    assert ps.align(model, tmp_path / "a.csv").to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "# The heads\non(a,b),holding(a),handempty\n",
        'index,label\r\n0,"on(a,b)"\r\n1,holding a\r\n2,handempty\r\n,\r\n',
        "Heads\nLabel;Id;Remarks\nholding a;1;\non(a,b);0;ok\nhandempty;2;\n",
        "Atoms\n(on a b)\n(holding a)\n(handempty)\n",
        "2: holding a\n1: on a b\n3: handempty\n",
        '["on a b", "holding a", "handempty"]',
        '{"1": "holding a", "0": "on a b", "2": "handempty"}',
        '{"handempty": 2, "holding a": 1, "on a b": 0}',
    ],
)
def test_labels_as_people_save_them(model, tmp_path, text):
    (tmp_path / "labels.txt").write_bytes(text.encode())
    expected = ps.align(model, [{"on a b": 0.9, "holding a": 0.2, "handempty": 0.7}])
    assert ps.align(model, [[0.9, 0.2, 0.7]], labels=tmp_path / "labels.txt").to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    "text",
    ["p0,p1,p2\n.9,.2,.7", "1,2,3\n.9,.2,.7", "Run,x,,\n,0,1,2\n0,.9,.2,.7", "clear c,clear a,clear b\n.7,.9,.2"],
)
def test_labels_beside_a_header(model, tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    labels = ["clear(a)", "clear(b)", "clear(c)"]
    expected = ps.align(model, [[0.9, 0.2, 0.7]], labels=labels)
    assert ps.align(model, tmp_path / "a.csv", labels=labels).to_dict() == expected.to_dict()


def test_several_files(model, tmp_path):
    for name in "plain.csv", "plain.jsonl":
        (tmp_path / name).write_text(SAME[name])
    traces = ps.align(model, [tmp_path / "plain.csv", str(tmp_path / "plain.jsonl")])
    assert [trace.to_dict() for trace in traces] == [ps.align(model, FRAMES).to_dict()] * 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"on(a,b)": 1}\n{"on(a,b)": }', r"a.jsonl:2:13: this is not JSON"),
        ("a.jsonl", '{"on(a,b)": 1}\n\n{"onn(a,b)": 1}', r"a.jsonl:3: unknown atom.*did you mean 'on'"),
        ("a.jsonl", '{"on(a,b)": 1}\n{"on(a,b)": -2}', r"a.jsonl:2: frame 1.*--logits"),
        ("a.jsonl", '{"on(a,b)": 1}\n{"on(a,b)": NaN}', r"a.jsonl:2: frame 1.*NaN"),
        ("a.jsonl", "", "no frames"),
        ("a.csv", "clear(a),clear(b)\n1,0\n1,high\n", "a.csv:3: cell 2.*'high' is not a number"),
        ("a.csv", "clear(a),clear(b)\n1,high\n1,0\n", "a.csv:2: cell 2.*'high' is not a number"),
        ("a.csv", "clear(a),clear(b)\n1,0\n1,0,1\n", "a.csv:3: this row has 3 cells"),
        ("a.csv", "clear(a),clear(b)\n1,nan\n", "a.csv:2.*NaN"),
        ("a.csv", "frame,clear(b)\n1,0\n10,0\n2,1\n", "a.csv:4: 'frame' goes back"),
        ("a.csv", "frame,clear(b)\n1,0\n1,1\n", "a.csv:3: 'frame' is repeated"),
        ("a.csv", "frame,clear(b)\n1,0\n2,1\nmean,0.5\n", "a.csv:4: 'frame' goes from 2.* to mean"),
        ("a.csv", "episode,t,atom,p\n0,0,clear a,1\n1,0,clear b,1\n", "a.csv:3: 'episode' changes"),
        ("a.csv", "t,atom,p\n0,(clear a),high\n1,(clear b),1\n", "a.csv:2: cell 3.*'high' is not a number"),
        ("a.csv", "t,atom,p\n0,clear a,high\n1,clear b,1\n", "a.csv:2: cell 3.*'high' is not a number"),
        ("a.jsonl", '{"t": 1, "clear(a)": 1}\n{"t": 0, "clear(a)": 1}', "a.jsonl:2: 't' goes back"),
        ("a.jsonl", '{"clear(a)": 1, "state": ["(clear b)"]}\nnull', "a.jsonl:1: there is evidence both"),
        ("a.csv", "clear(a),clear(b)\n", "no rows of numbers"),
        ("a.npy", "not an array", "not a whole NumPy file"),
        ("a.pt", "", "pickle"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_files_name_the_place(model, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ps.InputError, match=message):
        ps.align(model, tmp_path / name)


def test_an_array_of_objects_is_not_unpickled(model, tmp_path):
    np.save(tmp_path / "a.npy", np.array(FRAMES))
    with pytest.raises(ps.InputError, match="numbers"):
        ps.align(model, tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("log.csv", "arg2,arg1,action,time\n,a,pick-up,0.5\nb,a,stack,1.5\n"),
        ("log.csv", 'Run 3\n\nstep;Action;note\n1;pick-up a;"two\nlines"\n;;\n2;stack(a,b);\n'),
        ("log.csv", "step,action,note\n1,pick-up(a)\n2,stack(a,b)\n"),
        ("log.csv", "t,action\n#DIV/0!,pick-up a\n# A pause, then:\n2,stack a b\n"),
        ("log.txt", "# step, action\n(pick-up a)\n(stack a b)\n"),
        ("log.json", '{"actions": ["pick-up a", {"action": "stack a b"}]}'),
    ],
)
def test_a_log_is_also_a_plan(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert ps.align("blocks", tmp_path / name).plan == ["(pick-up a)", "(stack a b)"]
    verdict = ps.validate("blocks", tmp_path / name)
    assert (verdict.length, verdict.step) == (2, None)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("plan.json", '// Exported.\n["pick-up a"]', r"plan.json:1:1: .*no comments"),
        ("plan.json", '```json\n["pick-up a"]\n```', "code fence"),
        ("plan.json", '["pick-up a",\n]', "comma"),
        ("plan.json", '["pick-up a", null]', "a plan is a list of actions"),
        ("plan.csv", 'step,action\n1,"pick-up a\n2,stack a b\n', "plan.csv:2: .*quote is not closed"),
    ],
)
def test_a_misread_plan_is_not_called_invalid(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(ps.InputError, match=words):
        ps.validate("blocks", tmp_path / name)


@pytest.mark.parametrize(
    "text",
    [
        "goal,id,prior\n(on a b),1,3\non(b,a) clear(b),2,1\n",
        'sep=;\nMay\n"Prior";"Goal";"note"\n"0,75";"(on a b)";"checked"\n"25%";"(on b a), (clear b)";""\n',
        "prior,goal\n0.75,(on a b)\n0.25,(on b a), (clear b)\n",
    ],
)
def test_goals_and_priors_in_a_table(tmp_path, text):
    (table := tmp_path / "goals.csv").write_text(text)
    model = ps.compile("blocks", params={"blocks": 2})
    expected = ps.recognize(model, ["pick-up a"], goals=["(on a b)", "(on b a) (clear b)"], prior=[3, 1])
    assert ps.recognize(model, ["pick-up a"], goals=table, prior=table).to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("w.json", '// Exported.\n{"thirsty": 2}', "no comments"),
        ("w.txt", "thirsty: 2, thirsty: 3", "several weights"),
        ("w.yaml", "thirsty:\n", "has no weight"),
        ("w.json", '{"thirsty": 1' + "0" * 400 + "}", "must be a number"),
    ],
)
def test_weights_that_would_be_misread(tmp_path, name, text, words):
    (tmp_path / name).write_text(text)
    with pytest.raises(ps.InputError, match=words):
        ps.compile("household", weights=tmp_path / name)


def test_a_title_with_a_comma_is_no_header(tmp_path):
    (tmp_path / "goals.txt").write_text("Goals, May\n(on a b), (clear a)\n(on b a)\n")
    found = ps.recognize("blocks", ["pick-up a"], goals=tmp_path / "goals.txt")
    assert found.intents[0].intent == ["(clear a)", "(on a b)"]
