"""Whether a sequence of actions is a way to do the initial tasks, and if not, where it stops being one."""

from typing import NamedTuple

import numpy as np

from plansight import limits
from plansight.compiler.tasks._progression import Progression
from plansight.compiler.tasks.hierarchy import SEQUENCE
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.runtime.plans._chart import Chart
from plansight.runtime.plans._parses import events
from plansight.runtime.plans.estimates import estimates_of
from plansight.support.arrays import Floats, Ints
from plansight.support.progress import Progress

TURNS = (20_000, 300_000)  # For each action, in one try after another. The last try may take all of `limits.SEARCH`.


class Stop(NamedTuple):
    """How many of the actions some decomposition begins with, and what it could go on with."""

    n_actions: int
    expected: list[str]
    sure: bool  # Otherwise one that was not found may get further, though none gets to the end.


class Parser:
    """`actions` all apply in turn; one that the hierarchy never does is -1."""

    def __init__(self, model: HierarchicalModel, actions: Ints) -> None:
        self.model, self.actions = (model := model.weighted({})), actions  # A weight of zero forbids nothing here.
        self.progression, self.estimates = Progression(model), estimates_of(model)
        self.outline = self.estimates.outline(0.0)
        self.states = self.progression.after_each(actions)
        # Beside another task's actions, a precondition may hold when its task is ready, but not when it first acts.
        self.racing = bool(len(model.hierarchy.factors) and (model.hierarchy.choice_shapes != SEQUENCE).any())

    def parse(self) -> Ints | Stop:
        """The events of a derivation, or where there is none, the stop."""
        traits, modes = self._bounded(), (False, True)[: 1 + self.racing]
        spare = dict.fromkeys(modes, limits.SEARCH.value // len(modes))
        for turns in (*TURNS, limits.SEARCH.value):
            for early in modes:
                chart = self._run(traits, turns, early, spare[early], bounded=True)
                spare[early] -= chart.work * (turns > TURNS[0])
                last = _within(turns, spare[early])
                complete, ends = chart.finish(chart.n_frames - 1, self.outline.nothing, 0.0, False, last)
                if len(ends) and chart.n_frames > len(self.actions):
                    return events(chart, [int(ends[ends[:, 4].argmax(), 2])])
            if complete and not chart.pruned:
                return self._stop()
            if max(spare.values()) <= 0:
                break
        subject = "the tasks interleave in so many ways that the search for a decomposition"
        raise limits.SEARCH.error(subject, "give the plan with its decomposition, in the IPC 2020 format")

    def _bounded(self) -> Floats:
        """With each task's fewest actions, and the last step at which all the actions of some way to do it remain."""
        model, sweeps, n = self.model, self.estimates.sweeps, len(self.actions)
        last, traits = np.zeros(model.n_actions + 1), self.outline.traits.copy()
        np.maximum.at(last, self.actions, np.arange(1, n + 1))
        ones = np.ones(len(self.estimates.rules))
        halves, counted = sweeps.solve(np.minimum(last[:-1], 0.5), ones, "best", 0)
        deadlines, timed = sweeps.solve(last[:-1], (n + 1) * ones, "bottleneck", 0)
        if counted and timed:
            traits[:, 3], traits[:, 4] = np.floor(1e-6 - np.log2(np.maximum(halves, 1e-300))), deadlines - 1
        return traits

    def _run(self, traits: Floats, turns: int, early: bool, spare: int, bounded: bool) -> Chart:
        model, chart = self.model, Chart(self.progression, -1, traits, True, proving=True)
        with Progress("Decomposing", "actions", len(self.actions)) as progress:
            for step, action in enumerate(self.actions.tolist()):
                progress.show(step)
                scan = np.zeros(model.n_actions)
                scan[max(action, 0) : action + 1] = 1
                lead = self.outline.lead(scan)
                if early := early and action >= 0:
                    lead[model.n_actions :] = 1
                left = len(self.actions) - step if bounded else np.inf
                state = self.states[step + 1] if early else -1
                chart.advance(lead, lead, 0, 0, 0, _within(turns, spare - chart.work), left, state)
                if not chart.n_items:
                    break
        return chart

    def _stop(self) -> Stop:
        """The bounds give up on a plan sooner than a reader would, so this goes through it again without them."""
        chart = self._run(self.outline.traits, TURNS[0], False, 0, bounded=False)
        if self.racing and not chart.n_items:
            chart = self._run(self.outline.traits, TURNS[1], True, limits.SEARCH.value // 2, bounded=False)
        reached, anything = chart.n_frames - 1 - (not chart.n_items), self.outline.anything
        weights = chart.foresee(reached, anything, anything, TURNS[0])[1]
        expected = list(map(self.model.name, np.flatnonzero(weights > -np.inf)[:4].tolist()))
        return Stop(reached, expected, not chart.pruned)


def _within(turns: int, spare: int) -> int:
    """With no moves to spare the search goes on, as narrow as the first try."""
    return max(TURNS[0], min(turns, spare))
