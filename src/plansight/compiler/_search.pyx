"""Breadth-first enumeration into CSR arrays that the caller owns, and the look-ups and distances on them."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libcpp.queue cimport priority_queue
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight._cpu cimport prefetch
from plansight.compiler._interning cimport entry, hash_state, home_of, number_in, probe, same_state
from plansight.compiler._successors cimport Successors, Workspace

import numpy as np

cdef enum:
    BATCH = 64  # Successors wait here while their slots are fetched from memory.


@cython.final
cdef class Search:
    """The position of a search. State 0 must be in the arrays and in the hash table already."""

    cdef readonly int64_t n_states, n_expanded, n_transitions
    cdef Successors successors
    cdef const int[::1] actions
    cdef bint shared_actions
    cdef Workspace space
    cdef vector[uint64_t] waiting, scratch
    cdef uint32_t codes[BATCH]
    cdef int n_waiting

    def __init__(self, Successors successors, operator_actions):
        self.successors = successors
        self.actions = operator_actions
        self.shared_actions = (operator_actions[1:] == operator_actions[:len(operator_actions) - 1]).any()
        self.n_states = 1
        self.waiting.resize(BATCH * successors.words)
        self.scratch.resize(successors.words)
        successors.prepare(&self.space)

    def advance(
        self,
        uint64_t[:, ::1] states,
        uint64_t[::1] slots,
        int[::1] offsets,
        int[::1] targets,
        int[::1] operators,
        double[::1] costs,
        int64_t work,
    ):
        """Expand states until none is left, about `work` transitions are added, or the arrays may overflow.

        Returns the number of states and transitions for which the next state needs room, or 0. `slots` must be
        longer than `states`, and `costs` may be None. Each transition costs one `apply` and about one probe.
        """
        cdef int words = self.successors.words, count, i, number, needed = 0
        cdef bint priced = costs is not None
        cdef uint64_t* successor
        cdef double cost
        with nogil:
            while work > 0:
                if self.n_expanded == self.n_states:
                    self._intern(&states[0, 0], &slots[0], slots.shape[0], &targets[0])
                    if self.n_expanded == self.n_states:
                        break
                count = self.successors.expand(&self.space, &states[self.n_expanded, 0])
                if (
                    self.n_states + self.n_waiting + count > states.shape[0]
                    or self.n_transitions + count > targets.shape[0]
                ):
                    needed = count + 1
                    break
                for i in range(count):
                    number = self.space.operators[i]
                    successor = &self.waiting[self.n_waiting * words]
                    cost = self.successors.apply(&self.space, number, successor)
                    if self.shared_actions and self._repeats(i, successor, cost):
                        continue
                    self.codes[self.n_waiting] = hash_state(successor, words)
                    prefetch(&slots[home_of(self.codes[self.n_waiting], slots.shape[0])])
                    operators[self.n_transitions] = number
                    if priced:
                        costs[self.n_transitions] = cost
                    self.n_transitions += 1
                    self.n_waiting += 1
                    if self.n_waiting == BATCH:
                        self._intern(&states[0, 0], &slots[0], slots.shape[0], &targets[0])
                self.n_expanded += 1
                offsets[self.n_expanded] = self.n_transitions
                work -= count + 1
            self._intern(&states[0, 0], &slots[0], slots.shape[0], &targets[0])
        return needed

    cdef void _intern(self, uint64_t* states, uint64_t* slots, size_t n_slots, int* targets) noexcept nogil:
        """Number the waiting successors, in order, and complete their transitions."""
        cdef int words = self.successors.words, n_waiting = self.n_waiting, i, word
        cdef int64_t n_states = self.n_states
        cdef const uint64_t* successor = self.waiting.data()
        cdef uint64_t* slot
        targets += self.n_transitions - n_waiting
        for i in range(n_waiting):
            slot = probe(slots, n_slots, states, words, successor, self.codes[i])
            if not slot[0]:
                for word in range(words):
                    states[n_states * words + word] = successor[word]
                slot[0] = entry(self.codes[i], n_states)
                n_states += 1
            targets[i] = number_in(slot[0])
            successor += words
        self.n_states, self.n_waiting = n_states, 0

    cdef bint _repeats(self, int position, const uint64_t* successor, double cost) noexcept nogil:
        """Whether an earlier operator of the same action has the same outcome."""
        cdef int action = self.actions[self.space.operators[position]]
        while position > 0 and self.actions[self.space.operators[position - 1]] == action:
            position -= 1
            if self.successors.apply(&self.space, self.space.operators[position], self.scratch.data()) == cost:
                if same_state(self.scratch.data(), successor, self.successors.words):
                    return True
        return False


def index_states(const uint64_t[:, ::1] states, uint64_t[::1] slots):
    """Enter distinct states in an empty hash table."""
    cdef int words = states.shape[1], state
    cdef uint32_t code
    with nogil:
        for state in range(states.shape[0]):
            code = hash_state(&states[state, 0], words)
            probe(&slots[0], slots.shape[0], &states[0, 0], words, &states[state, 0], code)[0] = entry(code, state)


def move_slots(const uint64_t[::1] old, uint64_t[::1] new):
    """Copy a hash table to an empty, larger one."""
    cdef size_t n_slots = new.shape[0], at
    cdef Py_ssize_t slot
    with nogil:
        for slot in range(old.shape[0]):
            if old[slot]:
                at = home_of(old[slot] >> 32, n_slots)
                while new[at]:
                    at = (at + 1) & (n_slots - 1)
                new[at] = old[slot]


def find_states(const uint64_t[:, ::1] states, uint64_t[::1] slots, const uint64_t[:, ::1] sought):
    """The number of each sought state, or -1."""
    numbers = np.empty(sought.shape[0], np.int32)
    cdef int[::1] out = numbers
    cdef int words = states.shape[1]
    cdef Py_ssize_t i
    cdef uint32_t code
    with nogil:
        for i in range(sought.shape[0]):
            code = hash_state(&sought[i, 0], words)
            out[i] = number_in(probe(&slots[0], slots.shape[0], &states[0, 0], words, &sought[i, 0], code)[0])
    return numbers


def cheapest(const int[::1] offsets, const int[::1] targets, const double[::1] costs, const unsigned char[::1] goals):
    """Dijkstra's algorithm from state 0: the cost of the nearest goal, or infinity. O(transitions · log states)."""
    cdef vector[double] best = vector[double](goals.shape[0], INFINITY)
    cdef priority_queue[pair[double, int]] queue  # The largest comes first, so costs are negated.
    cdef double cost, found = INFINITY
    cdef int state, edge
    with nogil:
        best[0] = 0
        queue.push(pair[double, int](0, 0))
        while not queue.empty():
            cost, state = -queue.top().first, queue.top().second
            queue.pop()
            if goals[state]:
                found = best[state]
                break
            if cost == best[state]:
                for edge in range(offsets[state], offsets[state + 1]):
                    if cost + costs[edge] < best[targets[edge]]:
                        best[targets[edge]] = cost + costs[edge]
                        queue.push(pair[double, int](-best[targets[edge]], targets[edge]))
    return found
