"""Goals without a state graph: the fitted scorer of relaxed plans, given the actions as they are found."""

from collections.abc import Sequence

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


class Scoring:
    """An `unbroken` log is taken to miss nothing."""

    def __init__(self, goals: Goals, prior: Floats, first: Words, unbroken: bool) -> None:
        initial = bool((first == goals.model.packed_initial_state).all())
        ahead = Prospect(Relaxation(goals, None if initial else first))
        self.goals, self.reachable, self.prior = goals, ahead.reachable, reachable_prior(prior, ahead.reachable)
        self.witness = Witness(ahead, unbroken and initial)
        self._tally = scorer.Tally(int(self.reachable.sum()))
        self._scores = np.where(self.reachable, 0, -np.inf)

    def see(self, step: Findings, actions: Sequence[int]) -> Findings:
        for action in actions:
            self._tally.add(self.witness.see(action))
        self._scores[self.reachable] = self._tally.scores
        posterior = posteriors(self._scores[None], self.prior)[0]
        found = Forecast(self.goals.model, self.witness.next_actions(posterior), self.goals, posterior)
        return step._replace(method=relaxed.METHOD, exact=False, outlook=found)
