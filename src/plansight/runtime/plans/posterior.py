"""From filters to the posterior over intents, the next action and the best derivation.

A prefix counts with the chance that no dead end follows it. That is summed exactly, by running on with every action
unseen, where this ends within its turns. Otherwise it is estimated from the tasks that remain.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plansight.compiler.tasks._progression import Progression
from plansight.runtime.plans._parses import Outlook, events
from plansight.runtime.plans.filtering import Filter
from plansight.runtime.plans.observers import Account
from plansight.support.arrays import Floats, Ints

UNDECIDED = 2**24  # Members of a label from here on are tasks above the intent.
TOLERATED = 7.0  # A sum that has missed e^-7 of itself is still better than an estimate.
SLIGHT = 16.0  # Nats below all the weight so far. An answer that is not exact anyway does without such a way to finish.
MAX_INTENTS, MAX_UNLIKELY_INTENTS = 1_500_000, 15_000
NAMED = 200  # Among so many of the likeliest intents, ties are in order of name.
COUNTLESS, FEW = 1e12, 20  # Of so many intents, only the likeliest way to complete a few labels is listed.


class Run(NamedTuple):
    """A filter that has been run on one account of the observations."""

    filter: Filter
    account: Account


class Part(NamedTuple):
    """The labels that one run, as a prefix or whole, gives weight to. Weights are logarithms."""

    filter: Filter
    whole: bool
    factor: float
    labels: Ints
    weights: Floats
    bests: Floats
    steps: Ints | Outlook

    @property
    def summed(self) -> bool:
        """Whether its derivations reach the plan's end."""
        return not isinstance(self.steps, Outlook)

    @property
    def total(self) -> float:
        return float(np.logaddexp.reduce(self.weights, initial=-np.inf)) + self.factor


