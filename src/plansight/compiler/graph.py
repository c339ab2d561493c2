"""The state graph: every state reachable from the initial one, and every transition."""

from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from plansight.compiler import _search
from plansight.compiler.search import Transitions, empty_slots
from plansight.errors import InputError
from plansight.files import PathLike
from plansight.support.arrays import Flags, Floats, Ints, Words, frozen, owners

if TYPE_CHECKING:
    import networkx
    import scipy.sparse

    from plansight.compiler.model import Model

CHUNK = 8_192  # States in one call of a kernel or of NumPy, between which Ctrl-C is heard.


class Graph:
    """`n_states` states, numbered breadth-first from 0, successors in order of action name; and `n_transitions`.

    The transitions from state `s` are `offsets[s]:offsets[s + 1]` of `targets`, `actions` and `costs`.
    """

    def __init__(self, model: "Model", transitions: Transitions) -> None:
        self.model = model
        self.transitions = transitions
        self.states, self.offsets = frozen(transitions.states), frozen(transitions.offsets)
        self.targets = frozen(transitions.targets)
        frozen(transitions.operators)
        self.cache: dict[str, Any] = {}  # For what higher layers derive from the graph alone.

    def __repr__(self) -> str:
        return f"<Graph of {self.n_states:,} states and {self.n_transitions:,} transitions>"

    def _repr_html_(self) -> str:
        from plansight.support.notebook import Table, panel

        rows = (
            (n, self.atoms(n), self.targets[self.offsets[n] : self.offsets[n + 1]].tolist())
            for n in range(self.n_states)
        )
        return panel(repr(self)[1:-1], Table(("state", "atoms", "leads to"), islice(rows, 5), self.n_states))

    def __getstate__(self) -> dict[str, Any]:
        """For worker processes, which derive again what they need."""
        return self.__dict__ | {"cache": {}}

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def n_transitions(self) -> int:
        return len(self.targets)

    @property
    def sources(self) -> Ints:
        """The state that each transition leaves."""
        return owners(self.offsets)

    @cached_property
    def actions(self) -> Ints:
        """Each transition's place in `model.actions`."""
        operators, labels = self.transitions.operators, self.model.tables.operator_actions
        return frozen(operators if len(labels) == self.model.n_actions else labels[operators])

    @property
    def costs(self) -> Floats:
        stored = self.transitions.costs
        return self.model.tables.operator_costs[self.transitions.operators] if stored is None else frozen(stored)

    @cached_property
    def is_goal(self) -> Flags:
        """A flag for each state."""
        satisfy, goal = self.model.successors.satisfy, self.model.tables.goal
        parts = [satisfy(self.states[start : start + CHUNK], goal) for start in range(0, self.n_states, CHUNK)]
        return frozen(np.concatenate(parts))

    @property
    def goal_states(self) -> Ints:
        """The numbers of the states in which the goal holds, in order."""
        return np.flatnonzero(self.is_goal).astype(np.int32)

    @cached_property
    def optimal_cost(self) -> float | None:
        """The cost of the cheapest plan, as an int if it is whole; None if there is no plan."""
        if not self.is_goal.any():
            return None
        prices = self.model.tables.operator_costs
        if self.transitions.costs is None and len(prices) and (prices == prices[0]).all():
            cost = float(prices[0]) * self._depth(int(self.is_goal.argmax()))
        else:
            cost = _search.cheapest(self.offsets, self.targets, self.costs, self.is_goal.view(np.uint8))
        return int(cost) if cost.is_integer() else cost

    @property
    def twins(self) -> Ints | None:
        """Where nodes hold more than a state: for each, the first node with the same atoms."""
        return None

    def atoms(self, state: int) -> frozenset[str]:
        """The true atoms of a state."""
        return self.model.true_atoms(self.states[self._number(state)])

    def atoms_of_each(self, states: Ints | list[int]) -> list[frozenset[str]]:
        """`atoms` of many states, each of which is named once however often it comes."""
        distinct, places = np.unique(states, return_inverse=True)
        named = self.model.named_states(self.states[distinct])
        return [named[place] for place in places.tolist()]

    def index(self, atoms: str | Iterable[str]) -> int:
        """The number of the state with exactly these true atoms. Static and derived ones may be listed too."""
        state = self.model.pack(atoms)
        number = -1 if state is None else int(self.find(state[None])[0])
        if number < 0:
            raise InputError("these atoms are not a reachable state; list all the true atoms, and no others")
        return number

    def find(self, states: Words) -> Ints:
        """The numbers of packed states; -1 for those that are not reachable."""
        if states.shape[1:] != self.states.shape[1:]:
            raise InputError(f"packed states must have shape (states, {self.states.shape[1]}), not {states.shape}")
        return _search.find_states(self.states, self._slots, np.ascontiguousarray(states))

    def successors(self, state: int) -> list[tuple[str, int]]:
        """The action and the target of each transition from a state."""
        state = self._number(state)
        edges = slice(self.offsets[state], self.offsets[state + 1])
        return [(self.model.actions[a], int(t)) for a, t in zip(self.actions[edges], self.targets[edges], strict=True)]

    def to_scipy(self) -> "scipy.sparse.csr_array":
        """A `csr_array` of the number of transitions between each two states: row = from, column = to."""
        from scipy.sparse import csr_array

        parts = (np.ones(self.n_transitions), self.targets, self.offsets)
        matrix = csr_array(parts, shape=(self.n_states, self.n_states), copy=True)
        matrix.sum_duplicates()
        return matrix

    def to_networkx(self) -> "networkx.MultiDiGraph[int]":
        """A `MultiDiGraph`. Nodes have `atoms` and `goal`; edges have `action` and `cost`."""
        from plansight.compiler.export import to_networkx

        return to_networkx(self)

    def export(self, path: PathLike) -> None:
        """Write GraphML (`.graphml`) or Graphviz DOT (`.dot`, `.gv`)."""
        from plansight.compiler.export import export

        export(self, path)

    @cached_property
    def _slots(self) -> Words:
        slots = empty_slots(self.n_states)
        _search.index_states(self.states, slots)
        return slots

    def _number(self, state: object) -> int:
        if not (isinstance(state, int | np.integer) and 0 <= state < self.n_states):
            raise InputError(f"there is no state {state}: the graph has states 0 to {self.n_states - 1}")
        return int(state)

    def _depth(self, state: int) -> int:
        """In breadth-first numbering, each layer ends with the highest target of the layer before."""
        depth, start, end = 0, 0, 1
        while end <= state:
            depth, start, end = depth + 1, end, int(self.targets[self.offsets[start] : self.offsets[end]].max()) + 1
        return depth
