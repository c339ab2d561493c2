"""The graph whose nodes are a state with the task network that remains."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from plansight.compiler import _search
from plansight.compiler.graph import Graph
from plansight.compiler.search import ADVICE, MAX_BYTES, MAX_INDEX, Transitions, empty_slots, memory, too_many_states
from plansight.compiler.tasks._expansion import Expansion, survival
from plansight.compiler.tasks._progression import Progression
from plansight.errors import LimitError
from plansight.support.arrays import Flags, Floats, Ints, Words, frozen, owners
from plansight.support.progress import Progress

if TYPE_CHECKING:
    from plansight.compiler.tasks.model import HierarchicalModel

MAX_NODES = 1_000_000
SLICE = 50_000  # Steps in the kernel between chances to show progress and to stop at Ctrl-C.


class Remainders(NamedTuple):
    """What a node and a transition have beyond those of a state graph."""

    networks: Ints  # Terms, as `_networks.pxd` has them.
    term_offsets: Ints
    term_cells: Ints
    probabilities: Floats  # By transition, before dead ends are ruled out.
    endings: Floats  # The probability of finishing with no further action, and with the goal met.
    finished: Flags  # Whether that is possible.


class TaskGraph(Graph):
    """A task is decomposed only on the way to its first action. Several nodes may have the same atoms."""

    model: "HierarchicalModel"

    def __init__(self, model: "HierarchicalModel", transitions: Transitions, remainders: Remainders) -> None:
        super().__init__(model, transitions)
        self.remainders = Remainders._make(map(frozen, remainders))

    @cached_property
    def is_goal(self) -> Flags:
        return self.remainders.finished

    @cached_property
    def probabilities(self) -> Floats:
        """Of each transition, given that the actor reaches no dead end; or, from a node that is doomed, any."""
        sources, raw = self.sources, self.remainders.probabilities
        chances = survival(self.offsets, self.targets, raw, self.remainders.endings)
        weights = np.where(chances[sources] > 0, raw * chances[self.targets], raw)
        totals = np.bincount(sources, weights, self.n_states) + self.remainders.endings
        return frozen(weights / totals[sources])

    @property
    def twins(self) -> Ints:
        return self.find(self.states)

    def find(self, states: Words) -> Ints:
        """The first node with each packed state, or -1."""
        firsts, distinct, slots = self._distinct
        return firsts[_search.find_states(distinct, slots, np.ascontiguousarray(states))]

    def network(self, node: int) -> list[str]:
        """The tasks that remain, in an order in which they may be done."""
        _, offsets, cells, *_ = self.remainders
        names, stack = [], [int(self.remainders.networks[self._number(node)])]
        while stack:
            if (term := stack.pop()) >= 0:
                names.append(self.model.name(term))
            else:
                stack += cells[offsets[~term] + 1 : offsets[~term + 1]][::-1].tolist()
        return names

    @cached_property
    def _distinct(self) -> tuple[Ints, Words, Words]:
        firsts = np.unique(self.states.view(f"V{self.states[0].nbytes}"), return_index=True)[1]
        distinct, slots = self.states[firsts], empty_slots(len(firsts))
        _search.index_states(distinct, slots)
        return np.append(firsts, -1).astype(np.int32), distinct, slots


def enumerate_nodes(model: "HierarchicalModel", max_states: int | None) -> TaskGraph:
    """Without `max_states`, the limits are MAX_NODES and MAX_BYTES; with it, that and half the machine's memory."""
    limit = min(max_states or MAX_NODES, MAX_INDEX)
    budget = MAX_BYTES if max_states is None else min(memory() // 2, 4 * MAX_INDEX)
    progression = Progression(model)
    expansion = Expansion(progression)
    with Progress("Listing states", "states") as progress:
        while expansion.n_expanded < expansion.n_nodes:
            expansion.advance(SLICE)
            progress.show(expansion.n_nodes)
            if expansion.unbounded:
                raise LimitError(
                    "the graph of states and task networks is past any limit, as left recursion makes it; "
                    "validate, recognize and sample do not need it"
                )
            if expansion.n_nodes > limit:
                raise too_many_states(limit)
            size = progression.n_bytes + (64 + 8 * model.successors.words) * expansion.n_nodes
            if size + 40 * expansion.n_transitions > budget:
                advice = ADVICE if max_states is None else "it cannot be listed here"
                raise LimitError(f"the state graph needs more than {budget / 2**30:.3g} GiB of memory; {advice}")
    nodes, offsets, targets, actions, probabilities, endings, finished = expansion.tables()
    states = progression.packed_states(nodes[:, 0].copy())
    costs = progression.costs(nodes[owners(offsets), 0], actions) if model.tables.has_conditional_costs else None
    remainders = Remainders(nodes[:, 1].copy(), *progression.networks.table(), probabilities, endings, finished)
    return TaskGraph(model, Transitions(states, offsets, targets, actions, costs), remainders)
