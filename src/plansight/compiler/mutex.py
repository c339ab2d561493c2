"""Groups of mutually exclusive atoms.

Candidates are guessed on the lifted level, as in Helmert's invariant synthesis (AIJ 2009), but each group of a
candidate is proved on its own, on the ground operators. So a group is kept even where its siblings fail.
"""

from collections import deque
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import TypeAlias

import numpy as np

from plansight.compiler._mutex import Prover
from plansight.compiler.names import PADDING, NameTable
from plansight.compiler.tables import Tables
from plansight.support.arrays import Ints, frozen

MAX_CANDIDATES = 2_000
MAX_WORK = 300_000_000  # Literals looked at, over all candidates.
MAX_COUNTED = 2  # Arguments that vary within a group, as the two coordinates of a position do.

# For each predicate, the positions of the arguments that its atoms must share with the others of their group.
Candidate: TypeAlias = frozenset[tuple[int, tuple[int, ...]]]


def find_mutex_groups(tables: Tables, atoms: NameTable) -> tuple[Ints, ...]:
    """Proved groups of two or more atoms, largest first, none inside another."""
    prover = Prover(tables)
    queue = deque(_seeds(atoms))
    tried = set(queue)
    proved: list[Ints] = []
    for _ in range(min(MAX_CANDIDATES, 10 + MAX_WORK // (len(tables.changes) + 20 * len(atoms) + 1))):
        if not queue:
            break
        candidate = queue.popleft()
        members, groups, keys = _partition(candidate, atoms, tables.n_derived)
        sizes = np.bincount(groups[members]).astype(np.int32)
        threats = prover.threats(groups, sizes)
        holds_initially = np.bincount(groups[tables.initial] + 1, minlength=len(sizes) + 1)[1:] <= 1
        starts = np.cumsum(sizes) - sizes
        safe = np.flatnonzero(holds_initially & (threats[:, 0] < 0) & (sizes > 1))
        proved += [np.sort(members[starts[group] : starts[group] + sizes[group]]) for group in safe]
        # Groups of one candidate mostly fail alike, so a few of them are enough to learn from.
        broken = np.flatnonzero(holds_initially & (threats[:, 0] >= 0))
        for group in broken[:: len(broken) // 8 + 1]:
            wider = set(_widen(candidate, keys[group].tolist(), *threats[group], tables=tables, atoms=atoms)) - tried
            tried |= wider
            queue += sorted(wider, key=sorted)
    return _maximal(proved)


def _seeds(atoms: NameTable) -> Iterator[Candidate]:
    predicates, firsts = np.unique(atoms.rows[:, 0], return_index=True)
    for predicate, first in zip(predicates.tolist(), firsts, strict=True):
        arity = int(np.count_nonzero(atoms.rows[first, 1:] != PADDING))
        for shared in range(max(0, arity - MAX_COUNTED), arity + 1):
            yield from (frozenset({(predicate, positions)}) for positions in combinations(range(arity), shared))


def _partition(candidate: Candidate, atoms: NameTable, n_derived: int) -> tuple[Ints, Ints, Ints]:
    """The candidate's atoms in order of their groups, each atom's group or -1, and the objects that name each group."""
    parts = [(np.flatnonzero(atoms.rows[:, 0] == predicate), positions) for predicate, positions in candidate]
    members = np.concatenate([part for part, _ in parts]).astype(np.int32)
    keys = np.concatenate([atoms.rows[part, 1:][:, list(positions)] for part, positions in parts])
    order = np.lexsort([members, *keys.T])
    members, keys = members[order], keys[order]
    first = np.concatenate([[True], (keys[1:] != keys[:-1]).any(axis=1)])
    groups = np.full(len(atoms) + n_derived, -1, np.int32)
    groups[members] = np.cumsum(first) - 1
    return members, groups, keys[first]


def _widen(
    candidate: Candidate, key: list[int], operator: int, effect: int, *, tables: Tables, atoms: NameTable
) -> Iterator[Candidate]:
    """Candidates with one more predicate, of which the threatening effect deletes an atom."""
    certain = tables.effect_offsets[operator + 1] - 1
    changes = np.concatenate([tables.changes[slice(*tables.change_offsets[e : e + 2])] for e in {effect, certain}])
    present = {predicate for predicate, _ in candidate}
    for predicate, *arguments in atoms.rows[changes[changes % 2 == 1] // 2].tolist():
        if predicate not in present:
            places = [[place for place, argument in enumerate(arguments) if argument == shared] for shared in key]
            for positions in islice(product(*places), MAX_CANDIDATES):
                if len(set(positions)) == len(key):
                    yield candidate | {(predicate, positions)}


def _maximal(groups: list[Ints]) -> tuple[Ints, ...]:
    kept: list[Ints] = []
    containing: dict[int, list[frozenset[int]]] = {}
    for group in sorted(groups, key=lambda group: (-len(group), group.tolist())):
        members = frozenset(group.tolist())
        if not any(members <= larger for larger in containing.get(int(group[0]), ())):
            kept.append(frozen(group))
            for atom in members:
                containing.setdefault(atom, []).append(members)
    return tuple(kept)
