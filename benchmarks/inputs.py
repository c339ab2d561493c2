"""The files that doors.py times each job on. Each function writes into the working folder."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import orchard
import scipy.sparse
import simulate
from peers import automata, hmm
from PIL import Image

import plansight as ps
from plansight.api import demo
from plansight.compiler import bits
from plansight.runtime.behaviour.walks import wander
from plansight.runtime.mind.timeline import evenly

rng = np.random.default_rng(20270104)


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def pddl(*sizes):
    write("domain.pddl", [orchard.domain(len(sizes) == 4)])
    write("problem.pddl", [orchard.problem(*sizes)])


def compiled(*sizes, listed=False):
    pddl(*sizes)
    model = ps.compile("domain.pddl", "problem.pddl")
    if listed:
        scipy.sparse.save_npz("walker.npz", hmm.random_walker(model.graph()), compressed=False)
    model.save("model.npz")
    return model


def plan(steps):
    pddl(10, 20, 3)
    write("plan.txt", orchard.idling(steps))


def filmed(graph, frames):
    return simulate.film(simulate.walk(graph, frames, rng), rng, dwell=5)[0][:frames]


def per_state(plots, crates, frames):
    graph = compiled(plots, crates, listed=True).graph()
    np.save("seen.npy", simulate.classifier(graph, filmed(graph, frames), rng))


def per_atom(plots, crates, frames):
    graph = compiled(plots, crates, listed=True).graph()
    truth, names = bits.unpack(graph.states, graph.model.n_atoms), list(graph.model.atoms)
    np.savez("truth.npz", truth=truth, names=names)
    readings(names, simulate.detectors(truth, filmed(graph, frames), rng))
    write("goals.txt", orchard.goals(plots, crates))


def readings(names, values):
    write("seen.jsonl", (json.dumps(dict(zip(names, frame, strict=True))) for frame in values.round(4).tolist()))
    np.savetxt("seen.csv", values, "%.4f", ",", header=",".join(names), comments="")


def unlisted(frames):
    model = compiled(12, 15, 2)
    states = [state for _, state in islice(wander(model, model.packed_initial_state, rng), 500, 500 + frames)]
    truth = bits.unpack(np.array(states), model.n_atoms)
    readings(list(model.atoms), simulate.detectors(truth, np.arange(frames), rng, signal=3.5))


def log(plots, crates, tractors):
    compiled(plots, crates, tractors)
    write("goals.txt", orchard.goals(plots, crates))
    write("log.txt", [action for action in orchard.work(plots, crates) if rng.random() < 0.7])


def chores(plots, crates, count):
    compiled(plots, crates, 1, count)
    write("log.txt", orchard.work(plots, count)[:-1])


def traces(count, *sizes):
    """Of the goal seeker, or of the hierarchy if `sizes` has chores."""
    model, goals = compiled(*sizes, listed=len(sizes) < 4), None if len(sizes) == 4 else orchard.goals(*sizes[:2])
    write("goals.txt", goals or [])
    write("traces.json", [json.dumps([trace.actions for trace in ps.sample(model, count, goals=goals, seed=3)])])


def pictures(frames):
    model = ps.compile(demo.MODEL)
    scipy.sparse.save_npz("walker.npz", hmm.random_walker(model.graph()), compressed=False)
    np.savez("truth.npz", truth=bits.unpack(model.graph().states, model.n_atoms), names=list(model.atoms))
    model.save("model.npz")
    Path("frames").mkdir()
    Path("vision.onnx").write_bytes(demo.VISION.read_bytes())
    for number, picture in enumerate(ps.render(model, filmed(model.graph(), frames), seed=6, **demo.STYLE)):
        picture.save(f"frames/{number:05}.png")


def activity(frames):
    """Fifteen routines of three stages. A stage is one of two runs of three steps, and may be done again."""
    names = [f"step{number}" for number in range(48)]
    runs = rng.choice(names, (15, 3, 2, 3)).tolist()
    rules = ["S -> " + " | ".join(f"R{routine}_0 [{1 / 15}]" for routine in range(15))]
    for routine, stage in np.ndindex(15, 3):
        own, onward = f"R{routine}_{stage}", f"R{routine}_{stage + 1}" if stage < 2 else ""
        rules.append(f"{own} -> {own}_run {onward} [0.85] | {own}_run {own} [0.15]")
        spelt = (" ".join(map(repr, run)) for run in runs[routine][stage])
        rules.append(f"{own}_run -> " + " | ".join(f"{run} [0.5]" for run in spelt))
    write("recipes.pcfg", rules)
    write("labels.txt", names)
    np.savez("automaton.npz", **automata.tables(ps.compile("recipes.pcfg"), names))
    true = np.array([names.index(step) for stage in runs[0] for step in stage[0]])[np.arange(frames) * 9 // frames]
    logits = simulate.gaussian(true, 48, rng, "drifting") + 2.5 * np.eye(48)[true]
    np.save("seen.npy", simulate.softmax(2.5 * logits).astype(np.float32))


def hall(width):
    """A map that is half as deep, at 5 cm a cell, with a table in each 5 × 5 m."""
    cells = np.full((10 * width, 20 * width), 254, np.uint8)
    for row, column in np.ndindex(width // 10, width // 5):
        y, x = 100 * np.array([row, column]) + rng.integers(25, 45, 2)
        cells[y : y + 16, x : x + 30] = 0
    Image.fromarray(cells).save("map.pgm")
    settings = {"image": "map.pgm", "resolution": 0.05, "origin": [0, 0, 0], "negate": 0}
    write("map.yaml", [json.dumps(settings | {"occupied_thresh": 0.65, "free_thresh": 0.196})])


def walk(points):
    """A hall of 30 × 15 m with 16 places, and laps of it at 5 cm a frame."""
    hall(30)
    places = {f"place{n}": [1 + 4 * (n // 2), 0.6 + 13.8 * (n % 2)] for n in range(16)}
    write("scene.json", [json.dumps({"map": "map.yaml", "places": places})])
    lap = evenly(np.array([[5.0, 5], [25, 5], [25, 10], [5, 10], [5, 5]]), 0.05)
    save_track(np.resize(lap, (points, 2)) + rng.normal(0, 0.01, (points, 2)), 25)


def depth(frames):
    """One episode at 640 × 480, played forth and back."""
    ps.dataset("office", out="office", traces=1, pixels=640, seed=12)
    made = sorted(Path("office/test").glob("*/depth/*.png"))
    Path("frames").mkdir()
    for number in range(frames):
        Path(f"frames/{number:05}.png").hardlink_to((made + made[::-1])[number % (2 * len(made))])


def tracks(frames):
    np.save("tracks.npy", rng.normal(size=(2, frames, 2)).cumsum(axis=1))


def transcripts(count):
    """Each is some of the steps of one of five recipes, in order."""
    recipes = [rng.choice(30, 12, replace=False) for _ in range(5)]
    write("said.txt", (" ".join(f"step{n}" for n in recipes[k % 5][rng.random(12) < 0.8]) for k in range(count)))


def dataset(per_state):
    """Of 125 states."""
    model = ps.compile("blocks", params={"blocks": 4})
    ps.dataset(model, "set", per_state=per_state, traces=0, pixels=32, seed=5)


def towers(per_state):
    """Another dataset of 125 states."""
    model = ps.compile("hanoi", params={"discs": 3, "pegs": 5})
    ps.dataset(model, "set", per_state=per_state, traces=0, pixels=64, seed=9)


def office(rate):
    """A walk with an errand, at so many points a metre."""
    ps.dataset("office", out="office", traces=1, pixels=64, seed=8)
    corners = ps.plan("office", ["(make-coffee)"], scene="office/scene.json", start=[1, 1]).path
    track = evenly(np.array(corners), 1 / rate)
    save_track(track + rng.normal(0, 0.01, track.shape), rate)


def save_track(points, fps):
    np.savetxt("track.csv", np.c_[np.arange(len(points)) / fps, points], "%.3f", ",", header="t,x,y", comments="")


def nothing(*_):
    pass
