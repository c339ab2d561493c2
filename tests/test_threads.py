"""Threads that share a model get the answers that one thread does."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import numpy as np
import pytest
import samples

import plansight as ps

STORED = Path(__file__).parent / "domains" / "stored"
TEA = ["(boil)", "(wash urn)", "(pour mug)", "(wash mug)", "(wash jug)"]


def followed(model, frames, **options):
    tracker = ps.Tracker(model, **options)
    return [tracker.update(frame).to_dict() for frame in frames]


def on_any(model, plan, number):
    """Jobs whose options differ with `number`, so that they contend for the caches that keep only the latest."""
    rng = Random(number)
    frames = [{atom: rng.random() for atom in model.atoms[number : number + 3]} for _ in range(6)]
    return frames, [
        lambda: (model.graph().n_transitions, model.graph().optimal_cost, model.mutex_groups),
        lambda: ps.validate(model, plan[number:]),
        lambda: ps.align(model, frames),
        lambda: ps.align(model, frames, method=("viterbi", "posterior", "greedy")[number], stay=0.5),
        lambda: ps.align(model, plan[: number + 1]),
    ]


def on_pddl(model, number):
    plan = ["(flip fuse)", "(flip porch)", "(surge)"]
    frames, jobs = on_any(model, plan, number)
    goals = ["(blown porch)", "(and (shut fuse) (dark))", "(live fuse)", "(shut porch)"][number : number + 2]
    return [
        *jobs,
        lambda: ps.align(model, frames, method="beam"),
        lambda: ps.recognize(model, plan[:2], goals=goals),
        lambda: ps.recognize(model, plan[:2], goals=goals, method="relaxed-plans"),
        lambda: ps.recognize(model, frames, goals=goals, agent="switching"),
        lambda: ps.sample(model, 2, goals=goals, seed=number),
        lambda: ps.plan(model, goals[0]),
        lambda: ps.fit(model, [plan], goals=goals),
        lambda: followed(model, frames, goals=goals),
        lambda: ps.render(model, number, seed=number, pixels=48 + number).tobytes(),
    ]


def on_hddl(model, number):
    frames, jobs = on_any(model, TEA, number)
    weights = {"all": 1 + number}
    return [
        *jobs,
        lambda: ps.recognize(model, TEA[:3], weights=weights, missed=0.1 * number),
        lambda: ps.recognize(model, frames),
        lambda: ps.sample(model, 2, seed=number, weights=weights),
        lambda: ps.fit(model, [TEA]),
        lambda: followed(model, TEA[: number + 1]),
        lambda: ps.parse(model, [{action: 0.8} for action in TEA], weights=weights),
        lambda: dict(ps.compile(model, weights=weights).weights),
    ]


def on_grammar(model, number):
    labels = np.roll(model.terminals, number).tolist()
    scores = np.random.default_rng(number).dirichlet(np.ones(len(labels)), 12)
    return [
        lambda: ps.parse(model, scores, labels=labels),
        lambda: ps.parse(model, scores, labels=labels, method="viterbi", durations={labels[0]: 2 + number}),
        lambda: ps.parse(model, scores, labels=labels, ongoing=True),
        lambda: ps.recognize(model, labels[:1], observed="gaps"),
        lambda: ps.sample(model, 2, seed=number),
        lambda: ps.validate(model, labels),
    ]


def on_vision(shared, number):
    model, recogniser = shared
    pictures = sorted((STORED / "dataset-1/test/trace-0000").iterdir())[number:]
    return [lambda: ps.align(model, pictures, vision=recogniser), lambda: recogniser(pictures).tolist()]


def on_nothing(_, number):
    texts = (samples.PDDL, samples.HDDL, samples.GRAMMAR)[number].split(samples.BETWEEN)
    return [lambda: list(ps.compile(*texts).actions)]


def answer(job):
    found = job()
    return found.to_dict() if hasattr(found, "to_dict") else found


@pytest.mark.filterwarnings("ignore::plansight.PlansightWarning")
@pytest.mark.parametrize(
    ("make", "jobs_on"),
    [
        (lambda: ps.compile(*samples.PDDL.split(samples.BETWEEN)), on_pddl),
        (lambda: ps.compile(*samples.ORDERED.split(samples.BETWEEN)), on_hddl),
        (lambda: ps.compile(samples.GRAMMAR), on_grammar),
        (lambda: ps.compile(samples.REGULAR), on_grammar),
        (lambda: (ps.load(STORED / "dataset-1/model.npz"), ps.Recogniser(STORED / "vision-1.onnx")), on_vision),
        (lambda: None, on_nothing),
    ],
    ids=["pddl", "hddl", "grammar", "regular", "vision", "compiling"],
)
def test_every_verb(make, jobs_on):
    def jobs(model):
        return [job for number in range(3) for job in jobs_on(model, number)]

    expected, interval = list(map(answer, jobs(make()))), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for seed in range(2):  # Each on a model that has built nothing yet.
            shared, order = jobs(make()), Random(seed).sample(range(len(expected)), len(expected))
            with ThreadPoolExecutor(6) as pool:
                assert list(pool.map(answer, [shared[at] for at in order])) == [expected[at] for at in order]
    finally:
        sys.setswitchinterval(interval)
