"""The result of recognising on a hierarchy. There may be a hundred thousand intents, so all is made when it is read."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from plansight.compiler.tasks.model import HierarchicalModel
from plansight.runtime.recognition import Recognition
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import Floats, Ints, frozen

Ranking = tuple[Ints, Floats]  # Intents' numbers, best first, and their probabilities.

LISTED, FOLLOWED = 100, 10  # `history` has so many of each step's likeliest intents, and so many of the last step's.


class PlanRecognition(Recognition):
    """`members` turns intents' numbers into their symbols, and `past` gives a ranking for each observation."""

    def __init__(
        self,
        model: HierarchicalModel,
        method: str,
        exact: bool,
        members: Callable[[Ints], list[list[int]]],
        last: Ranking,
        past: Callable[[], Sequence[Ranking]],
        steps: Sequence[str] | None,
        **parts: Any,
    ) -> None:
        name = cache(model.name)

        def listed(numbers: Ints, probabilities: Floats) -> list[Record]:
            pairs = zip(members(numbers), probabilities.tolist(), strict=True)
            return FrozenList(Record(intent=FrozenList(sorted(map(name, m))), probability=p) for m, p in pairs)

        def history() -> list[list[Record]]:
            kept = [(np.arange(len(n)) < LISTED) | np.isin(n, last[0][:FOLLOWED]) for n, _ in past()]
            return FrozenList(listed(n[keep], p[keep]) for (n, p), keep in zip(past(), kept, strict=True))

        super().__init__(method, exact, [], np.empty(0), steps=steps, history=history, **parts)
        self._parts |= {"intents": partial(listed, *last), "posteriors": lambda: _table(last[0], past())}

    @property
    def intents(self) -> Any:
        return self._part("intents")

    @property
    def history(self) -> Any:
        return self._part("history")

    @property
    def posteriors(self) -> Any:
        return self._part("posteriors")


def _table(columns: Ints, rankings: Sequence[Ranking]) -> Floats:
    table = np.zeros((len(rankings), len(columns)))
    for row, (numbers, probabilities) in zip(table, rankings, strict=True):
        _, into, taken = np.intersect1d(columns, numbers, assume_unique=True, return_indices=True)
        row[into] = probabilities[taken]
    return frozen(table)
