"""Every feature through Python and the command line, beside its fastest peer: python benchmarks/doors.py [JOB ...].

A job goes from files to its whole answer as JSON, with default options. "Python" is the median of later calls in one
process, and "command" that of whole processes. A peer is timed in both ways too, in turns with it.
This process stays small, because a child's peak memory starts from its parent's.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from harness import header, ms, row

HERE = Path(__file__).resolve().parent
ENOUGH, FEWEST, MOST = 1.5, 3, 15  # Seconds for which a measurement is repeated, and times, unless each is long.


class Job(NamedTuple):
    inputs: str  # A function of inputs.py.
    sizes: dict[str, tuple[int, ...]]  # Its arguments, by what the table calls them.
    python: str
    command: str | None
    peer: str = ""
    theirs: str | None = None  # A call of a module in peers/.


def frames(*counts):
    return {f"{count:,} frames": (count,) for count in counts}


FILES = "'domain.pddl', 'problem.pddl'"
STATES = {"96 states, 50 frames": (4, 2, 50), "3,430 states, 1,000 frames": (7, 3, 1000)}
LONGER, WIDER = STATES | {"10,000 frames": (7, 3, 10_000)}, STATES | {"35,152 states": (13, 3, 1000)}


def aligning(inputs, sizes, file, peer=True):
    theirs = ("NumPy and SciPy", f"hmm.align_file('{file}')") if peer else ()
    return Job(inputs, sizes, f"ps.align('model.npz', '{file}')", f"align model.npz --obs {file}", *theirs)


def recognising(inputs, sizes, file, goals=None):
    words = f"recognize model.npz --obs {file}" + (f" --goals {goals}" if goals else "")
    return Job(inputs, sizes, f"ps.recognize('model.npz', '{file}', goals={goals!r})", words)


def parsing(method, *peer):
    call = f"ps.parse('recipes.pcfg', 'seen.npy', labels='labels.txt', method='{method}')"
    words = f"parse recipes.pcfg --obs seen.npy --labels labels.txt --method {method}"
    return Job("activity", frames(300, 3000, 30_000), call, words, *peer)


JOBS = {
    "ground": Job(
        "pddl",
        {"156 actions": (6, 5, 2), "41,200 actions": (40, 50, 10), "406,000 actions": (100, 100, 20)},
        f"ps.compile({FILES}).n_actions",
        "compile domain.pddl problem.pddl --ground-only",
        "pytyr",
        "planners.pytyr(False)",
    ),
    "list": Job(
        "pddl",
        {"96 states": (4, 2), "49,152 states": (8, 4), "425,984 states": (8, 5)},
        f"ps.compile({FILES}).graph().optimal_cost",
        "compile domain.pddl problem.pddl",
        "pytyr",
        "planners.pytyr(True)",
    ),
    "load": Job(
        "compiled",
        {"156 actions": (6, 5, 2), "41,200 actions": (40, 50, 10), "406,000 actions": (100, 100, 20)},
        "list(ps.load('model.npz').actions)",
        "compile model.npz --ground-only --list actions",
    ),
    "validate": Job(
        "plan",
        {"20 steps": (20,), "300 steps": (300,), "3,000 steps": (3000,)},
        f"ps.validate([{FILES}], 'plan.txt')",
        "validate domain.pddl problem.pddl --plan plan.txt",
        "unified-planning",
        "planners.validate()",
    ),
    "ground HDDL": Job(
        "pddl",
        {"4 rooms": (4, 2, 1, 1), "20 rooms": (20, 20, 3, 5), "45 rooms": (45, 40, 3, 5)},
        f"ps.compile({FILES}).n_actions",
        "compile domain.pddl problem.pddl --ground-only",
        "unified-planning, reading only",
        "planners.read()",
    ),
    "align states": aligning("per_state", LONGER, "seen.npy"),
    "the same, given `stay`": aligning("per_state", LONGER, "seen.npy")._replace(
        python="ps.align('model.npz', 'seen.npy', stay=0.667)", command="align model.npz --obs seen.npy --stay 0.667"
    ),
    "align atoms": aligning("per_atom", WIDER, "seen.jsonl"),
    "align CSV": aligning("per_atom", LONGER, "seen.csv"),
    "beam": aligning("unlisted", frames(50, 500, 5000), "seen.jsonl", peer=False),
    "pictures": Job(
        "pictures",
        frames(30, 300, 3000),
        "ps.align('model.npz', 'frames', vision='vision.onnx')",
        "align model.npz --obs frames --vision vision.onnx",
        "Pillow, onnxruntime, SciPy",
        "hmm.align_pictures()",
    ),
    "report": Job(
        "per_atom",
        LONGER,
        "ps.align('model.npz', 'seen.csv', report='report.html')",
        "align model.npz --obs seen.csv --report report.html",
    ),
    "follow": Job(
        "per_atom",
        LONGER,
        "[e.to_dict() for e in map(ps.Tracker('model.npz').update, map(json.loads, open('seen.jsonl')))]",
        "align model.npz --obs seen.jsonl --follow",
        "SciPy",
        "hmm.follow()",
    ),
    "goals from a log": recognising(
        "log", {"2 parcels": (4, 2, 1), "10 parcels": (20, 10, 3), "100 parcels": (20, 100, 3)}, "log.txt", "goals.txt"
    ),
    "goals from atoms": recognising("per_atom", LONGER, "seen.csv", "goals.txt"),
    "plans": recognising(
        "errands", {"1 errand": (4, 2, 1), "2 errands": (8, 4, 2), "20 errands": (8, 20, 20)}, "log.txt"
    ),
    "parse": parsing("best-sentence"),
    "parse by Viterbi": parsing("viterbi", "NumPy, given the automaton", "automata.parse()"),
    "destinations": Job(
        "walk",
        frames(50, 500, 5000),
        "ps.recognize(None, 'track.csv', scene='scene.json')",
        "recognize --scene scene.json --obs track.csv",
    ),
    "track": Job(
        "depth",
        frames(40, 100, 1000),
        "ps.track('frames', 'office/camera.json', 'room', overwrite=True)",
        "track frames --camera office/camera.json --out room --overwrite",
    ),
    "DTW": Job(
        "tracks",
        frames(30, 300, 3000),
        "len(ps.dtw(*numpy.load('tracks.npy')).path)",
        None,
        "dtaidistance",
        "warping.path()",
    ),
    "dataset": Job(
        "nothing",
        {"1 picture a state": (1,), "2 a state": (2,), "20 a state": (20,)},
        "ps.dataset('elevator', out='set', per_state={0}, traces={0}, overwrite=True)",
        "dataset elevator --out set --per-state {0} --traces {0} --overwrite",
    ),
}


def in_turns(works):
    """The median seconds of each. They take turns, so that a slow spell of the machine falls on all alike."""
    started, times = time.perf_counter(), [[] for _ in works]
    while len(times[0]) < FEWEST or (len(times[0]) < MOST and time.perf_counter() - started < ENOUGH):
        for work, taken in zip(works, times, strict=True):
            began = time.perf_counter()
            work()
            taken.append(time.perf_counter() - began)
        if time.perf_counter() - started > 4 * ENOUGH:
            break
    return list(map(statistics.median, times))


def run(folder, *words):
    """The peak memory in MB, and what was printed."""
    paths = os.pathsep.join([str(HERE), *filter(None, [os.environ.get("PYTHONPATH")])])
    child = subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, env=os.environ | {"PYTHONPATH": paths})
    printed, (_, status, usage) = child.stdout.read(), os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{words} failed")
    return usage.ru_maxrss // 1024, printed


def ours(job, sizes):
    call = job.python.format(*sizes)
    return f"import json, numpy, plansight as ps; r = {call}; json.dumps(r.to_dict() if hasattr(r, 'to_dict') else r)"


def prepare(folder, job, sizes):
    run(folder, sys.executable, "-c", f"import inputs; inputs.{job.inputs}(*{sizes})")


def measure(name, job, size, sizes):
    theirs = [f"from peers import {job.theirs.split('.')[0]}; {job.theirs}"] if job.theirs else []
    with tempfile.TemporaryDirectory() as folder:
        prepare(folder, job, sizes)
        printed = run(folder, sys.executable, __file__, "--here", ours(job, sizes), *theirs)[1]
        python, command, peaks = json.loads(printed.splitlines()[-1]), [], [""]
        if job.command:
            words = Path(sys.executable).with_name("plansight"), *job.command.format(*sizes).split(), "--json"
            others = [partial(run, folder, sys.executable, "-c", code) for code in theirs]
            command = in_turns([lambda: peaks.append(run(folder, *words)[0]), *others])
    ratios = [ratio(times[1] / times[0]) if len(times) == 2 else "" for times in (python, command)]
    row(name, size, ms(python[0]), ms(command[0]) if command else "", peaks[-1], name and job.peer, *ratios)


def ratio(value):
    return f"**{value:.2f}**" if value < 1 else f"{value:.1f}"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        works = [partial(exec, compile(code, "job", "exec"), {}) for code in sys.argv[2:]]
        for work in works:  # The first call pays for the imports.
            work()
        print("\n" + json.dumps(in_turns(works)))
        sys.exit()
    header(
        "Every door", "job", "input", "Python, ms", "command, ms", "peak, MB", "peer", "Python ratio", "command ratio"
    )
    for name in sys.argv[1:] or JOBS:
        for number, (size, sizes) in enumerate(JOBS[name].sizes.items()):
            measure("" if number else name, JOBS[name], size, sizes)
