"""The speed of DTW beside dtaidistance, of RRT* beside OMPL, of tracking, and of following a walker."""

import sys
import tempfile
import time
from functools import partial
from itertools import permutations
from pathlib import Path

import numpy as np
from harness import corpus, header, ms, row

import plansight as ps
from plansight.runtime.motion.maps import read_map
from plansight.runtime.motion.planner import length_of

sys.path.append(str(Path(__file__).parents[1] / "tests"))
OMPL_SECONDS = 2.0
TIE = 1e-4  # OMPL may clip a corner between its checks, where ours keeps a thousandth of a cell from it.


def cpu_seconds(work, repeats=1):
    started = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - started) / repeats


def dtw():
    from dtaidistance import dtw_ndim

    header("DTW of 2-D random walks, CPU µs", "frames", "wanted", "Plansight", "dtaidistance", "ratio")
    for n, repeats in (100, 100), (2000, 1):
        a, b = np.random.default_rng(0).normal(size=(2, n, 2)).cumsum(axis=1)
        peers = {"distance": dtw_ndim.distance_fast, "path": partial(dtw_ndim.warping_path, use_c=True)}
        for key, peer in peers.items():
            works = (lambda a=a, b=b, key=key: getattr(ps.dtw(a, b), key)), partial(peer, a, b)
            ours, theirs = np.median([[cpu_seconds(work, repeats) for work in works] for _ in range(15)], axis=0)
            row(n, key, f"{1e6 * ours:,.1f}", f"{1e6 * theirs:,.1f}", f"{theirs / ours:.1f}×")


def ompl_length(blocked, start, goal):
    """Of the path that its RRT* has after OMPL_SECONDS of CPU time, checking every quarter of a cell."""
    from ompl import base, geometric, util

    util.noOutputHandler()
    space, bounds, rows = base.RealVectorStateSpace(2), base.RealVectorBounds(2), blocked.tolist()
    for axis, size in enumerate(blocked.shape[::-1]):
        bounds.setLow(axis, 0)
        bounds.setHigh(axis, size - 1e-9)
    space.setBounds(bounds)
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(lambda state: not rows[int(state[1])][int(state[0])])
    setup.getSpaceInformation().setStateValidityCheckingResolution(0.25 / space.getMaximumExtent())
    ends = [space.allocState(), space.allocState()]
    for state, point in zip(ends, (start, goal), strict=True):
        state[0], state[1] = point
    setup.setStartAndGoalStates(*ends)
    setup.setPlanner(geometric.RRTstar(setup.getSpaceInformation()))
    started = time.process_time()
    while time.process_time() - started < OMPL_SECONDS:
        setup.solve(0.1)
    return setup.getSolutionPath().length() if setup.haveExactSolutionPath() else np.inf


def maps():
    for file in sorted([*corpus().glob("motion/movingai/*.map"), *corpus().glob("motion/*/map.yaml")]):
        blocked = read_map(file).blocked
        free = np.argwhere(~blocked)[:, ::-1] + 0.5
        points = free[np.random.default_rng(1).choice(len(free), 14, replace=False)]
        yield file.stem if file.suffix == ".map" else file.parent.name, blocked, points


def rrt():
    header("RRT*, one long query, from the bare map", "map", "our length", "OMPL's at 2 s", "our CPU ms", "sooner by")
    for name, blocked, points in maps():
        planner = ps.Planner(ps.Map(blocked))
        goal = max(points[1:], key=lambda p: -1 if (way := planner.path(p, points[0])) is None else length_of(way))

        def plan(blocked=blocked, ends=(points[0], goal)):
            return ps.Planner(ps.Map(blocked)).path(*ends)

        ours, theirs, seconds = length_of(plan()), ompl_length(blocked, points[0], goal), cpu_seconds(plan, 3)
        ratio = f"{OMPL_SECONDS / seconds:.0f}×" if ours <= theirs * (1 + TIE) else "not reached"
        row(name, f"{ours:.2f}", f"{theirs:.2f}" if theirs < np.inf else "no path", ms(seconds), ratio)


def shortest():
    from motion_oracle import shortest_lengths

    header("RRT* over the true shortest path, %", "map", "mean", "worst")
    for name, blocked, points in maps():
        planner, best = ps.Planner(ps.Map(blocked)), shortest_lengths(blocked, points)
        pairs = [pair for pair in permutations(range(len(points)), 2) if best[pair] < np.inf]
        excess = [100 * (length_of(planner.path(*points[list(pair)])) / best[pair] - 1) for pair in pairs]
        row(name, f"{np.mean(excess):.3f}", f"{max(excess):.2f}")


def rates():
    header("Frames a CPU second", "job", "rate")
    folder, rng = corpus() / "motion" / "rgbd_walk", np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as out:
        work = partial(ps.track, folder, folder / "camera.json", out, overwrite=True)
        row("tracking rgbd_walk, 640×480, from files to files", f"{work().frames / cpu_seconds(work, 2):.0f}")
    plan = read_map(corpus() / "motion" / "thor1" / "map.yaml")
    spots = plan.to_metres(rng.permutation(np.argwhere(~plan.blocked))[:20, ::-1] + 0.5)
    scene = {"map": plan, "places": {f"p{at}": spot for at, spot in enumerate(spots)}}
    rules = [f"I{at} -> 'p{at}' 'p{(at + 7) % 20}' 'p{(at + 3) % 20}'" for at in range(20)]
    track = np.linspace([-4.3, -4.8], [4.4, 7.2], 370)
    with tempfile.TemporaryDirectory() as out:
        (grammar := Path(out) / "g.pcfg").write_text(
            "\n".join(["S -> " + " | ".join(f"I{at}" for at in range(20)), *rules])
        )
        for name, model in ("20 places", None), ("20 intents of three stops", ps.compile(grammar)):
            tracker = ps.Tracker(model, scene=scene)
            tracker.update(track[0])
            seconds = cpu_seconds(lambda tracker=tracker: [tracker.update(point).intents for point in track])
            row(f"{name} on thor1's map, a frame at a time", f"{len(track) / seconds:,.0f}")
            seconds = cpu_seconds(lambda model=model: ps.recognize(model, track, scene=scene).history)
            row(f"{name}, a whole track with its history", f"{len(track) / seconds:,.0f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("dtw", "rrt", "shortest", "rates"):
        {"dtw": dtw, "rrt": rrt, "shortest": shortest, "rates": rates}[part]()
