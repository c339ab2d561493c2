"""A log with gaps, read off noisy probabilities of atoms, where the states are too many to list.

Each atom is smoothed on its own. Wherever one turns true, the log gets the operator that adds it and best fits the
frames before and after. What lasts only a frame may be lost, and is then a gap.
"""

import numpy as np

from plansight.arrays import Array, Ints, Words
from plansight.compiler import bits
from plansight.compiler.model import Model
from plansight.runtime.evidence.actions import ActionEvidence

SURE = 3.0  # The most nats that one reading may count for, as real models are confidently wrong.
CHANGE = 4.0  # What it costs an atom to change. A single reading cannot pay for a change and its undoing.
WINDOW = 3  # Frames to either side that choose among operators.


def transcribe(
    model: Model, values: Array, atoms: Ints, from_initial: bool
) -> tuple[Words | None, ActionEvidence, Ints]:
    """The first state, or None for the initial one; the log; and the number of its entries up to each frame."""
    tables, own = model.tables, atoms < model.n_atoms
    values, atoms = np.nan_to_num(values[:, own], nan=0.5).clip(1e-9, 1 - 1e-9), atoms[own]
    odds = np.log(values / (1 - values)).clip(-SURE, SURE)
    initial = bits.unpack(model.packed_initial_state, model.n_atoms)
    first = (2.0 * initial[atoms] - 1) * (1e3 if from_initial else SURE - 0.5)
    true = _smoothed(odds, first, bool(np.isin(values, (1e-9, 1 - 1e-9)).all() and _is_legal(model, values, atoms)))
    n_operators = len(tables.preconditions)
    owners = np.repeat(
        np.repeat(np.arange(n_operators), np.diff(tables.effect_offsets)), np.diff(tables.change_offsets)
    )
    state, log, counts = initial.copy(), [], np.zeros(len(values), np.int32)
    state[atoms] = true[0]
    start = None if (state == initial).all() else bits.pack(np.flatnonzero(state).tolist(), model.successors.words)
    turned, rise = true[1:] & ~true[:-1], np.zeros(2 * model.n_atoms)
    for frame in np.flatnonzero(turned.any(axis=1)).tolist():
        after = odds[frame : frame + WINDOW].mean(axis=0) + odds[frame]
        before = (
            odds[max(0, frame - WINDOW) : frame].mean(axis=0) + odds[frame - 1]
            if frame
            else 2 * first.clip(-SURE, SURE)
        )
        rise[2 * atoms], rise[2 * atoms + 1] = after - before - SURE / 2, before - after - SURE / 2
        fits = np.bincount(owners, rise[tables.changes], n_operators)
        left = 2 * atoms[turned[frame]]
        while len(able := owners[np.isin(tables.changes, left)]):
            best = able[fits[able].argmax()]
            left = np.setdiff1d(left, tables.changes[owners == best])
            log.append(tables.operator_actions[best])
            counts[frame] += 1
    actions = np.array(log, np.int32).reshape(-1, 1)
    names = [model.actions[action] for action in log]
    evidence = ActionEvidence(model.n_actions, actions, np.ones(actions.shape), np.zeros(len(log)), names, False)
    return start, evidence, counts.cumsum(dtype=np.int32)


def _smoothed(odds: Array, first: Array, trusted: bool) -> Array:
    """The likeliest truth values before the first frame and in each, by Viterbi's algorithm on two states an atom."""
    change, leads = 0.1 if trusted else CHANGE, np.vstack([first, odds])  # By how much true leads false.
    for frame in range(1, len(leads)):
        leads[frame] += leads[frame - 1].clip(-change, change) if frame > 1 else first
    true: Array = leads > 0
    for frame in range(len(leads) - 2, 0, -1):
        true[frame] = np.where(np.abs(leads[frame]) > change, true[frame], true[frame + 1])
    true[0] = true[1]
    return true


def _is_legal(model: Model, values: Array, atoms: Ints) -> bool:
    """Whether no frame has two atoms of a mutex group: yes-or-no readings that never do are taken as they are."""
    return all((values[:, np.isin(atoms, group)] > 0.5).sum(axis=1).max() <= 1 for group in model.mutex_atoms)
