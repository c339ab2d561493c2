"""Batches, by default and beside one process: python benchmarks/batches.py"""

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


def write_inputs(folder, count):
    """Noisy atoms of random walks of 200 frames."""
    model, rng = ps.compile("blocks"), np.random.default_rng(0)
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


def batches(folder):
    header("A batch of align", "inputs", "default, ms (CPU ms)", "`--jobs 1`", "`--jobs 2`")
    for count in 4, 40, 400:
        line = "align blocks --json --obs " + " ".join(f"{number}.jsonl" for number in range(count))
        times = timed(folder, [line, f"{line} --jobs 1", f"{line} --jobs 2"], 1 if count > 100 else 3)
        row(count, *(f"{ms(wall)} ({ms(cpu)})" for wall, cpu in times.values()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch), 400)
        batches(Path(scratch))
