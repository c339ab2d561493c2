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
    queue.lists.resize(BUCKETS)
    for bucket in range(BUCKETS):
        queue.lists[bucket].clear()
    queue.heads.assign(<size_t>BUCKETS, 0)
    queue.first, queue.last, queue.size, queue.top = BUCKETS, BUCKETS - 1, 0, top
    queue.refused = False
    return 0


cdef inline int bucket_of(const Buckets* queue, double level) noexcept nogil:
    """BUCKETS for what is too small to count."""
    cdef double below = 2 * (queue.top - level)
    return 0 if below <= 0 else <int>below if below < BUCKETS else BUCKETS


cdef inline int put(Buckets* queue, int bucket, int item, long long room) except -1 nogil:
    """Add an item, and close the last buckets for as long as those before them fill the room."""
    cdef long long held
    queue.lists[bucket].push_back(item)
    queue.first = min(queue.first, bucket)
    queue.size += 1
    while queue.size > room and queue.last > queue.first:
        held = queue.lists[queue.last].size() - queue.heads[queue.last]
        if queue.size - held < room:
            break
        queue.size -= held
        queue.refused |= held > 0
        queue.last -= 1
    return 0


cdef inline int take(Buckets* queue) noexcept nogil:
    """-1 if nothing is left."""
    while queue.first <= queue.last:
        if queue.heads[queue.first] < <int>queue.lists[queue.first].size():
            queue.heads[queue.first] += 1
            queue.size -= 1
            return queue.lists[queue.first][queue.heads[queue.first] - 1]
        queue.first += 1
    return -1
