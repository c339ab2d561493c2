# A hash table from packed states to their numbers. A slot holds 32 bits of the hash above the number plus one, so
# that a probe touches a stored state only when it is almost surely the one sought. An empty slot is zero.

from libc.stdint cimport uint32_t, uint64_t


cdef inline uint32_t hash_state(const uint64_t* state, int words) noexcept nogil:
    cdef uint64_t code = 0
    cdef int word
    for word in range(words):
        code = (code ^ state[word]) * 0x9E3779B97F4A7C15ULL
        code ^= code >> 32
    return (code * 0xD6E8FEB86659FD93ULL) >> 32


cdef inline size_t home_of(uint32_t code, size_t n_slots) noexcept nogil:
    """The first slot to try. It rises with the hash, so growing the table sweeps both tables in order."""
    return (<uint64_t>code * n_slots) >> 32


cdef inline bint same_state(const uint64_t* one, const uint64_t* other, int words) noexcept nogil:
    cdef int word
    for word in range(words):
        if one[word] != other[word]:
            return False
    return True


cdef inline uint64_t entry(uint32_t code, int number) noexcept nogil:
    return (<uint64_t>code << 32) | <uint32_t>(number + 1)


cdef inline int number_in(uint64_t slot) noexcept nogil:
    """-1 for an empty slot."""
    return <int><uint32_t>slot - 1


cdef inline uint64_t* probe(
    uint64_t* slots, size_t n_slots, const uint64_t* states, int words, const uint64_t* state, uint32_t code
) noexcept nogil:
    """The slot that holds `state`, or the empty one where it belongs. The number of slots is a power of two."""
    cdef size_t at = home_of(code, n_slots)
    while slots[at]:
        if slots[at] >> 32 == code and same_state(states + <size_t>number_in(slots[at]) * words, state, words):
            break
        at = (at + 1) & (n_slots - 1)
    return slots + at
