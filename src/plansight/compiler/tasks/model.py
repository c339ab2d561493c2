"""A compiled model whose actor follows a hierarchy of tasks."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from plansight.compiler.model import Model, Origin
from plansight.compiler.tables import ALWAYS, Ground
from plansight.compiler.tasks.hierarchy import HIDDEN
from plansight.errors import LimitError
from plansight.files import PathLike
from plansight.grammar.names import format_name
from plansight.support.arrays import Floats, Ints
from plansight.support.caching import remembered

if TYPE_CHECKING:
    import networkx

    from plansight.compiler.tasks.graph import TaskGraph
    from plansight.grammar.weights import Weights

MAX_SYMBOLS = 2**24  # A leaf of a network keeps the bits above for its level.


class HierarchicalModel(Model):
    """`tasks` is the sorted list of the ground compound tasks, and `methods` has the declared methods' names."""

    def __init__(self, origin: Origin, grounded: Ground, max_states: int | None = None) -> None:
        super().__init__(origin, grounded, max_states)
        assert grounded.tasks is not None and grounded.hierarchy is not None
        self.tasks, self.hierarchy = grounded.tasks, grounded.hierarchy
        self.n_symbols = self.n_actions + len(self.hierarchy.choice_offsets) - 1
        if self.n_symbols > MAX_SYMBOLS:
            raise LimitError(f"the hierarchy has more actions and tasks than the limit of {MAX_SYMBOLS:,}")

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, {self.n_tasks:,} tasks, {self.n_methods:,} methods>"

    @property
    def methods(self) -> Sequence[str]:
        return [name for name, _ in self.origin.methods]

    @property
    def weights(self) -> Mapping[str, float]:
        """Each declared method's, by name."""
        return dict(self.origin.methods)

    @property
    def n_tasks(self) -> int:
        """Of the ground compound tasks."""
        return len(self.tasks)

    @cached_property
    def n_methods(self) -> int:
        """Of the declared methods with all the parameters that they use bound, however they are stored."""
        hierarchy = self.hierarchy
        return int(hierarchy.shares[hierarchy.choice_methods[hierarchy.rule_choices] != HIDDEN].sum())

    @cached_property
    def choice_weights(self) -> Floats:
        return np.array([*(weight for _, weight in self.origin.methods), 1.0])[self.hierarchy.choice_methods]

    @property
    def ignores_state(self) -> bool:
        """Whether no precondition or goal can fail, as in a context-free grammar."""
        return not (len(self.hierarchy.factors) or self.tables.preconditions.any() or self.tables.goal != ALWAYS)

    def weighted(self, weights: "Weights | None") -> Self:
        """This model with other weights: a dict or a file, by method name. Methods that it leaves out weigh 1."""
        if weights is None:
            return self
        from plansight.grammar.weights import read_weights

        given = read_weights(weights, self.methods)
        methods = [(name, given.get(name, 1.0)) for name in self.methods]
        if methods == list(map(tuple, self.origin.methods)):
            return self

        def make() -> Any:
            other = type(self)(self.origin._replace(methods=methods), self.grounded, self._max_states)
            other.successors, other.link, other.sources = self.successors, self.link, self.sources
            return other

        model: Self = remembered(self.cache, "weighted", make, methods)
        return model

    def graph(self, max_states: int | None = None) -> "TaskGraph":
        """The graph of states with remaining networks, built on first use. Raises LimitError if it is too large."""
        graph: Any = super().graph(max_states)
        built: TaskGraph = graph
        return built

    def to_networkx(self) -> "networkx.MultiDiGraph[str]":
        """The And-Or graph. Nodes have a `kind` and a `label`; docs/hddl.md lists the rest."""
        from plansight.compiler.tasks.and_or import to_networkx

        return to_networkx(self)

    def export(self, path: PathLike) -> None:
        """Write the And-Or graph as GraphML (`.graphml`) or Graphviz DOT (`.dot`, `.gv`)."""
        from plansight.compiler.tasks.and_or import export

        export(self, path)

    def is_hidden(self, symbol: int) -> bool:
        return symbol >= self.n_actions + self.n_tasks

    def name(self, symbol: int) -> str:
        """As results show it."""
        return format_name(self.words(symbol))

    def alternatives(self, helper: int) -> Ints:
        """The symbols that a helper chooses between."""
        tables, task = self.hierarchy, helper - self.n_actions
        first, end = tables.subtask_offsets[tables.rule_offsets[tables.choice_offsets[task : task + 2]]]
        return tables.subtasks[first:end]

    def words(self, symbol: int) -> tuple[str, ...]:
        """The name of an action or a task. A helper is the subtask that it stands for, with `?` for what is open."""
        if symbol < self.n_actions:
            return self.actions.words(symbol)
        if not self.is_hidden(symbol):
            return self.tasks.words(symbol - self.n_actions)
        if symbol == self.n_symbols - 1:
            return (self.origin.problem_name,)
        symbols = self.alternatives(symbol)
        rows = self.actions.rows[symbols] if symbols[0] < self.n_actions else self.tasks.rows[symbols - self.n_actions]
        same = (rows == rows[0]).all(axis=0)
        return tuple(word if fixed else "?" for word, fixed in zip(self.words(int(symbols[0])), same, strict=False))

    def method_of(self, rule: int) -> str | None:
        """None for a rule of a hidden task."""
        number = self.hierarchy.choice_methods[self.hierarchy.choice_of(rule)]
        return None if number == HIDDEN else self.origin.methods[number][0]

    def _build_graph(self, limit: int | None) -> "TaskGraph":
        from plansight.compiler.tasks.graph import enumerate_nodes

        return enumerate_nodes(self, limit)
