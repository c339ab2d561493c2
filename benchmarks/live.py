"""The figures of docs/live.md: `python benchmarks/live.py [charts scenes memory speed accuracy paces jumps]`.

Times are the process's CPU time. Memory is its resident size, as Linux gives it.
"""

import resource
import sys
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import simulate
from harness import header, ms, row

import plansight as ps
from plansight.compiler import bits
from plansight.domains.office.episodes import Office
from plansight.runtime.behaviour.walks import wander

SUMS = "S -> R [1]\nR -> R '+' N [0.9] | N [0.1]\nN -> '0' [0.5] | '1' [0.5]"


def scene(steps, seed=0, dwell=3):
    """2,016 states; 10 goals that are states at random, and a walk."""
    model, rng = ps.compile("grid-3x4"), np.random.default_rng(seed)
    graph = model.graph()
    goals = [sorted(graph.atoms(state)) for state in rng.choice(graph.n_states, 10, replace=False)]
    return model, goals, simulate.film(simulate.walk(graph, steps, rng), rng, dwell)[0], rng


def named(model, rows):
    return [dict(zip(model.atoms, values, strict=True)) for values in rows.tolist()]


def flipped(true, rng):
    return np.where(true ^ (rng.random(true.shape) < 0.05), 0.95, 0.05)


def tower_walk(model, length, rng):
    return np.array([state for _, state in islice(wander(model, model.packed_initial_state, rng), 200, 200 + length)])


def timed(label, model, frames, **options):
    tracker, times, naming = ps.Tracker(model, **options), [], 0
    for frame in frames:
        started = time.process_time()
        estimate = tracker.update(frame)
        times.append((updated := time.process_time()) - started)
        _ = estimate.state, estimate.intents, estimate.next_actions
        naming += time.process_time() - updated
    row(label, *map(ms, (np.median(times), np.mean(times), np.quantile(times, 0.99), max(times), naming / len(times))))


def speed():
    header("An update (ms)", "", "median", "mean", "99 %", "most", "reading the names")
    model, goals, states, rng = scene(500)
    rows = simulate.classifier(model.graph(), states, rng, 4.0)
    atoms = named(model, simulate.detectors(simulate.truth_table(model.graph()), states, rng, 3.0))
    timed("2,016 states, 10 goals, a row per state", model, rows, goals=goals)
    timed("the same, with given rates", model, rows, goals=goals, stay=0.5, skip=0.05)
    timed("the same, a dict of atoms", model, atoms, goals=goals)
    timed("the same, a lag of 5", model, rows, goals=goals, lag=5)
    timed("the same, an action", model, ps.sample(model, agent="random", length=500, seed=0).actions, goals=goals)
    timed("2,016 states, no goals", model, rows)
    model = ps.compile("blocks", params={"blocks": 20})
    rows = flipped(bits.unpack(tower_walk(model, 500, rng), model.n_atoms), rng)
    timed("20 blocks, by the beam", model, rows)
    timed("the same, 2 goals", model, rows, goals=["(on a b) (on b c)", "(on c a)"])
    timed("household, an action", "household", [a for plan in ps.sample("household", 30, seed=0) for a in plan.actions])


