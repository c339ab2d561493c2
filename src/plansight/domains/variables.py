"""State variables: groups of atoms of which at most one is true, that together tell all states apart."""

import numpy as np

from plansight.compiler.model import Model
from plansight.support.arrays import Flags, Ints


def disjoint_groups(model: Model) -> list[Ints]:
    """Every atom once. Groups about one object, such as where a block is, come first: they are what a picture shows."""
    subjects = model.atoms.rows[:, 1:2]
    taken, groups = np.zeros(model.n_atoms, bool), []
    for mutex in sorted(model.mutex_atoms, key=lambda mutex: len(np.unique(subjects[mutex])) > 1):
        if len(group := mutex[~taken[mutex]]) > 1:
            groups.append(group)
            taken[group] = True
    return groups + list(np.flatnonzero(~taken).astype(np.int32)[:, None])


def values_of(truth: Flags, group: Ints) -> Ints:
    """For each row of (states, atoms), the place of its true atom in the group; one past the end if there is none."""
    within = truth[:, group]
    return np.where(within.any(axis=1), within.argmax(axis=1), len(group)).astype(np.int32)


def needed_groups(model: Model, truth: Flags) -> list[Ints]:
    """Without those that the others determine, such as `clear` in Blocks World, whose evidence would count twice."""
    groups, classes = [], np.zeros(len(truth), np.int64)
    for group in disjoint_groups(model):
        finer = np.unique(classes * (len(group) + 1) + values_of(truth, group), return_inverse=True)[1]
        if finer.max() > classes.max():
            groups.append(group)
            classes = finer
    return groups
