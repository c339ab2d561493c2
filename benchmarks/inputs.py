"""The files that doors.py times each job on. Each function writes into the working folder."""

import json
from itertools import islice
from pathlib import Path

import numpy as np
import porter
import scipy.sparse
import simulate
from peers import automata, hmm
from PIL import Image

import plansight as ps
from plansight.api import demo
from plansight.compiler import bits
from plansight.runtime.behaviour.walks import wander

rng = np.random.default_rng(2027)


def write(name, lines):
    Path(name).write_text("".join(f"{line}\n" for line in lines))


def pddl(*sizes):
    write("domain.pddl", [porter.domain(len(sizes) == 4)])
    write("problem.pddl", [porter.problem(*sizes)])


def compiled(*sizes, listed=False):
    pddl(*sizes)
    model = ps.compile("domain.pddl", "problem.pddl")
    if listed:
        scipy.sparse.save_npz("walker.npz", hmm.random_walker(model.graph()), compressed=False)
    model.save("model.npz")
    return model


def plan(steps):
    pddl(10, 20, 3)
    write("plan.txt", [f"(roll c0 r{n % 10} r{(n + 1) % 10})" for n in range(steps)])


def filmed(graph, frames):
    return simulate.film(simulate.walk(graph, frames, rng), rng, dwell=5)[0][:frames]


def per_state(rooms, parcels, frames):
    graph = compiled(rooms, parcels, listed=True).graph()
    np.save("seen.npy", simulate.classifier(graph, filmed(graph, frames), rng))


def per_atom(rooms, parcels, frames):
    graph = compiled(rooms, parcels, listed=True).graph()
    truth, names = bits.unpack(graph.states, graph.model.n_atoms), list(graph.model.atoms)
    np.savez("truth.npz", truth=truth, names=names)
    readings(names, simulate.detectors(truth, filmed(graph, frames), rng))
    goals(rooms, parcels)


def readings(names, values):
    write("seen.jsonl", (json.dumps(dict(zip(names, frame, strict=True))) for frame in values.round(4).tolist()))
    np.savetxt("seen.csv", values, "%.4f", ",", header=",".join(names), comments="")


def unlisted(frames):
    model = compiled(12, 15, 2)
    states = [state for _, state in islice(wander(model, model.packed_initial_state, rng), 500, 500 + frames)]
    truth = bits.unpack(np.array(states), model.n_atoms)
    readings(list(model.atoms), simulate.detectors(truth, np.arange(frames), rng, signal=3.5))


def goals(rooms, parcels):
    """The first is the one that `porter.deliveries` achieves."""
    shifts = range(3, 3 + min(10, rooms))
    write("goals.txt", (" ".join(f"(lies p{n} r{(3 * n + by) % rooms})" for n in range(parcels)) for by in shifts))


def log(rooms, parcels, carts):
    compiled(rooms, parcels, carts)
    goals(rooms, parcels)
    write("log.txt", [action for action in porter.deliveries(rooms, parcels) if rng.random() < 0.7])


def errands(rooms, parcels, count):
    compiled(rooms, parcels, 1, count)
    write("log.txt", porter.deliveries(rooms, count)[:-1])


def pictures(frames):
    model = ps.compile(demo.MODEL)
    scipy.sparse.save_npz("walker.npz", hmm.random_walker(model.graph()), compressed=False)
    np.savez("truth.npz", truth=bits.unpack(model.graph().states, model.n_atoms), names=list(model.atoms))
    model.save("model.npz")
    Path("frames").mkdir()
    Path("vision.onnx").write_bytes(demo.VISION.read_bytes())
    for number, picture in enumerate(ps.render(model, filmed(model.graph(), frames), seed=1, **demo.STYLE)):
        picture.save(f"frames/{number:05}.png")


def activity(frames):
    """Twelve recipes of ten steps, each of which may be left out or done again."""
    names = [f"step{number}" for number in range(40)]
    recipes = [rng.choice(names, 10, replace=False).tolist() for _ in range(12)]
    rules = ["S -> " + " | ".join(f"R{recipe}_0 [{1 / 12}]" for recipe in range(12))]
    for recipe, steps in enumerate(recipes):
        for at, step in enumerate(steps):
            onward = f"R{recipe}_{at + 1}" if at < 9 else ""
            rules.append(f"R{recipe}_{at} -> '{step}' {onward} [0.7] | {onward} [0.2] | '{step}' R{recipe}_0 [0.1]")
    write("recipes.pcfg", rules)
    write("labels.txt", names)
    np.savez("automaton.npz", **automata.tables(ps.compile("recipes.pcfg"), names))
    true = np.array([names.index(step) for step in recipes[0]])[np.arange(frames) * 10 // frames]
    logits = simulate.gaussian(true, 40, rng, "drifting") + 2.5 * np.eye(40)[true]
    np.save("seen.npy", simulate.softmax(2.5 * logits).astype(np.float32))


def walk(points):
    """A hall of 40 × 20 m with pillars and 20 places, and laps of it at 5 cm a frame."""
    hall = np.full((400, 800), 254, np.uint8)
    hall[np.ix_(np.arange(400) % 80 < 10, np.arange(800) % 80 < 10)] = 0
    Image.fromarray(hall).save("map.pgm")
    settings = {"image": "map.pgm", "resolution": 0.05, "origin": [0, 0, 0], "negate": 0}
    write("map.yaml", [json.dumps(settings | {"occupied_thresh": 0.65, "free_thresh": 0.196})])
    places = {f"place{n}": [2 + 4 * (n // 2), 2 + 16 * (n % 2)] for n in range(20)}
    write("scene.json", [json.dumps({"map": "map.yaml", "places": places})])
    angles = np.arange(points) * 0.05 / 12
    track = np.c_[np.arange(points) / 25, 20 + 16 * np.cos(angles), 10 + 7 * np.sin(angles)]
    np.savetxt(
        "track.csv", track + rng.normal(0, 0.01, track.shape) * [0, 1, 1], "%.3f", ",", header="t,x,y", comments=""
    )


def depth(frames):
    """One episode at 640 × 480, played forth and back."""
    ps.dataset("office", out="office", traces=1, pixels=640, seed=7)
    made = sorted(Path("office/test").glob("*/depth/*.png"))
    Path("frames").mkdir()
    for number in range(frames):
        Path(f"frames/{number:05}.png").hardlink_to((made + made[::-1])[number % (2 * len(made))])


def tracks(frames):
    np.save("tracks.npy", rng.normal(size=(2, frames, 2)).cumsum(axis=1))


def nothing(*_):
    pass
