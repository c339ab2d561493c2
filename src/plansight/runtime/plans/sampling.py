"""Drawing plans from a hierarchy, and finding the likeliest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal

import numpy as np

from plansight.arrays import Ints
from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import LimitError, UnexplainedError
from plansight.progress import Progress
from plansight.runtime.plans._walks import Walker
from plansight.runtime.plans.estimates import Estimates, estimates_of
from plansight.runtime.plans.posterior import members_of
from plansight.runtime.plans.trees import Derivation
from plansight.runtime.results import FrozenList, Record

LENGTH = 10_000  # The most actions that a plan may have, unless the caller says otherwise.
PATIENCE = 2_000_000  # Moves that end in dead ends, before rejection is given up.
# How many events deep each try goes, and its moves. Starting afresh beats digging on, most of all under recursion.
SEARCHES = [(4**power, 20_000) for power in range(2, 8)] + [(4**power, 300_000) for power in (3, 4, 5, 6, 8)]
SEARCHES += [(2**30, 5_000_000)]
MAX_BYTES = 2**28  # Of remembered states and networks, after which they are forgotten.
NO_EVENTS = np.empty((0, 3), np.int32)


class Sampler:
    """Yields each draw's intent, as sorted symbols, and its events. It is `exact` while rejection keeps succeeding."""

    def __init__(
        self,
        model: HierarchicalModel,
        rng: np.random.Generator,
        depth: int,
        length: int = LENGTH,
        intent: Sequence[int] | None = None,
        searching: bool = True,
    ) -> None:
        self.model, self.rng, self.searching, self.exact = model, rng, searching, True
        self._settings = depth, length, intent
        self._restart()

    def draws(self, n: int) -> Iterator[tuple[list[int], Ints]]:
        with Progress("Sampling", "plans", n) as progress:
            for done in range(n):
                progress.show(done)
                if self.progression.n_bytes > MAX_BYTES:
                    self._restart()
                found = self.walker.draw(PATIENCE * (10 if done else 1)) if self.exact else None
                if found is None and not self.searching:
                    raise LimitError("almost every try ends in a dead end, so rejection sampling cannot be used here")
                self.exact = found is not None
                yield self._named(found or self.search(1.0))

    def search(self, noise: float) -> tuple[int, Ints]:
        found = search(self.walker, estimates_of(self.model), NO_EVENTS, noise, SEARCHES)
        if found is False:
            aim = "the initial tasks" if self._settings[2] is None else "this intent"
            raise UnexplainedError(f"no plan of at most {self._settings[1]:,} actions carries out {aim}")
        if found is None:
            raise LimitError("no plan was found within the limit on search: this problem needs a planner")
        return found

    def traces(self, n: int) -> list[Record]:
        model, traces = self.model, []
        atoms = cache(lambda packed: model.true_atoms(np.frombuffer(packed, np.uint64)))
        for intent, events in self.draws(n):
            actions = actions_of(events)
            events[events[:, 1] < 0, 2] = np.arange(len(actions))
            derivation, states = Derivation.replay(model, events), self.progression.after_each(actions)
            traces.append(
                Record(
                    intent=FrozenList(sorted(map(derivation.name, intent))),
                    actions=FrozenList(map(derivation.name, actions.tolist())),
                    states=FrozenList(atoms(state.tobytes()) for state in self.progression.packed_states(states)),
                    tree=derivation.tree(),
                    exact=self.exact,
                )
            )
        return traces

    def _named(self, found: tuple[int, Ints]) -> tuple[list[int], Ints]:
        return members_of(self.progression, np.array(found[:1], np.int32))[0], found[1]

    def _restart(self) -> None:
        depth, length, intent = self._settings
        self.progression = Progression(self.model)
        self.walker = Walker(self.progression, depth, int(self.rng.integers(2**63)), length, intent)


def search(
    walker: Walker, estimates: Estimates, begun: Ints, noise: float, tries: Iterable[tuple[int, int]]
) -> tuple[int, Ints] | Literal[False] | None:
    """False if there is no way to finish. Noise is added once a deep try has run out of moves."""
    for reach, budget in tries:
        before = walker.work
        if (found := walker.search(begun, estimates.prospects, noise, reach, budget)) is not None:
            return found
        noise = noise or 0.3 * (walker.work - before > budget and reach > 1000)
    return None


def actions_of(events: Ints) -> Ints:
    actions: Ints = ~events[events[:, 1] < 0, 1]
    return actions
