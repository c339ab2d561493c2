"""Two searches that stand on the relaxation: for landmarks, and for a real plan."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t
from libcpp.queue cimport priority_queue
from libcpp.string cimport string
from libcpp.unordered_set cimport unordered_set
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight.compiler._successors cimport Successors, Workspace
from plansight.runtime.goals._relaxed cimport Relaxed, Rule, start_of

import numpy as np

cdef struct Node:
    double cost
    int parent, number  # The state that was expanded, and the operator to apply to it.


def landmarks(Relaxed relaxed, const float[::1] starts, const int[::1] sought):
    """For each fact sought, those that every relaxed plan for it needs, by Zhu and Givan's propagation (2003):

        label[f] = {f} ∪ ⋂ over rules that give f of ⋃ label[needed],  and {f} alone for a fact of the start.

    A rule is done again whenever a label that it needs shrinks, at the cost of those labels' sizes.
    """
    cdef vector[vector[int]] labels = vector[vector[int]](relaxed.n_facts)  # Empty until the fact is reached.
    cdef vector[int64_t] marks = vector[int64_t](relaxed.n_facts)
    cdef vector[int] wave, following, joined
    cdef vector[bint] waiting = vector[bint](relaxed.rules.size())
    cdef int64_t stamp = 0
    cdef int number, fact, at, kept, other
    cdef Rule rule
    with nogil:
        for fact in range(relaxed.n_facts):
            if starts[fact] == 0:
                labels[fact].push_back(fact)
        for number in range(<int>relaxed.rules.size()):
            wave.push_back(number)
        while not wave.empty():
            for number in wave:
                waiting[number], rule, stamp = False, relaxed.rules[number], stamp + 1
                joined.clear()
                for at in range(rule.needs, rule.gives):
                    if labels[relaxed.lists[at]].empty():
                        rule.end = rule.gives
                        break
                    for other in labels[relaxed.lists[at]]:
                        if marks[other] != stamp:
                            marks[other] = stamp
                            joined.push_back(other)
                for at in range(rule.gives, rule.end):
                    fact, kept = relaxed.lists[at], 0
                    for other in labels[fact]:
                        if other == fact or marks[other] == stamp:
                            labels[fact][kept] = other
                            kept += 1
                    if not kept:
                        labels[fact] = joined
                        labels[fact].push_back(fact)
                    elif kept < <int>labels[fact].size():
                        labels[fact].resize(kept)
                    else:
                        continue
                    for other in range(relaxed.user_offsets[fact], relaxed.user_offsets[fact + 1]):
                        if not waiting[relaxed.users[other]]:
                            waiting[relaxed.users[other]] = True
                            following.push_back(relaxed.users[other])
            wave.swap(following)
            following.clear()
    found = np.zeros((sought.shape[0], relaxed.n_facts), np.uint8)
    cdef unsigned char[:, ::1] flags = found
    for number in range(sought.shape[0]):
        for fact in labels[sought[number]]:
            flags[number, fact] = 1
    return found.view(np.bool_)


def search(
    Relaxed relaxed, Successors successors, const uint64_t[::1] start, int goal, int condition, const float[::1] prices,
    double greed, int boost, int budget,
):
    """Best-first search on cost + greed · the relaxed plan's, which is computed when a state is expanded. Every other
    state comes from those that an operator of its parent's relaxed plan leads to; and so do the next `boost`, whenever
    a state is nearer than any before (Richter and Helmert, ICAPS 2009). A state costs one exploration.

    Returns the plan's operators, or None; and whether the search was complete within `budget` states.
    """
    cdef int words = successors.words, fact = relaxed.first_goal + goal, turn = 0, i, count, number, at = 0
    cdef vector[priority_queue[pair[double, int]]] queues = vector[priority_queue[pair[double, int]]](2)
    cdef vector[Node] nodes = vector[Node](1, Node(0, -1, -1))
    cdef vector[int] expanded  # The node of each state.
    cdef vector[uint64_t] states, state = vector[uint64_t](&start[0], &start[0] + words)
    cdef unordered_set[string] seen
    cdef Workspace space
    cdef double estimate, nearest = INFINITY
    cdef long long boosted = 0
    successors.prepare(&space)
    queues[0].push(pair[double, int](0, 0))
    while not queues[0].empty() and <int>expanded.size() < budget:
        PyErr_CheckSignals()
        with nogil:
            turn = (boosted > 0 or not turn) and not queues[1].empty()
            boosted = max(0, boosted - turn)
            at = -queues[turn].top().second
            queues[turn].pop()
            if at:
                successors.enter(&space, &states[<size_t>nodes[at].parent * words])
                successors.apply(&space, nodes[at].number, state.data())
            if not seen.insert(string(<char*>state.data(), 8 * words)).second:
                continue
            expanded.push_back(at)
            states.insert(states.end(), state.begin(), state.end())
            count = successors.expand(&space, state.data())
            if successors.holds(condition, space.world.data()):
                at = ~at
                break
            relaxed._enter(state.data(), start_of(prices))
            estimate = relaxed._trace(&fact, 1, start_of(prices))
            if estimate < nearest:
                nearest, boosted = estimate, boosted + boost
            for i in range(count if estimate < INFINITY else 0):
                number = space.operators[i]
                nodes.push_back(Node(nodes[at].cost + prices[number], expanded.size() - 1, number))
                queues[0].push(pair[double, int](-nodes.back().cost - greed * estimate, 1 - <int>nodes.size()))
                if relaxed.operator_seen[number] == relaxed.stamp:
                    queues[1].push(pair[double, int](-nodes.back().cost - greed * estimate, 1 - <int>nodes.size()))
    if at >= 0:
        return None, queues[0].empty()
    plan, at = [], ~at
    while at:
        plan.append(nodes[at].number)
        at = expanded[nodes[at].parent]
    return plan[::-1], True
