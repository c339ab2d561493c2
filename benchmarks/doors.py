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
from collections import deque
from functools import partial
from pathlib import Path

from harness import header, ms, row
from jobs import JOBS

HERE = Path(__file__).resolve().parent
IMPORTS = "import json, numpy, plansight as ps"
ENOUGH, FEWEST, MOST = 1.5, 3, 15  # Seconds for which a measurement is repeated, and times, unless each is long.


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
    """The peak memory in MB, and the last line that was printed."""
    paths = os.pathsep.join([str(HERE), *filter(None, [os.environ.get("PYTHONPATH")])])
    child = subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, env=os.environ | {"PYTHONPATH": paths})
    tail = b"".join(deque(iter(partial(child.stdout.read, 2**16), b""), 2))
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{words} failed")
    return usage.ru_maxrss // 1024, tail.rstrip().rpartition(b"\n")[2]


def ours(job, sizes):
    call = job.python.format(*sizes)
    return f"r = {call}; json.dumps(r.to_dict() if hasattr(r, 'to_dict') else r)"


def prepare(folder, job, sizes):
    run(folder, sys.executable, "-c", f"import inputs; inputs.{job.inputs}(*{sizes})")


def measure(name, job, size, sizes):
    theirs = [f"from peers import {job.theirs.split('.')[0]}; {job.theirs}"] if job.theirs else []
    with tempfile.TemporaryDirectory() as folder:
        prepare(folder, job, sizes)
        printed = run(folder, sys.executable, __file__, "--here", job.setup, ours(job, sizes), *theirs)[1]
        python, command, peaks = json.loads(printed), [], []
        if job.command:
            words = Path(sys.executable).with_name("plansight"), *job.command.format(*sizes).split(), "--json"
            others = [partial(run, folder, sys.executable, "-c", code) for code in theirs]
            command = in_turns([lambda: peaks.append(run(folder, *words)[0]), *others])
        else:  # In a process of its own, or the peer's memory would count.
            peaks.append(run(folder, sys.executable, "-c", "\n".join([IMPORTS, job.setup, ours(job, sizes)]))[0])
    ratios = [ratio(times[1] / times[0]) if len(times) == 2 else "" for times in (python, command)]
    row(name, size, ms(python[0]), ms(command[0]) if command else "", peaks[-1], name and job.peer, *ratios)


def ratio(value):
    return f"**{value:.2f}**" if value < 1 else f"{value:.1f}"


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        exec(f"{IMPORTS}\n{sys.argv[2]}", names := {})
        works = [partial(exec, compile(code, "job", "exec"), names) for code in sys.argv[3:]]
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
