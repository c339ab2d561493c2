"""Copying rows of a ragged table, for which NumPy needs an index of every item."""

from libc.string cimport memcpy


def copy_rows(const int[::1] items, const int[::1] starts, const int[::1] offsets, int[::1] out):
    """Row `r` of `out`, which has these offsets, is the items from `starts[r]` on. O(the size of `out`)."""
    cdef Py_ssize_t row
    with nogil:
        for row in range(starts.shape[0]):
            if offsets[row] < offsets[row + 1]:
                memcpy(&out[offsets[row]], &items[starts[row]], (offsets[row + 1] - offsets[row]) * sizeof(int))
