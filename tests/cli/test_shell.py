"""The command as a shell meets it: completion, the version, and how little each command imports."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from batch_samples import write_inputs
from click.shell_completion import ShellComplete

import plansight as ps
from plansight.api.recognition import goal_methods, hierarchies
from plansight.api.scenes.setting import METHODS as IN_SCENES
from plansight.cli import completion, options
from plansight.cli.group import plansight
from plansight.domains.builtin import BUILTINS
from plansight.domains.pictures.renderers import RENDERERS
from plansight.runtime.alignment.align import METHODS

HEAVY = {"PIL", "av", "cloudpickle", "distributed", "importlib.metadata", "jinja2", "joblib", "networkx", "onnxruntime"}
HEAVY |= {"scipy", "torch", "tqdm", "unified_planning", "yaml"}
PARSERS = {"pyparsing", "plansight.grammar.pddl", "plansight.compiler.grounder"}
LAZY = {"numpy.ma", "numpy.random"}  # NumPy imports each when it is first touched, as by `np.median` or an annotation.


def offers(line):
    *words, incomplete = line.split(" ")
    found = ShellComplete(plansight, {}, "plansight", "").get_completions(words, incomplete)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in found]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("al", ["align"]),
        ("align blocks --sch", ["--scheduler"]),
        ("align blocks --method ", list(METHODS)),
        ("recognize --method ", [*{*goal_methods.METHODS, *hierarchies.METHODS, *IN_SCENES}]),
        ("compile gri", ["grid", "grid-3x4", "gripper.pddl"]),
        ("compile do", ["<file>"]),
        ("compile hanoi --param d", ["discs=5"]),
        ("compile blocks --list s", ["states"]),
        ("compile blocks --limit sta", ["states=5000000"]),
        ("align blocks --obs ", ["<file>"]),
        ("align blocks --obs a.csv se", ["<file>"]),
        ("dataset blocks --out ", ["<dir>"]),
        ("dataset blocks --sprites f", ["fashion-mnist"]),
        ("train ", ["<file>"]),
        ("align blocks --stay ", []),
    ],
)
def test_what_is_offered(run, line, expected):
    Path("gripper.pddl").touch()
    assert sorted(offers(line)) == sorted(expected)


def test_the_lists_of_names_are_whole():
    assert set(options.BUILT_IN) == set(BUILTINS)
    assert set(completion.WORDS["renderer"]) == {"generic", *RENDERERS}


ASKING = {
    "bash": 'eval "$(plansight completion bash)"; COMP_WORDS=(plansight align gr); COMP_CWORD=2; '
    '_plansight_completion plansight; echo "${COMPREPLY[@]}"',
    "zsh": 'compdef() { :; }; compadd() { echo $completions; }; eval "$(plansight completion zsh)"; '
    "words=(plansight align gr); CURRENT=3; _plansight_completion",
    "fish": "plansight completion fish | source; complete --do-complete 'plansight align gr'",
}


@pytest.mark.parametrize("shell", ASKING)
def test_each_shell_completes(shell, tmp_path):
    if not shutil.which(shell) or sys.platform == "win32":
        pytest.skip(f"{shell} is not installed")
    (script := tmp_path / "plansight").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m plansight "$@"\n')
    script.chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)}
    said = subprocess.check_output([shell, "-c", ASKING[shell]], env=env, cwd=tmp_path, text=True)
    assert said.split() == ["grid", "grid-3x4"]


def test_the_version(run):
    assert run("--version").stdout == f"plansight, version {ps.__version__}\n"


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("--help", {"numpy", "pyparsing"}),
        (
            "compile blocks",
            {"plansight.runtime", "plansight.compiler.grounder.methods", "plansight.grammar.cfg", *LAZY},
        ),
        ("compile blocks.npz", PARSERS | LAZY),
        ("validate blocks --plan logs/0.txt", LAZY),
        ("align blocks.npz --obs seen/0.jsonl", PARSERS | LAZY),
        ("align blocks.npz --obs seen/0.jsonl --report page.html", PARSERS),
        ("align blocks --obs seen/0.jsonl", {"plansight.workers"}),
        ("align blocks --obs seen/*.jsonl --out out", set()),
        ("recognize blocks.npz --goals goals.txt --obs logs/0.txt", {"pyparsing", *LAZY}),
        ("parse g.pcfg --obs scores/0.csv", set()),
    ],
)
def test_light_commands_import_nothing_heavy(run, line, unneeded):
    write_inputs()
    ps.compile("blocks").save("blocks.npz")
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from plansight.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, *line.split()], capture_output=True, text=True)
    assert not done.stderr
    assert "plansight.cli" in (modules := done.stdout.splitlines()[-1].split())
    assert (HEAVY | unneeded).intersection(modules) == ({"jinja2"} if "--report" in line else set())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_results_redirected_to_a_full_disk(form, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "plansight", "compile", "blocks", *form]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr == "error: standard output: cannot write the results: No space left on device\n"
