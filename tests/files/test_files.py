import itertools
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import plansight as ps
from plansight.files import draft_folder

# A command that is stopped while it writes.
STOPPED = """
import os, signal, sys, time
from plansight import cli
from plansight.compiler import export

def lines(graph):
    yield "digraph {"
    os.kill(os.getpid(), int(sys.stdin.read()))
    time.sleep(10)

export.writer_for = lambda path: lines
signal.signal(signal.SIGINT, signal.default_int_handler)  # Background jobs ignore it.
cli.main()
"""


@pytest.mark.parametrize("path", [None, 3, "a\0.dot", "a\ud800.dot"], ids=ascii)
def test_what_is_no_path_is_refused(path):
    model = ps.compile("blocks", params={"blocks": 2})
    uses = [model.save, model.graph().export, ps.load, ps.align(model, [None]).write_plan]
    uses += [lambda given: ps.align(model, given), lambda given: ps.compile(given, given)]
    for use in uses:
        with pytest.raises(ps.InputError):
            use(path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without telling it")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT"])
def test_a_stopped_command_leaves_the_old_file_and_no_other(tmp_path, name):
    number = getattr(signal, name)
    (tmp_path / "graph.dot").write_text("old")
    command = [sys.executable, "-c", STOPPED, "compile", "grid", "--export", "graph.dot"]
    done = subprocess.run(command, input=str(number), text=True, cwd=tmp_path)
    assert done.returncode == 128 + number
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"graph.dot": "old"}


# A command that is killed when it first renames a file or a folder: all is written then, and nothing yet in place.
KILLED = """
import os, signal, sys
from plansight import cli

def audit(event, arguments):
    if event == "os.rename" and ".plansight-unfinished" not in str(arguments[1]) and "out" in str(arguments[1]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(audit)
cli.main()
"""
WRITERS = {
    "out.npz": ["compile", "blocks", "-o"],
    "out.graphml": ["compile", "household", "--and-or"],
    "out.plan": ["align", "blocks", "--obs", "log.txt", "--plan-out"],
    "out.html": ["recognize", "blocks", "--obs", "log.txt", "--goals", "goals.txt", "--report"],
    "out.pcfg": ["learn", "log.txt", "-o"],
}


@pytest.fixture
def inputs(tmp_path):
    (tmp_path / "log.txt").write_text("pick-up a\nstack a b\n")
    (tmp_path / "goals.txt").write_text("(on a b)\n(on b a)\n")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
@pytest.mark.parametrize("name", WRITERS)
def test_a_killed_command_leaves_the_old_file(tmp_path, inputs, name):
    (tmp_path / name).write_text("old")
    done = subprocess.run([sys.executable, "-B", "-c", KILLED, *WRITERS[name], name], cwd=tmp_path)
    assert done.returncode == -signal.SIGKILL
    assert (tmp_path / name).read_text() == "old"


@pytest.mark.parametrize("name", ["out.plan", "out.html", "out.pcfg"])
def test_no_output_replaces_an_input(tmp_path, run, inputs, name):
    (tmp_path / name).symlink_to("log.txt")
    for output in name, "./log.txt":
        run(*WRITERS[name], output, status=2)
    assert (tmp_path / "log.txt").read_text() == "pick-up a\nstack a b\n"


@pytest.mark.parametrize("renames", range(4))
def test_a_folder_that_is_interrupted_as_it_is_exchanged_stays_as_it_was(tmp_path, monkeypatch, renames):
    def rename(source, destination, calls=itertools.count()):  # noqa: B008
        if next(calls) == renames:
            raise KeyboardInterrupt
        os.replace(source, destination)  # noqa: PTH105

    for name in "ab":
        (tmp_path / name).write_text("old")
    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(KeyboardInterrupt), draft_folder(tmp_path, "ab", overwrite=True) as draft:
        for name in "ab":
            (draft / name).write_text("new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old", "b": "old"}


def test_no_output_replaces_a_file_of_an_input_folder(tmp_path, run, inputs):
    run("learn", ".", "-o", "log.txt", status=2)
    assert (tmp_path / "log.txt").read_text() == "pick-up a\nstack a b\n"


@pytest.mark.parametrize("renames", range(1, 6))
def test_a_folder_whose_exchange_is_killed_has_no_mark_and_is_mended(tmp_path, monkeypatch, renames):
    def fill(text):
        with draft_folder(out, "abc", overwrite=True, mark="b") as draft:
            for name in "abc":
                (draft / name).write_text(text)

    def rename(source, destination, calls=itertools.count()):  # noqa: B008
        if next(calls) == renames:
            shutil.copytree(out, tmp_path / "killed")
        os.replace(source, destination)  # noqa: PTH105

    out = tmp_path / "out"
    fill("old")
    monkeypatch.setattr(Path, "rename", rename)
    fill("new")
    out = tmp_path / "killed"
    assert not (out / "b").exists()
    fill("newest")
    assert {path.name: path.read_text() for path in out.iterdir()} == dict.fromkeys("abc", "newest")
