"""Listing every reachable state, within limits, and growing the arrays that `_search` fills."""

import os
import time
from typing import NamedTuple

import numpy as np

from plansight import limits
from plansight.compiler._search import Search, index_states, move_slots
from plansight.compiler._successors import Successors
from plansight.compiler.tables import Tables
from plansight.errors import LimitError
from plansight.support.arrays import Floats, Ints, Words
from plansight.support.progress import Progress

WORTH_LISTING = 300_000  # For jobs that can do without the graph. Finding that there are more states is quick.
MAX_BYTES = 2**30
MAX_INDEX = 2**31 - 2**24  # States and transitions are numbered in 32 bits.
GROWTH = 1.2  # The arrays grow in place, so small steps cost little and waste little.
SLICE = 0.02  # Seconds in the kernel between chances to show progress and to stop at Ctrl-C.
ADVICE = "raise the limit with --max-states N, or max_states=N in Python"


class Transitions(NamedTuple):
    """The state graph in CSR form: the transitions from state `s` are `offsets[s]:offsets[s + 1]`."""

    states: Words
    offsets: Ints
    targets: Ints
    operators: Ints
    costs: Floats | None  # Only where costs depend on the state.


def empty_slots(n_states: int) -> Words:
    """A hash table that so many states leave at most two thirds full."""
    return np.zeros(1 << (3 * n_states // 2).bit_length(), np.uint64)


def too_many_states(limit: int) -> LimitError:
    return LimitError(f"the state graph has more than {limit:,} states; {ADVICE}")


def enumerate_states(tables: Tables, successors: Successors, initial: Words, max_states: int | None) -> Transitions:
    """Without `max_states`, the limits are the default and MAX_BYTES; with it, that and half the machine's memory."""
    limit = min(max_states or limits.STATES.default, MAX_INDEX)
    budget = MAX_BYTES if max_states is None else memory() // 2
    states, offsets = initial[None].copy(), np.zeros(2, np.int32)
    targets, operators = np.zeros(1, np.int32), np.zeros(1, np.int32)
    costs = np.zeros(1) if tables.has_conditional_costs else None
    per_transition = [array for array in (targets, operators, costs) if array is not None]
    slots = empty_slots(1)
    index_states(states, slots)

    search = Search(successors, tables.operator_actions)
    work = 64  # What a transition costs varies a millionfold between models, so this follows the clock.
    with Progress("Listing states", "states") as progress:
        while search.n_expanded < search.n_states:
            started = time.monotonic()
            needed = search.advance(states, slots, offsets, targets, operators, costs, work)
            if time.monotonic() - started > SLICE:
                work = work // 2 + 1
            elif not needed:
                work *= 2
            progress.show(search.n_states)
            if search.n_states > limit:
                raise too_many_states(limit)
            if not needed:
                continue
            n_states = _room(len(states), search.n_states + needed)
            n_transitions = _room(len(targets), search.n_transitions + needed)
            size = n_states * (states[0].nbytes + 28) + n_transitions * sum(a.itemsize for a in per_transition)
            if size > budget or n_transitions > MAX_INDEX:
                raise _too_large(search, budget, ADVICE if max_states is None else "it cannot be listed here")
            states.resize((n_states, successors.words), refcheck=False)
            offsets.resize(n_states + 1, refcheck=False)
            for array in per_transition:
                array.resize(n_transitions, refcheck=False)
            if 3 * n_states >= 2 * len(slots):
                slots, old = empty_slots(n_states), slots
                move_slots(old, slots)
                del old

    states.resize((search.n_states, successors.words), refcheck=False)
    offsets.resize(search.n_states + 1, refcheck=False)
    for array in per_transition:
        array.resize(search.n_transitions, refcheck=False)
    return Transitions(states, offsets, targets, operators, costs)


def _room(capacity: int, wanted: int) -> int:
    return capacity if wanted + 256 <= capacity else int(wanted * GROWTH) + 1024


def _too_large(search: Search, budget: int, advice: str) -> LimitError:
    return LimitError(
        f"the state graph needs more than {budget / 2**30:.3g} GiB of memory, with {search.n_states:,} states and "
        f"{search.n_transitions:,} transitions so far; {advice}"
    )


def memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 16 * 2**30
