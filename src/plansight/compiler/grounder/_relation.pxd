# A relation is an append-only set of rows of object numbers, with hash indexes that are made when first asked for.

from libc.stdint cimport uint64_t
from libcpp.map cimport map
from libcpp.vector cimport vector

cdef enum:
    MAX_COLUMNS = 64  # Above the grammar's MAX_ARITY.
    NO_ROW = -1

cdef struct Index:
    vector[int] columns  # The key.
    vector[int] slots  # Open addressing: the newest row of each key.
    vector[int] older  # For each row, the row before it with the same key.
    vector[int] matches  # For each row, how many rows up to it share its key.
    int keys

cdef struct Relation:
    int arity
    int size
    int settled  # Rows below this were joined in earlier rounds.
    int visible  # Rows from this on were found in the current round, and wait for the next.
    bint is_list  # No row comes twice or is looked up, so none is hashed.
    vector[int] cells
    Index rows  # Keyed by all columns; it keeps no chains.
    map[uint64_t, Index] indexes  # By the bit set of key columns.


cdef inline const int* row_of(const Relation* relation, int row) noexcept nogil:
    return relation.cells.data() + <size_t>row * relation.arity


cdef inline int* slot_of(const Relation* relation, Index* index, const int* key) noexcept nogil:
    """The slot that holds `key`, or the empty one where it belongs."""
    cdef size_t width = index.columns.size(), mask = index.slots.size() - 1, i, at
    cdef uint64_t code = 0
    cdef const int* cells
    for i in range(width):
        code = (code + <uint64_t>key[i] + 1) * 0x9E3779B97F4A7C15ULL
        code ^= code >> 29
    at = (code >> 20) & mask
    while index.slots[at] != NO_ROW:
        cells = row_of(relation, index.slots[at])
        for i in range(width):
            if cells[index.columns[i]] != key[i]:
                break
        else:
            break
        at = (at + 1) & mask
    return &index.slots[at]


cdef inline int* slot_of_row(const Relation* relation, Index* index, int row) noexcept nogil:
    cdef int key[MAX_COLUMNS]
    cdef size_t i
    for i in range(index.columns.size()):
        key[i] = row_of(relation, row)[index.columns[i]]
    return slot_of(relation, index, key)


cdef inline int count_key(const Relation* relation, Index* index) except -1 nogil:
    """Note one more key, and keep the table under half full."""
    cdef vector[int] before
    cdef int row
    index.keys += 1
    if 2 * <size_t>index.keys > index.slots.size():
        before.swap(index.slots)
        index.slots.resize(4 * before.size(), NO_ROW)
        for row in before:
            if row != NO_ROW:
                slot_of_row(relation, index, row)[0] = row
    return 0


cdef inline int clear(Relation* relation) except -1 nogil:
    relation.size = relation.rows.keys = 0
    relation.cells.clear()
    relation.rows.slots.assign(16, <int>NO_ROW)
    return 0


cdef inline int insert(Relation* relation, const int* key) except -1 nogil:
    """Add a row; 1 if it is new."""
    cdef int* slot = <int*>NULL if relation.is_list else slot_of(relation, &relation.rows, key)
    cdef int i
    if slot and slot[0] != NO_ROW:
        return 0
    for i in range(relation.arity):
        relation.cells.push_back(key[i])
    relation.size += 1
    if slot:
        slot[0] = relation.size - 1
        count_key(relation, &relation.rows)
    return 1


cdef inline Index* index_on(Relation* relation, uint64_t columns) except NULL nogil:
    """The index on these columns, brought up to the visible rows."""
    cdef Index* index = &relation.indexes[columns]
    cdef int column, row, previous
    cdef int* slot
    if index.slots.empty():
        index.slots.resize(16, NO_ROW)
        for column in range(relation.arity):
            if columns >> column & 1:
                index.columns.push_back(column)
    for row in range(<int>index.older.size(), relation.visible):
        slot = slot_of_row(relation, index, row)
        previous, slot[0] = slot[0], row
        index.older.push_back(previous)
        index.matches.push_back(1 if previous == NO_ROW else index.matches[previous] + 1)
        if previous == NO_ROW:
            count_key(relation, index)
    return index
