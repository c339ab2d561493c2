"""Log-scores of every state in a block of frames."""

from libc.math cimport NAN
from libc.string cimport memset
from libcpp.vector cimport vector

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport given, is_probability, larger, log_of, log_of_normal, real, smaller

import numpy as np

ctypedef const unsigned char* bytes_at
ctypedef const int* ints_at

ctypedef fused code:
    unsigned char
    int

cdef enum:
    TILE = 1024


cdef dispatched take_logs(Py_ssize_t size, const given* values, real floor, real* out, int* valid) noexcept nogil:
    cdef int within = 1
    cdef real value
    cdef Py_ssize_t i
    for i in range(size):
        value = <real>values[i]
        within &= is_probability(value)
        out[i] = log_of_normal(larger(value, floor))
    valid[0] = within


def score_states(const given[:, ::1] probabilities, double floor, real[:, ::1] out):
    """out = log max(probabilities, floor), for a floor that is a normal number. False if any is no probability."""
    cdef int valid
    with nogil:
        take_logs(out.shape[0] * out.shape[1], &probabilities[0, 0], <real>floor, &out[0, 0], &valid)
    return valid


cdef dispatched take_both_logs(Py_ssize_t size, double clip, double* if_true, double* if_false) noexcept nogil:
    """`if_true` comes with the probabilities."""
    cdef double value, clipped, yes, no
    cdef Py_ssize_t i
    for i in range(size):
        value = if_true[i]
        clipped = smaller(larger(value, clip), 1 - clip)
        yes, no = log_of(clipped), log_of(larger(1 - clipped, clip))
        if_true[i], if_false[i] = yes if value == value else 0, no if value == value else 0


def atom_logs(const double[:, ::1] values, list groups, bint leftover, double clip):
    """`AtomEvidence.logs` of these frames: a column for each atom, then for each group, and zeros up to whole bytes."""
    cdef Py_ssize_t frames = values.shape[0], columns = values.shape[1], frame, i, number
    cdef Py_ssize_t width = (columns + len(groups) + 7) // 8 * 8
    logs = np.empty((frames, width)), np.empty((frames, width))
    cdef double[:, ::1] if_true = logs[0], if_false = logs[1]
    cdef const int[::1] group
    cdef vector[char] grouped = vector[char](width)
    cdef double total
    if not frames * width:
        return logs
    for frame in range(frames):
        for i in range(width):
            if_true[frame, i] = values[frame, i] if i < columns else NAN
    for number, group in enumerate(groups, columns):
        grouped[number] = True
        for i in range(group.shape[0]):
            grouped[group[i]] = True
        for frame in range(frames):
            total = 0
            for i in range(group.shape[0]):
                total += values[frame, group[i]]
            if_true[frame, number] = leftover * (1 - total)  # NaN stays NaN.
    with nogil:
        take_both_logs(frames * width, clip, &if_true[0, 0], &if_false[0, 0])
        for frame in range(frames):
            for i in range(width):
                if_false[frame, i] = 0 if grouped[i] else if_false[frame, i]
    return logs


cdef dispatched fill_table(const double* if_true, const double* if_false, double* table) noexcept nogil:
    """The score of each of the 256 ways in which eight atoms can be."""
    cdef int bit, i
    table[0] = 0
    for bit in range(8):
        for i in range(1 << bit):
            table[(1 << bit) + i] = table[i] + if_true[bit]
        for i in range(1 << bit):
            table[i] += if_false[bit]


cdef inline void add_up(
    Py_ssize_t size, const double* tables, Py_ssize_t apart, const code** columns, Py_ssize_t used, real* out
) noexcept nogil:
    """out[i] = Σ_k tables[apart · k + columns[k][i]]. They go in pairs, so zeros must follow the last."""
    cdef double sums[TILE]
    cdef const double* table
    cdef const code* column
    cdef const code* beside
    cdef Py_ssize_t start = 0, count, i, k
    if 0 < used <= 2:  # The usual case with patterns, which needs no running sums.
        column, beside = columns[0], columns[used - 1]
        for i in range(size):
            out[i] = <real>(tables[column[i]] + tables[apart + beside[i]])
        return
    while start < size:
        count = min(<Py_ssize_t>TILE, size - start)
        for i in range(count):
            sums[i] = 0
        for k in range(0, used, 2):
            table, column, beside = tables + apart * k, columns[k] + start, columns[min(k + 1, used - 1)] + start
            for i in range(count):
                sums[i] += table[column[i]] + table[apart + beside[i]]
        for i in range(count):
            out[start + i] = <real>sums[i]
        start += count


cdef int score_bytes(
    const unsigned char* truth, Py_ssize_t apart, Py_ssize_t n_bytes, Py_ssize_t size, const double* if_true,
    const double* if_false, vector[double]* tables, real* out,
) except -1 nogil:
    """Of `size` columns, whose rows are so far `apart`. Bytes with no evidence are skipped."""
    cdef vector[bytes_at] rows
    cdef Py_ssize_t byte, i
    tables.resize(256 * (n_bytes + 1))
    for byte in range(n_bytes):
        for i in range(8 * byte, 8 * byte + 8):
            if if_true[i] or if_false[i]:
                fill_table(if_true + 8 * byte, if_false + 8 * byte, tables.data() + 256 * rows.size())
                rows.push_back(truth + byte * apart)
                break
    memset(tables.data() + 256 * rows.size(), 0, 256 * sizeof(double))
    add_up(size, tables.data(), 256, rows.data(), rows.size(), out)
    return 0


def score_atoms(
    const unsigned char[:, ::1] truth, const double[:, ::1] if_true, const double[:, ::1] if_false, real[:, ::1] out
):
    """out[t, s] = Σ_a (if_true if atom a holds in s else if_false)[t, a], at one look-up for each eight atoms.

    `truth` is (bytes, states), and the scores are (frames, 8 · bytes).
    """
    cdef Py_ssize_t n_bytes = truth.shape[0], size = out.shape[1], frame
    cdef vector[double] tables
    if not n_bytes:
        out[...] = 0
        return
    with nogil:
        for frame in range(out.shape[0]):
            score_bytes(
                &truth[0, 0], size, n_bytes, size, &if_true[frame, 0], &if_false[frame, 0], &tables, &out[frame, 0]
            )


def score_by_patterns(
    const unsigned char[:, ::1] patterns, const int[:, ::1] runs, const int[:, ::1] codes,
    const double[:, ::1] if_true, const double[:, ::1] if_false, real[:, ::1] out,
):
    """The same, at one look-up for each run of bytes. `truth.Patterns` describes the first three arrays."""
    cdef Py_ssize_t apart = patterns.shape[1], frame, run, first
    cdef vector[double] tables, totals = vector[double](apart * (runs.shape[0] + 1))
    cdef vector[ints_at] rows
    with nogil:
        for run in range(runs.shape[0]):
            rows.push_back(&codes[run, 0])
        for frame in range(out.shape[0]):
            for run in range(runs.shape[0]):
                first = runs[run, 0]
                score_bytes(
                    &patterns[first, 0], apart, runs[run, 1] - first, runs[run, 2], &if_true[frame, 8 * first],
                    &if_false[frame, 8 * first], &tables, totals.data() + apart * run,
                )
            add_up(out.shape[1], totals.data(), apart, rows.data(), rows.size(), &out[frame, 0])
