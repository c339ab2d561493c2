"""Goals without a state graph: the fitted scorer of relaxed plans, given the actions as they are found."""

from collections.abc import Sequence

import numpy as np

from plansight.arrays import Floats, Words
from plansight.runtime.goals import relaxed, scorer
from plansight.runtime.goals.answer import posteriors
from plansight.runtime.goals.candidates import Goals
from plansight.runtime.goals.relaxation import Relaxation
from plansight.runtime.goals.seeker import reachable_prior
from plansight.runtime.goals.signals import Outlook, Survey
from plansight.runtime.live.estimate import Step
from plansight.runtime.live.outlook import outlook


class Scoring:
    """An `unbroken` log is taken to miss nothing."""

    def __init__(self, goals: Goals, prior: Floats, first: Words, unbroken: bool) -> None:
        initial = bool((first == goals.model.packed_initial_state).all())
        ahead = Outlook(Relaxation(goals, None if initial else first))
        self.goals, self.reachable, self.prior = goals, ahead.reachable, reachable_prior(prior, ahead.reachable)
        self.survey, self.weights = Survey(ahead, unbroken and initial), scorer.fitted_weights()
        self._embedded, self._count = np.zeros((self.reachable.sum(), len(self.weights["entry_bias"]))), 0
        self._scores = np.where(self.reachable, 0, -np.inf)

    def see(self, step: Step, actions: Sequence[int]) -> Step:
        survey, model = self.survey, self.goals.model
        for action in actions:
            signals = survey.see(action)
            if signals.entry is not None:
                self._embedded += scorer.embed(self.weights, signals.entry)
                self._count += 1
            if self._count:
                self._scores[self.reachable] = scorer.score(self.weights, self._embedded, signals.totals, self._count)
        posterior = posteriors(self._scores[None], self.prior)[0]
        chances = (posterior[self.reachable] * (survey.costs > 0)) @ survey.expected()
        chances = np.bincount(model.tables.operator_actions, chances, model.n_actions).astype(float)
        return step._replace(method=relaxed.METHOD, exact=False, outlook=outlook(model, chances, self.goals, posterior))