class Posterior:
    """After `frame` observations. `labels` are whole intents, best first, beside their `probabilities`."""

    def __init__(self, runs: Sequence[Run], frame: int, turns: int, summing: bool = True, listing: bool = True) -> None:
        self.runs = [run for run in runs if frame < run.filter.chart.n_frames]
        self.frame, self.turns, self.exact = frame, turns, not any(r.filter.chart.pruned for r in runs)
        self.estimates, self.progression = runs[0].filter.estimates, runs[0].filter.chart.progression
        recording = runs[0].filter.chart.recording
        prefixes = self._summed() if summing and (recording or not self.estimates.exact) else None
        self.summed = prefixes is not None
        self.parts = self._estimated() if prefixes is None else prefixes
        for run in (run for run in self.runs if run.account.whole):
            part, complete, _ = self._ended(run, True, self.parts)
            self.parts.append(part)
            self.exact &= complete
        self.log_likelihood = _total(self.parts)
        self.labels, self.probabilities = self._decided(self.parts if listing else [])

    def next_actions(self) -> Floats:
        """By action. What they leave of 1 is the chance that the actor is done."""
        chances = np.zeros(self.progression.n_actions + 1)
        for part in (part for part in self.parts if not part.whole and part.total > self.log_likelihood - 25):
            share = np.exp(part.total - self.log_likelihood)
            turns = self.turns * (10 if self.exact else 1 + int(10 * share))
            floor = self._floor(part.filter, self.parts) - part.factor
            if part.summed:
                ends = part.filter.ends(self.frame, turns, blind=True, tagging=True, floor=floor)
                found = np.exp(ends.weights + part.factor - self.log_likelihood)
                if found.sum() > max(0, share - np.exp(-TOLERATED)):
                    np.add.at(chances, ends.tags, found * share / found.sum())
                    continue
            weights = part.filter.foresee(self.frame, max(self.turns, part.filter.turns))[1]
            if (total := np.logaddexp.reduce(weights, initial=part.filter.done(self.frame, self.turns))) > -np.inf:
                chances[:-1] += share * np.exp(weights - total)
        return chances[:-1]

    def derivations(self) -> Iterator[tuple[Part, Ints]]:
        """As far as the chart has them: first those that may lead to the likeliest intent, and of them the best."""
        intent, found = Counter(members_of(self.progression, self.labels[:1])[0]), []
        for number, part in enumerate(self.parts):
            for row, members in enumerate(members_of(self.progression, part.labels)):
                decided = Counter(member for member in members if member < UNDECIDED)
                fits = decided == intent if decided.total() == len(members) else decided <= intent
                found.append((fits, part.bests[row] + part.factor, -number, -row))
        for *_, number, row in sorted(found, reverse=True):
            part = self.parts[-number]
            steps = part.steps.steps(part.labels[-row]) if isinstance(part.steps, Outlook) else [part.steps[-row]]
            yield part, events(part.filter.chart, steps)

    def _factor(self, run: Run, whole: bool) -> float:
        return float(np.log(run.account.prior * run.account.stops(self.frame)[whole]))

    def _floor(self, filter: Filter, parts: Sequence[Part]) -> float:
        return -np.inf if self.exact or not filter.miss else _total(parts) - SLIGHT

    def _ended(self, run: Run, whole: bool, others: Sequence[Part]) -> tuple[Part, bool, float]:
        factor, turns = self._factor(run, whole), run.filter.turns if whole else self.turns
        floor = self._floor(run.filter, others) - factor
        ends = run.filter.ends(self.frame, turns, blind=not whole, floor=floor)
        part = Part(run.filter, whole, factor, ends.labels, ends.weights, ends.bests, ends.steps)
        return part, ends.complete, ends.lost + factor

    def _summed(self) -> list[Part] | None:
        """Where a little is left unsummed, it is shared out by the estimate, so that no intent drops to zero."""
        parts, unsummed = list[Part](), []
        for run in (run for run in self.runs if run.account.prefix):
            part, complete, lost = self._ended(run, False, parts)
            parts.append(part)
            if not complete and lost > max(part.total for part in parts) - TOLERATED:
                return None
            unsummed += [] if complete else [(self._estimate(run), lost)]
        self.exact &= not unsummed
        return parts + [p._replace(factor=p.factor + min(0, lost - p.total)) for p, lost in unsummed if len(p.labels)]

    def _estimated(self) -> list[Part]:
        parts = [self._estimate(run) for run in self.runs if run.account.prefix]
        self.exact &= self.estimates.exact or not parts
        return parts

    def _estimate(self, run: Run) -> Part:
        outlook = Outlook(run.filter.chart, self.frame)
        labels, weights, bests = outlook.rows().T
        factor = self._factor(run, False)
        return Part(run.filter, False, factor, labels.astype(np.int32), weights, bests, outlook)

    def _decided(self, parts: Sequence[Part]) -> tuple[Ints, Floats]:
        """Where there are too many intents to list, the least likely are left out."""
        labels = list[Ints]()
        weights = list[Floats]()
        spares = [np.empty(0, bool)]
        for part in (part for part in parts if len(part.labels)):
            shares = np.exp(part.weights + part.factor - self.log_likelihood)
            budget = 4 * len(shares) + (MAX_UNLIKELY_INTENTS if part.filter.miss else MAX_INTENTS)
            decider = self.runs[0].filter.decider
            count = decider.count(part.labels)
            found = decider.decide(part.labels, shares, 0.0, 4 * budget) if count <= budget else None
            self.exact &= found is not None
            for least in (1e-7, 1e-5, 1e-3) if count < COUNTLESS else ():
                found = found or decider.decide(part.labels, shares, least, 4 * len(shares) + MAX_UNLIKELY_INTENTS)
            firsts = np.argsort(-shares, kind="stable")[:FEW]
            found = found or decider.decide(part.labels[firsts], shares[firsts], 1 / FEW, 2**62)
            labels += found[:1] if found else ()
            weights += found[1:] if found else ()
            spares += [np.full(len(found[0]), part.filter is not self.runs[0].filter)] if found else ()
        distinct, places = np.unique(np.concatenate([np.empty(0, np.int32), *labels]), return_inverse=True)
        listed, spare = np.concatenate([np.empty(0), *weights]), np.concatenate(spares)
        first, others = (np.bincount(places, listed * kept).astype(float) for kept in (~spare, spare))
        # A narrow beam keeps some of the hypotheses that tie and drops others, so it must not split the first's ties.
        sums = np.maximum(first, others) if any(r.filter.chart.pruned for r in self.runs[1:]) else first + others
        levels = -np.log(sums).round(8)
        order = np.argsort(levels, kind="stable")
        names = members_of(self.progression, distinct[(firsts := order[:NAMED])])
        order[:NAMED] = [at for _, _, at in sorted(zip(levels[firsts].tolist(), names, firsts.tolist(), strict=True))]
        return distinct[order], sums[order] / (sums.sum() if listed.sum() > 0.99 else 1)


def _total(parts: Sequence[Part]) -> float:
    return float(np.logaddexp.reduce([part.total for part in parts], initial=-np.inf))


def members_of(progression: Progression, labels: Ints) -> list[list[int]]:
    offsets, members = progression.label_members(np.ascontiguousarray(labels))
    listed = members.tolist()
    return [listed[start:end] for start, end in pairwise(offsets.tolist())]
