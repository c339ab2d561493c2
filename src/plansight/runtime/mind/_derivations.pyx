"""All the ways to carry a hierarchy out, depth first, each with its probability.

A move takes one of the n ready tasks, with probability 1 / n, and does it or chooses a method. Ways share only their
beginnings, so the cost is the number of their distinct prefixes, which may be exponential; a budget bounds it.
"""

from libcpp.vector cimport vector

from plansight.compiler.tasks._networks cimport EMPTY, MAX_NESTING, Ready
from plansight.compiler.tasks._progression cimport Place, Progression, Range

cdef enum:
    MAX_EVENTS = 5000

cdef struct Move:
    Place place  # Where it leads.
    int slot, rule, n_events
    double probability


def list_derivations(Progression progression, int depth, double least, Py_ssize_t limit, long long budget):
    """Each one's label, probability and events, as `Derivation.replay` takes them but flat; and whether all are there.

    Those less likely than `least` are left out. None if there are more than `limit`, or they take over `budget` moves.
    """
    cdef Move move, after
    cdef vector[Move] stack
    cdef vector[Ready] leaves
    cdef vector[int] events
    cdef Ready ready
    cdef Range options
    cdef bint complete = True
    cdef int i
    found = []
    progression.start(&move.place, depth)
    move.n_events, move.probability = 0, 1
    stack.push_back(move)
    while not stack.empty():
        move, budget = stack.back(), budget - 1
        stack.pop_back()
        if budget < 0 or len(found) > limit:
            return None
        events.resize(3 * move.n_events)
        if move.n_events:
            events[events.size() - 3], events[events.size() - 2] = move.slot, move.rule
        if move.place.network == EMPTY:
            if progression.at_goal(move.place.state):
                found.append((~move.place.owner, move.probability, events))
            continue
        if move.probability < least or move.n_events > MAX_EVENTS or (
            progression.networks.depth(move.place.network) > MAX_NESTING
        ):
            complete = False
            continue
        progression.list_focus(&move.place, &leaves)
        move.n_events, move.probability = move.n_events + 1, move.probability / leaves.size()
        for ready in leaves:
            move.slot = ready.slot
            if ready.leaf < progression.n_actions:
                after = move
                after.rule = ~ready.leaf
                if progression.act(&after.place, ready):
                    stack.push_back(after)
                continue
            options = progression.options(ready.leaf, move.place.state)[0]
            for i in range(options.first, options.end):
                after = move
                after.rule = progression.listed[i].rule
                after.probability *= progression.listed[i].probability
                progression.decompose(&after.place, ready, after.rule)
                stack.push_back(after)
    return found, complete
