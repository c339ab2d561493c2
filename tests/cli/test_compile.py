import os
import signal
import subprocess
import sys
import time

import networkx as nx
import pytest
from pddl_samples import DOMAIN, PROBLEM, edited, write

import plansight as ps

GROUND = {"atoms": 7, "actions": 10}
BUILT = GROUND | {"states": 12, "transitions": 22, "goal_states": 3, "optimal_cost": 4}
NOT_BUILT = dict.fromkeys(BUILT) | GROUND


@pytest.fixture
def files(tmp_path):
    return write(tmp_path)


def test_counts(run, files):
    assert run("compile", *files, "--json").items() >= BUILT.items()
    printed = [line.rsplit(maxsplit=1) for line in run("compile", *files).stdout.splitlines()]
    assert printed == [[key.replace("_", " "), str(value)] for key, value in BUILT.items()]
    assert run("compile", "blocks", "--param", "blocks=3", "--json")["states"] == 22


def test_an_unreachable_goal(run, tmp_path):
    files = write(tmp_path, *edited("(in apples east)", "(path west east)"))
    assert run("compile", *files, "--json").items() >= (BUILT | {"goal_states": 0, "optimal_cost": None}).items()
    assert "the goal cannot be reached" in run("compile", *files).stdout


def test_output_and_export(run, files):
    run("compile", *files, "-o", "yard.npz", "--export", "yard.graphml")
    assert ps.load("yard.npz").built_graph.n_states == 12
    assert nx.read_graphml("yard.graphml").number_of_edges() == 22
    assert run("compile", "yard.npz", "--json").items() >= BUILT.items()


def test_ground_only(run, files):
    run("compile", *files, "-o", "whole.npz")
    for model in (files, ["whole.npz"]):
        assert run("compile", *model, "--ground-only", "-o", "ground.npz", "--json").items() >= NOT_BUILT.items()
        assert ps.load("ground.npz").built_graph is None


def test_past_max_states_the_ground_model_is_still_written(run, files):
    assert run("compile", *files, "--max-states", 11, "--json").items() >= NOT_BUILT.items()
    assert "graph was not built" in run("compile", *files, "--max-states", 11, "-o", "yard.npz").stderr
    assert run("compile", "yard.npz", "--max-states", 12, "--json").items() >= BUILT.items()


def test_limits_that_stop_the_job(run, files, tmp_path):
    assert "--max-ground" in run("compile", *files, "--max-ground", 5, status=3).stderr
    assert "--max-states" in run("compile", *files, "--max-states", 5, "--list", "states", status=3).stderr
    run("compile", *files, "--max-states", 5, "--export", "yard.dot", "-o", "yard.npz", status=3)
    assert ps.load("yard.npz").n_actions == 10 and not (tmp_path / "yard.dot").exists()


def test_list(run, files):
    model = ps.compile(*files)
    states = [sorted(model.graph().atoms(state)) for state in range(12)]
    for what, names in [("atoms", model.atoms[:]), ("actions", model.actions[:]), ("states", states)]:
        assert run("compile", *files, "--list", what, "--json")["list"] == names
        lines = run("compile", *files, "--list", what).stdout.splitlines()
        assert lines == [name if isinstance(name, str) else " ".join(name) for name in names]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("domain.pddl", "two files: DOMAIN PROBLEM"),
        ("problem.pddl domain.pddl -o out.npz", "problem.pddl:1:9: expected a domain"),
        ("domain.pddl missing.pddl", "missing.pddl: cannot read"),
        ("domain.pddl problem.pddl -o problem.pddl", "already reads or writes"),
        ("blocks -o out.dot --export out.dot", "already reads or writes"),
        ("blocks -o no/out.npz", "folder does not exist"),
        ("blocks -o out.npz --export out.png", "cannot tell the format"),
        ("blocks --ground-only --export out.dot", "leave out --ground-only"),
        ("blocks --max-states 0", "at least 1"),
    ],
)
def test_bad_input_changes_nothing(run, files, tmp_path, arguments, words):
    result = run("compile", *arguments.split(), status=2)
    assert words in result.stderr and not result.stdout
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "domain.pddl": DOMAIN,
        "problem.pddl": PROBLEM,
    }


def interrupt(folder, arguments, is_busy):
    """Run the command, and press Ctrl-C once `is_busy(standard error so far)`."""
    log = folder.with_name("log")
    with log.open("w") as file:
        process = subprocess.Popen(
            [sys.executable, "-m", "plansight", "compile", *map(str, arguments)],
            cwd=folder,
            stderr=file,
            env={key: value for key, value in os.environ.items() if key != "TQDM_DISABLE"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job ignores it.
        )
    try:
        deadline = time.monotonic() + 60
        while not is_busy(log.read_text()):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()
        process.wait()
    assert "interrupted" in log.read_text() and "Traceback" not in log.read_text()


def slow_to_ground():
    """A search for a cycle of odd length in a bipartite graph, which has none."""
    cycle = " ".join(f"(edge ?v{i} ?v{(i + 1) % 11})" for i in range(11))
    action = f":parameters ({' '.join(f'?v{i}' for i in range(11))}) :precondition (and {cycle}) :effect (p)"
    objects = " ".join(f"a{i} b{i}" for i in range(20))
    edges = " ".join(f"(edge a{i} b{j}) (edge b{j} a{i})" for i in range(20) for j in range(20))
    domain = f"(define (domain d) (:predicates (p) (edge ?a ?b)) (:action a {action}))"
    return domain, f"(define (problem p) (:objects {objects}) (:init {edges}))"


def slow_to_list():
    """Every state tests 90,000 actions, of which none applies, so the time goes where no transition is made."""
    domain = """(define (domain d) (:predicates (on ?a) (switch ?a) (calm))
        (:action flip :parameters (?a) :precondition (and (switch ?a) (not (on ?a))) :effect (and (on ?a) (calm)))
        (:action panic :parameters (?a ?b) :precondition (not (calm)) :effect (calm)))"""
    objects, switches = " ".join(f"o{i}" for i in range(300)), " ".join(f"(switch o{i})" for i in range(21))
    return domain, f"(define (problem p) (:objects {objects}) (:init (calm) {switches}))"


@pytest.mark.parametrize(("texts", "progress"), [(slow_to_ground(), "Grounding"), (slow_to_list(), "Listing states")])
def test_long_work_shows_progress_and_stops_at_ctrl_c(tmp_path, texts, progress):
    (folder := tmp_path / "out").mkdir()
    interrupt(folder, [*write(tmp_path, *texts), "-o", "model.npz"], lambda log: progress in log)
    assert not list(folder.iterdir())


def test_ctrl_c_during_an_export_keeps_the_old_file(tmp_path):
    (folder := tmp_path / "out").mkdir()
    (old := folder / "graph.dot").write_text("old")

    def is_writing(_):
        return any(path.stat().st_size > 100 for path in folder.iterdir())

    interrupt(folder, ["blocks", "--param", "blocks=8", "--export", old], is_writing)
    assert list(folder.iterdir()) == [old] and old.read_text() == "old"
