"""Best-first search over prefixes, for the sentence l with the highest f(l, T−1) × P(l).

A prefix's priority is Σ_t f(l⁻, t−1) × its grammar weight × the bound on entering its label at t, so no sentence that
begins with it scores more. The grammar weights come from an exact automaton, or from an Earley chart. A prefix keeps f
only between the boundaries that could still matter, and costs that window × the labels that may follow.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, log
from libc.stdint cimport int64_t, uint64_t
from libcpp.algorithm cimport sort
from libcpp.queue cimport priority_queue
from libcpp.unordered_map cimport unordered_map
from libcpp.utility cimport pair
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched
from plansight._logarithms cimport plus
from plansight.runtime._vector cimport LANES, exp_of, larger
from plansight.runtime.parsing._bounds cimport STRIDE, Bounds
from plansight.runtime.parsing._earley cimport Chart, Expected
from plansight.runtime.parsing._frames cimport BLOCK, Frames, Progress

ctypedef pair[int, double] Weighted  # A node of the automaton, and the prefix's weight there.

cdef enum:
    DROPPED = 30  # Nats below the scores that matter, at which a boundary is left out.
    RIVALS = 12  # Earlier prefixes that one is compared with.
    ANY = -1  # For a label.
    FEW = 400  # Until so many are expanded, one that cannot be the best is still scored, as an alternative.

cdef struct Prefix:
    int parent, label, rest
    int first, end  # Its weights.
    int entry  # Where its label most likely begins.
    int column, rival
    int low, high  # f is `rows[row + b]` for the boundaries b from `low` to before `high`.
    int64_t row
    double priority


@cython.final
cdef class Search:
    cdef Frames frames
    cdef Bounds bounds
    cdef Chart chart
    cdef bint derivations
    cdef const int[::1] labels, afters, offsets, nodes
    cdef const double[::1] arc_weights, finals
    cdef double margin, reach
    cdef public double best  # It may be raised to any score that some sentence is known to reach.
    cdef readonly double unexplored
    cdef public bint reviving  # Whether a pass that dies out takes up what it held back.
    cdef int64_t own_work
    cdef int quota, expanded, latest
    cdef vector[Prefix] prefixes
    cdef vector[Weighted] weights, scratch
    cdef vector[Expected] expected
    cdef vector[double] rows, row, terms
    cdef vector[int] taken
    cdef vector[pair[double, int]] sentences
    cdef priority_queue[pair[double, int]] frontier
    cdef priority_queue[pair[double, int]] held  # Back by the quota, before the pass has a sentence: the latest first.
    cdef unordered_map[uint64_t, int] rivals

    def __init__(self, Bounds bounds, Chart chart, double margin):
        """Sentences within `margin` nats of the best are kept. With a `chart`, the automaton's node k reads label k."""
        self.bounds, self.frames, self.derivations = bounds, bounds.frames, bounds.derivations
        self.labels, self.afters, self.offsets, self.nodes, self.arc_weights, self.finals = bounds.automaton
        self.chart, self.margin, self.best = chart, margin, -INFINITY
        self.row.resize(self.frames.n_frames + 1)
        self.terms.resize(self.frames.n_frames + LANES)

    @property
    def work(self):
        """In about the time that one frame of one prefix takes."""
        return self.own_work + (0 if self.chart is None else self.chart.work)

    @property
    def has_ended(self):
        """Whether this pass has come to a whole sentence."""
        return not self.sentences.empty()

    def restart(self, int quota, double reach):
        """Begin a pass. For each frame, at most `quota` prefixes whose last label begins there are expanded, and each
        keeps the boundaries within `reach` nats of its priority. `unexplored` bounds what that leaves out."""
        self.reach = reach
        self.quota, self.expanded, self.latest, self.unexplored = quota, 0, 0, -INFINITY
        self.taken.assign(self.frames.n_frames + 1, 0)
        self.prefixes.clear()
        self.weights.clear()
        self.rows.clear()
        self.rivals.clear()
        self.sentences.clear()
        self.frontier = self.held = priority_queue[pair[double, int]]()
        if self.chart is not None:
            self.chart.restart()
        self.weights.push_back(Weighted(-1, 0))
        self.prefixes.push_back(Prefix(-1, -1, 0, 0, 1, 0, 0, -1, 0, 0, 0, INFINITY))
        self.frontier.push(pair[double, int](INFINITY, 0))

    def advance(self, int64_t work):
        """Go on for about so much work. Returns the highest priority that is left; −inf when the pass is over."""
        cdef int at
        cdef int64_t until = self.work + work
        cdef bint charted = self.chart is not None
        with nogil:
            while self._has_more():
                if self.own_work + (self.chart.work if charted else 0) > until:
                    break
                at = self.frontier.top().second
                self.frontier.pop()
                if self.taken[self.prefixes[at].entry] >= self.quota:
                    self.unexplored = max(self.unexplored, self.prefixes[at].priority)
                    if self.reviving and self.sentences.empty():
                        self.held.push(pair[double, int](self.prefixes[at].entry, at))
                elif self._expand(at, True, ANY):
                    self.taken[self.prefixes[at].entry] += at > 0
                    if self.prefixes[at].entry >= self.prefixes[self.latest].entry:
                        self.latest = at
                if self.sentences.empty() and not self._has_more() and not self.held.empty():
                    # The quota has shut every way on, and no table can finish the sentence well.
                    at = self.held.top().second
                    self.held.pop()
                    self.taken[self.prefixes[at].entry] = self.quota - 1
                    self.frontier.push(pair[double, int](self.prefixes[at].priority, at))
        return self.frontier.top().first if self._has_more() else -INFINITY

    def follow(self, sentence):
        """Score a sentence's prefixes, and finish it by the fewest labels. None stands for the latest prefix so far.

        It ends a pass: only the last prefix's f is kept, so that memory does not grow with labels × frames.
        """
        cdef int at = self.latest if sentence is None else 0
        cdef size_t first, known
        labels = iter(sentence or ())
        while True:
            first, known = self.prefixes.size(), self.sentences.size()
            PyErr_CheckSignals()
            label = next(labels, ANY)
            self._expand(at, False, label)
            self.rows.erase(self.rows.begin(), self.rows.begin() + self.prefixes[at].row + self.prefixes[at].low)
            self.prefixes[at].row = -self.prefixes[at].low
            added = range(first, self.prefixes.size())
            children = [(self.prefixes[i].rest, -self.prefixes[i].priority, i) for i in added]
            if not children or (label == ANY and (self.chart is None or self.sentences.size() > known)):
                return
            at = min(children)[2]

    def dive(self):
        """Keep taking the child of the highest priority, for as long as that is above the best sentence's score."""
        cdef int at = 0, child, first
        cdef double highest
        with nogil:
            while at >= 0:
                first = self.prefixes.size()
                self._expand(at, True, ANY)
                at, highest = -1, self.best
                for child in range(first, <int>self.prefixes.size()):
                    if self.prefixes[child].priority > highest:
                        at, highest = child, self.prefixes[child].priority

    def found(self):
        """The sentences of this pass that are within the margin, with their scores."""
        cdef int at
        scored = {}
        for entry in self.sentences:
            if entry.first >= self.best - self.margin:
                at, backwards = entry.second, []
                while at > 0:
                    backwards.append(self.prefixes[at].label)
                    at = self.prefixes[at].parent
                scored[tuple(backwards[::-1])] = entry.first
        return scored

    cdef bint _has_more(self) noexcept nogil:
        return not self.frontier.empty() and self.frontier.top().first >= self.best - self.margin

    cdef int _expand(self, int at, bint searching, int only) except -1 nogil:
        """Work out f, score the prefix as a sentence, and add its children, or `only` one. False if not worth that."""
        if not self._spread(at, searching) or (searching and self.chart is None and self._is_dominated(at)):
            return False
        self.expanded += 1
        cdef Prefix* prefix = &self.prefixes[at]
        cdef int i, arc, state, end, label, rest, first = 0, last = self.frames.n_frames
        cdef double ending = -INFINITY
        self.scratch.clear()
        if self.chart is None:
            for i in range(prefix.first, prefix.end):
                state = self._state(i)
                ending = plus(ending, self.weights[i].second + self.finals[state], self.derivations)
                for arc in range(self.offsets[state], self.offsets[state + 1]):
                    self.scratch.push_back(Weighted(self.nodes[arc], self.weights[i].second + self.arc_weights[arc]))
            sort(self.scratch.begin(), self.scratch.end())
        else:
            prefix.column = self.chart.extend(self.prefixes[prefix.parent].column, prefix.label) if at else 0
            ending = self.chart.columns[prefix.column].sentence
            if self.frames.ongoing:
                ending = self.weights[prefix.first].second
            self.chart.expect(prefix.column, &self.expected)
            for i in range(<int>self.expected.size()):
                self.scratch.push_back(Weighted(self.expected[i].label, self.expected[i].forward))
        if prefix.high > last and ending + self.rows[prefix.row + last] > -INFINITY:
            self.sentences.push_back(pair[double, int](ending + self.rows[prefix.row + last], at))
            self.best = max(self.best, self.sentences.back().first)
        while first < <int>self.scratch.size():
            end, label = first + 1, self.labels[self.scratch[first].first]
            while end < <int>self.scratch.size() and self.labels[self.scratch[end].first] == label:
                end += 1
            rest = 0 if self.chart is None or self.frames.ongoing else self.expected[first].rest
            if only == ANY or only == label:
                self._add_child(at, first, end, rest, searching)
            first = end
        return True

    cdef int _spread(self, int at, bint searching) except -1 nogil:
        """Run the recurrence from the parent's window until nothing that matters is left. False if nothing did."""
        cdef Prefix* prefix = &self.prefixes[at]
        cdef Prefix parent = self.prefixes[max(prefix.parent, 0)]
        cdef int low = parent.low if at else 0, high = parent.high if at else 0, last = self.frames.n_frames, frame
        cdef double safe = self.best - self.margin - DROPPED, cut = -INFINITY, mass
        cdef double floor = max(safe, prefix.priority - self.reach) if searching and at else safe
        cdef Progress progress
        cdef const double* entries = self.rows.data() + parent.row
        cdef int end
        self.row[low], frame = self.frames.begin(&progress, prefix.label), low
        while frame < last:
            end = min(last, min(frame + BLOCK, high) if frame < high else (frame // STRIDE + 1) * STRIDE)
            self.frames.take(&progress, prefix.label, frame, end, entries if frame < high else NULL, self.row.data())
            frame = end
            if at and frame >= high and frame % STRIDE == 0:
                mass = self.frames.largest(&progress, prefix.label) + self._ahead(prefix, frame, True)
                if mass <= floor:
                    cut = mass
                    break
        self.own_work += 30 + (frame - low) * (1 + (self.frames.stages[prefix.label] if at else 0))
        high = frame + 1
        while low < high and (mass := self.row[low] + self._ahead(prefix, low, False)) <= floor:
            low, cut = low + 1, max(cut, mass)
        while low < high and (mass := self.row[high - 1] + self._ahead(prefix, high - 1, False)) <= floor:
            high, cut = high - 1, max(cut, mass)
        if cut > safe:  # The scores that follow are a little too low, so this pass proves nothing.
            self.unexplored = max(self.unexplored, cut + self.margin + DROPPED)
        prefix.low, prefix.high, prefix.row = low, high, <int64_t>self.rows.size() - low
        self.rows.insert(self.rows.end(), self.row.begin() + low, self.row.begin() + high)
        return low < high

    cdef double _ahead(self, const Prefix* prefix, int boundary, bint holding) noexcept nogil:
        cdef double best = -INFINITY, bound
        cdef int i
        for i in range(prefix.first, prefix.end):
            if holding:
                bound = self.bounds.holding[boundary // STRIDE, self.weights[i].first]
            else:
                bound = self.bounds.leaving[self._state(i), boundary]
            best = max(best, self.weights[i].second + bound)
        return best

    cdef int _is_dominated(self, int at) except -1 nogil:
        """Whether an earlier prefix is in the same states, with no less weight in any of them at any boundary."""
        cdef Prefix* prefix = &self.prefixes[at]
        cdef Prefix* other
        cdef uint64_t key = 0
        cdef int i, rival, size = prefix.end - prefix.first
        cdef double lead
        for i in range(prefix.first, prefix.end):
            key = (key ^ self._state(i)) * 0x9E3779B97F4A7C15ULL + 1
        rival = prefix.rival = self.rivals[key] - 1
        for _ in range(RIVALS if self.expanded > FEW else 0):
            if rival < 0:
                break
            other, lead = &self.prefixes[rival], -INFINITY
            rival = other.rival
            if other.end - other.first != size or other.low > prefix.low or other.high < prefix.high:
                continue
            for i in range(size):
                lead = max(lead, self.weights[prefix.first + i].second - self.weights[other.first + i].second)
                lead = lead if self._state(prefix.first + i) == self._state(other.first + i) else INFINITY
            i = prefix.low
            while i < prefix.high and self.rows[prefix.row + i] + lead <= self.rows[other.row + i]:
                i += 1
            self.own_work += (i - prefix.low) // 8
            if i == prefix.high:
                self.rows.resize(prefix.row + prefix.low)
                return True
        self.rivals[key] = at + 1
        return False

    cdef int _add_child(self, int at, int first, int end, int rest, bint searching) except -1 nogil:
        """Its weights are `scratch[first:end]`, which share a label, and `rest` more labels must follow."""
        cdef Prefix parent = self.prefixes[at]
        cdef int begin = self.weights.size(), i, place = 0, entry = 0
        cdef int n = min(parent.high, self.frames.n_frames - rest) - parent.low
        cdef double priority = -INFINITY, peak = 0, total = 0, highest = -INFINITY
        cdef const double* row = self.rows.data() + parent.row + parent.low
        cdef const double* entering
        for i in range(first, end):
            if i > first and self.scratch[i].first == self.weights.back().first:
                self.weights.back().second = plus(self.weights.back().second, self.scratch[i].second, self.derivations)
            else:
                self.weights.push_back(self.scratch[i])
        for i in range(begin, <int>self.weights.size() if n > 0 else 0):
            entering = &self.bounds.entering[self.weights[i].first, parent.low]
            find_peak(row, entering, n, self.terms.data(), &peak, &place)
            self.own_work += 4 + n // 8
            if peak == -INFINITY or peak + self.weights[i].second < self.best - self.margin - DROPPED:
                continue
            sum_below(self.terms.data(), n if self.frames.summing else 0, peak, &total)
            self.own_work += n // 4
            if peak + self.weights[i].second > highest:
                highest, entry = peak + self.weights[i].second, parent.low + place
            # Summing over nodes is right for derivations, and still a bound where only the best one counts.
            peak += self.weights[i].second + (log(total) if self.frames.summing else 0)
            priority = plus(priority, peak, self.frames.summing)
        if priority == -INFINITY or priority < self.best - self.margin:
            self.weights.resize(begin)
            return 0
        if searching:
            self.frontier.push(pair[double, int](priority, self.prefixes.size()))
        self.own_work += 10
        i = self.labels[self.scratch[first].first]
        self.prefixes.push_back(Prefix(at, i, rest, begin, self.weights.size(), entry, 0, -1, 0, 0, 0, priority))
        return 0

    cdef inline int _state(self, int weight) noexcept nogil:
        return self.afters[self.weights[weight].first] if self.weights[weight].first >= 0 else 0


cdef dispatched find_peak(
    const double* row, const double* ahead, int n, double* terms, double* peak, int* place
) noexcept nogil:
    """Of row + ahead. `terms` gets those sums, and is padded to whole lanes."""
    cdef double tops[LANES]
    cdef Py_ssize_t i, lane
    for i in range(n):
        terms[i] = row[i] + ahead[i]
    for lane in range(LANES):
        terms[n + lane] = tops[lane] = -INFINITY
    for i in range((n + LANES - 1) // LANES):
        for lane in range(LANES):
            tops[lane] = larger(tops[lane], terms[i * LANES + lane])
    i = 0
    for lane in range(LANES):
        i = lane if tops[lane] > tops[i] else i
    peak[0] = tops[i]
    while terms[i] < peak[0]:
        i += LANES
    place[0] = i


cdef dispatched sum_below(const double* terms, int n, double peak, double* total) noexcept nogil:
    """A shade over Σ exp(terms − peak), which is for a bound and so may be in single precision."""
    cdef float sums[LANES]
    cdef Py_ssize_t i, lane
    for lane in range(LANES):
        sums[lane] = 0
    for i in range((n + LANES - 1) // LANES):
        for lane in range(LANES):
            sums[lane] += exp_of(<float>(terms[i * LANES + lane] - peak))
    total[0] = 0
    for lane in range(LANES):
        total[0] += sums[lane] * (1 + 1e-7 * (n + 100))
