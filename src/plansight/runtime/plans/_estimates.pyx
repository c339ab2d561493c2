"""Fixed points over the And-Or graph, which say what each task can be expected to do whatever the state."""

cimport cython
from libcpp.vector cimport vector

import numpy as np

cdef enum:
    MAX_WORK = 40_000_000

cdef double SMALLEST = 1e-100  # What is possible stays above this, so that it is never taken for impossible.


cdef inline double kept(double value, bint possible) noexcept nogil:
    return max(value, SMALLEST) if possible else 0


@cython.final
cdef class Sweeps:
    cdef const int[::1] first_rules, subtask_offsets, subtasks, shapes, shape_offsets, earlier, later
    cdef int n_actions
    cdef vector[int] order  # Tasks, each after its subtasks where there is no cycle.

    def __init__(self, hierarchy, int n_actions):
        self.first_rules, self.n_actions = hierarchy.rule_offsets[hierarchy.choice_offsets], n_actions
        self.subtask_offsets, self.subtasks = hierarchy.subtask_offsets, hierarchy.subtasks
        self.shapes = hierarchy.choice_shapes[hierarchy.rule_choices]
        self.shape_offsets, self.earlier, self.later = hierarchy.shape_offsets, hierarchy.earlier, hierarchy.later
        cdef int n_tasks = self.first_rules.shape[0] - 1, task, subtask
        cdef vector[int] stack = [n_tasks - 1], cursors = vector[int](n_tasks, -1)
        cursors[n_tasks - 1] = self.subtask_offsets[self.first_rules[n_tasks - 1]]
        while not stack.empty():
            task = stack.back()
            if cursors[task] == self.subtask_offsets[self.first_rules[task + 1]]:
                self.order.push_back(task)
                stack.pop_back()
                continue
            subtask = self.subtasks[cursors[task]] - n_actions
            cursors[task] += 1
            if subtask >= 0 and cursors[subtask] < 0:
                cursors[subtask] = self.subtask_offsets[self.first_rules[subtask]]
                stack.push_back(subtask)

    def solve(self, actions, const double[::1] rules, str kind, double tolerance):
        """Each symbol's value, from those of the actions, and whether they have settled within the tolerance.

        A task takes the "sum" or the "best" of rule × Π subtasks over its rules, or for "bottleneck", the best of the
        least of the subtasks and the rule.
        """
        found = np.concatenate([actions, np.zeros(self.first_rules.shape[0] - 1)])
        cdef double[::1] values = found
        cdef bint summing = kind == "sum", multiplying = kind != "bottleneck", changed = True
        cdef long long work = 0
        cdef int task, rule, at
        cdef double total, value, factor
        with nogil:
            while changed and work < MAX_WORK:
                changed = False
                work += self.subtasks.shape[0] + rules.shape[0] + 1
                for task in self.order:
                    total = 0
                    for rule in range(self.first_rules[task], self.first_rules[task + 1]):
                        value = rules[rule]
                        for at in range(self.subtask_offsets[rule], self.subtask_offsets[rule + 1]):
                            factor = values[self.subtasks[at]]
                            value = kept(value * factor, value and factor) if multiplying else min(value, factor)
                        total = total + value if summing else max(total, value)
                    changed |= total - values[self.n_actions + task] > tolerance * total
                    values[self.n_actions + task] = min(total, 1.0) if summing else total
        return found, not changed


@cython.final
cdef class Leads:
    """How readily each task comes to an action first: the best of rule × Π skips of what precedes it, down the tree."""

    cdef vector[int] first, following, parents
    cdef vector[double] factors

    def __init__(self, Sweeps sweeps, const double[::1] rules, const double[::1] skips):
        cdef vector[double] reach
        cdef int task, rule, start, n, i, shape, pair
        self.first.resize(skips.shape[0], -1)
        for task in range(sweeps.first_rules.shape[0] - 1):
            for rule in range(sweeps.first_rules[task], sweeps.first_rules[task + 1]):
                start, shape = sweeps.subtask_offsets[rule], sweeps.shapes[rule]
                n = sweeps.subtask_offsets[rule + 1] - start
                reach.assign(n, rules[rule])
                for i in range(1, n if shape == 0 else 0):
                    reach[i] = past(reach[i - 1], skips[sweeps.subtasks[start + i - 1]])
                for pair in range(sweeps.shape_offsets[shape], sweeps.shape_offsets[shape + 1]):
                    i = sweeps.earlier[pair]
                    reach[sweeps.later[pair]] = min(
                        reach[sweeps.later[pair]], past(reach[i], skips[sweeps.subtasks[start + i]])
                    )
                for i in range(n):
                    if reach[i]:
                        self.following.push_back(self.first[sweeps.subtasks[start + i]])
                        self.first[sweeps.subtasks[start + i]] = self.parents.size()
                        self.parents.push_back(sweeps.n_actions + task)
                        self.factors.push_back(reach[i])

    def spread(self, double[::1] values, const int[::1] seeds):
        """Raise the values of all the tasks above the symbols `seeds`."""
        cdef vector[int] queue
        cdef size_t head = 0
        cdef int edge
        cdef double value
        with nogil:
            for edge in range(seeds.shape[0]):
                queue.push_back(seeds[edge])
            while head < queue.size():
                edge = self.first[queue[head]]
                while edge >= 0:
                    value = past(values[queue[head]], self.factors[edge])
                    if value > 1.5 * values[self.parents[edge]]:  # These only order a search, so near is enough.
                        values[self.parents[edge]] = value
                        queue.push_back(self.parents[edge])
                    edge = self.following[edge]
                head += 1


cdef inline double past(double value, double factor) noexcept nogil:
    return kept(value * factor, value and factor)
