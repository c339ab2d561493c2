"""Drawing plans from a hierarchy, and finding the likeliest."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal

import numpy as np

from plansight import limits
from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import LimitError, UnexplainedError
from plansight.runtime.plans._parses import Flows, events
from plansight.runtime.plans._walks import Walker
from plansight.runtime.plans.estimates import Estimates, estimates_of
from plansight.runtime.plans.filtering import Ends, Filter
from plansight.runtime.plans.posterior import members_of
from plansight.runtime.plans.trees import Derivation
from plansight.runtime.results import FrozenList, Record
from plansight.support.arrays import Ints
from plansight.support.progress import Progress

LENGTH = 10_000  # The most actions that a plan may have, unless the caller says otherwise.
PATIENCE = 2_000_000  # Moves that end in dead ends, before rejection is given up.
# How many events deep each try goes, and its moves. Starting afresh beats digging on, most of all under recursion.
QUICK_SEARCHES = [(4**power, 20_000) for power in range(2, 8)]
FIRST_SEARCHES = [*QUICK_SEARCHES, (2**16, 600_000)]
LAST_SEARCHES = [*((4**power, 0.05) for power in range(3, 7)), (2**30, 1 / 3)]  # Moves, as shares of the limit.
# Between the first and the last, a chart has its turn, since it tries each task in each state only once.
CHART_TURNS = (1_000_000, 6_000_000)
MAX_BYTES = 2**28  # Of remembered states and networks, after which they are forgotten.
NO_EVENTS = np.empty((0, 3), np.int32)


class Sampler:
    """Yields each draw's intent, as sorted symbols, and its events. It is `exact` while rejection keeps succeeding."""

    def __init__(
        self,
        model: HierarchicalModel,
        rng: "np.random.Generator",
        depth: int,
        length: int = LENGTH,
        intent: Sequence[int] | None = None,
        searching: bool = True,
    ) -> None:
        self.model, self.rng, self.searching, self.exact = model, rng, searching, True
        self._settings = depth, length, intent
        self._chart: tuple[Filter, Ends, Flows] | tuple[()] | None = None  # Empty once it has been tried in vain.
        self._restart()

    def draws(self, n: int) -> Iterator[tuple[list[int], Ints]]:
        with Progress("Sampling", "plans", n) as progress:
            for done in range(n):
                progress.show(done)
                if self.progression.n_bytes > MAX_BYTES and not self._chart:
                    self._restart()
                found = self.walker.draw(PATIENCE * (10 if done else 1)) if self.exact else None
                if found is None and not self.searching:
                    raise LimitError("almost every try ends in a dead end, so use another method than rejection")
                self.exact = found is not None
                yield self._named(found or self.search(1.0))

    def search(self, noise: float) -> tuple[int, Ints]:
        estimates = estimates_of(self.model)
        found = None if self._chart else search(self.walker, estimates, NO_EVENTS, noise, FIRST_SEARCHES)
        if found is None:
            tries = [(reach, int(share * limits.SEARCH.value)) for reach, share in LAST_SEARCHES]
            found = self._from_chart(noise) or search(self.walker, estimates, NO_EVENTS, noise, tries)
        if found is False:
            aim = "the initial tasks" if self._settings[2] is None else "this intent"
            raise UnexplainedError(f"no plan of at most {self._settings[1]:,} actions carries out {aim}")
        if found is None:
            raise limits.SEARCH.error("finding a plan", "use a planner")
        return found

    def traces(self, n: int) -> list[Record]:
        model, traces = self.model, []
        atoms = cache(lambda packed: model.true_atoms(np.frombuffer(packed, np.uint64)))
        for intent, rows in self.draws(n):
            actions = actions_of(rows)
            rows[rows[:, 1] < 0, 2] = np.arange(len(actions))
            derivation = Derivation.replay(model, rows)
            states = self.progression.after_each(actions)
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

    def _from_chart(self, noise: float) -> tuple[int, Ints] | None:
        """One of the plans that a chart finds, drawn by their probabilities; or without noise, the likeliest."""
        depth, length, _ = self._settings
        for turns in CHART_TURNS if self._chart is None else ():
            filter = Filter(estimates_of(self.model), self.progression, depth, 0.0, turns, recording=True)
            ends = filter.ends(0, turns, blind=True)
            self._chart = (filter, ends, Flows(filter.chart)) if len(ends.steps) else ()
            if self._chart or ends.complete:
                break
        if not self._chart:
            return None
        filter, ends, flows = self._chart
        end = int((ends.weights + self.rng.gumbel(size=len(ends.steps)) if noise else ends.bests).argmax())
        found = flows.draw(ends.steps[end], self.rng.random) if noise else events(filter.chart, [ends.steps[end]])
        return (int(ends.labels[end]), found) if len(actions_of(found)) <= length else None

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


def actions_of(rows: Ints) -> Ints:
    actions: Ints = ~rows[rows[:, 1] < 0, 1]
    return actions
