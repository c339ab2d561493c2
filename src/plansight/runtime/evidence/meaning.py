"""What a table's columns mean: from numbers and names to evidence on a graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.errors import InputError, counted
from plansight.files import blaming
from plansight.grammar.names import as_text, split_name, split_names
from plansight.runtime.evidence.atoms import AtomEvidence, find_softmaxes
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.checks import check_values
from plansight.runtime.evidence.error_rates import allowing_for, rates_of
from plansight.runtime.evidence.observations import Table
from plansight.runtime.evidence.states import StateEvidence
from plansight.runtime.numeric import sigmoid
from plansight.support.arrays import Array, Ints, Words

KINDS = ("states", "atoms", "actions")


@dataclass(frozen=True)
class Reading:
    """How the user says that the numbers are to be read."""

    labels: Sequence[Any] | None = None
    kind: str | None = None
    logits: bool = False
    clip: float | None = None
    errors: Mapping[str, Any] | None = None  # By predicate.

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            kinds = f"{', '.join(KINDS)}, and for recognize with --scene (scene= in Python), track"
            raise InputError(f"'{self.kind}' is no kind of evidence here; the kinds are {kinds}")
        if self.clip is not None and not (isinstance(self.clip, Real) and 0 <= self.clip < 0.5):
            raise InputError(f"clip must be at least 0 and less than 0.5, not {self.clip!r}")


class Interpreter:
    """Makes evidence of tables. It remembers what names mean, since the sequences of a batch share theirs."""

    def __init__(self, source: Graph | Model, reading: Reading) -> None:
        """Given a model, it builds the graph only if that is needed."""
        self.source, self.model, self.reading = source, source.model if isinstance(source, Graph) else source, reading
        self._states: dict[int, tuple[Sequence[Any], Ints]] = {}
        self._atoms: dict[str, int] = source.cache.setdefault("atom numbers", {}) if isinstance(source, Graph) else {}

    @property
    def graph(self) -> Graph:
        return self.source if isinstance(self.source, Graph) else self.source.graph()

    def __call__(self, table: Table) -> Evidence:
        with blaming(table.file):
            table, kind = self._named(table)
            return self._per_state(table) if kind == "states" else self._per_atom(table, self.graph)

    def atoms(self, table: Table) -> tuple[Array, Ints] | None:
        """Probabilities with NaN for no evidence, and the atom of each column. None if the table is per state."""
        with blaming(table.file):
            table, kind = self._named(table)
            return None if kind == "states" else self._atom_columns(table)[:2]

    def kind_of(self, table: Table) -> str:
        with blaming(table.file):
            return self._named(table)[1]

    def unlisted(self, table: Table) -> Evidence | None:
        """Evidence per atom that is tied to no graph. None if the table is per state."""
        with blaming(table.file):
            table, kind = self._named(table)
            return None if kind == "states" else self._per_atom(table, None)

    def named_states(self, table: Table) -> Words | None:
        """The initial state and those that the columns name, packed. None if only the graph tells what they are."""
        with blaming(table.file):
            table, kind = self._named(table)
            names = () if kind == "atoms" else table.names
            if names is None or any(map(is_state_number, names)):
                return None
            packed = [self.model.packed_initial_state, *(self.model.pack(_atoms_in(name)) for name in names)]
            return np.unique([state for state in packed if state is not None], axis=0)

    def _named(self, table: Table) -> tuple[Table, str]:
        values, names = table.values, table.names
        if self.reading.kind == "actions":
            raise InputError("alignment takes evidence of the kinds states and atoms, not 'actions'")
        if values.ndim != 2:
            advice = "; for one frame, pass array[None]" if values.ndim == 1 and len(values) else ""
            raise InputError(f"the observations have shape {values.shape}, but must be (frames, columns){advice}")
        if not len(values):
            raise InputError("there are no frames to align")
        if self.reading.labels is not None and table.whole is None and values.shape[1]:
            names = self._labelled(table, self.reading.labels)
        kind = self.reading.kind or (self._kind_by_width(values) if names is None else _kind_by_names(names))
        if table.whole is not None:
            kind = "atoms"
        return table._replace(names=names), kind

    def _labelled(self, table: Table, labels: Sequence[Any]) -> Sequence[Any]:
        """Numbers in a header or as keys pick labels, and other headings give way unless the domain knows them."""
        names, width = table.names, table.values.shape[1]
        if names is not None and all(map(is_state_number, names)):
            numbers = list(map(int, names))
            base = sorted(numbers) == list(range(1, len(labels) + 1))
            if all(0 <= number - base < len(labels) for number in numbers):
                return [labels[number - base] for number in numbers]
        elif names is not None and any(self._is_known(name) for name in names):
            if strays := sorted(set(map(_words, names)) - set(map(_words, labels))):
                name = next(name for name in names if _words(name) == strays[0])
                raise InputError(f"the observations name their own columns, and '{name}' is no label; leave labels out")
            return names
        if len(labels) != width:
            given = f"{counted(len(labels), 'label')} for {counted(width, 'column')}"
            raise InputError(f"there are {given}; give one for each column, in order")
        return labels

    def _is_known(self, name: Any) -> bool:
        return not self.model.origin.predicates.keys().isdisjoint(_words(name))

    def _kind_by_width(self, values: Array) -> str:
        """Where there are as many atoms as states, an array is per state, as any unlabelled one is by default."""
        widths = (self.model.n_atoms, self.model.n_atoms + len(self.model.derived_atoms))
        return "atoms" if values.shape[1] in widths and not has_n_states(self.model, values.shape[1]) else "states"

    def _wrong_width(self, values: Array, wanted: str) -> InputError:
        advice = "name the columns with --labels (labels= in Python) or a header"
        if len(values) == self.model.n_atoms or has_n_states(self.model, len(values)):
            advice = "transpose it, so that each row is a frame"
        return InputError(
            f"the observations have shape {values.shape}, but need a column for each of {wanted}; {advice}"
        )

    def _per_state(self, table: Table) -> Evidence:
        if self.reading.errors is not None:
            raise InputError("error rates are about atoms, and these observations are not")
        values, n_states, logits = table.values, self.graph.n_states, self.reading.logits
        if table.names is None and values.shape[1] != n_states:
            atoms = "" if self.reading.kind else f" or {counted(self.model.n_atoms, 'atom')}"
            raise self._wrong_width(values, f"the model's {counted(n_states, 'state')}{atoms}")
        states = None if table.names is None else self._find_states(table.names)
        if table.lines is not None or table.partial:  # Otherwise the kernel checks, as it reads.
            check_values(values, logits, table.names, table.partial, table.lines)
        if table.partial and (values.shape[1] < n_states or np.isnan(values).any()):
            values, states = filled(values, states, n_states, logits), None
        twins = None if table.names is None or all(map(is_state_number, table.names)) else self.graph.twins
        if twins is not None and states is None:
            states = np.arange(values.shape[1], dtype=np.int32)
        return StateEvidence(values, n_states, states, logits, self.reading.clip, twins)

    def _find_states(self, names: Sequence[Any]) -> Ints | None:
        """Each column's state, or −1 if it is not reachable. None for the graph's own order."""
        if id(names) not in self._states:
            graph, states = self.graph, np.full(len(names), -1, np.int32)
            packed = {}
            for column, name in enumerate(names):
                if not is_state_number(name):
                    packed[column] = self.model.pack(_atoms_in(name))
                elif 0 <= int(name) < graph.n_states:
                    states[column] = int(name)
                else:
                    raise InputError(f"there is no state {name}: the graph has states 0 to {graph.n_states - 1}")
            if possible := {column: state for column, state in packed.items() if state is not None}:
                states[list(possible)] = graph.find(np.array(list(possible.values())))
            if (states < 0).all():
                raise InputError("no label is a reachable state; each must list all the true atoms of one")
            self._states[id(names)] = names, states
        states = self._states[id(names)][1]
        return None if np.array_equal(states, np.arange(self.graph.n_states)) else states

    def _atom_columns(self, table: Table) -> tuple[Array, Ints, Ints]:
        """A column for each atom that counts, those atoms, and the atom of each of the table's own columns."""
        model, values = self.model, table.values
        check_values(values, self.reading.logits, table.names, table.partial, table.lines)
        values = sigmoid(values) if self.reading.logits else values
        if table.names is not None:
            atoms = np.array([self._find_atom(table, column) for column in range(len(table.names))], np.int32)
        elif values.shape[1] in (model.n_atoms, model.n_atoms + len(model.derived_atoms)):
            atoms = np.arange(values.shape[1], dtype=np.int32)
        else:
            raise self._wrong_width(values, f"the model's {counted(model.n_atoms, 'atom')}")
        if table.whole is not None:
            listed = np.where(table.whole[:, None] & ~np.isnan(values), 1.0, values)
            values = np.hstack([listed, np.full((len(values), model.n_atoms), np.nan)])
            atoms = np.concatenate([atoms, np.arange(model.n_atoms, dtype=np.int32)])
        given, (values, atoms) = atoms, _merged(table, values, atoms)
        if table.whole is not None:
            values[table.whole[:, None] & (atoms < model.n_atoms) & np.isnan(values)] = 0
        if self.reading.errors is not None:
            values = allowing_for(values, rates_of(model, atoms, self.reading.errors))
        return values, atoms, given

    def _per_atom(self, table: Table, graph: Graph | None) -> Evidence:
        model, (values, atoms, given) = self.model, self._atom_columns(table)
        if table.groups is not None and self.reading.errors is None:
            declared = [np.searchsorted(atoms, given[list(group)]).astype(np.int32) for group in table.groups]
            return AtomEvidence(values, graph, atoms, declared, self.reading.clip, leftover=True)
        soft = bool(((values > 0) & (values < 1)).any())
        groups = find_softmaxes(values, atoms, model.mutex_atoms) if soft and self.reading.errors is None else []
        return AtomEvidence(values, graph, atoms, groups, self.reading.clip)

    def _find_atom(self, table: Table, column: int) -> int:
        """−1 for an atom that is static or impossible."""
        name = (table.names or ())[column]
        text = as_text(name)
        if text not in self._atoms:
            try:
                number = self.model.find_atom(text)
            except InputError as error:
                frame = int(np.isnan(table.values[:, column]).argmin())
                said = (
                    f"'{text}' is an action, but alignment takes states or atoms" if text in self.model.actions else ""
                )
                line = table.lines[frame] if table.lines and table.partial else None
                if self.reading.labels is not None and name in self.reading.labels:
                    said, line = f"the label of column {column}: {said or error.message}", None
                raise InputError(said or error.message, line=line) from None
            self._atoms[text] = -1 if number is None else number
        return self._atoms[text]


