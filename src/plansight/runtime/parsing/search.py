"""Driving the search over prefixes: a first guess, and then ever wider passes."""

import numpy as np

from plansight.runtime.parsing._bounds import Bounds
from plansight.runtime.parsing._earley import Chart
from plansight.runtime.parsing._prefixes import Search
from plansight.support.progress import Progress

Sentence = tuple[int, ...]

MARGIN = 9.0  # Nats. Sentences this near the best are its alternatives.
BUDGET, BUDGET_PER_FRAME = 15_000_000, 2_000  # In `Search.work`.
OVERTIME = 8  # Budgets that the first pass may take to reach the last frame.
SLICE = 500_000  # Between looks at Ctrl-C. Once the best is proved, alternatives get one more.
REACH = 16.0  # Nats below a prefix's priority that the first pass follows. Each pass doubles it.
FAR, IN_VAIN = 20.0, 0.1  # So many nats below the bound a proof is unlikely, and passes in vain get this much budget.
TIE = 1e-9


def dive(bounds: Bounds) -> tuple[list[Sentence], float]:
    """First guesses, and a score that one of them reaches.

    The best single path ahead is no bound, but in heavy noise it is a far better guide than the bound is.
    """
    bounds.fill(False)
    scout = Search(bounds, None, 0)
    scout.restart(1, REACH)
    scout.dive()
    return list(scout.found()), scout.best


class Passes:
    """Each lets more prefixes through for each frame, until none is held back or the budget is spent.

    `reached` is a score that some sentence is known to have. The search is `lost` until it gets to the last frame.
    """

    def __init__(self, bounds: Bounds, chart: Chart | None, summing: bool, reached: float, lost: bool) -> None:
        self.ceiling, self.search = bounds.fill(summing), Search(bounds, chart, MARGIN)
        self.charted, self.summing, self.lost, self.proved = chart is not None, summing, lost, False
        self.search.best = reached
        self.sentences: dict[Sentence, float] = {}
        self._followed: set[Sentence] = set()

    def follow(self, sentence: Sentence) -> None:
        """Give a sentence its true score."""
        if sentence not in self._followed:
            self._followed.add(sentence)
            self.search.restart(1, REACH)
            self.search.follow(sentence)
            self._collect()

    def run(self, allowance: int, scouting: bool) -> None:
        """If `scouting`, it stops at the first pass that comes to a sentence."""
        search, quota = self.search, 1
        budget, overtime = search.work + allowance, search.work + OVERTIME * allowance
        with Progress("Searching", "steps", budget) as progress:
            while search.work < budget:
                best, begun = search.best, search.work
                search.restart(quota, REACH * quota**0.5)
                left, owed = np.inf, quota == 1 and not self.summing  # The first pass may run over, to reach the end.
                while left > -np.inf and search.work < (overtime if self.lost and owed else budget):
                    left = search.advance(SLICE)
                    progress.show(search.work)
                    if not self.proved and max(left, search.unexplored) <= search.best + TIE:
                        self.proved, budget = True, min(budget, search.work + SLICE)
                    self.lost = self.lost and not self.proved and not search.has_ended
                if self.charted and not self.proved:
                    search.follow(None)
                self._collect()
                left = max(left, search.unexplored)
                if left < search.best - MARGIN or left == -np.inf or (scouting and not self.lost):
                    break
                if not self.charted and search.best < self.ceiling - FAR:
                    if search.has_ended and search.best <= best + TIE:
                        budget = min(budget, search.work + int(IN_VAIN * allowance))
                    if 4 * (search.work - begun) > budget - search.work:  # A pass that is cut short finds nothing.
                        break
                quota = min(4 * quota, 2**30)
        if self.sentences and self.summing and not self.proved:
            self.follow(max(self.sentences, key=self.sentences.__getitem__))

    def ranked(self) -> list[tuple[Sentence, float]]:
        near = [pair for pair in self.sentences.items() if pair[1] >= self.search.best - MARGIN]
        return sorted(near, key=lambda pair: (-round(pair[1], 9), len(pair[0]), pair[0]))

    def _collect(self) -> None:
        """A pass that leaves boundaries out scores its sentences too low, so the highest score is the truest."""
        self.sentences |= {s: max(score, self.sentences.get(s, score)) for s, score in self.search.found().items()}
