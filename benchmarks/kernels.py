"""How far each kernel is from the machine's limits, on one thread: python benchmarks/kernels.py.

A kernel is credited only with the arithmetic of its recurrence, and with the bytes that it must read and write. The
limits are measured here too: a product of matrices, and a pass over an array that is far larger than the caches.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
from contextlib import chdir
from functools import partial
from itertools import islice

import inputs
import numpy as np
import orchard
from harness import header, interleaved_seconds, row

import plansight as ps
from plansight.compiler import bits
from plansight.compiler.tasks._progression import Progression
from plansight.runtime.alignment.beam import Beam
from plansight.runtime.alignment.sights import sights
from plansight.runtime.alignment.trellis import Task, Trellis
from plansight.runtime.behaviour.chain import Timing, random_walker
from plansight.runtime.behaviour.costs import costs_to_go
from plansight.runtime.behaviour.walks import wander
from plansight.runtime.evidence.atoms import AtomEvidence
from plansight.runtime.evidence.states import StateEvidence
from plansight.runtime.goals.agent import Agent
from plansight.runtime.goals.candidates import atom_goals, read_goals
from plansight.runtime.goals.filtering import begin, see_frame
from plansight.runtime.goals.layers import lay_out
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.seeker import Seeker
from plansight.runtime.parsing._bounds import Bounds
from plansight.runtime.plans.estimates import estimates_of
from plansight.runtime.plans.filtering import Filter
from plansight.runtime.plans.observers import Glimpse

FRAMES, LOG, EXP = 200, 14, 18  # The operations in our logarithm and exponential, in float32. Float64 counts double.
rng = np.random.default_rng(0)


def compiled(*sizes):
    return ps.compile(orchard.domain(), orchard.problem(*sizes))


def dense():
    """Name, work, its unit, how many of them, and the operations and bytes for each."""
    graph = compiled(7, 3).graph()
    chain, n = random_walker(graph), graph.n_states
    degree, cells, values = len(chain.targets) / n, FRAMES * n, rng.random((8, FRAMES, n), np.float32)
    tasks = [Task(StateEvidence(part, n, None, False, None), Timing()) for part in values]
    step, moved = 2 * degree + LOG + 4, 8 * degree
    yield "Viterbi", lambda: Trellis(chain, tasks[:1], np.float32).run(), "scores", cells, step, moved + 8
    yield "Viterbi, 8 lanes", lambda: Trellis(chain, tasks, np.float32).run(), "scores", 8 * cells, step, moved / 8 + 8
    summing = partial(Trellis, chain, tasks[:1], np.float64, summing=True, linear=True, rolling=True)
    yield "forward sums", lambda: summing().run(), "scores", cells, 2 * (step - LOG), 1.5 * moved + 12
    out = np.empty((FRAMES, n), np.float32)
    yield "evidence per state", lambda: tasks[0].evidence.score(0, out), "scores", cells, LOG + 3, 8
    columns = np.arange(graph.model.n_atoms, dtype=np.int32)
    atoms = AtomEvidence(rng.random((FRAMES, len(columns))), graph, columns, [], None)
    yield "evidence per atom", lambda: atoms.score(0, out), "scores", cells, len(columns), 4 + len(columns) / 8
    seeker = Seeker(lay_out(graph, atom_goals(graph.model, range(1, 9))), Agent(), np.ones(8), None)
    flow = partial(see_frame, seeker, begin(seeker), np.zeros(n), Timing(0.5))
    yield "goal flow", flow, "edges", 8 * graph.n_transitions, 4 + (12 + EXP / 4) / degree, 9 + 16 / degree
    a, b = rng.normal(size=(2, 2000, 2)).cumsum(axis=1)
    yield "DTW", lambda: ps.dtw(a, b).distance, "cells", 2000**2, 8, 0
    frames, tables = (parser := parsing()).frames, parser._tables(True)
    arcs, sums = 3000 * len(tables.nodes), 2 * (LOG + EXP) * len(tables.labels) / len(tables.nodes)
    size = 8 * (len(tables.labels) + len(tables.finals)) / len(tables.nodes)
    yield "bounds on sentences", partial(Bounds(frames, tables, True).fill, True), "arcs", arcs, 4 + sums, size
    yield "prefix scores", partial(frames.parsing, list(range(48)) * 4), "cells", 192 * 3000, 2 * (LOG + EXP + 8), 24


def parsing():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        inputs.activity(3000)
        return ps.parse("recipes.pcfg", np.load("seen.npy"), labels="labels.txt")._parser


def searches():
    """They follow pointers and branch, so they are credited only with the bytes that they must touch."""
    ground = compiled(100, 100, 20)
    size = sum(part.nbytes for part in (*ground.tables, ground.actions.rows) if isinstance(part, np.ndarray))
    yield "grounding", lambda: compiled(100, 100, 20), "actions", ground.n_actions, 0, size / ground.n_actions
    graph = compiled(8, 5).graph()
    edges, goals = graph.n_transitions, np.arange(graph.n_states) == 7
    yield "listing", lambda: compiled(8, 5).graph(), "edges", edges, 0, 16 + 12 * graph.n_states / edges
    yield "costs to go", lambda: costs_to_go(graph, goals), "edges", edges, 0, 12 + 12 * graph.n_states / edges
    model = compiled(12, 15, 2)
    states = np.array([state for _, state in islice(wander(model, model.packed_initial_state, rng), FRAMES)])
    values = (bits.unpack(states, model.n_atoms) + rng.normal(0, 0.3, (FRAMES, model.n_atoms))).clip(0.05, 0.95)
    seen = list(sights(model, AtomEvidence(values, None, np.arange(model.n_atoms, dtype=np.int32), [], None)))

    def follow():
        beam = Beam(model, states[:1])
        return sum(len(beam.see(sight, Timing(0.1)).states) * beam.expander.branching for sight in seen)

    yield "beam", follow, "successors", follow(), 0, states[0].nbytes
    relaxed = Relaxation(read_goals(compiled(20, 100, 3), orchard.goals(20, 100)))
    literals = len(relaxed.tables.changes) + len(relaxed.tables.condition_items)
    yield "relaxed plans", partial(relaxed.explore, relaxed.start), "literals", literals, 0, 12
    tasks = ps.compile(orchard.domain(True), orchard.problem(8, 4, 1, 2))
    done = [np.arange(tasks.n_actions) == tasks.actions.index(action) for action in orchard.work(8, 2)]

    def chart():
        follower = Filter(estimates_of(tasks), Progression(tasks), 1, 0.1, 80_000)
        for action in done:
            follower.see(Glimpse(1e-4, 0.1, np.where(action, 0.9, 3e-4)))
        return follower.chart.work

    yield "Earley chart", chart, "moves", chart(), 0, 92
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        inputs.hall(30)
        planner = ps.Planner("map.yaml", 0.3)
    grow = partial(planner._grow, *planner._to_cells(np.ones(2)))
    yield "RRT*", grow, "nodes", len(grow()), 0, 48 + 5 * 300 * 600 / len(grow())


if __name__ == "__main__":
    square, large = rng.random((1500, 1500), np.float32), np.ones(2**27, np.float32)
    kernels = [*dense(), *searches()]
    works = {"vector": (lambda: square @ square, 2), "memory": (large.max, 2)}
    seconds = interleaved_seconds(works | {name: (work, 3) for name, work, *_ in kernels}, 3)
    operations, bandwidth = 2 * len(square) ** 3 / seconds["vector"], large.nbytes / seconds["memory"]
    title = f"Kernels, where the limits are {operations / 1e9:.0f} GFLOP/s and {bandwidth / 1e9:.0f} GB/s"
    header(title, "kernel", "millions a second", "% of vector throughput", "% of memory bandwidth")
    for name, _, unit, count, each, size in kernels:
        rate = count / seconds[name]
        shares = (100 * rate * each / operations, 100 * rate * size / bandwidth)
        row(
            name,
            f"{rate / 1e6:,.{(rate < 1e8) + (rate < 1e6)}f} {unit}",
            *(f"{s:.{int(s < 10)}f}" if s else "" for s in shares),
        )
