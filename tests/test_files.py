import signal
import subprocess
import sys

import pytest

import plansight as ps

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
