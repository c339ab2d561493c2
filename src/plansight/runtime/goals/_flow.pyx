"""The flow of probability along a state graph, for several goal seekers side by side.

In one step the goal may be redrawn, an action is taken by the policy, and a subgoal may be met. With P for that step,

    a frame takes the mass x to    x · (stay · I + (1 − stay) · ((1 − skip) · P + skip · P²)) · diag(evidence),
    an entry of a log, to          x · (staying · I + moving · Σ_k (missed · P)^k · P_entry),

where P_entry weighs each action by its likelihood. With `back` each applies its transpose, so one code filters and
smooths. Mass is kept for the listed states alone, and a step costs O(their transitions · layers): next to nothing for
an action log, however large the graph. One object must not be shared between threads.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, log
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset
from libcpp.algorithm cimport fill
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport LANES, exp_of
from plansight.runtime.goals._mass cimport Hop, Mass, Way, add_by, gather_by, scale_by, sum_by
from plansight.runtime.goals._policy cimport Policy

import numpy as np

from plansight.runtime.workspace import borrow

cdef double TINY = 1e-300  # Less mass counts as none.
cdef double FAINT = 1e-18  # A probability that no sum of others would show.


cdef dispatched gather(Hop hop, Mass mass, Mass* out) noexcept nogil:
    if mass.width >= LANES:
        gather_by(LANES, hop, mass, out)
    elif mass.width == 4:
        gather_by(4, hop, mass, out)
    elif mass.width == 2:
        gather_by(2, hop, mass, out)
    else:
        gather_by(1, hop, mass, out)


cdef dispatched sum_up(Mass mass, const double* weights, double* totals) noexcept nogil:
    if mass.width >= LANES:
        sum_by(LANES, mass, weights, totals)
    else:
        sum_by(1, mass, weights, totals)


cdef dispatched scale(Mass mass, const double* weights, const double* scales, Mass out) noexcept nogil:
    if mass.width >= LANES:
        scale_by(LANES, mass, weights, scales, TINY, out)
    else:
        scale_by(1, mass, weights, scales, TINY, out)


cdef dispatched add(Mass term, double factor, const int* rows, double* total) noexcept nogil:
    if term.width >= LANES:
        add_by(LANES, term, factor, rows, total)
    else:
        add_by(1, term, factor, rows, total)


cdef dispatched exponentiate(Py_ssize_t count, double* scores, double peak) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        scores[i] = exp_of(scores[i] - peak)


cdef Mass view(const int[::1] states, const double[:, ::1] values) noexcept:
    if not states.shape[0]:
        return Mass(0, values.shape[1], NULL, NULL)
    return Mass(states.shape[0], values.shape[1], <int*>&states[0], <double*>&values[0, 0])


cdef const int* address(const int[::1] numbers) noexcept:
    return &numbers[0] if numbers.shape[0] else NULL


cdef void copy(Mass mass, Mass* out) noexcept nogil:
    """The rows of `out` may be wider."""
    cdef Py_ssize_t i
    out.count = mass.count
    if not mass.count:
        return
    memcpy(out.states, mass.states, mass.count * sizeof(int))
    if mass.width == out.width:
        memcpy(out.values, mass.values, mass.count * mass.width * sizeof(double))
        return
    memset(out.values, 0, mass.count * out.width * sizeof(double))
    for i in range(mass.count):
        memcpy(out.values + i * out.width, mass.values + i * mass.width, mass.width * sizeof(double))


cdef double row_sum(const double* row, Py_ssize_t size) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t k
    for k in range(size):
        total += row[k]
    return total


cdef inline double dot(Py_ssize_t size, const double* a, const double* b, const double* c) noexcept nogil:
    """Of three rows, or two if the last is NULL."""
    cdef double total = 0
    cdef Py_ssize_t k
    for k in range(size):
        total += a[k] * b[k] * (c[k] if c != NULL else 1)
    return total


@cython.final
cdef class Pruning:
    """Drops the states that have no more than `least` in every layer, and says whether it has `dropped` any."""

    cdef double least
    cdef uint8_t[::1] kept
    cdef readonly bint dropped

    def __init__(self, double least, Py_ssize_t n_states):
        self.least, self.kept = least, np.zeros(n_states, np.uint8)

    cdef void prune(self, Mass* mass, bint back) noexcept nogil:
        """Going back, a small number may be the one that matters, so all that was kept going forward is kept."""
        cdef Py_ssize_t count = 0, i, k
        cdef bint keeping
        for i in range(mass.count):
            keeping = back and self.kept[mass.states[i]]
            for k in range(0 if back else mass.width):
                keeping |= mass.values[i * mass.width + k] > self.least
            if keeping:
                self.kept[mass.states[i]], mass.states[count] = True, mass.states[i]
                for k in range(mass.width):
                    mass.values[count * mass.width + k] = mass.values[i * mass.width + k]
                count += 1
        self.dropped |= count < mass.count and not back
        mass.count = count


@cython.final
cdef class Flow:
    """A belief is (states, values, logs, log-likelihood), as `filtering.Belief` has it."""

    cdef Policy policy
    cdef object arrays  # That the pointers are into.
    cdef Way outward, inward
    cdef const int* actions
    cdef const double[::1] prior
    cdef double gamma
    cdef Py_ssize_t n_states, layers, n_goals
    cdef bint settling, independent
    cdef Mass given, first, second, third, spare  # Each has room for all the states, and fills from the front.
    cdef int[::1] rows  # As in a `Hop`, and otherwise all 0.
    cdef double[::1] weights  # Of the rows of a mass.
    cdef vector[double] totals
    cdef object __weakref__

    def __init__(self, Policy policy, graph, backward, prior, double gamma, bint has_dead_ends):
        """The layers after those of the `prior` are subgoals."""
        offsets, targets, actions = graph.offsets, graph.targets, graph.actions
        self.policy, self.prior, self.gamma, self.actions = policy, prior, gamma, address(actions)
        self.n_states, self.layers, self.n_goals = graph.n_states, policy.layers, len(prior)
        self.settling = has_dead_ends or self.layers > self.n_goals
        self.independent = not gamma and self.layers == self.n_goals
        self.outward = Way(address(offsets), address(targets), NULL)
        self.inward = Way(address(backward.offsets), address(backward.sources), address(backward.edges))
        rooms = borrow(self, np.float64, *[(self.n_states, policy.width)] * 5)
        lists = np.empty((5, self.n_states), np.int32)
        self.given, self.first = view(lists[0], rooms[0]), view(lists[1], rooms[1])
        self.second, self.third = view(lists[2], rooms[2]), view(lists[3], rooms[3])
        self.spare, self.arrays = view(lists[4], rooms[4]), (offsets, targets, actions, backward, lists, rooms)
        self.rows, self.weights = np.zeros(self.n_states, np.int32), np.empty(self.n_states)
        self.totals.resize(policy.width)

    def frame(self, belief, const double[::1] scores, double stay, double skip, double weight, bint back):
        """`scores` are the logarithms of the evidence, which counts to the power `weight`."""
        cdef Mass mass = self._padded(belief[0], belief[1])
        cdef double peak = 0
        with nogil:
            if back:
                peak = self._weigh(mass, &scores[0], weight)
                fill(self.totals.begin(), self.totals.end(), 1.0)
                scale(mass, &self.weights[0], self.totals.data(), mass)
            if stay == 1:
                copy(mass, &self.first)
            elif skip:
                self._step(mass, 1 - skip, skip, NULL, True, back, &self.second)
                self._step(self.second, 0, 1 - stay, NULL, True, back, &self.first)
                self._add(mass, stay, &self.first)
            else:
                self._step(mass, stay, 1 - stay, NULL, True, back, &self.first)
            peak += self._weigh(self.first, &scores[0] if not back else NULL, weight)
        return self._belief(self.first, belief[2], peak)

    def entry(
        self, belief, const double[::1] likelihoods, double moving, double staying, double missed, double tolerance,
        Pruning pruning, bint back,
    ):
        """The sum over missed actions ends at the first term that has no more mass than `tolerance`."""
        cdef Mass mass = self._padded(belief[0], belief[1])
        cdef Mass* moved = &self.first
        cdef const double* row = &likelihoods[0] if likelihoods.shape[0] else NULL
        if missed and not back:
            copy(mass, moved)
            self._miss(moved, missed, tolerance, pruning, back)
            moved = &self.second
        with nogil:
            self._step(self.first if missed and not back else mass, 0, moving, row, False, back, moved)
        if missed and back:
            self._miss(moved, missed, tolerance, pruning, back)
        self._add(mass, staying, moved)
        self._weigh(moved[0], NULL, 0)
        return self._belief(moved[0], belief[2], 0)

    def scaled(self, states, values, logs):
        """The belief that has this mass."""
        cdef Mass mass = self._padded(states, values)
        self._weigh(mass, NULL, 0)
        return self._belief(mass, logs, 0)

    def settled(self, states, values, bint back):
        """The values once those that have met their subgoal have turned to their goal."""
        values = values.copy()
        self._settle(view(states, values), back)
        return values

    def joined(self, past, future):
        """The states that are not faint given both, their probabilities and future values; and the log-likelihood."""
        cdef Mass before = view(past[0], past[1]), after = view(future[0], future[1])
        cdef Mass* joint = &self.first
        cdef Py_ssize_t layers = self.layers, count = 0, i, k
        cdef double* row
        cdef double* into
        with nogil:
            self._index(after)
            joint.count = 0
            for i in range(before.count):
                if self.rows[before.states[i]]:
                    row = after.values + (self.rows[before.states[i]] - 1) * layers
                    joint.states[joint.count] = before.states[i]
                    into = joint.values + joint.count * joint.width
                    for k in range(joint.width):
                        into[k] = before.values[i * layers + k] * row[k] if k < layers else 0
                    joint.count += 1
            self._forget(after)
            self._weigh(joint[0], NULL, 0)
        states, values, logs, total = self._belief(joint[0], past[2] + future[2], 0)
        cdef Mass found = view(states, values)
        cdef const double* shares = self._shares(logs, total)
        later = np.empty_like(values)
        cdef double* kept = view(states, later).values
        with nogil:
            self._index(after)
            for i in range(found.count):
                row, found.states[count] = found.values + count * layers, found.states[i]
                for k in range(layers):
                    row[k] = found.values[i * layers + k] * shares[k]
                    kept[count * layers + k] = after.values[(self.rows[found.states[count]] - 1) * layers + k]
                count += row_sum(row, layers) > FAINT
            self._forget(after)
        return states[:count], values[:count], later[:count], total

    def spending(self, belief, int n_actions):
        """The probability that each action is taken next."""
        totals = np.zeros(n_actions)
        cdef double[::1] total = totals
        cdef Mass mass = self._padded(belief[0], belief[1]) if self.gamma else view(belief[0], belief[1])
        cdef const double* shares = self._shares(belief[2], belief[3])
        cdef const double* row
        cdef Py_ssize_t i
        cdef int state, edge
        with nogil:
            self._redraw(mass, False)
            for i in range(mass.count):
                state, row = mass.states[i], mass.values + i * mass.width
                if dot(self.layers, shares, row, NULL) > FAINT:
                    self.policy.decide(&state, 1)
                    for edge in range(self.outward.offsets[state], self.outward.offsets[state + 1]):
                        total[self.actions[edge]] += dot(self.layers, shares, row, &self.policy.chances[edge, 0])
        return totals

    cdef void _step(
        self, Mass mass, double keep, double factor, const double* likelihoods, bint resting, bint back, Mass* out
    ) noexcept nogil:
        """keep · mass + factor · mass · P. `resting` includes the actors that stay at their goal."""
        cdef Mass moved = mass
        cdef Hop hop
        hop.way, hop.rows, hop.actions = self.outward if back else self.inward, &self.rows[0], self.actions
        hop.chances, hop.kinds, hop.likelihoods = &self.policy.chances[0, 0], &self.policy.kinds[0], likelihoods
        hop.rests = &self.policy.rests[0, 0] if resting else NULL
        hop.keep, hop.factor, hop.least = 0 if self.gamma else keep, factor, TINY
        if self.settling if back else self.gamma != 0:
            copy(mass, &self.spare)
            moved = self.spare
            self._reconsider(moved, back, back)
        self._reach(moved, self.inward if back else self.outward, likelihoods, resting, out)
        self.policy.decide(out.states if back else moved.states, out.count if back else moved.count)
        self._index(moved)
        gather(hop, moved, out)
        self._forget(moved)
        self._reconsider(out[0], not back, back)
        self._add(mass, keep - hop.keep, out)  # Settling twice does no harm, but a goal is not redrawn in a stay.

    cdef void _reach(self, Mass mass, Way way, const double* likelihoods, bint resting, Mass* out) noexcept nogil:
        """List the states that a step may lead to. From many, it is quicker to list all."""
        cdef int* rows = &self.rows[0]
        cdef int* states = out.states
        cdef Py_ssize_t count = 0, i
        cdef int step, state
        if 4 * mass.count > self.n_states:
            out.count = self.n_states
            for state in range(self.n_states):
                states[state] = state
            return
        for i in range(mass.count):
            state = mass.states[i]
            if resting and not rows[state]:
                rows[state], states[count], count = 1, state, count + 1
            for step in range(way.offsets[state], way.offsets[state + 1]):
                if likelihoods == NULL or likelihoods[self.actions[way.edges[step] if way.edges != NULL else step]]:
                    if not rows[way.ends[step]]:
                        rows[way.ends[step]], states[count], count = 1, way.ends[step], count + 1
        out.count = count
        self._forget(out[0])

    cdef int _miss(self, Mass* total, double missed, double tolerance, Pruning pruning, bint back) except -1:
        """total = Σ_k total · (missed · P)^k"""
        cdef Mass term = self.second, following = self.third
        copy(total[0], &term)
        while True:
            PyErr_CheckSignals()
            with nogil:
                if pruning is not None:
                    pruning.prune(&term, back)
                self._step(term, 0, missed, NULL, False, back, &following)
                term, following = following, term
                self._weigh(term, NULL, 0)
                sum_up(term, &self.weights[0], self.totals.data())
                if not row_sum(self.totals.data(), self.layers) > tolerance:
                    return 0
                self._add(term, 1, total)

    cdef void _add(self, Mass term, double factor, Mass* total) noexcept nogil:
        cdef Py_ssize_t i
        if not factor:
            return
        self._index(total[0])
        for i in range(term.count):
            if not self.rows[term.states[i]]:
                memset(total.values + total.count * total.width, 0, total.width * sizeof(double))
                total.states[total.count] = term.states[i]
                total.count += 1
                self.rows[term.states[i]] = total.count
        add(term, factor, &self.rows[0], total.values)
        self._forget(total[0])

    cdef void _reconsider(self, Mass mass, bint after_action, bint back) noexcept nogil:
        if after_action:
            self._settle(mass, back)
        else:
            self._redraw(mass, back)

    cdef void _redraw(self, Mass mass, bint back) noexcept nogil:
        cdef const double* prior = &self.prior[0]
        cdef double* row
        cdef double drawn, gamma = self.gamma
        cdef Py_ssize_t i, k
        for i in range(mass.count if gamma else 0):
            row, drawn = mass.values + i * mass.width, 0
            for k in range(self.layers):
                drawn += row[k] * (prior[k] if back else 1)
            for k in range(self.layers):
                row[k] = (1 - gamma) * row[k] + gamma * drawn * (1 if back else prior[k])

    cdef void _settle(self, Mass mass, bint back) noexcept nogil:
        """Those that have met their subgoal turn to their goal. Those that can no longer arrive are ruled out."""
        cdef const double* prior = &self.prior[0]
        cdef const double* to_go
        cdef const uint8_t* met
        cdef double* row
        cdef double turning
        cdef Py_ssize_t i, k
        for i in range(mass.count if self.settling else 0):
            row, turning = mass.values + i * mass.width, 0
            to_go, met = &self.policy.to_go[mass.states[i], 0], &self.policy.arrived[mass.states[i], 0]
            for k in range(self.n_goals if back else 0):
                turning += row[k] * prior[k] * (to_go[k] < INFINITY)
            for k in range(self.n_goals, self.layers):
                turning += 0 if back else row[k] * met[k]
                row[k] = turning * back if met[k] else row[k]
            for k in range(0 if back else self.n_goals):
                row[k] += turning * prior[k]
            for k in range(self.layers):
                row[k] *= to_go[k] < INFINITY

    cdef double _weigh(self, Mass mass, const double* scores, double weight) noexcept nogil:
        """Set `weights` to the evidence on the mass's states, if any, over the largest. Returns that one's log."""
        cdef double* weights = &self.weights[0]
        cdef double peak = -INFINITY
        cdef Py_ssize_t i
        if scores == NULL:
            fill(weights, weights + mass.count, 1.0)
            return 0
        for i in range(mass.count):
            weights[i] = weight * scores[mass.states[i]]
            if weights[i] > peak:
                peak = weights[i]
        exponentiate(mass.count, weights, peak)
        return peak

    cdef tuple _belief(self, Mass mass, const double[::1] before, double peak):
        """Of a mass times `weights`. Each layer is made to sum to one; or all together, if mass passes between them."""
        states, logs = np.empty(mass.count, np.int32), np.empty(self.layers)
        values = np.ndarray((mass.count, self.layers), float, np.empty(mass.count * self.layers + LANES))
        cdef Mass out = view(states, values)
        cdef double[::1] after = logs
        cdef double* totals = self.totals.data()
        cdef double most = -INFINITY, whole = 0
        cdef Py_ssize_t k
        with nogil:
            sum_up(mass, &self.weights[0], totals)
            if not self.independent:
                fill(totals, totals + self.layers, row_sum(totals, self.layers))
            for k in range(self.layers):
                after[k] = before[k] + peak + log(totals[k]) if totals[k] > TINY else -INFINITY
                totals[k], most = 1 / totals[k] if totals[k] > TINY else 0, max(most, after[k])
            scale(mass, &self.weights[0], totals, out)
            for k in range(mass.count):
                out.states[k] = mass.states[k]
            for k in range(self.layers if self.independent else 1):
                whole += exp(after[k] - most)
        return states, values, logs, most + log(whole) if most > -INFINITY else most

    cdef const double* _shares(self, const double[::1] logs, double whole) noexcept:
        """By which each layer's values are multiplied to make probabilities. They last until the next sum."""
        cdef Py_ssize_t k
        for k in range(self.layers):
            self.totals[k] = exp(logs[k] - whole) if whole > -INFINITY else 0
        return self.totals.data()

    cdef void _index(self, Mass mass) noexcept nogil:
        cdef int* rows = &self.rows[0]
        cdef Py_ssize_t i
        for i in range(mass.count):
            rows[mass.states[i]] = i + 1

    cdef void _forget(self, Mass mass) noexcept nogil:
        cdef int* rows = &self.rows[0]
        cdef Py_ssize_t i
        for i in range(mass.count):
            rows[mass.states[i]] = 0

    cdef Mass _padded(self, states, values) except *:
        copy(view(states, values), &self.given)
        return self.given
