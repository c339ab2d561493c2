"""A log as evidence for the actor's model, an entry at a time. An entry with no words could not be made out."""

from functools import partial
from typing import TypeAlias

import numpy as np

from plansight.grammar.names import split_name
from plansight.runtime.mind.actor import Actor, Event, Hypothesis, Outcomes
from plansight.runtime.mind.senses import Senses
from plansight.runtime.mind.strategies import Enumeration
from plansight.runtime.mind.watching import WAVERING, Aim, Watcher
from plansight.runtime.scene.facts import Atom
from plansight.support.arrays import Array, Floats

Arrivals: TypeAlias = tuple[Event, ...]  # For each site, the event of ending a walk there.

MISTAKE = 1e-4  # That an entry is no step of the actor's plan: it is wrong, or the actor did it on a whim.
RESUMING = 0.5  # That an actor who is done goes on to another plan.
FIRST_GAP, GAPS = 0.02, 0.4  # That a step is missed: by a log that has missed none, and by one that has.
ENDING = 2.0  # How much likelier a log is to end with the plan than at any other step.
MAX_LOOKS = 1000  # Hypotheses that are tried in search of one entry's step.
NO_STEP = "no plan in this scene has this action here"


class LogWatcher(Watcher):
    """`misfits` says of each entry whether it was more likely no step of the plan, when it was read."""

    def __init__(self, strategy: Enumeration, senses: Senses, observed: str | None) -> None:
        super().__init__(strategy, senses)
        self.observed, self.misfits = observed, list[bool]()
        self._arrivals = tuple(senses.arrival(site, False) for site in range(len(self.gauge.goals)))
        self.begin(senses.costs_at(senses.layout.start))
        if observed == "gaps":
            self._happen((_with_gaps,))
        self._note()

    def read(self, words: Atom) -> None:
        self._happen((_reconsider, self._arrivals))
        self._happen((_catch_up, words, self._arrivals, self.observed in (None, "gaps")))
        self._weigh(partial(self._agreement, words))
        self.strategy.prune()
        weights, agreeing = self.strategy.weights, self._agreement(words, self.strategy.numbers) == 1
        self.misfits.append(bool(2 * weights[agreeing].sum() <= weights.sum()))
        self._happen((perform, words, self._arrivals))
        self._note()

    def forget(self) -> None:
        del self.moments[:-1], self.misfits[:]
        super().forget()

    def accounts(self, rows: Floats, aims: list[Aim], ended: bool) -> Floats:
        """For each row and aim, the likelihood that the log stops here, under the likelier reading: gaps or none.

        The last row is the end of a log that has `ended`.
        """
        done, gaps = np.array([(aim.site < 0, aim.gaps) for aim in aims]).T
        stopping = np.tile(np.where(done & (self.observed is None), ENDING, 1), (len(rows), 1))
        if ended and self.observed == "whole":
            stopping[-1] = done
        chosen = (rows * stopping) @ np.where(gaps, 1, -1) > 0
        likelihoods: Floats = stopping * (gaps == chosen[:, None])
        return likelihoods

    def _agreement(self, words: Atom, numbers: Array) -> Floats:
        distinct, places = np.unique(numbers, return_inverse=True)
        agreeing = [_does(self.actor, self.space.hypotheses[number], words) for number in distinct.tolist()]
        likelihoods: Floats = np.where(agreeing, 1, MISTAKE)[places]
        return likelihoods


def perform(actor: Actor, h: Hypothesis, logged: Atom, arrivals: Arrivals) -> Outcomes:
    """The next step is done, if it is the one that was logged. Any other that can be taken may have been."""
    if _does(actor, h, logged):
        return _step(actor, h, arrivals)
    if not logged or (changes := actor.wants.after(h.belief, h.changes, logged)) in (None, h.changes):
        return [(h, 1.0)]
    after = h._replace(changes=changes or frozenset())
    plans = _rethink(actor, after, arrivals, True)
    total = sum(p for _, p in plans)
    return [(h, 0.4), *([(each, 0.6 * p / total) for each, p in plans] or [(after, 0.6)])]


def _with_gaps(actor: Actor, h: Hypothesis) -> Outcomes:
    return [(h._replace(gaps=True), 1.0)]


def _does(actor: Actor, h: Hypothesis, logged: Atom) -> bool:
    step = actor.step(h)
    return step is not None and (split_name(step.action) == logged if logged else not step.implied)


def _step(actor: Actor, h: Hypothesis, arrivals: Arrivals) -> Outcomes:
    step = actor.step(h)
    assert step is not None
    if not step.implied and (changes := actor.wants.after(h.belief, h.changes, split_name(step.action))) is not None:
        h = h._replace(changes=changes)
    return actor.outcomes(arrivals[h.site], h) if step.walks else [(h._replace(done=h.done + 1, detour=-1), 1.0)]


def _rethink(actor: Actor, h: Hypothesis, arrivals: Arrivals, loyal: bool) -> Outcomes:
    """A new plan, from the state that the log has led to; for the same intent, if the actor is `loyal`."""
    costs = arrivals[h.last_site][3] if h.last_site >= 0 else None
    return actor.decide(actor.waver(h)[0][0], costs, h.plan.intent if loyal else None)


def _reconsider(actor: Actor, h: Hypothesis, arrivals: Arrivals) -> Outcomes:
    """Not before its first step, since the prior is about that."""
    rate = RESUMING if h.site < 0 and h.done else WAVERING if h.done or h.changes or h.detour >= 0 else 0
    others = [(after, rate * p) for after, p in _rethink(actor, h, arrivals, False)] if rate else []
    return [(h, 1 - sum(p for _, p in others)), *others]


def _catch_up(actor: Actor, h: Hypothesis, logged: Atom, arrivals: Arrivals, missing: bool) -> Outcomes:
    """The steps before the logged one are done unseen: walks that the model has no action for, and those missed.

    A step is only missed on the way to the one that was logged.
    """
    found, pending = list[tuple[Hypothesis, float]](), [(h, 1.0, False)]
    for _ in range(MAX_LOOKS):
        if not pending:
            break
        now, p, missed = pending.pop()
        agrees = _does(actor, now, logged)
        free = now.site >= 0 and now.plan.steps[now.done].implied
        rate = float(not agrees) if free else (GAPS if now.gaps else FIRST_GAP) * (missing and now.site >= 0)
        if rate < 1 and (agrees or not missed):
            found.append((now, p * (1 - rate)))
        if rate:
            before = now._replace(gaps=now.gaps or not free)
            pending += [(after, p * rate * q, missed or not free) for after, q in _step(actor, before, arrivals)]
    return found or [(h, 1.0)]
