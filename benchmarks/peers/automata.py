"""Viterbi on a grammar's automaton, with a NumPy step for each frame."""

from itertools import pairwise

import numpy as np


def tables(model, names):
    """The automaton is Plansight's, and making it is not timed."""
    from plansight.compiler.sentences import automaton
    from plansight.compiler.sentences.rules import Rules

    made = automaton.exact(Rules.of(model), True, False)
    arcs = np.full((len(made.finals), len(made.labels)), -np.inf)
    arcs[np.repeat(np.arange(len(arcs)), np.diff(made.offsets)), made.nodes] = made.weights
    np.fill_diagonal(moves := arcs[made.afters], 0)
    columns = np.array([names.index(model.terminals[label]) for label in made.labels])
    return {"moves": moves, "firsts": arcs[0], "lasts": made.finals[made.afters], "columns": columns}


def numpy_decoder(moves, firsts, lasts, columns):
    """It returns each frame's column."""
    targets, sources = np.nonzero(np.isfinite(moves.T))
    weights, starts = moves[sources, targets], np.searchsorted(targets, np.arange(len(moves)))

    def decode(scores):
        rows = np.log(np.maximum(scores, 1e-12), dtype=float)[:, columns]
        rows[0] += firsts
        for before, now in pairwise(rows):
            now += np.maximum.reduceat(before[sources] + weights, starts)
        path = [(rows[-1] + lasts).argmax()]
        for before in rows[-2::-1]:
            path.append((before + moves[:, path[-1]]).argmax())
        return columns[path[::-1]]

    return decode


def parse():
    return numpy_decoder(**np.load("automaton.npz"))(np.load("seen.npy"))
