"""One frame's numbers, put in their columns. Each function is O(atoms), and gives None for a frame that is unusual."""

from libc.math cimport NAN, fabs, isfinite, isnan

import numpy as np

# In place of a cell's atom: it is about one that is static or impossible; or it is no evidence, as a frame's number.
IGNORED, UNREAD = -1, -2

cdef tuple NUMBERS = (float, int, np.float32)
cdef object empty = np.empty


def laid_out(cells, const int[::1] atoms, Py_ssize_t n_atoms, bint logits):
    """row[atoms[i]] = cells[i], and NaN elsewhere; if they are plain probabilities, or `logits`, of some atom."""
    found = empty(n_atoms)
    cdef double[::1] row = found
    cdef Py_ssize_t i, count = 0
    cdef int ignored = IGNORED, unread = UNREAD
    cdef double value
    row[:] = NAN
    if len(cells) != atoms.shape[0]:
        return None
    for i, cell in enumerate(cells):
        if atoms[i] == unread:
            continue
        if not isinstance(cell, float) and not (isinstance(cell, NUMBERS) and abs(cell) < 1e30):
            return None
        value = cell
        if not (isfinite(value) if logits else 0 <= value <= 1):
            return None
        if atoms[i] != ignored:
            if not isnan(row[atoms[i]]):  # Two spellings of one atom.
                return None
            row[atoms[i]], count = value, count + 1
    return found if count else None


def picked(const double[::1] row, const int[::1] atoms, list groups, double tolerance):
    """row[None, atoms]; if the rest is NaN, and each group of those columns is all NaN or adds up to one."""
    found = empty((1, atoms.shape[0]))
    cdef double[:, ::1] values = found
    cdef const int[::1] group
    cdef Py_ssize_t i, left = 0, given
    cdef double total
    for i in range(row.shape[0]):
        left += not isnan(row[i])
    for i in range(atoms.shape[0]):
        values[0, i] = row[atoms[i]]
        left -= not isnan(values[0, i])
    for group in groups:
        total, given = 0, 0
        for i in range(group.shape[0]):
            total += values[0, group[i]]
            given += not isnan(values[0, group[i]])
        if given and not fabs(total - 1) < tolerance:
            return None
    return None if left else found
