"""Whole commands: how soon each answers, and batches by default beside one process. python benchmarks/commands.py"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import header, ms, row

import plansight as ps

FILES = {
    "plan.txt": "(pick-up a)\n(stack a b)\n",
    "goals.txt": "(on a b) (on b c)\n(on c b)\n",
    "g.pcfg": "S -> 'pour' 'stir' [0.5] | 'stir' [0.5]\n",
    "scores.csv": "pour,stir\n0.8,0.2\n0.4,0.6\n0.7,0.3\n0.1,0.9\n",
}
COMMANDS = (
    "--help",
    "compile blocks",
    "validate blocks --plan plan.txt",
    "align blocks --obs 0.jsonl",
    "recognize blocks --obs plan.txt --goals goals.txt",
    "parse g.pcfg --obs scores.csv",
)


def write_inputs(folder, count):
    """Noisy atoms of random walks of 200 frames."""
    model, rng = ps.compile("blocks"), np.random.default_rng(0)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for number in range(count):
        state, lines = 0, []
        for _ in range(200):
            true = model.graph().atoms(state)
            noise = rng.beta(1, 4, model.n_atoms).round(3)
            lines.append(json.dumps({a: 1 - p if a in true else p for a, p in zip(model.atoms, noise, strict=True)}))
            moves = model.graph().successors(state)
            state = moves[rng.integers(len(moves))][1]
        (folder / f"{number}.jsonl").write_text("\n".join(lines))


def timed(folder, lines, rounds):
    """For each line, the median seconds by the clock and of CPU. They take turns, after a round that is not counted."""
    times = {line: [] for line in lines}
    for _ in range(rounds + 1):
        for line in lines:
            before = clocks()
            subprocess.run([sys.executable, "-m", "plansight", *line.split()], cwd=folder, capture_output=True)
            times[line].append(clocks() - before)
    return {line: np.median(taken[1:], axis=0) for line, taken in times.items()}


def clocks():
    return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])


def start_up(folder):
    header("Start-up", "command", "ms", "CPU ms")
    for line, seconds in timed(folder, COMMANDS, 9).items():
        row(f"`{line}`", *map(ms, seconds))


def batches(folder):
    header("A batch of align", "inputs", "default, ms (CPU ms)", "`--jobs 1`", "`--jobs 2`")
    for count in 4, 40, 400:
        line = "align blocks --json --obs " + " ".join(f"{number}.jsonl" for number in range(count))
        times = timed(folder, [line, f"{line} --jobs 1", f"{line} --jobs 2"], 1 if count > 100 else 3)
        row(count, *(f"{ms(wall)} ({ms(cpu)})" for wall, cpu in times.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        parts = {"start-up": start_up, "batches": batches}
        write_inputs(Path(scratch), 1 if sys.argv[1:] == ["start-up"] else 400)
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))
