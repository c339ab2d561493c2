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
MAX_LESSONS = 8  # Groups of one candidate mostly fail alike, so a few of them are enough to learn from.
MAX_COUNTED = 2  # Arguments that vary within a group, as the two coordinates of a position do.

# For each predicate, the positions of the arguments that its atoms must share with the others of their group.
Candidate: TypeAlias = frozenset[tuple[int, tuple[int, ...]]]


def find_mutex_groups(tables: Tables, atoms: NameTable) -> tuple[Ints, ...]:
    """Proved groups of two or more atoms, largest first, none inside another."""
    prover = Prover(tables, atoms)
    queue = deque(_seeds(atoms))
    tried = set(queue)
    proved: list[list[int]] = []
    for _ in range(min(MAX_CANDIDATES, 10 + MAX_WORK // (len(tables.changes) + 20 * len(atoms) + 1))):
        if not queue:
            break
        candidate = queue.popleft()
        groups, broken = prover.attempt(sorted(candidate), MAX_LESSONS)
        proved += groups
        for key, deleted in broken:
            wider = set(_widen(candidate, key, deleted)) - tried
            tried |= wider
            queue += sorted(wider, key=sorted)
    return _maximal(proved)


def _seeds(atoms: NameTable) -> Iterator[Candidate]:
    predicates, firsts = np.unique(atoms.rows[:, 0], return_index=True)
    for predicate, first in zip(predicates.tolist(), firsts, strict=True):
        arity = int(np.count_nonzero(atoms.rows[first, 1:] != PADDING))
        for shared in range(max(0, arity - MAX_COUNTED), arity + 1):
            yield from (frozenset({(predicate, positions)}) for positions in combinations(range(arity), shared))


def _widen(candidate: Candidate, key: list[int], deleted: list[list[int]]) -> Iterator[Candidate]:
    """Candidates with one more predicate, of which the effect that threatens the group `key` deletes an atom."""
    present = {predicate for predicate, _ in candidate}
    for predicate, *arguments in deleted:
        if predicate not in present:
            places = [[place for place, argument in enumerate(arguments) if argument == shared] for shared in key]
            for positions in islice(product(*places), MAX_CANDIDATES):
                if len(set(positions)) == len(key):
                    yield candidate | {(predicate, positions)}


def _maximal(groups: list[list[int]]) -> tuple[Ints, ...]:
    kept: list[Ints] = []
    containing: dict[int, list[frozenset[int]]] = {}
    for group in sorted(groups, key=lambda group: (-len(group), group)):
        members = frozenset(group)
        if not any(members <= larger for larger in containing.get(group[0], ())):
            kept.append(frozen(np.array(group, np.int32)))
            for atom in members:
                containing.setdefault(atom, []).append(members)
    return tuple(kept)
