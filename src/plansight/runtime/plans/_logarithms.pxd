from libc.math cimport exp, log1p


cdef inline double add_logs(double one, double other) noexcept nogil:
    """log(exp(one) + exp(other))"""
    cdef double high = max(one, other), low = min(one, other)
    return high + log1p(exp(low - high)) if low > high - 40 else high
