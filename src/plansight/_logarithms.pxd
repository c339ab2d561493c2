# Sums of numbers that are kept as logarithms, one pair at a time.

from libc.math cimport exp, log

cdef enum:
    NEGLIGIBLE = 37  # Nats below a double at which another no longer shows in their sum.


cdef inline double add_logs(double one, double other) noexcept nogil:
    """log(exp(one) + exp(other)). log1p is slower, and its precision would be lost in the addition."""
    cdef double high = max(one, other), low = min(one, other)
    return high + log(1 + exp(low - high)) if low > high - NEGLIGIBLE else high


cdef inline double plus(double one, double other, bint summing) noexcept nogil:
    return add_logs(one, other) if summing else max(one, other)
