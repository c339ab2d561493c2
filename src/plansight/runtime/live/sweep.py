"""A goal seeker seen in frames. They leave some mass on every state, so plain sweeps beat keeping lists of states."""

import math
from functools import partial

import numpy as np

from plansight.runtime.behaviour.chain import Timing
from plansight.runtime.goals.filtering import Belief
from plansight.runtime.goals.seeker import TINY, Seeker
from plansight.runtime.live._sweep import hop, rescale
from plansight.runtime.live.pursuit import Pursuit, See
from plansight.support.arrays import Floats


class Sweep(Pursuit):
    """For a seeker without subgoals. Its beliefs list every state in order, and each layer of them sums to one."""

    def __init__(self, seeker: Seeker, lag: int) -> None:
        graph, layers = seeker.graph, seeker.layers
        self._states = np.arange(graph.n_states, dtype=np.int32)
        self._ones = np.ones(graph.n_states)
        resting = self._states[layers.arrived.any(axis=1)]
        rests = np.where(np.diff(graph.offsets)[resting, None], 1 - seeker.agent.lapse, 1) * layers.arrived[resting]
        self._sources = np.append(graph.sources, resting)
        self._targets = np.append(graph.targets, resting)
        self._policy = np.concatenate([*map(seeker.flow.choices, range(graph.n_states)), rests])
        alive = np.isfinite(layers.to_go[self._targets])
        self._weights = self._policy if alive.all() else self._policy * alive
        self._actions = np.append(graph.actions, np.full(len(resting), graph.model.n_actions, np.int32))
        super().__init__(seeker, lag)

    def seeing(self, scores: Floats, timing: Timing, moving: bool) -> See:
        peak = timing.weight * float(scores.max())
        return partial(self._see, np.exp(timing.weight * scores - peak), peak, timing if moving else None)

    def hold(self, belief: Belief) -> None:
        if belief.states is not self._states:
            values = np.zeros((len(self._states), len(belief.logs)))
            values[belief.states] = belief.values
            belief = self._scaled(values, belief.logs, self._ones)
        self.belief, self._shares = belief, np.exp(belief.logs - belief.log_likelihood)

    def chances(self) -> Floats:
        return self.belief.values @ self._shares

    def by_goal(self) -> Floats:
        return self._shares

    def next_actions(self) -> Floats:
        totals = np.zeros((self.seeker.graph.model.n_actions + 1, len(self._shares)))
        values, shares = self._redrawn(self.belief.values, self._shares)
        hop(self._sources, self._actions, self._policy, values, 1, totals)
        return totals[:-1] @ shares

    def joined(self, past: Belief, future: Belief) -> tuple[Belief, Floats]:
        logs = past.logs + future.logs
        joint = (past.values * future.values) @ np.exp(logs - max(logs.max(), -1e300))
        joint = joint if joint.any() else past.values @ np.exp(past.logs - past.log_likelihood)
        return future, joint / joint.sum()

    def _see(
        self, likelihoods: Floats, peak: float, timing: Timing | None, belief: Belief, back: bool = False
    ) -> Belief:
        """As `filtering.see_frame`."""
        if back:
            belief = self._scaled(belief.values.copy(), belief.logs + peak, likelihoods)
        values, logs = belief.values, belief.logs
        if self.seeker.agent.gamma:  # Mass passes between the layers, so they need one scale.
            values, logs = values * np.exp(logs - logs.max()), np.full(len(logs), logs.max())
        if timing is None:
            values = values.copy()
        else:
            between = self._step(1 - timing.skip, values, values, back) if timing.skip else values
            values = self._step(timing.stay, values, between, back)
        return Belief(self._states, values, logs, 0.0) if back else self._scaled(values, logs + peak, likelihoods)

    def _step(self, share: float, kept: Floats, moved: Floats, back: bool) -> Floats:
        """share · kept + (1 − share) · moved · P, or with `back`, P transposed."""
        ends, redraw = (self._sources, self._targets), self.seeker.redraw
        if not back:
            hop(*ends, self._weights, redraw((self._states, moved))[1], 1 - share, total := share * kept)
            return total
        hop(*ends[::-1], self._weights, moved, 1 - share, total := np.zeros(kept.shape))
        return share * kept + redraw((self._states, total), True)[1]

    def _redrawn(self, values: Floats, shares: Floats) -> tuple[Floats, Floats]:
        if not self.seeker.agent.gamma:
            return values, shares
        return self.seeker.redraw((self._states, values * shares))[1], np.ones(len(shares))

    def _scaled(self, values: Floats, logs: Floats, likelihoods: Floats) -> Belief:
        totals = likelihoods @ values
        some = np.where(totals > TINY, totals, math.inf)
        rescale(values, likelihoods, 1 / some)
        logs = np.where(totals > TINY, logs + np.log(np.maximum(totals, TINY)), -math.inf)
        return Belief(self._states, values, logs, float(np.logaddexp.reduce(logs)))
