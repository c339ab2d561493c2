# A queue that gives the likeliest item first, to within half a nat, and refuses those that could never get a turn.

from libcpp.vector cimport vector

cdef enum:
    BUCKETS = 1200  # What lies further down would soon underflow.

cdef struct Buckets:
    vector[vector[int]] lists
    vector[int] heads
    int first, last  # No bucket before `first` holds anything, and those after `last` are closed.
    long long size
    bint refused  # Whether anything has been left out.
    double top  # The logarithm that bucket 0 stands for.


cdef inline int reset(Buckets* queue, double top) except -1 nogil:
    cdef int bucket
    for bucket in range(<int>queue.lists.size()):
        queue.lists[bucket].clear()
    queue.heads.assign(queue.lists.size(), 0)
    queue.first, queue.last, queue.size, queue.top = BUCKETS, BUCKETS - 1, 0, top
    queue.refused = False
    return 0


cdef inline int bucket_of(const Buckets* queue, double level) noexcept nogil:
    """BUCKETS for what is too small to count."""
    cdef double below = 2 * (queue.top - level)
    return 0 if below <= 0 else <int>below if below < BUCKETS else BUCKETS


cdef inline int waiting(const Buckets* queue, int bucket) noexcept nogil:
    return <int>queue.lists[bucket].size() - queue.heads[bucket] if bucket < <int>queue.lists.size() else 0


cdef inline int put(Buckets* queue, int bucket, int item, long long room) except -1 nogil:
    """Add an item, and close the last buckets for as long as those before them fill the room."""
    cdef long long held
    if bucket >= <int>queue.lists.size():  # Most passes use few, and are over sooner than all could be emptied.
        queue.lists.resize(bucket + 1)
        queue.heads.resize(bucket + 1)
    queue.lists[bucket].push_back(item)
    queue.first = min(queue.first, bucket)
    queue.size += 1
    while queue.size > room and queue.last > queue.first:
        held = waiting(queue, queue.last)
        if queue.size - held < room:
            break
        queue.size -= held
        queue.refused |= held > 0
        queue.last -= 1
    return 0


cdef inline int take(Buckets* queue) noexcept nogil:
    """-1 if nothing is left."""
    while queue.size and queue.first <= queue.last:
        if waiting(queue, queue.first):
            queue.heads[queue.first] += 1
            queue.size -= 1
            return queue.lists[queue.first][queue.heads[queue.first] - 1]
        queue.first += 1
    return -1
