"""The belief over states and goals, advanced one observation at a time.

Each function is linear in the mass, and with `back` applies its transpose. So the same code filters and smooths.
"""

from typing import NamedTuple

import numpy as np

from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.goals.seeker import Mass, Seeker
from plansight.support.arrays import Floats, Ints

TOLERANCE = 1e-6  # The sum over missed actions stops when what is left could add this share of the least likelihood.


class Belief(NamedTuple):
    """Layer k of `values` is to be scaled by exp(logs[k]), so a goal may fall any way behind and still come back."""

    states: Ints
    values: Floats
    logs: Floats
    log_likelihood: float  # Of all that has been seen.

    @property
    def shares(self) -> Floats:
        """By which each layer of `values` is multiplied to make probabilities."""
        return np.exp(self.logs - self.log_likelihood)


class Lapses(NamedTuple):
    """The rates at which a log misses an action, has a wrong entry, and shows the same action again.

    Half of the wrong entries stand for another action, and half for none.
    """

    missed: float = 0.0
    wrong: float = 0.0
    repeated: float = 0.0

    def weights(self, row: Floats, again: float) -> tuple[float, float]:
        """The factor of `row` if the entry stands for a new action, and the likelihood of its standing for none."""
        fresh = (1 - self.repeated) * (1 - self.wrong / 2)
        idle = (1 - self.repeated) * self.wrong / 2
        return fresh * (1 - self.missed), self.repeated * again + (idle and idle * max(row.sum(), 1) / max(len(row), 1))


def begin(seeker: Seeker) -> Belief:
    return scaled(seeker, seeker.settle(seeker.first()), np.zeros(len(seeker.shares)))


def see_frame(
    seeker: Seeker, belief: Belief, scores: Floats, timing: Timing, moving: bool = True, back: bool = False
) -> Belief:
    """`scores` has the evidence on each state. The first frame of a sequence is not `moving`."""
    stay = timing.stay if moving else 1
    with seeker.lock:
        return Belief(*seeker.flow.frame(belief, scores, stay, timing.skip, timing.weight, back))


def see_action(
    seeker: Seeker, belief: Belief, row: Floats, lapses: Lapses, again: float = 0.0, back: bool = False
) -> Belief:
    """`row` has each action's likelihood, misreadings included, and `again` that of the last action's being shown."""
    tolerance = TOLERANCE * max(row.min(initial=1), 1e-8) if lapses.missed else 0
    moving, staying = lapses.weights(row, again)
    with seeker.lock:
        return Belief(*seeker.flow.entry(belief, row, moving, staying, lapses.missed, tolerance, seeker.pruner, back))


def joined(seeker: Seeker, past: Belief, future: Belief) -> tuple[Mass, Belief]:
    """The probabilities given both; and the future on the states that these leave worth following further back.

    Its `log_likelihood` is then that of both.
    """
    with seeker.lock:
        states, joint, values, total = seeker.flow.joined(past, future)
    return (states, joint), Belief(states, values, future.logs, total)


def by_goal(seeker: Seeker, belief: Belief) -> Floats:
    return belief.shares if seeker.independent else seeker.by_goal(belief[:2])


def next_actions(seeker: Seeker, belief: Belief) -> Floats:
    """The probability of each of the model's actions."""
    with seeker.lock:
        return seeker.flow.spending(belief, seeker.graph.model.n_actions)


def scaled(seeker: Seeker, mass: Mass, logs: Floats) -> Belief:
    with seeker.lock:
        return Belief(*seeker.flow.scaled(*mass, logs))
