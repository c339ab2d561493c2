"""Forward and backward passes of a goal seeker over a whole sequence."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.evidence.actions import ActionEvidence
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.goals import filtering
from plansight.runtime.goals.filtering import Belief, Lapses
from plansight.runtime.goals.seeker import Mass, Seeker
from plansight.support.arrays import Floats, Ints
from plansight.support.progress import Progress

# For the backward pass, a belief of FEW numbers is kept whole, and of a larger one the states with more than SKETCHY,
# if those are a small part of it. ROOM is for all such numbers.
FEW, SKETCHY, ROOM = 1024, 1e-15, 2**23
LOSS = 1e-9  # The share of the probability that a sketch may miss.


class Sequence(ABC):
    """Observations, and how they came about.

    `ongoing` is the likelihood of their ending while the actor is not done: 1 for a prefix, and 0 if they are whole.
    """

    length: int
    ongoing: float
    lapses, timing = Lapses(), Timing()

    @property
    def stride(self) -> int:
        """Observations from one checkpoint to the next."""
        return math.isqrt(self.length) + 1

    @abstractmethod
    def see(self, seeker: Seeker, step: int, belief: Belief, back: bool = False) -> Belief: ...

    def ending(self, seeker: Seeker, states: Ints) -> Floats | float:
        """The likelihood that there is no more to see, for each of these states and each layer.

        An actor that is done has arrived, or has had all the rest of its way missed.
        """
        if self.ongoing == 1:
            return 1.0
        layers = seeker.layers
        done = np.where(layers.arrived[states], 1.0, self.lapses.missed ** np.maximum(layers.to_go[states], 1))
        done[:, seeker.n_goals :] = 0
        return self.ongoing + (1 - self.ongoing) * (1 - seeker.agent.gamma if self.ongoing else 1) * done


class FrameSequence(Sequence):
    def __init__(self, evidence: Evidence, n_states: int, timing: Timing, ongoing: float) -> None:
        self.evidence, self.timing, self.ongoing, self.length = evidence, timing, ongoing, evidence.n_frames
        self._scores, self._first = np.empty((self.stride, n_states)), -1

    def see(self, seeker: Seeker, step: int, belief: Belief, back: bool = False) -> Belief:
        first = step - step % len(self._scores)
        if first != self._first:
            self.evidence.score(first, self._scores[: self.length - first])
            self._first = first
        return filtering.see_frame(seeker, belief, self._scores[step - first], self.timing, step > 0, back)


class LogSequence(Sequence):
    def __init__(self, evidence: ActionEvidence, lapses: Lapses, ongoing: float) -> None:
        self.evidence, self.lapses, self.ongoing, self.length = evidence, lapses, ongoing, evidence.n_frames

    def see(self, seeker: Seeker, step: int, belief: Belief, back: bool = False) -> Belief:
        return filtering.see_action(seeker, belief, *self.entry(step), back)

    def entry(self, step: int) -> tuple[Floats, Lapses, float]:
        lapses = self.lapses if step else self.lapses._replace(repeated=0.0)
        return self.evidence.row(step, lapses.wrong / 2), lapses, self.evidence.repeats(step) if lapses.repeated else 0


class Hindsight(NamedTuple):
    goals: Floats  # (observations, goals)
    states: Ints  # The likeliest at each observation.
    confidence: Floats
    first_layers: Floats  # With which the actor set out.


class Pass:
    """The forward pass. If the sequence is impossible, `failed` is the first observation that makes it so."""

    def __init__(self, seeker: Seeker, sequence: Sequence, recording: bool = True) -> None:
        self.seeker, self.sequence, self.failed = seeker, sequence, None
        self.history = np.zeros((sequence.length, seeker.n_goals))
        self.surprise = np.zeros(sequence.length)
        self._checkpoints: dict[int, Belief] = {}
        self._sketches: dict[int, Belief] = {}
        belief, self._room = filtering.begin(seeker), ROOM
        with Progress("Recognising", "observations", sequence.length) as progress:
            for step in range(sequence.length):
                before, belief = belief.log_likelihood, sequence.see(seeker, step, belief)
                if belief.log_likelihood == -math.inf:
                    self.failed = step
                    break
                if recording:
                    self.history[step] = filtering.by_goal(seeker, belief)
                    self.surprise[step] = before - belief.log_likelihood
                    self._keep(step, belief)
                progress.show(step)
        ending = sequence.ending(seeker, belief.states)
        self.last = filtering.scaled(seeker, (belief.states, belief.values * ending), belief.logs)
        self.log_likelihood = self.last.log_likelihood
        self.posterior = filtering.by_goal(seeker, self.last) if self.log_likelihood > -math.inf else seeker.prior
        self.history[-1:] = self.posterior

    @cached_property
    def smoothed(self) -> Hindsight:
        seeker, length = self.seeker, self.sequence.length
        goals = np.empty_like(self.history)
        states = np.empty(length, np.int32)
        confidence = np.empty(length)
        for step, mass in self.marginals():
            if step >= 0:
                goals[step], (states[step], confidence[step]) = seeker.by_goal(mass), likeliest(mass)
        return Hindsight(goals, states, confidence, mass[1].sum(axis=0))

    def marginals(self) -> Iterator[tuple[int, Mass]]:
        """Probabilities given all the observations, from the last step down to −1, which is the start.

        The past joined to the future has the same likelihood at every step, which proves whether a sketch will do.
        Where it will not, beliefs are computed again from checkpoints, whose number is the root of the observations'.
        """
        seeker, sequence, total, again = self.seeker, self.sequence, self.log_likelihood, dict[int, Belief]()
        ending = np.ones(self.last.values.shape) * sequence.ending(seeker, self.last.states)
        future = Belief(self.last.states, ending, np.zeros(len(seeker.shares)), 0.0)
        for step in reversed(range(sequence.length)):
            found = filtering.joined(seeker, self._sketches[step], future) if step in self._sketches else None
            if found is None or found[1].log_likelihood < total - LOSS - 1e-15 * abs(total):
                again = again if step in again else self._up_to(step)
                found = filtering.joined(seeker, again[step], future)
            yield step, found[0]
            total, future = found[1].log_likelihood, sequence.see(seeker, step, found[1], back=True)
        opening = Belief(*seeker.first(), np.zeros(len(seeker.shares)), 0.0)
        yield -1, filtering.joined(seeker, opening, Belief(*seeker.settle(future[:2], back=True), *future[2:]))[0]

    def _keep(self, step: int, belief: Belief) -> None:
        states, values = belief[:2]
        if step % self.sequence.stride == 0 or values.size <= min(FEW, self._room):
            self._checkpoints[step] = belief
            self._room -= min(FEW, values.size)
        elif self._room > 0:
            rows = np.flatnonzero(values @ np.ones(values.shape[1]) > SKETCHY)
            if 8 * len(rows) < len(states):
                self._sketches[step] = belief._replace(states=states[rows], values=values[rows])
                self._room -= len(rows) * values.shape[1]

    def _up_to(self, last: int) -> dict[int, Belief]:
        """The beliefs from the checkpoint before this step."""
        first = next(step for step in range(last, -1, -1) if step in self._checkpoints)
        beliefs = {first: self._checkpoints[first]}
        for step in range(first + 1, last + 1):
            beliefs[step] = self.sequence.see(self.seeker, step, beliefs[step - 1])
        return beliefs


def likeliest(mass: Mass) -> tuple[int, float]:
    """A state and its probability. A tie goes to the lower state."""
    by_state = mass[1] @ np.ones(mass[1].shape[1])
    return int(mass[0][by_state == by_state.max()].min()), min(float(by_state.max()), 1.0)