def has_n_states(model: Model, number: int) -> bool:
    """No more states than that are listed to find out."""
    return number > 0 and (graph := model.graph_or_none(number)) is not None and graph.n_states == number


def _kind_by_names(names: Sequence[Any]) -> str:
    def is_state(name: Any) -> bool:
        if isinstance(name, str):
            return is_state_number(name) or len(split_names(name)) > 1
        # ("on", "a", "b") is one atom, and ("(on a b)", "(clear a)") a state.
        return not isinstance(name, tuple) or not name or split_name(str(name[0])) != (name[0],)

    return "states" if names and sum(map(is_state, names[:50])) * 2 > len(names[:50]) else "atoms"


def _words(name: Any) -> tuple[str, ...]:
    """Enough to tell that two spellings are of one atom or state."""
    text = " ".join(map(str, name)) if isinstance(name, Iterable) and not isinstance(name, str) else str(name)
    return tuple(sorted(split_name(text)))


def is_state_number(name: Any) -> bool:
    return isinstance(name, int | np.integer) or (isinstance(name, str) and name.strip().isdecimal() and len(name) < 20)


def _atoms_in(label: Any) -> str | Iterable[str]:
    if isinstance(label, str):
        return label
    if not isinstance(label, Iterable) or not all(isinstance(atom, str) for atom in label):
        raise InputError(f"the label {label!r} must be a state's number or a list of its atoms")
    return label


