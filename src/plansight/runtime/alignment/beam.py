"""A beam over states that are too many to list, advanced a frame at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plansight.compiler.model import Model
from plansight.runtime.alignment._beam import Expander
from plansight.runtime.alignment.guessing import Guesser
from plansight.runtime.alignment.trellis import unexplained
from plansight.runtime.behaviour.chain import Timing
from plansight.support.arrays import Floats, Ints, Words

SUCCESSORS, NARROWEST, WIDEST = 4000, 48, 512  # By default, about so many successors are scored for each frame.
AXIOMS, BAREST = 200_000, 8  # And no more axioms are tested, unless the beam would be narrower than this.
DEPTH = 30.0  # Nats below the best state at which one is dropped.
JUMP = 8.0  # What it costs to leave a state that the readings have refuted for one that no action leads to.
LOWEST = -1e9  # Stands for the logarithm of zero, which the kernel could not take off again.


class Sight(NamedTuple):
    """One frame. A state's log-probability is `base` plus the `gains` of its true atoms, by their bits in a world.

    `hints` has each atom's own log-odds. `ahead` is like `gains`, for what later frames say, and only guides pruning.
    """

    base: float
    gains: Floats
    hints: Floats
    ahead: Floats | None = None


class Layer(NamedTuple):
    """The states that are kept for a frame, and how those of the frame before lead to them."""

    timing: Timing
    states: Words
    best: Floats  # The best path's score, less the highest.
    mass: Floats  # The probability given the frames so far.
    likelihoods: Floats  # Up to a factor.
    routes: Ints  # The best path's state before, and its two operators or STAYED or JUMPED.
    same: Ints  # Each state before, here; negative if it is gone.
    firsts: Floats  # Rows of source, target and probability, for the first action and for a second.
    seconds: Floats
    size: int  # Counting those that are not kept, but that a second action passed through.

    @property
    def n_bytes(self) -> int:
        return self.states.nbytes + 40 * len(self.states) + self.firsts.nbytes + self.seconds.nbytes + 1500


class Beam:
    """`seeds` are the states that the first frame may be in, all equally likely.

    If `complete`, every state is kept. Otherwise the beam may jump to the state that the recent readings
    point to, and so recovers from bad frames, a wrong start, or what the domain forbids.
    """

    def __init__(self, model: Model, seeds: Words, width: int | None = None, complete: bool = False) -> None:
        self.model, self.seeds, self.width, self.complete = model, seeds, width, complete
        self.expander, self.guesser = Expander(model.successors), Guesser(model)
        self.layer: Layer | None = None
        self.n_frames, self.log_likelihood, self.log_best = 0, 0.0, 0.0

    def see(self, sight: Sight, timing: Timing) -> Layer:
        before, jumps = self.layer, self.seeds[:0]
        if before is None:
            size = len(self.seeds)
            start = self.seeds, np.full(size, -math.log(size)), np.full(size, 1 / size)
        else:
            start = before.states, before.best, before.mass
            if not self.complete:
                jumps = self.guesser.challenge(before.states[before.best.argmax()], sight.hints)
        gains = timing.weight * sight.gains
        ahead = 0 * gains if sight.ahead is None else timing.weight * sight.ahead
        rates = (1.0, 0.0) if before is None else timing[:2]
        limits = (2**30, math.inf) if self.complete else (self._width(), DEPTH)
        states, best, mass, evidence, *rest = self.expander.advance(
            *start, gains, ahead, *rates, jumps, math.exp(-JUMP), *limits
        )
        evidence += timing.weight * sight.base
        if not len(best) or (peak := float((best := best + evidence).max())) < timing.weight * LOWEST / 2:
            raise unexplained(self.n_frames)
        # The mass of a state is at least its best path's, which keeps it from underflowing where it matters.
        with np.errstate(divide="ignore"):
            logs = np.maximum(np.log(mass) + evidence, best + self.log_best - self.log_likelihood)
        total = float(logs.max() + np.log(np.exp(logs - logs.max()).sum()))
        self.n_frames += 1
        self.log_likelihood += total
        self.log_best += peak
        self.layer = Layer(timing, states, best - peak, np.exp(logs - total), np.exp(evidence - evidence.max()), *rest)
        return self.layer

    def _width(self) -> int:
        usual = min(WIDEST, max(NARROWEST, SUCCESSORS / max(1, self.expander.branching)))
        return self.width or int(max(BAREST, min(usual, AXIOMS / max(1, len(self.model.tables.axiom_heads)))))


def smoothed(layers: Sequence[Layer]) -> list[Floats]:
    """Each state's probability in each layer, given the frames up to the last layer."""
    found, future = [], np.ones(len(layers[-1].states))
    for layer in reversed(layers):
        product = layer.mass * future
        found.append(product / product.sum() if product.any() else layer.mass)
        here = np.zeros(layer.size + 1)  # The last is for the states that are gone.
        here[: len(future)] = future * layer.likelihoods
        here /= here.max() or 1
        stay, skip, _ = layer.timing
        onward = (1 - skip) * here[:-1] + skip * _gathered(layer.seconds, here, layer.size)
        future = stay * here[np.maximum(layer.same, -1)] + (1 - stay) * _gathered(layer.firsts, onward, len(layer.same))
    return found[::-1]


def _gathered(edges: Floats, values: Floats, size: int) -> Floats:
    sources, targets = edges[:, :2].T.astype(np.intp)
    return np.bincount(sources, edges[:, 2] * values[targets], size).astype(float)
