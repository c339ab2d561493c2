"""Viterbi beside hmmlearn, kaldi-decoder and sparse NumPy: python benchmarks/alignment.py.

Every tool is given the same probabilities, with its graph built beforehand, and must return the same path.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

from functools import partial

import numpy as np
import simulate
from harness import header, interleaved_seconds, ms, row
from peers.hmm import hmmlearn_decoder, kaldi_decoder, numpy_decoder, random_walker

import plansight as ps
from plansight.runtime.threads import map_on_threads

FRAMES, ROUNDS = 200, 9


def noisy_walks(graph, count, frames, seed):
    rng = np.random.default_rng(seed)
    return np.array([simulate.classifier(graph, simulate.walk(graph, frames, rng), rng) for _ in range(count)])


def peers():
    model = ps.compile("grid-3x4")
    batch, matrix = noisy_walks(model.graph(), 64, FRAMES, 0), random_walker(model.graph())
    one, path = batch[0], ps.align(model, batch[0], stay=0).indices
    works = {"textbook": (lambda: ps.align(model, one, stay=0, skip=0).indices, 40)}
    others = {"hmmlearn": hmmlearn_decoder, "kaldi-decoder": kaldi_decoder, "sparse NumPy": numpy_decoder}
    for (name, make), repeats in zip(others.items(), (1, 3, 9), strict=True):
        decode = make(matrix)
        theirs = decode(one)
        assert (theirs == path[-len(theirs) :]).mean() > 0.98, name
        works[name] = partial(decode, one), repeats
    for jobs in 1, 2:
        works[jobs] = lambda jobs=jobs: [t.indices for t in ps.align(model, batch, stay=0, jobs=jobs)], 5
    works["default"] = lambda: ps.align(model, one).indices, 15
    square = np.ones((700, 700), np.float32)  # Virtual cores may share a real one, and then nothing doubles.
    for jobs in 1, 2:
        works["products", jobs] = partial(map_on_threads, partial(np.matmul, square), [square] * 8, jobs), 3
    seconds = interleaved_seconds(works, ROUNDS)

    ours, fitted = seconds["textbook"], seconds["default"]
    header(f"Viterbi, {FRAMES} frames on 2,016 states", "", "ms a sequence", "Plansight is faster by")
    row("Plansight", ms(ours), "")
    for name in others:
        row(name, ms(seconds[name]), f"{seconds[name] / ours:,.1f}×")
    for jobs in 1, 2:
        each = seconds[jobs] / len(batch)
        row(f"Plansight, batch of 64, jobs={jobs}", ms(each), f"{seconds['sparse NumPy'] / each:.1f}× sparse NumPy")
    row("Plansight, default options", ms(fitted), f"costs {fitted / ours:.1f}× the textbook model")
    gains = seconds[1] / seconds[2], seconds["products", 1] / seconds["products", 2]
    print("\nA second thread gains {:.2f}× on the batch, and {:.2f}× on products of matrices.".format(*gains))


if __name__ == "__main__":
    peers()
