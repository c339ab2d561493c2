"""Batches in this process and in local workers. The oracle is the verb itself, on each input alone."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from batch_samples import GOALS, GRAMMAR, alone, contents, fragile, write_inputs, write_pictures

import plansight as ps
from plansight.api.batches.job import FILES
from plansight.api.batches.result import VERBS
from plansight.compiler import model as models
from plansight.workers import spreading


@pytest.fixture
def inputs(run):
    return write_inputs()


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_result_is_what_the_verb_gives_alone(inputs, jobs):
    jobs_of = {"align": ("blocks", {}), "recognize": ("blocks", {"goals": "goals.txt"}), "parse": (GRAMMAR, {})}
    for verb, (model, options) in jobs_of.items():
        paths = inputs[verb][:: 3 - 2 * jobs]  # In either order.
        assert alone(verb, model, paths, **options) == ps.batch(verb, model, paths, jobs=jobs, **options).results


def test_the_verbs_take_the_options_of_a_batch(inputs):
    assert list(ps.align("blocks", "seen/*.jsonl", out="out")) == alone("align", "blocks", inputs["align"])
    assert ps.parse(GRAMMAR, inputs["parse"], jobs=1)[-1].input == "scores/10.csv"
    assert isinstance(ps.parse(GRAMMAR, inputs["parse"][0], out=None), ps.Parse)
    with pytest.raises(ps.InputError, match="are for files"):
        ps.recognize("blocks", ["(pick-up a)"], goals="goals.txt", out="out")


def test_scenes_hierarchies_and_arrays(run):
    ps.Map(np.eye(12)[::-1] * (np.arange(12) > 7), 0.5).save("map.yaml")
    Path("scene.json").write_text(json.dumps({"map": "map.yaml", "places": {"door": [1, 5], "desk": [5, 4]}}))
    tracks = [np.linspace([0.5, 0.5], end, 9) for end in ([1, 3], [3, 2.5], [2, 2])]
    options = {"scene": "scene.json", "out": "out"}
    first = ps.batch(ps.recognize, None, tracks, jobs=2, **options)
    assert first.results == alone("recognize", None, tracks, scene="scene.json")
    assert ps.batch(ps.recognize, None, tracks, **options).reused == 3
    ps.Map(np.zeros((12, 12)), 0.5).save("map.yaml")
    assert ps.batch(ps.recognize, None, tracks, **options).reused == 0
    logs = [["walk door desk", "grasp mug desk"], ["walk door counter"], ["walk door desk"]]
    assert ps.batch("recognize", "household", logs).results == alone("recognize", "household", logs)


def test_no_input_changes_the_method_of_another(monkeypatch):
    monkeypatch.setattr(models.Model.graph_if_worth_listing, "__defaults__", (100,))
    builds, build = [], models.Model._build_graph
    monkeypatch.setattr(models.Model, "_build_graph", lambda self, limit: builds.append(limit) or build(self, limit))
    atoms, states = [{"holding(a)": 0.9}], [{3: 0.9}]
    done = ps.batch("align", "blocks", [atoms, states, atoms, states], jobs=1)
    assert [trace.method for trace in done.results] == ["beam", "viterbi", "beam", "viterbi"]
    assert len(builds) == len(set(builds))


def test_the_ways_to_name_inputs(run, inputs):
    paths = inputs["align"]
    Path("seen/list").write_bytes(b"\xef\xbb\xbf# runs\r\n\r\n" + b"\r\n".join(Path(p).name.encode() for p in paths))
    ps.compile("blocks").save("model.npz")
    expected = run("align", "blocks", *(word for path in paths for word in ("--obs", path)), "--json")
    assert [trace["input"] for trace in expected["traces"]] == paths
    for words in (
        ["blocks", "--obs", *paths],
        ["--obs", *paths, "blocks"],
        [f"--obs={paths[0]}", *paths[1:], "model.npz"],
        ["blocks", "--obs", "seen/*.jsonl"],
        ["blocks", "--obs-list", "seen/list"],
    ):
        assert run("align", *words, "--json") == expected
    single = run("align", "blocks", "--obs", paths[1], "--best", 2).stdout
    assert f"{paths[1]}\n{single}" in run("align", "blocks", "--obs", *paths, "--best", 2).stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--obs seen/*.cvs", "no file matches"),
        ("--obs seen/*.jsonl --report r.html", "--report (report=) is for one input"),
        ("--obs seen/*.jsonl --follow", "for one input"),
        ("--obs seen/*.jsonl --jobs 0", "jobs must be"),
        ("--obs seen/*.jsonl --method vitrebi", "and 1 more: there is no method"),
        ("--obs f/1.png f/2.png", "give their folder, f"),
        ("--obs seen --out seen/out", "inside an input"),
        ("--obs seen/*.jsonl --out goals.txt", "this is a file"),
        ("--out o", "Missing option '--obs'"),
    ],
)
def test_mistakes(run, inputs, words, message):
    assert run("align", "blocks", *words.split(), status=2).stderr.count(message) == 1


def test_a_bad_input_is_named_and_the_others_are_done(run, inputs):
    Path("bad.jsonl").write_text('{"holding(z)": 0.5}\n')
    Path("never.jsonl").write_text('{"on(a,b)": 1, "on(b,a)": 1}\n')
    words = ["align", "blocks", "--clip", 0, "--obs", inputs["align"][0], "never.jsonl"]
    assert "error: never.jsonl: " in run(*words, status=1).stderr
    done = run(*words, "bad.jsonl", "gone.jsonl", "--jobs", 2, "--json", status=2)
    assert [trace["input"] for trace in done["traces"]] == inputs["align"][:1]
    assert {each["input"][:-6]: each["status"] for each in done["failures"]} == {"never": 1, "bad": 2, "gone": 2}
    with pytest.warns(ps.PlansightWarning, match="1 input failed.*bad.jsonl: unknown"):
        ps.batch("align", "blocks", ["bad.jsonl"])


def test_warnings_name_their_input_and_are_kept(run):
    np.save("noise.npy", np.random.default_rng(0).dirichlet(np.full(866, 0.01), 80))
    for _ in range(2):
        assert "warning: noise.npy: " in run("align", "blocks", "--obs", "noise.npy", "--out", "out").stderr


def test_truths_are_paired_by_name(run, inputs):
    Path("truth").mkdir()
    for path in inputs["parse"]:
        Path("truth", Path(path).stem + ".txt").write_text("\n".join(ps.parse(GRAMMAR, path).frame_labels))
    done = run("parse", "g.pcfg", "--obs", *inputs["parse"][::-1], "--truth", "truth", "--json")
    assert done["scores"]["accuracy"] == 100


@pytest.mark.parametrize("verb", VERBS)
def test_every_file_that_a_command_reads_is_fingerprinted(verb):
    files = {
        option.name for option in import_module(f"plansight.cli.{verb}").command.params if "FILE" in str(option.metavar)
    }
    assert {name for name in files if not name.endswith("_out")} <= {*FILES, "scene", "truth", "obs_list", "report"}


def test_a_run_reuses_only_what_still_holds(run, inputs):
    def reused(*more, model="blocks", status=0):
        words = ["--obs", "logs/*.txt", "--goals", "goals.txt", "--out", "out", "--json", *more]
        return (done := run("recognize", model, *words, status=status))["reused"], done["recognitions"]

    none, first = reused()
    assert (none, reused()) == (0, (6, first))
    Path("logs/1.txt").touch()
    Path("logs/2.txt").write_text("(pick-up e)\n")
    Path("out/3.txt.json").write_text(Path("out/3.txt.json").read_text()[:60])
    Path("out/4.txt.json").unlink()
    assert reused()[0] == 3
    assert reused("--beta", 2)[0] == 0
    Path("goals.txt").write_text(GOALS + "(on d e)\n")
    assert reused("--beta", 2)[0] == 0
    assert reused("--beta", 2, "--param", "blocks=6")[0] == 0
    Path("logs/2.txt").write_text("(pick-up nothing)\n")
    assert reused("--beta", 2, "--param", "blocks=6", status=2)[0] == 5
    assert [path.name for path in Path("out").glob("2.*")] == ["2.txt.json.outdated"]


def test_fingerprints_are_the_same_in_every_process(run, inputs):
    Path("mine.py").write_text("SEEN = {'holding(a)': 0.5}\ndef see(batch):\n    return [SEEN] * len(batch)\n")
    code = """import plansight as ps, plansight.support.plugins as plugins, plansight.workers.fingerprints as prints
