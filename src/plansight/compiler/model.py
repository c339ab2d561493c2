"""A compiled model: ground tables, their names, and the state graph once it is asked for."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from threading import Lock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plansight import limits
from plansight.compiler import bits
from plansight.compiler._counting import has_more_states
from plansight.compiler._successors import Successors
from plansight.compiler.graph import Graph
from plansight.compiler.names import NameTable
from plansight.compiler.search import WORTH_LISTING, enumerate_states, too_many_states
from plansight.compiler.tables import Ground
from plansight.errors import InputError, LimitError, counted, suggest
from plansight.files import PathLike, protect
from plansight.grammar.names import list_names, split_name
from plansight.grammar.unified.names import Rewording
from plansight.support.arrays import Array, Ints, Words, frozen
from plansight.support.checks import require_count

if TYPE_CHECKING:  # A model that is opened from a compiled file needs no parser and no grounder.
    from plansight.grammar.lifted import Problem
    from plansight.grammar.sexpr import Source

USUAL_SIZE = 100  # Words, axioms and hundreds of operators, above which a state takes longer to expand.


class Origin(NamedTuple):
    """What a model keeps of the files that it came from."""

    domain_name: str
    problem_name: str
    predicates: Mapping[str, int]
    spellings: Mapping[str, Mapping[str, str]]
    texts: Sequence[str]  # The domain and the problem, read again only to explain why an action does not apply.
    methods: Sequence[tuple[str, float]] = ()  # Of a hierarchy: each declared one's name and weight.
    language: str = "pddl"  # Or, for a grammar, "pcfg" or "cfg".


class Model:
    """A ground planning problem. `atoms`, `derived_atoms` and `actions` are sorted lists of names.

    They cannot be changed, and their `in` and `index` take any spelling. `n_atoms` and `n_actions` count them.
    """

    def __init__(self, origin: Origin, grounded: Ground, max_states: int | None = None) -> None:
        self.origin, self.grounded = origin, grounded
        self.tables, self.atoms, self.derived_atoms, self.actions = grounded[:4]
        for table in (*self.tables, *(grounded.hierarchy or ())):
            if isinstance(table, np.ndarray):
                frozen(table)
        self.max_states = max_states
        self.built_graph: Graph | None = None
        self.sources: Sequence[str] = ()  # The files that it was compiled from, which no output may replace.
        self._aside: Graph | None = None
        self.cache: dict[Any, Any] = {}  # For what higher layers derive from the model, and its weights if it has any.
        self.link: Any = None  # To a unified-planning problem. It is neither saved nor sent to workers.
        self._refusals: dict[int | None, str] = {}
        self._lock = Lock()

    @staticmethod
    def of(origin: Origin, grounded: Ground) -> "Model":
        """A model of the class that the tables call for."""
        if grounded.hierarchy is None:
            return Model(origin, grounded)
        from plansight.compiler.sentences.model import GrammarModel
        from plansight.compiler.tasks.model import HierarchicalModel

        return (HierarchicalModel if origin.language == "pddl" else GrammarModel)(origin, grounded)

    @classmethod
    def from_pddl(cls, domain: "Source", problem: "Source", max_ground: int | None = None) -> "Model":
        from plansight.grammar.pddl import read_pddl

        return cls.from_lifted(read_pddl(domain, problem), (domain.text, problem.text), max_ground)

    @classmethod
    def from_lifted(cls, lifted: "Problem", texts: Sequence[str], max_ground: int | None = None) -> "Model":
        from plansight.compiler.grounder.grounding import ground
        from plansight.grammar.lifted import EQUALS

        predicates = {name: arity for name, arity in lifted.predicates.items() if name != EQUALS}
        origin = Origin(lifted.domain_name, lifted.name, predicates, lifted.spellings, texts)
        if lifted.htn:
            origin = origin._replace(methods=[(method.name, 1.0) for method in lifted.htn.methods])
        return cls.of(origin, ground(lifted, max_ground))

    def __repr__(self) -> str:
        return f"<Model {self.origin.problem_name}: {self.n_atoms:,} atoms, {self.n_actions:,} actions>"

    def _repr_html_(self) -> str:
        from plansight.support.notebook import facts, panel

        names = ("atoms", "derived_atoms", "actions", "tasks", "methods")
        lists = {name.replace("_", " "): getattr(self, name, None) or None for name in names}
        return panel(repr(self)[1:-1], facts(lists | {"graph": self.built_graph and repr(self.built_graph)[10:-1]}))

    def __reduce__(self) -> tuple[Any, ...]:
        """For `copy` and worker processes: the lock and the kernels are made again."""
        return type(self), (self.origin, self.grounded, self.max_states), {"built_graph": self.built_graph}

    @property
    def max_states(self) -> int | None:
        """The limit on the graph, if the user set one for this model or for all."""
        return self._max_states or (None if limits.STATES.value == limits.STATES.default else limits.STATES.value)

    @max_states.setter
    def max_states(self, limit: int | None) -> None:
        self._max_states = limit

    @property
    def n_atoms(self) -> int:
        return len(self.atoms)

    @property
    def n_actions(self) -> int:
        return len(self.actions)

    @property
    def initial_state(self) -> frozenset[str]:
        """Its true atoms."""
        return self.true_atoms(self.packed_initial_state)

    @property
    def packed_initial_state(self) -> Words:
        return bits.pack(self.tables.initial, max(1, -(-self.n_atoms // 64)))

    @cached_property
    def successors(self) -> Successors:
        # An atom is guessed to be true as often as those of its predicate are in the initial state.
        predicates, size = self.atoms.rows[:, 0], len(self.atoms.heads)
        true = np.bincount(predicates[self.tables.initial], minlength=size)
        total = np.bincount(predicates)
        return Successors(self.tables, (true[predicates] + 0.5) / (total[predicates] + 0.5))

    @cached_property
    def mutex_atoms(self) -> tuple[Ints, ...]:
        """`mutex_groups`, as places in `atoms`."""
        from plansight.compiler.mutex import find_mutex_groups

        return find_mutex_groups(self.tables, self.atoms)

    @property
    def mutex_groups(self) -> tuple[tuple[str, ...], ...]:
        """Groups of atoms of which at most one is true in any reachable state, largest first. They may overlap.

        Each is proved; some may be missed.
        """
        return tuple(tuple(self._atom_names[group]) for group in self.mutex_atoms)

    @cached_property
    def lifted(self) -> "Problem":
        from plansight.grammar.pddl import read_pddl
        from plansight.grammar.sexpr import Source

        return read_pddl(Source(self.origin.texts[0], "domain"), Source(self.origin.texts[1], "problem"))

    def graph(self, max_states: int | None = None) -> Graph:
        """The state graph, built on first use. Raises LimitError past `max_states`, or past the default limits."""
        limit = self.max_states if max_states is None else require_count("max_states", max_states)
        with self._lock:
            if self._aside and self._aside.n_states <= (limit or self._aside.n_states):
                self.built_graph = self._aside
            if self.built_graph is None:
                if limit in self._refusals:  # Finding that out again would take as long.
                    raise LimitError(self._refusals[limit])
                try:
                    self.built_graph = self._build_graph(limit)
                except LimitError as error:
                    self._refusals[limit] = str(error)
                    raise error.with_traceback(None) from None  # The traceback would keep the arrays alive.
        if max_states is not None and self.built_graph.n_states > max_states:
            raise too_many_states(max_states)
        return self.built_graph

    def set_graph_aside(self) -> None:
        """Choose methods as if the graph had not been built. One that asks for it gets it at no cost."""
        self._aside, self.built_graph = self.built_graph or self._aside, None

    def graph_within(self, most: int) -> Graph | None:
        """The graph, if it has no more states; fewer, if each is costly. Whether it was built before is no matter."""
        size = self.successors.words + len(self.tables.axiom_heads) + len(self.tables.preconditions) // 100
        most = most * USUAL_SIZE // max(USUAL_SIZE, size)
        most = min(most + 1, self.max_states or most + 1)
        if not (self.built_graph or self._aside) and most not in self._refusals and self._is_plainly_over(most):
            self._refusals[most] = str(too_many_states(most))
        return self.graph_or_none(most)

    def graph_if_worth_listing(self, most: int = WORTH_LISTING) -> Graph | None:
        """For jobs that can do without it. One that is built already, or that `max_states` allows, always is."""
        asked = self.max_states or 0
        return self.built_graph or (self.graph_or_none(asked) if asked > most else self.graph_within(most))

    def graph_or_none(self, max_states: int) -> Graph | None:
        try:
            return self.graph(max_states)
        except LimitError:
            return None

    def save(self, path: PathLike) -> None:
        """Write the model, with its graph if that has been built."""
        from plansight.compiler.storage import save

        protect(self.sources, path)
        save(self, path)

    def find_atom(self, name: str) -> int | None:
        """An atom's number, derived ones following the others; None if it is static or can never be true."""
        words = split_name(name)
        if (number := self.atoms.find(words)) is not None:
            return number
        if (number := self.derived_atoms.find(words)) is not None:
            return self.n_atoms + number
        predicates = self.origin.predicates
        if not words:
            raise InputError("an atom has an empty name; write it as (on a b) or on(a,b)")
        if not predicates:
            raise InputError(f"'{name}' is no action, and this model has no atoms; give a log, or scores of actions")
        if words[0] not in predicates:
            advice = suggest(words[0], predicates) or f"; the domain has {', '.join(sorted(predicates)[:20])}"
            raise InputError(f"unknown atom '{name}': there is no predicate '{words[0]}'{advice}")
        if len(words) - 1 != predicates[words[0]]:
            raise InputError(f"unknown atom '{name}': '{words[0]}' takes {counted(predicates[words[0]], 'argument')}")
        for word in words[1:]:
            if word not in self._objects:
                advice = suggest(word, self._objects) or f"; the problem has {', '.join(self.atoms.objects[:20])}"
                raise InputError(f"unknown atom '{name}': there is no object '{word}'{advice}")
        return None

    def pack(self, atoms: str | Iterable[str]) -> Words | None:
        """The packed state with these true atoms; None if one of them can never be true."""
        numbers = []
        for name in list_names(atoms):
            if not isinstance(name, str):
                raise InputError(f"a state is a list of atoms such as '(on a b)', and {name!r} is not one")
            if name not in self._known:
                self._known[name] = self.find_atom(name)
            number = self._known[name]
            if number is None and split_name(name)[0] in self.atoms.heads:
                return None
            if number is not None and number < self.n_atoms:
                numbers.append(number)
        return bits.pack(numbers, self.successors.words)

    def true_atoms(self, state: Words) -> frozenset[str]:
        return frozenset(self._atom_names[bits.unpack(state, self.n_atoms)].tolist())

    def named_states(self, states: Words) -> list[frozenset[str]]:
        """`true_atoms` of many."""
        rows, atoms = np.nonzero(bits.unpack(states, self.n_atoms))
        names = self._atom_names[atoms].tolist()
        ends = np.searchsorted(rows, np.arange(len(states) + 1)).tolist()
        return [frozenset(names[start:end]) for start, end in pairwise(ends)]

    def name(self, symbol: int) -> str:
        """An action's, as results show it."""
        return self.actions[symbol]

    def as_written(self, names: NameTable) -> NameTable:
        """`atoms` or `actions` in the user's letter case, for files that other tools read."""
        spellings = self.origin.spellings
        return names.respelt(spellings["actions" if names is self.actions else "predicates"], spellings["objects"])

    def _is_plainly_over(self, n_states: int) -> bool:
        return self.grounded.hierarchy is None and has_more_states(self.successors, self.packed_initial_state, n_states)

    def _build_graph(self, limit: int | None) -> Graph:
        return Graph(self, enumerate_states(self.tables, self.successors, self.packed_initial_state, limit))

    @cached_property
    def reworded(self) -> Rewording:
        """Puts our words for those names of a unified-planning problem that could not be kept."""
        return Rewording(self.origin.spellings)

    @cached_property
    def _atom_names(self) -> Array:
        return np.array(self.atoms[:], object)

    @cached_property
    def _objects(self) -> frozenset[str]:
        return frozenset(self.atoms.objects)

    @cached_property
    def _known(self) -> dict[str, int | None]:
        return {}
