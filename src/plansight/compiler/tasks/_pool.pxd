# A pool numbers distinct rows of integers, from 0, in the order in which they come.

from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp
from libcpp.vector cimport vector

from plansight.compiler._interning cimport entry, home_of, number_in

cdef struct Pool:
    vector[int] cells
    vector[int] offsets
    vector[uint64_t] slots  # As in `_interning.pxd`.


cdef inline int empty(Pool* pool) except -1 nogil:
    """A pool must be emptied before its first use."""
    cdef size_t n_slots = 64
    while n_slots < pool.offsets.size():  # It will probably be about as full again.
        n_slots *= 2
    pool.cells.clear()
    pool.offsets.assign(1, 0)
    pool.slots.assign(n_slots, 0)
    return 0


cdef inline int size(const Pool* pool) noexcept nogil:
    return pool.offsets.size() - 1


cdef inline int width(const Pool* pool, int row) noexcept nogil:
    return pool.offsets[row + 1] - pool.offsets[row]


cdef inline const int* cells(const Pool* pool, int row) noexcept nogil:
    """Valid until the next row is added."""
    return pool.cells.data() + pool.offsets[row]


cdef inline int intern(Pool* pool, const int* row, int n) except -1 nogil:
    """The row's number. It is `size` less one if the row is new."""
    cdef uint64_t mixed = n, slot
    cdef int i
    cdef vector[uint64_t] before
    for i in range(n):
        mixed = (mixed ^ <uint32_t>row[i]) * 0x9E3779B97F4A7C15ULL
        mixed ^= mixed >> 32
    cdef uint32_t code = (mixed * 0xD6E8FEB86659FD93ULL) >> 32
    cdef size_t at = home_of(code, pool.slots.size())
    while pool.slots[at]:
        if pool.slots[at] >> 32 == code:
            i = number_in(pool.slots[at])
            if width(pool, i) == n and memcmp(cells(pool, i), row, n * sizeof(int)) == 0:
                return i
        at = (at + 1) & (pool.slots.size() - 1)
    pool.slots[at] = entry(code, size(pool))
    for i in range(n):
        pool.cells.push_back(row[i])
    pool.offsets.push_back(pool.cells.size())
    if 2 * pool.offsets.size() > pool.slots.size():
        before.swap(pool.slots)
        pool.slots.resize(2 * before.size())
        for slot in before:
            if slot:
                at = home_of(slot >> 32, pool.slots.size())
                while pool.slots[at]:
                    at = (at + 1) & (pool.slots.size() - 1)
                pool.slots[at] = slot
    return size(pool) - 1
