"""Log-scores of every state in a block of frames."""

from libcpp.vector cimport vector

from plansight._cpu cimport dispatched
from plansight.runtime._vector cimport given, is_probability, larger, log_of_normal, real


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


cdef dispatched fill_table(const double* if_true, const double* if_false, double* table) noexcept nogil:
    """The score of each of the 256 ways in which eight atoms can be."""
    cdef int bit, i
    table[0] = 0
    for bit in range(8):
        for i in range(1 << bit):
            table[(1 << bit) + i] = table[i] + if_true[bit]
        for i in range(1 << bit):
            table[i] += if_false[bit]


def score_atoms(
    const unsigned char[:, ::1] truth, const double[:, ::1] if_true, const double[:, ::1] if_false, real[:, ::1] out
):
    """out[t, s] = Σ_a (if_true if atom a holds in s else if_false)[t, a], at one look-up for each eight atoms.

    `truth` is (bytes, states), and the scores are (frames, 8 · bytes). Bytes with no evidence in a frame are skipped.
    """
    cdef Py_ssize_t n_states = out.shape[1], frame, byte, start, count, i, used
    cdef vector[double] tables = vector[double](256 * (truth.shape[0] + 1))
    cdef vector[Py_ssize_t] bytes = vector[Py_ssize_t](truth.shape[0] + 1)
    cdef double sums[1024]
    cdef const double* table
    cdef const double* other
    cdef const unsigned char* column
    cdef const unsigned char* beside
    with nogil:
        for frame in range(out.shape[0]):
            used = 0
            for byte in range(truth.shape[0]):
                for i in range(8 * byte, 8 * byte + 8):
                    if if_true[frame, i] or if_false[frame, i]:
                        fill_table(&if_true[frame, 8 * byte], &if_false[frame, 8 * byte], &tables[256 * used])
                        bytes[used] = byte
                        used += 1
                        break
            for i in range(256):  # Bytes are taken in pairs, and this table of zeros is the odd one's partner.
                tables[256 * used + i] = 0
            for start in range(0, n_states, 1024):
                count = min(1024, n_states - start)
                for i in range(count):
                    sums[i] = 0
                for byte in range(0, used, 2):
                    table, other = &tables[256 * byte], &tables[256 * byte + 256]
                    column, beside = &truth[bytes[byte], start], &truth[bytes[byte + 1], start]
                    for i in range(count):
                        sums[i] += table[column[i]] + other[beside[i]]
                for i in range(count):
                    out[frame, start + i] = <real>sums[i]
