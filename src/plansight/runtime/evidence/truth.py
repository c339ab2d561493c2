"""Which of some atoms hold in each state of a graph, in a form that scores all the states quickly."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from plansight.compiler import bits
from plansight.compiler.graph import Graph
from plansight.compiler.model import Model
from plansight.runtime.evidence._scores import score_atoms, score_by_patterns
from plansight.support.arrays import Array, Flags, Floats, Ints, Words

CHUNK = 2**20  # Numbers to unpack at a time.
SHARED = 8  # The least number of states to a pattern.


class Patterns(NamedTuple):
    """Neighbouring atoms take few values together. So the bytes are cut into runs, and each state has, for each run,
    the number of one of its few patterns."""

    table: Array  # (bytes, patterns of the largest run)
    runs: Ints  # For each: its first byte, its end, and its number of patterns.
    codes: Ints  # (runs, states)


class Truth:
    """`table` is (bytes, states): a bit for each atom, and then one for each group that is set if none of it holds."""

    def __init__(self, graph: Graph, atoms: Ints, groups: list[Ints]) -> None:
        self.table = np.empty(((len(atoms) + len(groups) + 7) // 8, graph.n_states), np.uint8)
        size = CHUNK // (64 * graph.model.successors.world_words) + 1
        for start in range(0, graph.n_states, size):
            true = holding(graph.model, graph.states[start : start + size], atoms)
            rows = np.column_stack([true, *(~true[:, group].any(axis=1) for group in groups)])
            self.table[:, start : start + size] = np.packbits(rows, axis=1, bitorder="little").T

    def score(self, if_true: Floats, if_false: Floats, out: Array, often: bool) -> None:
        """Finding the patterns is worth it only if this is called `often`."""
        if often and self._patterns is not None:
            score_by_patterns(*self._patterns, if_true, if_false, out)
        else:
            score_atoms(self.table, if_true, if_false, out)

    @cached_property
    def _patterns(self) -> Patterns | None:
        """None where they save little."""
        n_bytes, n_states = self.table.shape
        most, runs, codes = n_states // SHARED, list[tuple[int, int, int]](), list[Array]()
        for byte, row in enumerate(self.table):
            count, code = _renumbered(256 * codes[-1] + row) if runs else (most + 1, row)
            if count <= most:
                runs[-1], codes[-1] = (runs[-1][0], byte + 1, count), code
            else:
                count, code = _renumbered(row)
                runs.append((byte, byte + 1, count))
                codes.append(code)
        if not runs or 3 * len(runs) > 2 * n_bytes:
            return None
        table = np.zeros((n_bytes, max(count for *_, count in runs)), np.uint8)
        for (first, end, _), code in zip(runs, codes, strict=True):
            table[first:end, code] = self.table[first:end]
        return Patterns(table, np.array(runs, np.int32), np.array(codes, np.int32))


def holding(model: Model, states: Words, atoms: Ints) -> Flags:
    """(states, atoms)"""
    worlds = model.successors.worlds(states) if (atoms >= model.n_atoms).any() else states
    return bits.unpack(worlds, 64 * worlds.shape[1]).take(world_bits(model, atoms), axis=1)


def world_bits(model: Model, atoms: Ints) -> Array:
    """Each atom's bit in a world, where the derived ones start on a word of their own."""
    return np.where(atoms >= model.n_atoms, atoms - model.n_atoms + 64 * model.successors.words, atoms)


def _renumbered(values: Array) -> tuple[int, Array]:
    distinct, places = np.unique(values, return_inverse=True)
    return len(distinct), places
