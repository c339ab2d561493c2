"""Checks of stored arrays that would take NumPy several passes. Each is linear."""


def are_sorted_names(const int[:, ::1] rows, int n_heads, int n_objects):
    """Whether each row is a head, objects and then padding, and comes after the row before."""
    cdef Py_ssize_t row, column
    cdef int cell
    cdef bint later, ended
    for row in range(rows.shape[0]):
        later, ended = row == 0, False
        for column in range(rows.shape[1]):
            cell = rows[row, column]
            if column and cell == -1:
                ended = True
            elif ended or not 0 <= cell < (n_objects if column else n_heads):
                return False
            if not later:
                if cell < rows[row - 1, column]:
                    return False
                later = cell > rows[row - 1, column]
        if not later:
            return False
    return True


def is_breadth_first(const int[::1] offsets, const int[::1] targets):
    """Whether every target is a state, and the layers cover all: each ends at the highest target of the last."""
    cdef unsigned int highest = 0, start = 0, end = 1, n_states = offsets.shape[0] - 1
    cdef Py_ssize_t edge
    while start < end:
        for edge in range(offsets[start], offsets[end]):
            highest = max(highest, <unsigned int>targets[edge])
        if highest >= n_states:
            return False
        start, end = end, highest + 1
    return end == n_states


def are_shallow(const int[::1] offsets, const int[::1] items, int[::1] depths, long long[::1] sizes, int deepest):
    """Whether each condition negates only earlier rows, and is a tree: rows that share rows take exponential time.

    `depths` and `sizes` are zeros, one for each row.
    """
    cdef Py_ssize_t row
    cdef int at
    for row in range(offsets.shape[0] - 1):
        for at in range(offsets[row], offsets[row + 1]):
            if items[at] < 0:
                if ~items[at] >= row:
                    return False
                depths[row] = max(depths[row], depths[~items[at]] + 1)
                sizes[row] += 1 + sizes[~items[at]]
                if depths[row] > deepest or sizes[row] > items.shape[0]:
                    return False
    return True