def accuracy():
    header("States exactly right (%)", "frames a state", "errors", "alone", "lag 0", "lag 5", "align", "flagged")
    for dwell, errors in (1, "independent"), (19, "independent"), (19, "drifting"):
        model, _, states, rng = scene(4000 // (dwell + 1), 1, dwell)
        rows = simulate.classifier(model.graph(), states, rng, 3.5, errors=errors)
        live = [list(map(ps.Tracker(model, lag=lag).update, rows)) for lag in (0, 5)]
        shares = [np.mean(rows.argmax(axis=1) == states)]
        shares += [np.mean([each.index == states[each.frame] for each in estimates]) for estimates in live]
        shares += [np.mean(ps.align(model, rows).indices == states), np.mean([bool(each.anomaly) for each in live[0]])]
        row((dwell + 1) // 2, errors, *(f"{100 * share:.1f}" for share in shares))


def paces():
    header("States exactly right after a change of pace (%)", "", "adapting", "with stay=0.5")
    model, rng = ps.compile("grid-3x4"), np.random.default_rng(3)
    walks = [np.array(simulate.walk(model.graph(), 400, rng)) for _ in range(5)]
    frames = np.arange(400)
    for label, steps in ("idle, then busy", (frames - 269).clip(0)), ("busy, then idle", frames.clip(0, 269)):
        right = [[], []]
        for states in (walk[steps] for walk in walks):
            rows = simulate.classifier(model.graph(), states, rng, 3.5)
            for found, stay in zip(right, (None, 0.5), strict=True):
                found.append(np.equal([e.index for e in map(ps.Tracker(model, stay=stay).update, rows)], states)[270:])
        row(label, *(f"{100 * np.mean(found):.1f}" for found in right))


def jumps():
    header("20 jumps", "", "flagged", "frames to the flag", "frames to the right state", "other flags")
    rng, length = np.random.default_rng(2), 50
    for label, model in (
        ("2,016 states", ps.compile("grid-3x4")),
        ("20 blocks", ps.compile("blocks", params={"blocks": 20})),
    ):
        if label == "20 blocks":
            states = np.vstack([tower_walk(model, length, rng) for _ in range(21)])
        else:
            states = model.graph().states[np.hstack([simulate.walk(model.graph(), length, rng) for _ in range(21)])]
        estimates = list(map(ps.Tracker(model).update, flipped(bits.unpack(states, model.n_atoms), rng)))
        flags = np.array([bool(estimate.anomaly) for estimate in estimates]).reshape(-1, length)
        right = np.array([e.state == model.true_atoms(s) for e, s in zip(estimates, states, strict=True)])
        caught = flags[1:, :10].any(axis=1)
        delays = flags[1:][caught].argmax(axis=1).mean(), right.reshape(-1, length)[1:].argmax(axis=1).mean()
        row(label, caught.sum(), *(f"{delay:.1f}" for delay in delays), flags[0].sum() + flags[1:, 10:].sum())


def watch(label, tracker, frames, marks):
    stream, sizes, started = cycle(frames), [], time.process_time()
    for mark in marks:
        for frame in islice(stream, mark - tracker.n_frames):
            tracker.update(frame)
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        sizes.append(f"{pages * resource.getpagesize() / 2**20:.1f}")
        print(f"{mark:,} frames: {sizes[-1]} MiB", file=sys.stderr)
    row(label, *sizes, ms((time.process_time() - started) / marks[-1]))


def charts():
    marks = 1000, 3000, 10_000
    header("Resident MiB with a chart", "", *(f"{mark:,}" for mark in marks), "ms a frame")
    watch("left recursion", ps.Tracker(SUMS), ["0", "+", "1", "+"], marks)
    plans = ps.sample("household", 30, seed=0)
    watch("household, plan after plan", ps.Tracker("household"), [a for plan in plans for a in plan.actions], marks)


def scenes():
    marks = 1000, 5000, 10_000, 20_000
    header("Resident MiB in the office", "", *(f"{mark:,}" for mark in marks), "ms a frame")
    office, rng = Office(ps.compile("office")), np.random.default_rng(0)
    episodes = [office.draw(rng) for _ in range(10)]
    points = np.vstack([episode.track[:, 1:] for episode in episodes])
    watch("its places", ps.Tracker(None, scene=office.scene), points, marks)
    watch("its intents, from positions", ps.Tracker(office.model, scene=office.scene), points, marks)
    actions = [action for episode in episodes for action in episode.plan]
    watch("its intents, from actions", ps.Tracker(office.model, scene=office.scene), actions, marks)


def memory():
    marks = 10_000, 100_000, 250_000, 500_000, 750_000, 1_000_000
    header("Resident MiB", "", *(f"{mark:,}" for mark in marks), "ms a frame")
    model, goals, states, rng = scene(500)
    rows = simulate.classifier(model.graph(), states, rng, 4.0)
    watch("2,016 states, 10 goals", ps.Tracker(model, goals), rows, marks)


if __name__ == "__main__":
    # Freed memory would hide growth, so its parts come first.
    for part in charts, scenes, memory, speed, accuracy, paces, jumps:
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            part()
