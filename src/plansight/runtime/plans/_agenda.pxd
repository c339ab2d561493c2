# A queue that gives the likeliest item first, to within half a nat, and refuses those that could never get a turn.

from libcpp.vector cimport vector

cdef enum:
    BUCKETS = 1200  # What lies further down would soon underflow.

cdef struct Agenda:
    vector[vector[int]] buckets
    vector[int] heads
    int first, last  # No bucket before `first` holds anything, and those after `last` are closed.
    long long size
    bint refused  # Whether anything has been left out.
    double top  # The logarithm that bucket 0 stands for.


cdef inline int reset(Agenda* agenda, double top) except -1 nogil:
    cdef int bucket
    agenda.buckets.resize(BUCKETS)
    for bucket in range(BUCKETS):
        agenda.buckets[bucket].clear()
    agenda.heads.assign(<size_t>BUCKETS, 0)
    agenda.first, agenda.last, agenda.size, agenda.top = BUCKETS, BUCKETS - 1, 0, top
    agenda.refused = False
    return 0


cdef inline int bucket_of(const Agenda* agenda, double level) noexcept nogil:
    """BUCKETS for what is too small to count."""
    cdef double below = 2 * (agenda.top - level)
    return 0 if below <= 0 else <int>below if below < BUCKETS else BUCKETS


cdef inline int put(Agenda* agenda, int bucket, int item, long long room) except -1 nogil:
    """Add an item, and close the last buckets for as long as those before them fill the room."""
    cdef long long held
    agenda.buckets[bucket].push_back(item)
    agenda.first = min(agenda.first, bucket)
    agenda.size += 1
    while agenda.size > room and agenda.last > agenda.first:
        held = agenda.buckets[agenda.last].size() - agenda.heads[agenda.last]
        if agenda.size - held < room:
            break
        agenda.size -= held
        agenda.refused |= held > 0
        agenda.last -= 1
    return 0


cdef inline int take(Agenda* agenda) noexcept nogil:
    """-1 if nothing is left."""
    while agenda.first <= agenda.last:
        if agenda.heads[agenda.first] < <int>agenda.buckets[agenda.first].size():
            agenda.heads[agenda.first] += 1
            agenda.size -= 1
            return agenda.buckets[agenda.first][agenda.heads[agenda.first] - 1]
        agenda.first += 1
    return -1