def filled(values: Array, states: Ints | None, n_states: int, logits: bool) -> Array:
    """In the graph's order. The states that a frame leaves out share what probability it has left."""
    if states is not None:
        named, values = values, np.full((len(values), n_states + 1), np.nan)
        for column, state in enumerate(states.tolist()):
            values[:, state] = np.fmax(values[:, state], named[:, column])
        values = values[:, :-1]
    missing = np.isnan(values)
    silent = missing.all(axis=1, keepdims=True)
    if logits:
        return np.where(missing, np.where(silent, 0, -np.inf), values)
    left = np.maximum(0, 1 - np.nansum(values, axis=1, keepdims=True)) / np.maximum(1, missing.sum(axis=1))[:, None]
    return np.where(missing, np.where(silent, 1, left), values)


def _merged(table: Table, values: Array, atoms: Ints) -> tuple[Array, Ints]:
    """A new array, with one column for each atom that counts, however many spellings it came under."""
    distinct, first = np.unique(atoms, return_index=True)
    distinct, first = distinct[distinct >= 0], first[distinct >= 0]
    merged = values.take(first, axis=1)
    for column in sorted({*np.flatnonzero(atoms >= 0).tolist()} - {*first.tolist()}):
        into, other = merged[:, np.searchsorted(distinct, atoms[column])], values[:, column]
        if (clash := np.abs(into - other) > 0).any():
            raise table.error(f" gives '{(table.names or ())[column]}' two different values", int(clash.argmax()))
        into[:] = np.fmax(into, other)
    return merged, distinct
