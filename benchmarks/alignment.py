"""Viterbi beside hmmlearn, kaldi-decoder and sparse NumPy: python benchmarks/alignment.py [peers] [doors].

Every tool is given the same probabilities, with its graph built beforehand, and must return the same path.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import simulate
from harness import header, interleaved_seconds, median_seconds, ms, row

import plansight as ps

FRAMES, ROUNDS = 200, 9


def random_walker(graph):
    """P, from the graph's adjacency alone."""
    matrix = graph.to_scipy()
    matrix.setdiag(0)
    matrix.eliminate_zeros()
    degrees = np.diff(matrix.indptr)
    matrix.data = np.repeat(1 / degrees, degrees)
    return matrix


def hmmlearn_decoder(matrix):
    from hmmlearn.base import BaseHMM

    class Given(BaseHMM):
        def _compute_log_likelihood(self, X):
            return np.log(X)

    hmm = Given(matrix.shape[0])
    hmm.startprob_, hmm.transmat_ = np.full(matrix.shape[0], 1 / matrix.shape[0]), matrix.toarray()
    return lambda probabilities: hmm.decode(probabilities)[1]


def kaldi_decoder(matrix):
    import kaldifst
    from kaldi_decoder import DecodableCtc, FasterDecoder, FasterDecoderOptions

    size, edges = matrix.shape[0], matrix.tocoo()
    fst = kaldifst.StdVectorFst()
    for _ in range(size + 1):
        fst.add_state()
    fst.start = size
    for state in range(size):
        fst.set_final(state, 0.0)
        fst.add_arc(size, kaldifst.StdArc(state + 1, state + 1, 0.0, state))
    for source, target, chance in zip(edges.row.tolist(), edges.col.tolist(), edges.data.tolist(), strict=True):
        fst.add_arc(source, kaldifst.StdArc(target + 1, target + 1, -np.log(chance), target))
    decoder = FasterDecoder(fst, FasterDecoderOptions(beam=1e9, max_active=2**31 - 1))

    def decode(probabilities, fst=fst):  # The decoder keeps neither the graph nor the scores alive.
        scores = np.log(probabilities)
        decoder.decode(DecodableCtc(scores))
        return np.array(kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])[2]) - 1

    return decode


def numpy_decoder(matrix):
    """The forward pass alone, which leaves it less to do than the others: it returns only the last state."""
    into = matrix.T.tocsr()
    sources, starts, weights = into.indices.astype(np.intp), into.indptr[:-1], np.log(into.data).astype(np.float32)

    def decode(probabilities):
        scores = np.log(probabilities)
        best = scores[0]
        for frame in scores[1:]:
            best = np.maximum.reduceat(best[sources] + weights, starts) + frame
        return best.argmax(keepdims=True)

    return decode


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


def doors():
    """Default options, with every key of the result read, through Python and through the command line."""
    header("Whole alignments", "input", "states", "frames", "textbook path, ms", "default path", "all keys", "command")
    rng = np.random.default_rng(1)
    cases = [("blocks", {}, 50, ".npy"), ("hanoi", {}, 3000, ".npy"), ("blocks", {}, 3000, ".jsonl")]
    cases += [("blocks", {}, 3000, ".csv"), ("blocks", {"blocks": 7}, 300, ".jsonl")]
    for name, params, frames, suffix in cases:
        model = ps.compile(name, params=params)
        states = simulate.film(simulate.walk(model.graph(), frames, rng), rng, dwell=5)[0][:frames]
        with tempfile.TemporaryDirectory() as folder:
            model.save(compiled := Path(folder, "model.npz"))
            write(file := Path(folder, "observed" + suffix), model, states, rng)
            command = [sys.executable, "-m", "plansight", "align", compiled, "--obs", file, "--json"]
            works = [
                lambda model=model, file=file: ps.align(model, file, stay=0).indices,
                lambda model=model, file=file: ps.align(model, file).indices,
                lambda model=model, file=file: ps.align(model, file).to_dict(),
                lambda command=command: subprocess.run(command, check=True, capture_output=True),
            ]
            row(suffix, f"{model.graph().n_states:,}", f"{frames:,}", *(ms(median_seconds(work, 3)) for work in works))


def write(file, model, states, rng):
    if file.suffix == ".npy":
        return np.save(file, simulate.classifier(model.graph(), states, rng))
    values, names = simulate.detectors(simulate.truth_table(model.graph()), states, rng).round(4), list(model.atoms)
    if file.suffix == ".csv":
        return np.savetxt(file, values, "%.4f", ",", header=",".join(names), comments="")
    file.write_text("".join(json.dumps(dict(zip(names, frame, strict=True))) + "\n" for frame in values.tolist()))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["peers", "doors"]:
        {"peers": peers, "doors": doors}[part]()
