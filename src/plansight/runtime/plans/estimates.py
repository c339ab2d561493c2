"""What is known of each task without looking at the state. It orders searches, and stands in where they must stop."""

from functools import cached_property

import numpy as np

from plansight.compiler.tasks.model import HierarchicalModel
from plansight.runtime.numeric import log
from plansight.runtime.plans._estimates import Leads, Sweeps
from plansight.support.arrays import Floats, Ints, owners
from plansight.support.caching import remembered

SMALLEST = 1e-100
UNLIKELY, LIKELY = 0.1, 0.7  # The guesses for an atom of a rare predicate, and for one that is true at the start.
TEMPERING = 0.5  # Methods are written so that their conditions hold, and more often than by chance.
GUIDE = 1e-4  # The power of survival in a beam's order. Any more would favour short plans before the evidence is in.


class Estimates:
    """`rules` has each rule's probability, and `survival` each symbol's chance to be finished with no dead end.

    Both take each condition to hold with a guessed probability, so they are `exact` where there are no conditions.
    """

    def __init__(self, model: HierarchicalModel) -> None:
        self.model, tables = model, model.hierarchy
        self.sweeps = Sweeps(tables, model.n_actions)
        holds = _guesses(model)
        expected = np.bincount(owners(tables.tally_offsets), holds[tables.tally_conditions], len(tables.tally_offsets))
        choices = owners(tables.factor_offsets)
        tasks = tables.choice_tasks
        n_choices = len(tables.choice_methods)
        logs = np.log(np.maximum(expected[tables.factors], SMALLEST))
        weights = model.choice_weights * np.exp(np.bincount(choices, np.minimum(logs, 0), n_choices))
        weights /= np.maximum(np.bincount(tasks, weights)[tasks], SMALLEST)
        weights /= tables.choice_bindings * np.exp(np.bincount(choices, logs, n_choices))
        self.rules: Floats = weights[tables.rule_choices] * tables.shares * holds[tables.guards]
        self.survival, settled = self.sweeps.solve(
            holds[model.tables.preconditions], self.rules, "sum", 1e-14 if model.ignores_state else 1e-2
        )
        self.exact = settled and model.ignores_state
        self._outlines: dict[float, Outline] = {}

    @cached_property
    def prospects(self) -> Floats:
        """For each rule, the logarithm of the probability of the likeliest way to do its subtasks."""
        return self._of_subtasks(self.sweeps.solve(self.survival[: self.model.n_actions], self.rules, "best", 0.01)[0])

    @cached_property
    def chances(self) -> Floats:
        """Each rule's probability, given that its task is finished."""
        tables = self.model.hierarchy
        logs, tasks = log(self.rules) + self._of_subtasks(self.survival), tables.choice_tasks[tables.rule_choices]
        tops = np.full(len(tables.choice_offsets), -1e300)
        np.maximum.at(tops, tasks, logs)
        weights = np.exp(logs - tops[tasks])
        chances: Floats = weights / np.maximum(np.bincount(tasks, weights)[tasks], 1)
        return chances

    def outline(self, miss: float) -> "Outline":
        if (found := self._outlines.get(miss)) is None:
            self._outlines = dict(list(self._outlines.items())[-3:]) | {miss: (found := Outline(self, miss))}
        return found

    def _of_subtasks(self, values: Floats) -> Floats:
        tables = self.model.hierarchy
        logs = log(values)[tables.subtasks]
        return np.bincount(owners(tables.subtask_offsets), logs, len(self.rules)).astype(float)


class Outline:
    """What a chart needs to know of each symbol, if actions go unseen with probability `miss`."""

    def __init__(self, estimates: Estimates, miss: float) -> None:
        model, sweeps = estimates.model, estimates.sweeps
        rules = np.where(estimates.rules > 0, np.maximum(estimates.rules, SMALLEST), 0)
        skips, _ = sweeps.solve(np.full(model.n_actions, miss), rules, "best", 0.5)
        self.leads, self.n_actions = Leads(sweeps, rules, skips), model.n_actions
        self.nothing = np.zeros(model.n_symbols)
        self.anything = self._spread(self.nothing.copy(), np.arange(model.n_actions, dtype=np.int32), 1.0)
        tables = model.hierarchy
        emptied = tables.choice_tasks[tables.rule_choices[np.diff(tables.subtask_offsets) == 0]] + model.n_actions
        silent = self._spread(self.nothing.copy(), emptied, 1.0)
        survival = log(estimates.survival)
        self.traits = np.column_stack([survival, GUIDE * survival, skips, self.nothing, self.nothing + np.inf, silent])

    def lead(self, scan: Floats) -> Floats:
        """From a weight for each action, one for each symbol: that of the action it most readily comes to."""
        least = scan.min(initial=np.inf) if len(scan) else 0.0
        seeds = (scan > least).nonzero()[0].astype(np.int32)
        floor = np.maximum(self.anything * least, 1e-200 * (self.anything > 0)) if least else self.nothing.copy()
        return self._spread(floor, seeds, scan[seeds])

    def _spread(self, values: Floats, seeds: Ints, given: Floats | float) -> Floats:
        values[seeds] = given
        self.leads.spread(values, seeds)
        return values


def estimates_of(model: HierarchicalModel) -> Estimates:
    return remembered(model.cache, "estimates", lambda: Estimates(model))


def _guesses(model: HierarchicalModel) -> Floats:
    """For each condition. An atom that is false at the start is as likely as those of its predicate are then."""
    tables, predicates = model.tables, model.atoms.rows[:, 0]
    true = np.bincount(predicates[tables.initial], minlength=len(model.atoms.heads))
    total = np.bincount(predicates)
    atoms = np.full(tables.n_atoms + tables.n_derived + 1, 0.5)  # The last is for negated conditions.
    atoms[: tables.n_atoms] = np.clip(true[predicates] / total[predicates], UNLIKELY, 0.5)
    atoms[tables.initial] = LIKELY
    literals = np.log(np.column_stack([atoms, 1 - atoms]).ravel())[np.maximum(tables.condition_items, -1)]
    sums = np.bincount(owners(tables.condition_offsets), literals, len(tables.condition_offsets) - 1)
    guesses: Floats = np.exp(TEMPERING * np.maximum(sums, -30))
    return guesses
