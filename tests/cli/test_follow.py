import io
import json
import os
import subprocess
import sys
from threading import Thread

import numpy as np
import pytest
from click.testing import CliRunner

import plansight as ps
from plansight.cli.group import plansight

FRAMES = [None, {"holding(d)": 0.99}, {"on(d,e)": 0.99}, {"on(d,e)": 0.9}]
LINES = "".join(json.dumps(frame) + "\r\n" for frame in FRAMES)


def piped(text, *arguments):
    return CliRunner().invoke(plansight, [*arguments, "--obs", "-"], input=text, catch_exceptions=False)


def test_each_line_is_answered_before_the_next_is_sent():
    command = [sys.executable, "-m", "plansight", "align", "blocks", "--obs", "-", "--follow", "--lag", "1"]
    tracker = ps.Tracker("blocks", lag=1)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for frame in FRAMES:
            print(json.dumps(frame), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline()) == tracker.update(frame).to_dict()
    assert process.returncode == 0


def test_recognize_follows_bare_actions():
    lines = piped("walk door desk\n\n(grasp mug desk)\n", "recognize", "household", "--follow").stdout.splitlines()
    assert len(lines) == 2 and "(holding mug)" in json.loads(lines[1])["state"] and json.loads(lines[1])["intents"]


def test_standard_input_is_read_whole_without_follow():
    assert json.loads(piped(LINES, "align", "blocks", "--json").stdout) == ps.align("blocks", FRAMES).to_dict()
    np.save(file := io.BytesIO(), np.eye(866)[[0, 1]])
    assert json.loads(piped(file.getvalue(), "align", "blocks", "--json").stdout)["indices"] == [0, 1]


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        (LINES + '{"on(d,e)": ', ["align", "--follow"], "standard input:5:12: this is not JSON"),
        (LINES + '{"on(d,e)": 2.0}', ["align", "--follow"], "standard input:5: frame 4, 'on(d,e)': 2 is not a"),
        (LINES + '{"no(d,e)": 1}', ["align"], "standard input:5: unknown atom"),
        (LINES + '"(pick-up a)"', ["align", "--follow"], "began with atoms"),
        (LINES, ["align", "--lag", "2"], "goes with --follow"),
        (LINES, ["align", "--follow", "--plan-out", "plan"], "--plan-out is for a whole sequence"),
        (LINES, ["recognize", "--follow"], "--goals"),
    ],
    ids=range(7),
)
def test_bad_input(text, arguments, message):
    result = piped(text, *arguments, "blocks")
    assert result.exit_code == 2 and message in result.stderr


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes here")
def test_a_named_pipe_is_read_whole(run, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_text, args=['{"holding(a)": 0.99}\n{"on(a,b)": 0.99}\n'], daemon=True).start()
    assert run("align", "blocks", "--obs", pipe, "--stay", 0, "--json")["actions"] == [["(stack a b)"]]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes here")
@pytest.mark.parametrize("arguments", [[], ["--follow"]])
def test_an_error_in_a_named_pipe_names_it(tmp_path, arguments):
    os.mkfifo(pipe := tmp_path / "pipe")
    Thread(target=pipe.write_text, args=['{"holding(a)": 0.99}\n{"no(a,b)": 0.99}\n'], daemon=True).start()
    result = CliRunner().invoke(plansight, ["align", "blocks", "--obs", str(pipe), *arguments])
    assert result.exit_code == 2 and f"{pipe}:2: " in result.stderr
