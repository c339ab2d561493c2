"""A probabilistic Earley chart over states and partially ordered networks, advanced one observation at a time.

An *item* is a state and what remains of its owner's network. Where a network has one ready task, nothing can
interleave with that task, so the item *waits* for a *call* that all such items share; this makes ambiguity and left
recursion cheap. Where several are ready, the chosen one is decomposed in place.

A *pass* starts from the items of a frame and makes all the moves that are not seen. Weight that comes to an item stays
pending until the item's turn, and is then passed on, so cycles sum to their limit. Turns go to the most promising items
first, and a pass that runs out of them has been a beam. Moves that are seen lead to *arrivals*: the next frame's items.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, log
from libcpp.vector cimport vector

from plansight._logarithms cimport add_logs
from plansight.compiler.tasks._networks cimport EMPTY, MAX_NESTING, SEQUENCE, SYMBOL_MASK
from plansight.compiler.tasks._pool cimport cells, empty, intern, width
from plansight.compiler.tasks._progression cimport PLACE_CELLS, Option, Range
from plansight.runtime.plans._agenda cimport BUCKETS, bucket_of, put, reset, take

import numpy as np

cdef enum:
    MAX_TAIL_CALLS = 16  # Deeper, a last subtask is decomposed in place, or a loop's every end would climb them all.
    MAX_AHEAD = 30  # How many calls and subtasks ahead an item looks for the next observation.
    WIDTH = 50  # A pass that proves long gives up on what is this many buckets below its best arrival.
    REPEATS = 10  # Small additions may take this many times the budget.

cdef double URGENT = 0.05  # A smaller addition to an item's weight waits until no new item does.
cdef double SETTLED = 1e-13
cdef double FAINT = 1e-12  # A hope that cannot be ruled out.


@cython.final
cdef class Chart:
    def __init__(
        self, Progression progression, int depth, const double[:, ::1] traits, bint sharing, bint proving=False,
        bint recording=False,
    ):
        """`traits` has a row for each symbol.

        Without `sharing` there are no calls. `proving` only asks what is possible; `recording` keeps every flow.
        """
        cdef Py_ssize_t i
        self.progression, self.networks = progression, progression.networks
        self.sharing, self.proving, self.recording = sharing, proving, recording
        self.symbols.reserve(traits.shape[0])
        for i in range(traits.shape[0]):
            self.symbols.push_back(
                Traits(traits[i, 0], traits[i, 1], traits[i, 2], traits[i, 3], traits[i, 4], traits[i, 5] > 0)
            )
        self.frames.resize(1)
        cdef Place start
        progression.start(&start, depth)
        self.frames[0].push_back(Item(start, 1, 0, 0, NOTHING))
        self.steps.push_back(Step(NOTHING, NOTHING, NOTHING, 0, 0))
        self.scales.push_back(0)

    @property
    def n_frames(self):
        """Frame 0 is the start, and frame `t` follows `t` observations."""
        return self.frames.size()

    @property
    def n_items(self):
        return self.frames.back().size()

    def advance(
        self, const double[::1] lead, const double[::1] scan, double stay, double rest, double miss, long long budget,
        double left=INFINITY, int next_state=-1,
    ):
        """Add a frame, in which an action is seen with the weight `scan`, or none with the weight `stay`.

        `lead` is `scan` spread to all symbols. Each action that goes unseen before it has the weight `miss`, and an
        actor who has finished has `rest` besides `stay`. Networks that need more than `left` actions are dropped. With
        a `next_state`, a rule whose guard fails there may be applied ahead of its turn.
        """
        self.lead, self.scan, self.rest, self.left, self.next_state = &lead[0], &scan[0], rest, left, next_state
        self.blind = self.tagging = False
        self.silence, self.ending = miss, rest > 0
        cdef Item item
        cdef int last
        with nogil:
            self.pruned |= self._pass(self.frames.size() - 1, stay, budget)
            self._sum_outsides()
            last = self.beam.last
            self.frames.resize(self.frames.size() + 1)
            for item in self.arrivals:
                if min(bucket_of(&self.beam, self._level(&item.place, item.weight, item.best)), BUCKETS - 1) <= last:
                    self.frames.back().push_back(item)
            self.scales.push_back(self.scales.back())
            self._rescale()

    def states(self):
        """Of the last frame's items."""
        found = np.empty(self.frames.back().size(), np.int32)
        cdef int[::1] out = found
        cdef size_t i
        for i in range(self.frames.back().size()):
            out[i] = self.frames.back()[i].place.state
        return found

    def weigh(self, const double[::1] scores):
        """Add a logarithm to each item of the last frame."""
        cdef Py_ssize_t i
        cdef double top = -INFINITY
        cdef Item* items = self.frames.back().data()
        for i in range(scores.shape[0]):
            top = max(top, scores[i])
        for i in range(scores.shape[0]):
            items[i].weight *= exp(max(scores[i] - top, -500.0)) if scores[i] > -INFINITY else 0
            items[i].best += scores[i]
        self.scales[self.scales.size() - 1] += top
        self._rescale()

    def finish(self, int frame, const double[::1] lead, double miss, bint tagging, long long budget):
        """The ways to finish from a frame: by actions that are missed, or with `miss` 1, by any. `lead` is zeros.

        Returns whether all were found, and a row for each: label, first action if `tagging`, step, log weight, best.
        `lost` is then an estimate of the logarithm of the weight that was not found.
        """
        cdef Item item
        cdef vector[double] rows = [0]
        self.lead, self.rest, self.left, self.next_state = &lead[0], 0, INFINITY, -1
        self.scan = NULL
        self.blind, self.tagging, self.ending, self.silence = miss == 1, tagging, True, miss
        cdef size_t n_waiters = self.waiters.size()
        cdef bint cut
        with nogil:
            cut = self._pass(frame, 0, budget)
            self.calls.resize(self.first_call)
            self.waiters.resize(n_waiters)
            self.lost += self.scales[frame]
            for item in self.items:
                if item.place.network == EMPTY and item.place.owner < 0 and item.weight:
                    if self.progression.at_goal(item.place.state) and self.progression.fits(~item.place.owner, True):
                        rows.push_back(~item.place.owner)
                        rows.push_back(item.place.tag)
                        rows.push_back(item.step)
                        rows.push_back(log(item.weight) + self.scales[frame])
                        rows.push_back(item.best)
        return not cut, np.array(<double[:rows.size()]>rows.data())[1:].reshape(-1, 5)

    def foresee(self, int frame, const double[::1] lead, const double[::1] scan, long long budget):
        """For each action, the logarithm of the weight with which it comes next and no dead end seems to follow."""
        found = np.full(self.progression.n_actions, -INFINITY)
        cdef double[::1] out = found
        cdef Item item
        self.lead, self.scan, self.rest, self.left, self.next_state = &lead[0], &scan[0], 0, INFINITY, -1
        self.blind, self.tagging, self.ending, self.silence = False, True, False, 0
        cdef size_t n_waiters = self.waiters.size()
        cdef bint cut
        with nogil:
            cut = self._pass(frame, 0, budget)
            self._sum_outsides()
            for item in self.arrivals:
                out[item.place.tag] = add_logs(out[item.place.tag], self.outlook(&item) + self.scales[frame])
            self.calls.resize(self.first_call)
            self.waiters.resize(n_waiters)
        return not cut, found

    def mark(self):
        return self.steps.size()

    def forget(self, size_t mark):
        """Drop the steps that were made since `mark`, by passes that added no frame."""
        self.steps.resize(mark)

    cdef const Traits* traits(self, int term) except NULL nogil:
        cdef Traits total
        cdef const Traits* part
        cdef int row, i
        if term >= 0:
            return &self.symbols[term & SYMBOL_MASK]
        for row in range(<int>self.terms.size(), ~term + 1):  # Parts are older than what they make up.
            total = Traits(0, 0, 1, 0, INFINITY, False)
            for i in range(1, width(&self.networks.terms, row)):
                part = self.traits(cells(&self.networks.terms, row)[i])
                total.survival += part.survival
                total.guide += part.guide
                total.skip = max(total.skip * part.skip, 1e-100) if total.skip and part.skip else 0
                total.length += part.length
                total.deadline = min(total.deadline, part.deadline)
                total.silent |= part.silent and not self.networks.waits[self.networks.terms.offsets[row] + i]
            self.terms.push_back(total)
            self.leads.push_back(Lead(0, 0))
        return &self.terms[~term]

    cdef Context context(self, int owner) noexcept nogil:
        return Context(0, 0, 0) if owner < 0 else self.calls[owner].context

    cdef double outlook(self, const Item* item) except? 1e300 nogil:
        """The logarithm of an item's weight from the start, times its estimated chance to finish."""
        return log(item.weight) + self.traits(item.place.network).survival + self.context(item.place.owner).outside

    cdef double _lead(self, int term) except -1 nogil:
        """How readily a network comes to an action that may be seen next. `traits` must have met it."""
        if term >= 0:
            return self.lead[term & SYMBOL_MASK]
        if self.leads[~term].stamp == self.stamp:
            return self.leads[~term].value
        cdef const int* row = cells(&self.networks.terms, ~term)
        cdef int shape = row[0], pair = self.networks.shape_offsets[shape], rest = term, i, _step = 0
        cdef double value = 0, reach = 1
        cdef double reaches[64]
        if shape == SEQUENCE:
            for _step in range(MAX_AHEAD):
                value = max(value, reach * self._lead(row[1]))
                reach, rest = reach * self.traits(row[1]).skip, row[2]
                if reach <= value or rest >= 0 or cells(&self.networks.terms, ~rest)[0] != SEQUENCE:
                    break
                row = cells(&self.networks.terms, ~rest)
            if reach > value:
                value = max(value, reach * (FAINT if _step == MAX_AHEAD - 1 else self._lead(rest)))
        else:
            for i in range(width(&self.networks.terms, ~term) - 1):
                reach = 1
                while pair < self.networks.shape_offsets[shape + 1] and self.networks.later[pair] == i:
                    rest = self.networks.earlier[pair]
                    reach = min(reach, (reaches[rest] if rest < 64 else 1) * self.traits(row[1 + rest]).skip)
                    pair += 1
                if i < 64:
                    reaches[i] = reach
                if reach > value and row[1 + i] != EMPTY:
                    value = max(value, reach * self._lead(row[1 + i]))
        self.leads[~term] = Lead(value, self.stamp)
        return value

    cdef double _hope(self, int term, int owner, int depth) except -1 nogil:
        """As `_lead`, but looking past the end of the network to those that wait for it. Zero is certain."""
        if self.blind:
            return 1
        cdef double skip = self.traits(term).skip, lead = self._lead(term), after
        cdef const Item* waiter
        cdef int at
        if skip <= lead or (owner < 0 and not self.ending):
            return lead
        if owner < 0 or depth > MAX_AHEAD:
            return skip
        if self.calls[owner].stamp != self.stamp:
            self.calls[owner].stamp, self.calls[owner].after = self.stamp, FAINT
            at = self.calls[owner].waiters
            while at != NOTHING:
                waiter = &self.waiters[at]
                after = exp(self._level(&waiter.place, waiter.weight, waiter.best) - self.calls[owner].context.promise)
                if after > self.calls[owner].after:
                    after *= self._hope(waiter.place.network, waiter.place.owner, depth + 1)
                    self.calls[owner].after = max(self.calls[owner].after, min(after, 1.0))
                at = waiter.link
        return max(lead, skip * self.calls[owner].after)

    cdef double _level(self, const Place* place, double amount, double best) except? 1e300 nogil:
        """The logarithm by which turns are given, apart from the hope."""
        cdef double own = best if self.proving else log(amount)
        if self.blind:
            return own + self.traits(place.network).survival + self.context(place.owner).outside
        return own + self.traits(place.network).guide + self.context(place.owner).promise

    cdef int _pass(self, int frame, double stay, long long budget) except -1 nogil:
        """Whether anything was left out."""
        cdef Item item
        cdef Step step
        cdef double top = -INFINITY
        cdef long long spent = self.work, left
        cdef int number
        cdef bint cut = False, settled = False
        self.stamp, self.room = self.stamp + 1, budget
        self.frame, self.first_call, self.budget, self.lost = frame, self.calls.size(), budget, -INFINITY
        self.items.clear()
        self.progress.clear()
        self.arrivals.clear()
        empty(&self.item_places)
        empty(&self.arrival_places)
        empty(&self.call_places)
        for item in self.frames[frame]:
            top = max(top, self._level(&item.place, item.weight, item.best))
        reset(&self.agenda, top)
        reset(&self.beam, top)
        for item in self.frames[frame]:
            step = Step(item.step, NOTHING, NOTHING, 0, 0)
            self._push(&item.place, item.weight, item.best, step, self._hope(item.place.network, item.place.owner, 0))
            if stay:
                self._arrive(&item.place, item.weight * stay, item.best + log(stay), step)
            self.budget = budget
        while not settled and not cut:
            while self.budget > 0:
                number = take(&self.agenda)
                if number < 0:
                    break
                if self.progress[number].bucket == self.agenda.first:  # Or else it has since moved up.
                    self._pop(number)
                if self.budget < 0.7 * budget and not self.proving:
                    self.agenda.last = min(self.agenda.last, self.beam.first + WIDTH)
            cut = self.agenda.size or self.agenda.refused
            settled, left = True, self.budget
            for number in range(<int>self.items.size()):
                if self.work - spent > (2 if cut else REPEATS) * budget:
                    cut = True
                    break
                if self.progress[number].pending > (0.01 if cut else SETTLED) * self.items[number].weight > 0:
                    settled = False
                    self._pop(number)
            self.budget = left
        for number in range(<int>self.items.size() if cut and self.blind else 0):
            if self.progress[number].pending:
                top = self._level(&self.items[number].place, self.progress[number].pending, self.items[number].best)
                self.lost = add_logs(self.lost, top)
        return cut or self.beam.refused

    cdef int _push(self, const Place* place, double amount, double best, Step step, double hope) except -1 nogil:
        cdef const Traits* traits = self.traits(place.network)
        self._count(place.network)
        if not hope or not amount or traits.length > self.left or traits.deadline < self.frame:
            return 0
        cdef double level = self._level(place, amount, best)
        cdef int bucket = bucket_of(&self.agenda, level + log(hope)), number
        if self.proving:
            bucket, amount = min(bucket, BUCKETS - 1), 1
        if bucket == BUCKETS:
            return 0
        if bucket > self.agenda.last or self.networks.depth(place.network) > MAX_NESTING:
            self.lost, self.agenda.refused = add_logs(self.lost, level) if self.blind else self.lost, True
            return 0
        number = intern(&self.item_places, <const int*>place, PLACE_CELLS)
        if number == <int>self.items.size():
            self.items.push_back(Item(place[0], 0, -INFINITY, NOTHING, NOTHING))
            self.progress.push_back(Progress(0, hope, BUCKETS))
        elif self.proving:
            return 0
        self._credit(&self.items[number], amount, best, step)
        cdef Progress* progress = &self.progress[number]
        progress.pending += amount
        if progress.pending > URGENT * self.items[number].weight:
            if progress.pending > 1.5 * amount:
                bucket = bucket_of(&self.agenda, level + log(hope * progress.pending / amount))
            if bucket < progress.bucket and bucket <= self.agenda.last:
                progress.bucket = bucket
                put(&self.agenda, bucket, number, self.budget // (1 if self.budget > 0.7 * self.room else 4) + 1)
        return 0

    cdef int _arrive(self, const Place* place, double amount, double best, Step step) except -1 nogil:
        cdef int bucket = bucket_of(&self.beam, self._level(place, amount, best)), number
        self._count(place.network)
        if self.proving:
            bucket, amount = min(bucket, BUCKETS - 1), 1
        if bucket > self.beam.last:
            self.beam.refused |= bucket < BUCKETS
            return 0
        number = intern(&self.arrival_places, <const int*>place, PLACE_CELLS)
        if number == <int>self.arrivals.size():
            self.arrivals.push_back(Item(place[0], 0, -INFINITY, NOTHING, NOTHING))
            put(&self.beam, bucket, number, self.room // 4)
        self._credit(&self.arrivals[number], amount, best, step)
        self.arrivals[number].weight = 1 if self.proving else self.arrivals[number].weight + amount
        return 0

    cdef int _credit(self, Item* item, double amount, double best, Step step) except -1 nogil:
        if item.step == NOTHING:
            item.step = self.steps.size()
            self.steps.push_back(step)
        if best > item.best + 1e-9:  # A tie goes to the first, whatever the rounding, so steps form no cycle.
            item.best, self.steps[item.step] = best, step
        if self.recording:
            self.flows.push_back(Flow(step, item.step, item.place.state, amount))
        return 0

    cdef int _count(self, int network) except -1 nogil:
        """A move costs more in a wide or deep network, all of which it may copy."""
        cdef int cost = 1 + (self.networks.n_ready(network) + 4 * self.networks.depth(network)) // 32
        cost += self.progression.take_effort()
        self.work += cost
        self.budget -= cost
        if self.work % 8192 < cost:
            with gil:
                PyErr_CheckSignals()
        return 0

    cdef int _pop(self, int number) except -1 nogil:
        cdef double share = self.progress[number].pending
        cdef bint new = self.items[number].weight == 0
        self.progress[number].pending, self.progress[number].bucket = 0, BUCKETS
        self.items[number].weight += share
        cdef Item item = self.items[number]
        cdef int owner = item.place.owner, network = item.place.network, at
        self._count(network)
        if network != EMPTY:
            if self.sharing and not item.place.count and self.networks.n_ready(network) == 1:
                self.progression.list_focus(&item.place, &self.ready)
                if self.progression.n_actions <= self.ready[0].leaf <= SYMBOL_MASK:
                    if network < 0 or owner < 0 or self.calls[owner].depth < MAX_TAIL_CALLS:
                        return self._call(number, share, new)
            return self._expand(item, share)
        if owner < 0:
            if self.rest and self.progression.at_goal(item.place.state):
                self._arrive(
                    &item.place, share * self.rest, item.best + log(self.rest), Step(item.step, NOTHING, NOTHING, 0, 0)
                )
            return 0
        if new and owner >= self.first_call:
            self.items[number].link, self.calls[owner].finished = self.calls[owner].finished, number
        at = self.calls[owner].waiters
        while at != NOTHING:
            self._resume(self.waiters[at], item, self.waiters[at].weight * share)
            at = self.waiters[at].link
        return 0

    cdef int _call(self, int number, double share, bint new) except -1 nogil:
        cdef Item item = self.items[number]
        cdef Place start = Place(item.place.state, self.ready[0].leaf, 0, 1, 0, item.place.tag)
        start.owner = self.first_call + intern(&self.call_places, <const int*>&start, PLACE_CELLS)
        cdef bint first = start.owner == <int>self.calls.size()
        cdef int at = self.calls[item.place.owner].depth + 1 if item.place.owner >= 0 else 0
        if first:
            self.calls.push_back(
                Call(Context(-INFINITY, -INFINITY, -INFINITY), NOTHING, NOTHING, at, self.stamp, FAINT)
            )
        cdef Call* call = &self.calls[start.owner]
        if new:
            self.items[number].link = self.waiters.size()
            self.waiters.push_back(item)
            self.waiters.back().place.network = self.networks.replace(item.place.network, 0, EMPTY)
            self.waiters.back().link, call.waiters = call.waiters, self.items[number].link
        cdef Item* waiter = &self.waiters[self.items[number].link]
        waiter.weight, waiter.best = item.weight, item.best

        cdef Context outer = self.context(item.place.owner)
        cdef Traits rest = self.traits(waiter.place.network)[0]
        cdef double own = item.best if self.proving else log(item.weight), promise = own + rest.guide + outer.promise
        call.context.forward = max(call.context.forward, own + outer.forward)
        call.context.outside = max(call.context.outside, own + rest.survival + outer.outside)
        call.context.promise = max(call.context.promise, promise)
        if new:
            own = exp(promise - call.context.promise) * self._hope(waiter.place.network, item.place.owner, 0)
            call.after = max(call.after, min(own, 1.0))
        if first:
            self._push(&start, 1, 0, Step(NOTHING, NOTHING, NOTHING, 0, 0), self._hope(start.network, start.owner, 0))
        at = call.finished
        while at != NOTHING:
            self._resume(waiter[0], self.items[at], share * self.items[at].weight)
            at = self.items[at].link
        return 0

    cdef int _resume(self, Item waiter, Item finished, double amount) except -1 nogil:
        cdef Place place = waiter.place
        place.state, place.tag = finished.place.state, finished.place.tag
        cdef Step step = Step(waiter.step, finished.step, NOTHING, 0, 0)
        return self._push(&place, amount, waiter.best + finished.best, step, self._hope(place.network, place.owner, 0))

    cdef int _expand(self, Item item, double share) except -1 nogil:
        cdef Place place, lifted
        cdef Range options
        cdef Option option
        cdef Ready ready
        cdef Step step
        cdef double seen, hope, aside
        cdef int i, term
        self.progression.list_focus(&item.place, &self.ready)
        cdef size_t at = 0, n = self.ready.size()
        cdef double each = share / n
        item.best -= log(<double>n)
        while at < n:
            ready, place, share = self.ready[at], item.place, 0
            while at < n and self.ready[at].slot == ready.slot:  # Twins make one move.
                share, at = share + each, at + 1
            if ready.leaf < self.progression.n_actions:
                seen = self.scan[ready.leaf] if self.scan else 0
                if (seen or self.silence) and self.progression.act(&place, ready):
                    place.tag = ready.leaf if self.tagging and place.tag < 0 else place.tag
                    step = Step(item.step, NOTHING, ready.slot, ~ready.leaf, self.frame)
                    if seen:
                        self._arrive(&place, share * seen, item.best + log(seen), step)
                    if self.silence:
                        step.frame = PREDICTED if self.blind else MISSED
                        hope = self._hope(place.network, place.owner, 0)
                        self._push(&place, share * self.silence, item.best + log(self.silence), step, hope)
                continue
            if not (self.silence or self.lead[ready.leaf & SYMBOL_MASK] or self.traits(ready.leaf).silent):
                continue
            options = self.progression.options(ready.leaf, place.state)[0]
            for i in range(options.first, options.end):
                option, place = self.progression.listed[i], item.place
                term = self.progression.instance(ready.leaf, option.rule)
                # The focus may also lift with nothing seen, and leave the observation to what lies beside it.
                aside = 1 if term == EMPTY or self.traits(term).silent else self.silence
                if not aside and self.next_state < 0 and not self._lead(term):
                    continue
                self.progression.decompose(&place, ready, option.rule)
                if ready.leaf > SYMBOL_MASK and not self.progression.fits(~place.owner, False):
                    continue
                hope = self._hope(place.network, place.owner, 0)
                step = Step(item.step, NOTHING, ready.slot, option.rule, 0)
                if place.count and not self.blind:
                    if self.next_state < 0:
                        hope = max(self._lead(term), aside * hope)
                    elif not self.progression.holds(self.progression.guards[option.rule], self.next_state):
                        lifted = Place(place.state, place.network, 0, 0, place.owner, place.tag)
                        self._push(&lifted, share, item.best + option.log_probability, step, hope)
                self._push(&place, share * option.probability, item.best + option.log_probability, step, hope)
        return 0

    cdef int _sum_outsides(self) except -1 nogil:
        """Make the new calls' `outside` a sum over all their waiters. Only left recursion takes more sweeps."""
        cdef int call, at, _sweep
        cdef double total
        cdef bint changed = False, cyclic = False
        for _sweep in range(0 if self.proving else 200):
            changed = False
            for call in range(self.first_call, <int>self.calls.size()):
                total, at = -INFINITY, self.calls[call].waiters
                while at != NOTHING:
                    total = add_logs(total, self.outlook(&self.waiters[at]))
                    cyclic |= self.waiters[at].place.owner >= call
                    at = self.waiters[at].link
                changed |= total > self.calls[call].context.outside + (1e-2 if self.pruned else SETTLED)
                self.calls[call].context.outside = total
            if not (changed and cyclic):
                break
        return 0

    cdef int _rescale(self) except -1 nogil:
        """Bring the last frame's likeliest item to a weight of about 1, and drop those that have none."""
        cdef vector[Item]* items = &self.frames.back()
        cdef double top = -INFINITY
        cdef size_t i, kept = 0
        if self.proving:
            return 0
        for i in range(items.size()):
            if items[0][i].weight > 0:
                items[0][kept] = items[0][i]
                top = max(top, log(items[0][kept].weight) + self.context(items[0][kept].place.owner).forward)
                kept += 1
        items.resize(kept)
        for i in range(kept):
            items[0][i].weight *= exp(-top)
        self.scales[self.scales.size() - 1] += top
        return 0
