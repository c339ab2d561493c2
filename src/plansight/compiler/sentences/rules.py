"""What a totally ordered hierarchy's rules allow, whatever the state."""

from functools import cached_property

import numpy as np

from plansight.compiler.tasks.hierarchy import SEQUENCE
from plansight.compiler.tasks.model import HierarchicalModel
from plansight.errors import InputError
from plansight.support.arrays import Array, Floats, Ints, owners
from plansight.support.caching import remembered

ENDLESS = 2**29  # The shortest sentence of a symbol that has none.


class Rules:
    """Rule r rewrites the symbol `heads[r]`. Its `probabilities` are those of a model that ignores the state."""

    def __init__(self, model: HierarchicalModel) -> None:
        tables, choices = model.hierarchy, model.hierarchy.rule_choices
        self.model, self.n_actions, self.n_symbols = model, model.n_actions, model.n_symbols
        self.offsets = tables.subtask_offsets
        self.symbols = tables.subtasks
        self.owners = owners(tables.subtask_offsets)
        self.heads = tables.choice_tasks[choices] + model.n_actions
        if (loose := (tables.choice_shapes[choices] != SEQUENCE) & (np.diff(self.offsets) > 1)).any():
            method = model.method_of(int(loose.argmax()))
            place = f"the method '{method}'" if method else "the initial network"
            raise InputError(f"parse needs a total order, and {place} has none; recognize takes partial orders")
        weights = model.choice_weights
        totals = np.bincount(tables.choice_tasks, weights)[tables.choice_tasks]
        self.probabilities = (weights / np.maximum(totals, 1e-300) / tables.choice_bindings)[choices] * tables.shares

    @staticmethod
    def of(model: HierarchicalModel) -> "Rules":
        return remembered(model.cache, "sentence rules", lambda: Rules(model))

    @cached_property
    def shortest(self) -> Ints:
        """The length of each symbol's shortest sentence."""
        lengths = np.where(np.arange(self.n_symbols) < self.n_actions, 1.0, ENDLESS)
        while True:
            before = lengths.copy()
            np.minimum.at(lengths, self.heads, np.where(self.probabilities > 0, self._summed(lengths), ENDLESS))
            if (lengths == before).all():
                return lengths.astype(np.int32)

    @cached_property
    def usable(self) -> Array:
        """Whether each rule has a sentence."""
        flags: Array = (self._summed(self.shortest) < ENDLESS) & (self.probabilities > 0)
        return flags

    @cached_property
    def log_masses(self) -> Floats:
        """Each symbol's chance that its derivation ends: the least solution of z = F(z), by Newton's method.

        It is 1 in a consistent grammar. A prefix's probability counts only the derivations that end.
        """
        from scipy.sparse import csc_array, eye_array
        from scipy.sparse.linalg import spsolve

        masses = (np.arange(self.n_symbols) < self.n_actions).astype(float)
        inner, size = self.symbols >= self.n_actions, self.n_symbols
        for _ in range(200):
            logs = np.log(np.maximum(masses, 1e-300))
            products, factors = self._summed(logs), self.probabilities * self.usable
            gap = np.bincount(self.heads, factors * np.exp(products), size) - masses
            gap[: self.n_actions] = 0
            if (np.abs(gap) <= 1e-15 * masses).all():
                break
            slopes = factors[self.owners] * np.exp(products[self.owners] - logs[self.symbols])
            jacobian = csc_array((slopes[inner], (self.heads[self.owners][inner], self.symbols[inner])), (size, size))
            masses = np.clip(masses + spsolve(eye_array(size, format="csc") * (1 + 1e-12) - jacobian, gap), 0, 1)
        found: Floats = np.log(np.maximum(masses, 1e-300))
        return found

    def biases(self, normalising: bool) -> Floats:
        """Log-factors that rule out what has no sentence and, if `normalising`, condition on the derivation ending."""
        biases = self._summed(self.log_masses) - self.log_masses[self.heads] if normalising else 0.0
        return np.where(self.usable, biases, -np.inf)

    def bodies(self) -> dict[int, list[tuple[int, list[int]]]]:
        """The usable rules of each task that the root leads to, with their symbols."""
        offsets = self.offsets.tolist()
        symbols = self.symbols.tolist()
        heads = self.heads.tolist()
        every: dict[int, list[tuple[int, list[int]]]] = {}
        for rule in np.flatnonzero(self.usable).tolist():
            every.setdefault(heads[rule], []).append((rule, symbols[offsets[rule] : offsets[rule + 1]]))
        reached, pending = {}, [self.n_symbols - 1]
        while pending:
            if (task := pending.pop()) >= self.n_actions and task not in reached:
                reached[task] = every.get(task, [])
                pending += [symbol for _, body in reached[task] for symbol in body]
        return reached

    def _summed(self, values: Array) -> Floats:
        """Over each rule's symbols."""
        return np.bincount(self.owners, values[self.symbols], len(self.heads)).astype(float)
