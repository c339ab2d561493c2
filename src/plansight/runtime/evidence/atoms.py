"""Evidence per atom: a probability for each, independent given the state."""

import copy

import numpy as np

from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.runtime.evidence._scores import atom_logs
from plansight.runtime.evidence.base import Evidence
from plansight.runtime.evidence.truth import CHUNK, Truth, holding
from plansight.support.arrays import Array, Flags, Floats, Ints, Words
from plansight.support.caching import remembered

CLIP = 1e-4
MANY_FRAMES = 64
ROUNDING = 0.02  # How far from one a softmax may sum.


class AtomEvidence(Evidence):
    """`values` is (frames, columns) with NaN for no evidence, and `atoms` gives each column's atom.

    Each of `groups` lists the columns of one softmax, which scores a state by its true atom alone. A state in which
    none of them is true scores as one that was given probability zero or, with `leftover`, what they leave of one.
    """

    kind = "atoms"

    def __init__(
        self,
        values: Array,
        graph: Graph | None,
        atoms: Ints,
        groups: list[Ints],
        clip: float | None,
        leftover: bool = False,
    ) -> None:
        """Without a graph, it can give only its `logs` and its `ceiling`."""
        self.values, self.atoms, self.groups, self.leftover = values, atoms, groups, leftover
        self.clip = CLIP if clip is None else clip
        self.n_frames, self.n_columns = values.shape
        if graph is None:
            return
        key = (atoms.tobytes(), [group.tobytes() for group in groups])
        # The next sequence often has the same atoms.
        self._truth = remembered(graph.cache, "truth table", lambda: Truth(graph, atoms, groups), key)
        self.often = self.n_frames >= MANY_FRAMES  # Whether scoring is worth preparing for.

    def score(self, start: int, out: Array) -> None:
        self._truth.score(*self.logs(start, start + len(out)), out, self.often)

    def along(self, states: Ints) -> Floats:
        parts = []
        for start, end in self._blocks():
            true = np.unpackbits(self._truth.table[:, states[start:end]].T, axis=1, bitorder="little")
            parts.append(np.where(true, *self.logs(start, end)).sum(axis=1))
        return np.concatenate(parts)

    def ceiling(self) -> Floats:
        parts = []
        for start, end in self._blocks():
            if_true, if_false = self.logs(start, end)
            numbered = enumerate(self.groups, self.n_columns)
            grouped = sum(if_true[:, [*group, number]].max(axis=1) for number, group in numbered)
            parts.append(np.maximum(if_true, if_false).sum(axis=1) + grouped)
        return np.concatenate(parts)

    def excerpt(self, frames: slice | Array, columns: Ints | None = None) -> "AtomEvidence":
        part = copy.copy(self)
        part.values = self.values[frames] if columns is None else self.values[frames].take(columns, axis=1)
        part.n_frames = len(part.values)
        return part

    def over(self, graph: Graph) -> "AtomEvidence":
        """The same evidence about other states."""
        other = copy.copy(self)
        other._truth, other.often = Truth(graph, self.atoms, self.groups), False
        return other

    def truth(self, model: Model, states: Words) -> Flags:
        """(states, columns)"""
        return holding(model, states, self.atoms)

    def _blocks(self) -> list[tuple[int, int]]:
        size = CHUNK // (self.n_columns + 1) + 1
        return [(start, min(start + size, self.n_frames)) for start in range(0, self.n_frames, size)]

    def logs(self, start: int, end: int) -> tuple[Floats, Floats]:
        """What each row of the truth table adds to a state's score if it is true, and if it is false."""
        return atom_logs(np.ascontiguousarray(self.values[start:end], float), self.groups, self.leftover, self.clip)


def find_softmaxes(values: Array, atoms: Ints, mutexes: tuple[Ints, ...]) -> list[Ints]:
    """Disjoint groups of columns that exclude each other, and sum to one in every frame that has them.

    Yes-or-no answers that happen to name one atom are no softmax. Short sequences must sum to one more closely, since
    they may do so by chance; longer ones may have been rounded.
    """
    columns = dict(zip(atoms.tolist(), range(len(atoms)), strict=True))
    groups = []
    for mutex in mutexes:
        group = np.array([columns[atom] for atom in mutex.tolist() if atom in columns], np.int32)
        if len(group) < 2:
            continue
        block = values[:, group]
        block = block[~np.isnan(block).all(axis=1)]
        tolerance = 0.001 if len(block) < 5 else ROUNDING
        if (np.abs(block.sum(axis=1) - 1) < tolerance).all() and ((block > 0) & (block < 1)).any():
            groups.append(group)
            for atom in atoms[group].tolist():
                del columns[atom]
    return groups
