"""The belief over states and goals, advanced one observation at a time.

Each function is linear in the mass, and with `back` applies its transpose. So the same code filters and smooths.
"""

import math
from typing import NamedTuple

import numpy as np

from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.goals.seeker import Mass, Seeker, by_layer
from plansight.support.arrays import Floats, Ints

TOLERANCE = 1e-6  # The sum over missed actions stops when what is left could add this share of the least likelihood.


class Belief(NamedTuple):
    """Layer k of `values` is to be scaled by exp(logs[k]), so a goal may fall any way behind and still come back."""

    states: Ints
    values: Floats
    logs: Floats
    log_likelihood: float  # Of all that has been seen.

    @property
    def mass(self) -> Mass:
        """Probabilities."""
        return self.states, self.values * np.exp(self.logs - self.log_likelihood)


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
    mass, logs = belief[:2], belief.logs
    if back:
        mass, logs = _weighed(mass, logs, scores, timing.weight)
    if moving and timing.skip:
        one = seeker.step(mass, 1 - timing.stay, None, True, back)
        two = seeker.step(one, 1, None, True, back)
        mass = seeker.mix((timing.stay, mass), (1 - timing.skip, one), (timing.skip, two))
    elif moving:
        mass = seeker.tarry(mass, timing.stay, back)
    if not back:
        mass, logs = _weighed(mass, logs, scores, timing.weight)
    return scaled(seeker, mass, logs)


def see_action(
    seeker: Seeker, belief: Belief, row: Floats, lapses: Lapses, again: float = 0.0, back: bool = False
) -> Belief:
    """`row` has each action's likelihood, misreadings included, and `again` that of the last action's being shown."""
    mass, (moving, staying) = belief[:2], lapses.weights(row, again)
    tolerance = TOLERANCE * max(row.min(initial=1), 1e-8) if lapses.missed else 0
    moved = mass if back else _unseen(seeker, mass, lapses.missed, tolerance, back)
    moved = seeker.step(moved, moving, row, False, back)
    moved = _unseen(seeker, moved, lapses.missed, tolerance, back) if back else moved
    return scaled(seeker, seeker.mix((1, moved), (staying, mass)) if staying else moved, belief.logs)


def next_actions(seeker: Seeker, mass: Mass) -> Floats:
    """The probability of each of the model's actions."""
    return seeker.flow.spending(*seeker.redraw(mass), seeker.graph.model.n_actions)


def scaled(seeker: Seeker, mass: Mass, logs: Floats) -> Belief:
    states, values = mass
    totals = by_layer(values) if seeker.independent else values.sum(keepdims=True)[0]
    if totals.all():
        values, logs = values / totals, logs + np.log(totals)
    else:
        some = np.where(totals > 0, totals, 1)
        values, logs = values / some, np.where(totals > 0, logs + np.log(some), -np.inf)
    total = np.logaddexp.reduce(logs) if seeker.independent else logs[0]
    return Belief(states, values, logs, float(total))


def _weighed(mass: Mass, logs: Floats, scores: Floats, weight: float) -> tuple[Mass, Floats]:
    states, values = mass
    own = weight * scores[states]
    peak = own.max(initial=-math.inf)
    return (states, values * np.exp(own - peak)[:, None] if peak > -math.inf else 0 * values), logs + peak


def _unseen(seeker: Seeker, mass: Mass, missed: float, tolerance: float, back: bool) -> Mass:
    """The sum over k of mass · (missed · P)^k."""
    total = mass
    while missed and (mass := seeker.step(seeker.prune(mass, back), missed, None, False, back))[1].sum() > tolerance:
        total = seeker.mix((1, total), (1, mass))
    return total
