"""Reachability in an And-Or graph, from the actions up and then from the root down. O(its size)."""

from libcpp.vector cimport vector


def prune(const int[::1] heads, const int[::1] offsets, const int[::1] subtasks, unsigned char[::1] live, int root):
    """Rule `r` rewrites the symbol `heads[r]`. `live` flags the possible actions, and on return the symbols kept.

    Returns a flag for each rule: whether all its subtasks can be finished, and the root leads to its task.
    """
    cdef int n_rules = heads.shape[0], rule, at, symbol
    kept = bytearray(n_rules)
    cdef unsigned char[::1] flags = kept
    cdef vector[int] waiting = vector[int](n_rules), stack
    # Linked lists by symbol: of the rules that wait for it, and then of its own rules.
    cdef vector[int] first = vector[int](live.shape[0], -1), following, users
    with nogil:
        for rule in range(n_rules - 1, -1, -1):  # Methods are mostly written from the top down, so few rules wait.
            for at in range(offsets[rule], offsets[rule + 1]):
                if not live[subtasks[at]]:
                    waiting[rule] += 1
                    following.push_back(first[subtasks[at]])
                    first[subtasks[at]] = users.size()
                    users.push_back(rule)
            if not waiting[rule] and not live[heads[rule]]:
                live[heads[rule]] = True
                stack.push_back(heads[rule])
        while not stack.empty():
            symbol = stack.back()
            stack.pop_back()
            at, first[symbol] = first[symbol], -1
            while at >= 0:
                waiting[users[at]] -= 1
                if not waiting[users[at]]:
                    stack.push_back(heads[users[at]])
                at = following[at]

        following.resize(n_rules)
        for symbol in range(live.shape[0]):
            first[symbol], live[symbol] = -1, symbol == root
        for rule in range(n_rules):
            if not waiting[rule]:
                following[rule], first[heads[rule]] = first[heads[rule]], rule
        stack.push_back(root)
        while not stack.empty():
            rule = first[stack.back()]
            stack.pop_back()
            while rule >= 0:
                flags[rule] = True
                for at in range(offsets[rule], offsets[rule + 1]):
                    if not live[subtasks[at]]:
                        live[subtasks[at]] = True
                        stack.push_back(subtasks[at])
                rule = following[rule]
    return kept
