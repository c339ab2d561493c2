"""Goals without a state graph: the fitted scorer of relaxed plans, given the actions as they are found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plansight.runtime.goals import relaxed, scorer
from plansight.runtime.goals.answer import posteriors
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.goals.prospect import Prospect
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.seeker import reachable_prior
from plansight.runtime.goals.signals import Witness
from plansight.runtime.live.estimate import Findings
from plansight.runtime.live.outlook import Forecast
from plansight.support.arrays import Floats, Words


class Scored(NamedTuple):
    """The scorer as it stands after an action."""

    action: int
    witness: Witness
    tally: scorer.Tally

    def after(self, action: int) -> "Scored":
        witness, tally = self.witness.copy(), self.tally.copy()
        tally.add(witness.see(action))
        return Scored(action, witness, tally)


class Scoring:
    """An `unbroken` log is taken to miss nothing."""

    def __init__(self, goals: Goals, prior: Floats, first: Words, unbroken: bool) -> None:
        initial = bool((first == goals.model.packed_initial_state).all())
        ahead = Prospect(Relaxation(goals, None if initial else first))
        self.goals, self.reachable, self.prior = goals, ahead.reachable, reachable_prior(prior, ahead.reachable)
        # After the last action that is settled, and then after each that may yet be taken back.
        self._trail = [Scored(-1, Witness(ahead, unbroken and initial), scorer.Tally(int(self.reachable.sum())))]

    def see(self, step: Findings, settled: Sequence[int], likely: Sequence[int] = ()) -> Findings:
        """The `settled` actions follow those of earlier calls. The `likely` ones follow them, for this call alone."""
        trail, actions = self._trail, [*settled, *likely]
        for at, action in enumerate(actions, 1):
            if at == len(trail) or trail[at].action != action:
                trail[at:] = [trail[at - 1].after(action)]
        self._trail = trail[len(settled) : len(actions) + 1]
        _, witness, tally = self._trail[-1]
        scores = np.full(len(self.reachable), -np.inf)
        scores[self.reachable] = tally.scores
        posterior = posteriors(scores[None], self.prior)[0]
        found = Forecast(self.goals.model, witness.next_actions(posterior), self.goals, posterior)
        return step._replace(method=relaxed.METHOD, exact=False, outlook=found)
