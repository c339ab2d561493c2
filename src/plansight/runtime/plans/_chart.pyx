"""A probabilistic Earley chart over states and partially ordered networks, advanced one observation at a time.

An *item* is a state and what remains of its owner's network. Where a network has one ready task, nothing can
interleave with that task, so the item *waits* for a *call* that all such items share; this makes ambiguity and left
recursion cheap. Where several are ready, the chosen one is decomposed in place.

A *pass* starts from the items of a frame and makes all the moves that are not seen. Weight that comes to an item stays
pending until the item's turn, and is then passed on, so cycles sum to their limit. Turns go to the most promising items
first, and a pass that runs out of them has been a beam. Moves that are seen lead to *arrivals*: the next frame's items.

A pass costs its moves, which a budget bounds: each builds one network and looks up one item.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, exp, log
from libcpp.vector cimport vector

from plansight._logarithms cimport add_logs
from plansight.compiler.tasks._networks cimport EMPTY, MAX_NESTING, SYMBOL_MASK
from plansight.compiler.tasks._pool cimport empty, intern
from plansight.compiler.tasks._progression cimport PLACE_CELLS, Option, Range
from plansight.runtime.plans._buckets cimport BUCKETS, bucket_of, put, reset, take
from plansight.runtime.plans._guide cimport MAX_AHEAD, Sequel, Traits, faint

import numpy as np

cdef enum:
    MAX_TAIL_CALLS = 16  # Deeper, a last subtask is decomposed in place, or a loop's every end would climb them all.
    WIDTH = 50  # A pass that proves long gives up on what is this many buckets below its best arrival.
    REPEATS = 10  # Small additions may take this many times the budget.

cdef double URGENT = 0.05  # A smaller addition to an item's weight waits until no new item does.
cdef double SETTLED = 1e-13
cdef double IDLE = 1e-4  # The least hope of a miss that brings the observation no nearer, as a share of the most.


@cython.final
cdef class Chart:
    def __init__(
        self, Progression progression, int depth, const double[:, ::1] traits, bint sharing, bint proving=False,
        bint recording=False,
    ):
        """`traits` has a row for each symbol.

        Without `sharing` there are no calls. `proving` only asks what is possible; `recording` keeps every flow.
        """
        self.progression, self.networks = progression, progression.networks
        self.guide = Guide(progression.networks, traits)
        self.sharing, self.proving, self.recording = sharing, proving, recording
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
        self.guide.aim(&lead[0])
        self.scan, self.rest, self.left, self.next_state, self.floor = &scan[0], rest, left, next_state, -INFINITY
        self.blind = self.tagging = False
        self.silence, self.ending = miss, rest > 0
        if miss:
            seen = np.asarray(scan[:self.progression.n_actions])
            self.least = max(seen.min(initial=1), IDLE * seen.max(initial=0))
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

    def finish(
        self, int frame, const double[::1] lead, double miss, bint tagging, long long budget, double floor=-INFINITY
    ):
        """The ways to finish from a frame: by actions that are missed, or with `miss` 1, by any. `lead` is zeros.

        Returns whether all were found, and a row for each: label, first action if `tagging`, step, log weight, best.
        `lost` is then an estimate of the logarithm of the weight that was not found. Moves that promise a log weight
        below `floor` are not made.
        """
        cdef Item item
        cdef vector[double] rows = [0]
        self.guide.aim(&lead[0])
        self.scan = NULL
        self.rest, self.left, self.next_state, self.floor = 0, INFINITY, -1, floor - self.scales[frame]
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
        self.guide.aim(&lead[0])
        self.scan, self.rest, self.left, self.next_state, self.floor = &scan[0], 0, INFINITY, -1, -INFINITY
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

    cdef Context context(self, int owner) noexcept nogil:
        return Context(0, 0, 0) if owner < 0 else self.calls[owner].context

    cdef double outlook(self, const Item* item) except? 1e300 nogil:
        """The logarithm of an item's weight from the start, times its estimated chance to finish."""
        cdef double survival = self.guide.traits(item.place.network).survival
        return log(item.weight) + survival + self.context(item.place.owner).outside

    cdef double _hope(self, int term, int owner, int depth) except -1 nogil:
        """As its lead, but looking past the end of the network to those that wait for it. Zero is certain."""
        if self.blind:
            return 1
        cdef double skip = self.guide.traits(term).skip, lead = self.guide.lead(term), after
        cdef const Item* waiter
        cdef int at
        if skip <= lead or (owner < 0 and not self.ending):
            return lead
        if owner < 0 or depth > MAX_AHEAD:
            return skip
        if self.calls[owner].stamp != self.guide.stamp:
            self.calls[owner].stamp, self.calls[owner].after = self.guide.stamp, faint()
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
            return own + self.guide.traits(place.network).survival + self.context(place.owner).outside
        return own + self.guide.traits(place.network).guide + self.context(place.owner).promise

    cdef int _pass(self, int frame, double stay, long long budget) except -1 nogil:
        """Whether anything was left out."""
        cdef Item item
        cdef Step step
        cdef double top = -INFINITY
        cdef long long spent = self.work, left
        cdef int number
        cdef bint cut = False, settled = False
        self.room, self.dropped = budget, False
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
        return cut or self.dropped or self.beam.refused

    cdef int _push(self, const Place* place, double amount, double best, Step step, double hope) except -1 nogil:
        cdef const Traits* traits = self.guide.traits(place.network)
        self._count(place.network)
        if not hope or not amount or traits.length > self.left or traits.deadline < self.frame:
            return 0
        cdef double level = self._level(place, amount, best), promised = level + log(hope)
        cdef int bucket = bucket_of(&self.agenda, promised), number
        # A blind pass's level has the estimated chance of finishing, which may be far too low to drop anything by.
        if self.floor > -INFINITY and self.floor > (
            log(amount) + self.context(place.owner).forward if self.blind else promised
        ):
            self.lost, self.dropped = add_logs(self.lost, promised), True
            return 0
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
                bucket = bucket_of(&self.agenda, promised + log(progress.pending / amount))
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
                Call(Context(-INFINITY, -INFINITY, -INFINITY), NOTHING, NOTHING, at, self.guide.stamp, faint())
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
        cdef Traits rest = self.guide.traits(waiter.place.network)[0]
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
        """Each ready leaf in focus makes its moves."""
        cdef Ready ready
        cdef Sight sight = Sight(self.silence > 0 and not self.blind, 0, 0, 0, 0)
        cdef Sequel sequel
        cdef int network = item.place.network
        cdef double ending = 0, level
        if sight.looking:
            ending = self._hope(EMPTY, item.place.owner, 0)
            if self.scan and self.networks.n_ready(network) > 1:
                # A miss in a branch that the observation is not in could as well come later, so it waits its turn
                # with the observation's least likely readings. Otherwise the branches' misses would multiply.
                sight.idle = min(self._hope(network, item.place.owner, 0), self.least)
            level = self._level(&item.place, 1, 0)
            if self.agenda.refused:
                sight.least = exp(self.agenda.top - (self.agenda.last + 1) / 2.0 - level)
            if self.beam.refused:
                sight.least_seen = exp(self.beam.top - (self.beam.last + 1) / 2.0 - level)
        self.progression.list_focus(&item.place, &self.ready)
        cdef size_t at = 0, n = self.ready.size()
        cdef double each = share / n
        item.best -= log(<double>n)
        while at < n:
            ready, share = self.ready[at], 0
            while at < n and self.ready[at].slot == ready.slot:  # Twins make one move.
                share, at = share + each, at + 1
            if sight.looking:
                self.guide.follow(network, ready.slot, &sequel)
                sight.onward = max(sequel.lead, sequel.skip * ending)
            if ready.leaf < self.progression.n_actions:
                self._act(&item, ready, share, &sight)
            elif self.silence or self.guide.lead(ready.leaf) or self.guide.traits(ready.leaf).silent:
                self._decompose(&item, ready, share, &sight)
        return 0

    cdef int _act(self, const Item* item, Ready ready, double share, const Sight* sight) except -1 nogil:
        cdef Place place = item.place
        cdef Step step = Step(item.step, NOTHING, ready.slot, ~ready.leaf, self.frame)
        cdef double seen = self.scan[ready.leaf] if self.scan else 0
        cdef double hope = max(sight.onward, sight.idle) if sight.looking else 1
        cdef bint arriving = share * seen > sight.least_seen, missing = share * self.silence * hope > sight.least
        if (arriving or missing) and self.progression.act(&place, ready):
            place.tag = ready.leaf if self.tagging and place.tag < 0 else place.tag
            if arriving:
                self._arrive(&place, share * seen, item.best + log(seen), step)
            if missing:
                step.frame = PREDICTED if self.blind else MISSED
                self._push(&place, share * self.silence, item.best + log(self.silence), step, hope)
        return 0

    cdef int _decompose(self, const Item* item, Ready ready, double share, const Sight* sight) except -1 nogil:
        cdef Range options = self.progression.options(ready.leaf, item.place.state)[0]
        cdef Place place, lifted
        cdef Option option
        cdef Step step
        cdef double hope = 1, aside, skip
        cdef int i, term
        self.budget -= (options.end - options.first) // 8 if sight.least else 0
        for i in range(options.first, options.end):
            option, place = self.progression.listed[i], item.place
            term = self.progression.instance(ready.leaf, option.rule)
            # The focus may also lift with nothing seen, and leave the observation to what lies beside it.
            aside = 1 if term == EMPTY or self.guide.traits(term).silent else self.silence
            if sight.looking:
                skip = self.guide.traits(term).skip
                hope = max(self.guide.lead(term), skip * sight.onward, aside * sight.idle)
                if share * option.probability * hope <= sight.least:
                    continue
            elif not aside and self.next_state < 0 and not self.guide.lead(term):
                continue
            self.progression.decompose(&place, ready, option.rule)
            if ready.leaf > SYMBOL_MASK and not self.progression.fits(~place.owner, False):
                continue
            step = Step(item.step, NOTHING, ready.slot, option.rule, 0)
            if not self.silence:
                hope = self._hope(place.network, place.owner, 0)
                if place.count and self.next_state < 0:
                    hope = max(self.guide.lead(term), aside * hope)
                elif place.count and not self.progression.holds(self.progression.guards[option.rule], self.next_state):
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
