"""A model and its goals without deletes, and what is known of the world as a log with gaps goes by."""

import copy
from functools import cached_property

import numpy as np

from plansight.compiler import bits
from plansight.compiler.graph import CHUNK
from plansight.compiler.stepping import Outcome, operators_of, outcomes
from plansight.runtime.behaviour.costs import mean_cost
from plansight.runtime.goals import _searches
from plansight.runtime.goals._relaxed import Relaxed
from plansight.runtime.goals.candidates import Goals
from plansight.support.arrays import Array, Flags, Floats, Ints, Words
from plansight.support.progress import Progress

CHEAPEST = 0.01  # No action is quite free, so that plans do not wander.
RECALL = 6.0  # What it costs to have a fact back that once held. After a wrong entry, nothing is then out of reach.


class Relaxation:
    """A set of facts is an array of what each costs to start with: 0 if it holds. Prices are in mean actions."""

    def __init__(self, goals: Goals, first: Words | None = None) -> None:
        """`first` is a guess at the first state, where that is not the initial one."""
        self.goals, self.model, self.tables = goals, goals.model, goals.tables
        self.kernel = Relaxed(self.tables, goals.conditions)
        costs = self.tables.operator_costs
        self.prices = np.maximum(costs / mean_cost(costs), CHEAPEST).astype(np.float32)
        self.rules: Ints = self.tables.effect_offsets[1:] - 1  # Of each operator, the one that always fires.
        self.start = self.facts_of(self.model.packed_initial_state)
        if first is not None:
            self.start = np.minimum(self.facts_of(first), self.start + RECALL)

    def facts_of(self, state: Words) -> Array:
        """A derived atom is left to its rules, and its negation is taken to hold."""
        true, n_atoms = bits.unpack(state, self.tables.n_atoms), self.tables.n_atoms
        facts = np.full(self.kernel.n_facts, np.inf, np.float32)
        facts[2 * np.arange(n_atoms) + ~true] = facts[2 * n_atoms + 1 : self.kernel.first_goal : 2] = 0
        return facts

    def twin(self) -> "Relaxation":
        """The same, with explorations of its own."""
        other = copy.copy(self)
        other.kernel = Relaxed(self.tables, self.goals.conditions)
        return other

    def explore(self, facts: Array) -> None:
        """For `nearest` and `prepare`."""
        self.kernel.explore(facts, self.prices)

    def prepare(self, operator: int, facts: Array) -> float:
        """Make free in `facts` all that a relaxed plan up to an operator brings about, and return its cost."""
        return self.kernel.prepare(self.rules[operator], self.prices, facts)

    def distances(self, facts: Array) -> Floats:
        """The cost of a relaxed plan for each goal."""
        return self.kernel.distances(facts, self.prices)

    def estimates(self, states: Words) -> Floats:
        """`distances` from each of many packed states: shape (states, goals)."""
        costs = np.empty((len(states), len(self.goals)))
        with Progress("Estimating", "states", len(states)) as progress:
            for first in range(0, len(states), CHUNK):
                self.kernel.estimates(states[first : first + CHUNK], self.prices, costs[first : first + CHUNK])
                progress.show(first)
        return costs

    def operators(self, action: int) -> range:
        return operators_of(self.tables, action)

    def nearest(self, action: int) -> int:
        """The action's operator that the last exploration found easiest to reach."""
        operators = self.operators(action)
        return operators[int(self.kernel.ready(self.rules[operators]).argmin()) if len(operators) > 1 else 0]

    def literals(self, condition: int) -> Ints:
        """Those at the top of a condition that are about the state's own atoms."""
        offsets = self.tables.condition_offsets
        items = self.tables.condition_items[offsets[condition] : offsets[condition + 1]]
        return items[(items >= 0) & (items < 2 * self.tables.n_atoms)]

    def changes(self, operator: int, facts: Array) -> Ints:
        """The literals that an operator makes true, if `facts` decide its conditional effects. Adds beat deletes."""
        tables, effects = self.tables, range(*self.tables.effect_offsets[operator : operator + 2].tolist())
        offsets = tables.change_offsets[effects.start : effects.stop + 1]
        changes = tables.changes[offsets[0] : offsets[-1]]
        if len(effects) > 1:
            self.explore(facts)
            costs = self.kernel.ready(np.array(effects, np.int32))
            changes = changes[np.repeat(costs <= costs[-1], np.diff(offsets))]
        listed = set(changes.tolist())
        return np.array([change for change in listed if not change & 1 or change - 1 not in listed], np.int32)

    def rivals(self, literals: Ints) -> Ints:
        """The literals that cannot hold along with these: their negations, and the other atoms of their groups."""
        members, owners, n_groups = self._groups
        true, hit = np.zeros(self.kernel.n_facts, bool), np.zeros(n_groups, bool)
        true[literals] = True
        hit[owners[true[members]]] = True
        return np.concatenate([literals ^ 1, members[hit[owners] & ~true[members]]])

    def establish(self, literals: Ints, facts: Array) -> Ints:
        """Make literals hold in `facts`, and their rivals not. Returns those."""
        rivals = self.rivals(literals)
        facts[rivals] = np.maximum(facts[rivals], RECALL)
        facts[rivals[rivals & 1 == 0] + 1] = facts[literals] = 0
        return rivals

    def after(self, state: Words, action: int) -> Outcome | None:
        """The true one, with its deletes; None if the action does not apply."""
        return next(outcomes(self.tables, self.goals.successors, state, action if action >= 0 else None), None)

    @cached_property
    def wanted(self) -> Flags:
        """Shape (goals, facts): the literals that each goal asks for."""
        wanted = np.zeros((len(self.goals), self.kernel.n_facts), bool)
        for row, condition in zip(wanted, self.goals.conditions.tolist(), strict=True):
            row[self.literals(condition)] = True
        return wanted

    @cached_property
    def reachable(self) -> Flags:
        """False for the goals that the relaxation or a mutex group rules out."""
        members, owners, n_groups = self._groups
        end = self.kernel.first_goal
        clashes = [
            np.bincount(owners[row[members]], minlength=n_groups + 1).max() > 1 or (row[:end:2] & row[1:end:2]).any()
            for row in self.wanted
        ]
        reachable: Flags = np.isfinite(self.distances(self.start)) & ~np.array(clashes)
        return reachable

    def landmarks(self, facts: Array | None = None) -> Flags:
        """For each of these facts, or each goal, which atoms it cannot be reached without."""
        facts = np.arange(len(self.goals)) + self.kernel.first_goal if facts is None else facts
        found = _searches.landmarks(self.kernel, self.start, facts.astype(np.int32))
        found[:, 2 * self.tables.n_atoms :] = found[:, 1::2] = False
        return found

    @cached_property
    def _groups(self) -> tuple[Ints, Ints, int]:
        """The literals of all mutex groups, the group of each, and the number of groups."""
        groups = self.model.mutex_atoms
        owners = np.repeat(np.arange(len(groups), dtype=np.int32), list(map(len, groups)))
        return 2 * np.concatenate([np.empty(0, np.int32), *groups]), owners, len(groups)
