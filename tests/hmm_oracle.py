"""Random graphs as PDDL, and their alignment by dense matrices and by brute force."""

from itertools import pairwise, product

import numpy as np

import plansight as ps

DOMAIN = """(define (domain walk) (:predicates (at ?n) (edge ?a ?b))
  (:action go :parameters (?a ?b) :precondition (and (at ?a) (edge ?a ?b)) :effect (and (not (at ?a)) (at ?b))))"""


def model_of(size, edges):
    facts = " ".join(f"(edge n{a} n{b})" for a, b in edges)
    objects = " ".join(f"n{n}" for n in range(size))
    return ps.compile(
        DOMAIN, f"(define (problem p) (:domain walk) (:objects {objects}) (:init (at n0) {facts}) (:goal (at n0)))"
    )


def random_model(rng, size, extra=2.0):
    """Every node is reachable. There are self-loops, and often dead ends."""
    edges = [(rng.integers(node), node) for node in range(1, size)]
    return model_of(size, edges + rng.integers(size, size=(int(extra * size), 2)).tolist())


def walker(graph):
    moves = (graph.to_scipy().toarray() > 0) & ~np.eye(graph.n_states, dtype=bool)
    moves = moves + np.diag(~moves.any(axis=1))
    return moves / moves.sum(axis=1, keepdims=True)


def matrices(graph, stay, skip):
    """T, and the probability of the best single route between each two states."""
    P, identity = walker(graph), np.eye(graph.n_states)
    summed = stay * identity + (1 - stay) * ((1 - skip) * P + skip * P @ P)
    two = (P[:, :, None] * P[None]).max(axis=1)
    return summed, np.maximum.reduce([stay * identity, (1 - stay) * (1 - skip) * P, (1 - stay) * skip * two])


def all_paths(first, matrix, emissions):
    """Every path, and its probability."""
    paths = np.array(list(product(range(len(first)), repeat=len(emissions))))
    chances = first[paths[:, 0]] * emissions[np.arange(len(emissions)), paths].prod(axis=1)
    for before, after in pairwise(paths.T):
        chances = chances * matrix[before, after]
    return paths, chances


def dense_hmm(matrix):
    from hmmlearn.base import BaseHMM

    class Given(BaseHMM):
        def _compute_log_likelihood(self, X):
            return np.log(X)

    hmm = Given(len(matrix))
    hmm.startprob_, hmm.transmat_ = np.full(len(matrix), 1 / len(matrix)), matrix
    return hmm
