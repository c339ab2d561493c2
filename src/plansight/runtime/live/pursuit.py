"""A goal seeker's belief, with as much of its past as the lag needs."""

import math
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.goals import filtering
from plansight.runtime.goals.filtering import Belief
from plansight.runtime.goals.seeker import Seeker
from plansight.support.arrays import Floats, Ints

FAINT = 1e-6  # A restart leaves out the states that are less likely than this, beside the likeliest.
FORGIVEN = 0.01  # The share of the prior at a restart, so that no goal stays ruled out.

See = Callable[..., Belief]  # From the belief before an observation, or with `back=True`, from that after it.


class Pursuit:
    def __init__(self, seeker: Seeker, lag: int) -> None:
        self.seeker = seeker
        self.past = deque[tuple[Belief, See]](maxlen=lag + 1)
        self.belief = filtering.begin(seeker)
        self._known: tuple[Belief, Floats] | None = None

    def seeing(self, scores: Floats, timing: Timing, moving: bool) -> See:
        return partial(filtering.see_frame, self.seeker, scores=scores, timing=timing, moving=moving)

    def attempt(self, see: See) -> Belief:
        """Its `log_likelihood` is that of this observation alone."""
        belief = self.belief
        return see(belief._replace(logs=belief.logs - belief.log_likelihood, log_likelihood=0.0))

    def accept(self, belief: Belief, see: See) -> None:
        self.belief = belief
        self.past.append((belief, see))

    def restart(self, chances: Floats, goals: Floats) -> bool:
        """From these probabilities of the states and of the goals. False if no goal can be reached from there."""
        seeker, states = self.seeker, np.flatnonzero(chances > FAINT * chances.max()).astype(np.int32)
        shares, n_goals = seeker.shares.copy(), seeker.n_goals
        shares[:n_goals] = ((1 - FORGIVEN) * goals + FORGIVEN * seeker.prior) * shares[:n_goals].sum()
        mass = seeker.settle((states, np.outer(chances[states], shares)))
        belief = filtering.scaled(seeker, mass, np.zeros(len(shares)))
        self.past.clear()
        if belief.log_likelihood > -math.inf:
            self.belief = belief
        return belief.log_likelihood > -math.inf

    def chances(self) -> Floats:
        """Of each state of the graph."""
        if self._known is None or self._known[0] is not self.belief:
            self._known = self.belief, self._by_state(self.belief.states, self.belief.values @ self.belief.shares)
        return self._known[1]

    def by_goal(self) -> Floats:
        return filtering.by_goal(self.seeker, self.belief)

    def marginals(self) -> list[Floats]:
        """`chances` after each observation in `past`, given them all."""
        found, future = [self.chances()], self.belief
        if len(self.past) > 1:
            future = Belief(future.states, np.ones(future.values.shape), np.zeros(len(future.logs)), 0.0)
        for at in range(len(self.past) - 1, 0, -1):
            past = self.past[at - 1][0]
            (states, joint), future = filtering.joined(self.seeker, past, self.past[at][1](future, back=True))
            states, joint = (states, joint) if len(states) else (past.states, past.values * past.shares)
            found.append(self._by_state(states, joint.sum(axis=1)))
        return found[::-1]

    def next_actions(self) -> Floats:
        return filtering.next_actions(self.seeker, self.belief)

    def _by_state(self, states: Ints, listed: Floats) -> Floats:
        chances = np.zeros(self.seeker.graph.n_states)
        chances[states] = listed
        return chances