for name in 'hanoi', 'household', 'g.pcfg':
    print(prints.of_job(ps.compile(name), set('abcdef'), plugins.import_function('mine.py:see')))"""

    def prints(seed):
        return subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}).split()

    first = prints("1")
    Path("g.pcfg").write_text(GRAMMAR.replace("pour", "Pour"))
    assert [a == b for a, b in zip(first, prints("2"), strict=True)] == [True, True, False]
    Path("mine.py").write_text(Path("mine.py").read_text().replace("0.5", "0.6"))
    assert set(prints("1")).isdisjoint(first)


def test_no_file_but_a_result_is_replaced(run, inputs):
    Path("seen/0.jsonl.json").write_text("[null]")
    before = contents(Path("seen"))
    assert "not a result" in run("align", "blocks", "--obs", "seen/*.jsonl", "--out", "seen", status=2).stderr
    assert "is an input" in run("align", "blocks", "--obs", "seen/*", "--out", "seen", status=2).stderr
    assert contents(Path("seen")) == before
    Path("0.txt").write_text("(pick-up e)")
    run("align", "blocks", "--obs", "logs/0.txt", "--out", "out")
    assert "the result of logs/0.txt" in run("align", "blocks", "--obs", "0.txt", "--out", "out", status=2).stderr


def test_a_killed_worker_loses_nothing_and_a_killer_is_named(run):
    folders, vision = write_pictures(), fragile(Path.cwd())
    with pytest.warns(ps.PlansightWarning, match="worker died"):
        done = ps.batch("align", "blocks", folders, vision=vision, jobs=2)
    assert Path("died").exists()
    assert [(failure.input, failure.status) for failure in done.failures] == [(folders.pop(3), 3)]
    assert done.results == alone("align", "blocks", folders, vision=vision)


def test_workers_start_only_for_a_long_job(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(spreading, "GLANCE", 0.05)

    def places(seconds, worth):
        monkeypatch.setattr(spreading, "WORTH_WORKERS", worth)
        with spreading.Workers().spread(lambda _: time.sleep(seconds) or os.getpid(), range(30)) as outcomes:
            found = {number: outcome.value for number, outcome in outcomes}
        assert sorted(found) == list(range(30))
        return set(found.values())

    assert places(0.005, 100) == {os.getpid()} < places(0.05, 0.1)


def test_two_threads_have_workers_of_their_own():
    def add(step):
        with spreading.Workers(2).spread(lambda number: number + step, range(9)) as outcomes:
            return sorted(outcome.value for _, outcome in outcomes)

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(add, [0, 10])) == [list(range(9)), list(range(10, 19))]


def test_a_function_that_cannot_be_sent_is_imported_by_the_workers(run):
    code = "import threading\nLOCK = threading.Lock()\ndef see(batch):\n    return LOCK and [None] * len(batch)\n"
    Path("mine.py").write_text(code)
    assert not run("align", "blocks", "--obs", *write_pictures(), "--vision", "mine.py:see", "--jobs", 2, "--json")[
        "failures"
    ]


STOPPING = """
import os, pathlib
def draw(scene):
    scene.place(scene.objects()[:1], (0, 0, 1, 1), 0.5)
    with open("drawn", "a") as file:
        file.write(".")
    if os.path.getsize("drawn") == 120 and "STOP" in os.environ:
        os.kill(*map(int, [os.getpgid(0) * int(os.environ["WHOM"]), os.environ["STOP"]]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It sends signals")
@pytest.mark.parametrize(("name", "whom"), [("SIGINT", -1), ("SIGKILL", 1)])
def test_an_interrupted_dataset_goes_on(run, name, whom):
    Path("mine.py").write_text(STOPPING.replace("== 120", ">= 120"))
    words = "dataset blocks --per-state 0 --traces 20 --length 10 --gifs 2 --renderer mine.py:draw".split()  # noqa: SIM905
    stopped = subprocess.run(  # It waits for the pipes, and so for every worker.
        [sys.executable, "-m", "plansight", *words, "--out", "d", "--jobs", "2"],
        env=os.environ | {"STOP": str(int(getattr(signal, name))), "WHOM": str(whom)},
        capture_output=True,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        timeout=60,
    )
    assert stopped.returncode in (130, -9) and "Traceback" not in stopped.stderr
    assert not list(Path("d").glob("[!.]*"))
    done = len(list(Path("d").glob("*/*/done/[0-9]*")))
    Path("drawn").unlink()
    run(*words, "--out", "d", "--jobs", 1)
    assert Path("drawn").stat().st_size <= 4 + 10 * (20 - done)
    run(*words, "--out", "whole", "--jobs", 1)
    assert contents(Path("d")) == contents(Path("whole"))


def test_a_dataset_takes_no_parts_that_were_made_otherwise(tmp_path, monkeypatch):
    from plansight.domains import dataset

    paint, painted = dataset._paint, []

    def make(folder, stop=None, **options):
        def counting(*given):
            if len(painted) == stop:
                raise KeyboardInterrupt
            return painted.append(given[-1]) or paint(*given)

        painted.clear()
        monkeypatch.setattr(dataset, "_paint", counting)
        ps.dataset("blocks", tmp_path / folder, per_state=0, traces=5, length=3, jobs=1, **options)
        return len(painted)

    for folder in "ab":
        with pytest.raises(KeyboardInterrupt):
            make(folder, stop=3)
    assert (make("a"), make("b", noise=0.1)) == (2, 5)


@pytest.mark.parametrize(("pattern", "out"), [("in/*", "in"), ("in/*", "in/out"), ("**/*.json", "out")])
def test_a_pattern_that_matches_its_own_results_resumes(run, pattern, out):
    Path("in").mkdir()
    for block in "ab":
        Path(f"in/{block}.json").write_text(json.dumps([{f"holding({block})": 0.9}]))
    first, files = ps.batch("align", "blocks", pattern, out=out).results, sorted(Path().rglob("*"))
    again = ps.batch("align", "blocks", pattern, out=out)
    assert (again.results, again.reused, again.failures) == (first, 2, [])
    run("align", "blocks", "--obs", *Path().glob(pattern), "--out", out)  # As a shell would expand it.
    assert sorted(Path().rglob("*")) == files
