"""Graphs too large to list, and long sequences: python benchmarks/scale.py [blocks] [ipc] [long]."""

import resource
import subprocess
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
import simulate
from harness import corpus, header, row

import plansight as ps
from plansight.compiler import bits
from plansight.runtime.behaviour.walks import wander

FLIPPED = 0.05
IPC = ("depot/p22", "freecell/probfreecell-13-5", "rovers/p40", "transport/p30", "zenotravel/p20")


def noisy_walk(model, frames, rng, skipped=0):
    """A random walk's packed states, after so many unseen steps, and readings of which a twentieth are flipped."""
    steps = (state for _, state in wander(model, model.packed_initial_state, rng))
    states = np.array([model.packed_initial_state, *islice(steps, skipped + frames - 1)])[skipped:]
    true = bits.unpack(states, model.n_atoms)
    return states, (true ^ (rng.random(true.shape) < FLIPPED)).astype(np.float32)


def share_right(model, trace, states):
    return np.mean([found == model.true_atoms(state) for found, state in zip(trace.states, states, strict=True)])


def log_probability(model, trace, states, readings):
    """Of the true path under the trace's rates. Each gap is one action, or at a dead end perhaps a stay."""
    wrong = (bits.unpack(states, model.n_atoms) != readings).sum()
    total = trace.weight * (wrong * np.log(1e-4) + (readings.size - wrong) * np.log1p(-1e-4))
    for state in states[:-1]:
        after = {model.successors.after(state, op)[0].tobytes() for op in model.successors.applicable(state)}
        moving = (1 - trace.stay) * (1 - trace.skip) / max(1, count := len(after - {state.tobytes()}))
        total += np.log(moving if count else max(moving, trace.stay))
    return total


def blocks():
    header("Blocks, 1,000 frames, default options", "blocks", "case", "states right, %", "frames a second")
    for count, case in (
        (20, "from the start"),
        (20, "from anywhere"),
        (20, "20 frames of garbage"),
        (50, "from anywhere"),
    ):
        results = []
        for seed in range(10, 15 if count == 20 else 11):
            model, rng = ps.compile("blocks", params={"blocks": count}), np.random.default_rng(seed)
            states, readings = noisy_walk(model, 1000, rng, 0 if case == "from the start" else 2000)
            if "garbage" in case:
                readings[500:520] = rng.random(readings[500:520].shape) < 0.5
            started = time.process_time()
            trace = ps.align(model, readings)
            results.append((100 * share_right(model, trace, states), 1000 / (time.process_time() - started)))
        row(count, case, *map("{:,.1f}".format, np.mean(results, axis=0)))


def ipc():
    columns = "problem", "atoms", "states right, %", "log-probability, less the true trace's", "frames a second"
    header("IPC problems, 300 frames from the initial state", *columns)
    for name in sys.argv[2:] or IPC:
        problem, rng = corpus() / f"pddl/{name}.pddl", np.random.default_rng(0)
        model = ps.compile(problem.with_name("domain.pddl"), problem)
        states, readings = noisy_walk(model, 300, rng)
        started = time.process_time()
        trace = ps.align(model, readings, start="init")
        rate, lead = (
            300 / (time.process_time() - started),
            trace.log_probability - log_probability(model, trace, states, readings),
        )
        row(
            name, f"{model.n_atoms:,}", f"{100 * share_right(model, trace, states):.1f}", f"{lead:+.1f}", f"{rate:,.0f}"
        )


def long():
    header("Exact decoding of 100,000 frames per atom", "states", "states right, %", "seconds", "peak memory, MB")
    model, rng = ps.compile("grid", params={"rows": 5, "columns": 8, "objects": 2}), np.random.default_rng(0)
    states = simulate.walk(model.graph(), 100_000, rng)
    true = bits.unpack(model.graph().states[states], model.n_atoms)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.npz"))
        np.save(Path(folder, "seen.npy"), (true ^ (rng.random(true.shape) < FLIPPED)).astype(np.float32))
        code = "import numpy, plansight; numpy.save('found', plansight.align('model.npz', 'seen.npy').indices)"
        subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)
        right, usage = (
            np.mean(np.load(Path(folder, "found.npy")) == states),
            resource.getrusage(resource.RUSAGE_CHILDREN),
        )
    row(
        f"{model.graph().n_states:,}",
        f"{100 * right:.2f}",
        f"{usage.ru_utime + usage.ru_stime:.0f}",
        usage.ru_maxrss // 1024,
    )


if __name__ == "__main__":
    parts = {"blocks": blocks, "ipc": ipc, "long": long}
    for part in sys.argv[1:2] or parts:
        parts[part]()
