"""Dropping a chart's past, so that its memory depends on what is under way and not on how long it has run."""

from libcpp.vector cimport vector

from plansight.runtime.plans._chart cimport NOTHING, Call, Chart, Item


def keep_frame(Chart chart, int frame):
    """Make this frame 0 and the only one. Derivations go, and so do the calls that none of its items is within.

    Calls and waiters keep their order. O(calls + waiters).
    """
    cdef vector[int] numbers = vector[int](chart.calls.size(), NOTHING), owners
    cdef vector[Call] calls
    cdef vector[Item] waiters
    cdef Item item
    cdef int owner, at, i
    chart.frames[0].swap(chart.frames[frame])
    chart.frames.resize(1)
    chart.scales[0] = chart.scales[frame]
    chart.scales.resize(1)
    chart.steps.resize(1)

    for item in chart.frames[0]:
        owners.push_back(item.place.owner)
    while owners.size():
        owner = owners.back()
        owners.pop_back()
        if owner >= 0 and numbers[owner] == NOTHING:
            numbers[owner], at = 0, chart.calls[owner].waiters
            while at != NOTHING:
                owners.push_back(chart.waiters[at].place.owner)
                at = chart.waiters[at].link

    for owner in range(<int>numbers.size()):
        if numbers[owner] != NOTHING:
            numbers[owner], at = calls.size(), chart.calls[owner].waiters
            calls.push_back(chart.calls[owner])
            calls.back().waiters = NOTHING if at == NOTHING else <int>waiters.size()
            while at != NOTHING:
                waiters.push_back(chart.waiters[at])
                at = chart.waiters[at].link
                waiters.back().link = NOTHING if at == NOTHING else <int>waiters.size()
    chart.calls.swap(calls)
    chart.waiters.swap(waiters)
    for i in range(<int>chart.waiters.size()):
        renumber(&chart.waiters[i], numbers)
    for i in range(<int>chart.frames[0].size()):
        renumber(&chart.frames[0][i], numbers)


cdef inline void renumber(Item* item, const vector[int]& numbers) noexcept:
    item.step = 0
    if item.place.owner >= 0:
        item.place.owner = numbers[item.place.owner]
