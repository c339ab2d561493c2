"""Small sums that several jobs need. Libraries have most, but take longer to import than a command takes to run."""

import math
import random
from collections.abc import Sequence

import numpy as np

from plansight.support.arrays import Array, Flags, Floats

ROUNDS = 500  # Of expectation–maximisation.
PSEUDO_COUNT = 0.5  # Traces' worth of belief in each intent, so that none that was not seen is ruled out.


def log(values: Array) -> Floats:
    """With no warning for zero."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(values)
    return logs


def softmax(scores: Floats) -> Floats:
    """Probabilities from their logarithms, along the last axis."""
    shares: Floats = np.exp(scores - scores.max(axis=-1, keepdims=True))
    shares /= shares.sum(axis=-1, keepdims=True)
    return shares


def sigmoid(logits: Array) -> Floats:
    with np.errstate(over="ignore"):
        probabilities: Floats = 1 / (1 + np.exp(-logits.astype(np.float64)))
    return probabilities


def quantiles(values: Array, shares: Sequence[float]) -> list[float]:
    """As `numpy.quantile`, which imports `numpy.ma`."""
    found: list[float] = np.interp(
        np.multiply(shares, len(values) - 1), np.arange(len(values)), np.sort(values)
    ).tolist()
    return found


def scatter(*shape: int) -> Floats:
    """Numbers that are uniform from 0 to 1, and the same each time, without `numpy.random`."""
    words = np.frombuffer(random.Random(0).randbytes(4 * math.prod(shape)), "<u4")
    return np.asarray(words.reshape(shape) / 2**32)


def runs(flags: Flags) -> Array:
    """A row for each run of true flags: its start, and its end, which is excluded."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def mixture_weights(likelihoods: Floats) -> Floats:
    """The prior over intents that makes some traces likeliest, from their likelihoods (traces, intents)."""
    prior: Floats = np.ones(likelihoods.shape[1])
    for _ in range(ROUNDS):
        joint = likelihoods * prior
        prior = (joint / joint.sum(axis=1, keepdims=True)).sum(axis=0) + PSEUDO_COUNT
    return prior / float(prior.sum())
