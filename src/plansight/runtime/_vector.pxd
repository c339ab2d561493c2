# Branch-free log and exp, which the compiler vectorises along with the loop that calls them. libm's it does not.
# Both are good to a few units in the last place.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy

ctypedef fused real:
    float
    double

# The type of the user's numbers, which need not be that of the arithmetic.
ctypedef fused given:
    float
    double

cdef enum:
    LANES = 8


cdef inline real larger(real a, real b) noexcept nogil:
    return a if a > b else b


cdef inline real smaller(real a, real b) noexcept nogil:
    return a if a < b else b


cdef inline int is_probability(real x) noexcept nogil:
    """False for NaN. Sums of float16 overshoot a little."""
    return (x >= <real>0) & (x <= <real>1.001)


cdef inline real log_of_normal(real x) noexcept nogil:
    """For positive numbers that are not subnormal. With x = m·2^e and m near 1, log m = 2·atanh((m-1)/(m+1))."""
    cdef uint32_t bits
    cdef uint64_t wide
    cdef real m, e, s, z, z2, series
    if real is float:
        memcpy(&bits, &x, 4)
        bits += 0x3F800000U - 0x3F3504F3U  # The bits of 1, less those of the root of one half.
        e = <real>(<int32_t>(bits >> 23) - 127)
        bits = (bits & 0x7FFFFFU) + 0x3F3504F3U
        memcpy(&m, &bits, 4)
    else:
        memcpy(&wide, &x, 8)
        wide += 0x3FF0000000000000ULL - 0x3FE6A09E667F3BCDULL
        e = _small_integer(wide >> 52) - 1023
        wide = (wide & 0xFFFFFFFFFFFFFULL) + 0x3FE6A09E667F3BCDULL
        memcpy(&m, &wide, 8)
    s = (m - <real>1) / (m + <real>1)
    z = s * s
    # In pairs of terms, since the time goes in waiting for each operation's result.
    z2, series = z * z, <real>(2.0 / 7)
    if real is double:
        series += z * (2.0 / 9) + z2 * (2.0 / 11 + z * (2.0 / 13))
        series += z2 * z2 * (2.0 / 15 + z * (2.0 / 17) + z2 * (2.0 / 19))
    series = (<real>(2.0 / 3) + z * <real>0.4) + z2 * series
    return (e * <real>0.6931471805599453 + (s + s)) + (s * z) * series


cdef inline double _small_integer(uint64_t value) noexcept nogil:
    """AVX2 cannot convert 64-bit integers, but can put a small one in the mantissa of 2^52."""
    cdef double shifted
    value |= 0x4330000000000000ULL
    memcpy(&shifted, &value, 8)
    return shifted - 4503599627370496.0


cdef inline real log_of(real x) noexcept nogil:
    cdef real result = log_of_normal(x)
    return result if x > <real>0 else <real>-INFINITY


cdef inline real exp_of(real x) noexcept nogil:
    """For x <= 0; results near the subnormals, and that of NaN, are 0. With x = k·log 2 + r, a series in r."""
    cdef real lowest = -80 if real is float else -700
    cdef real rounder = 12582912.0 if real is float else 6755399441055744.0  # Adding it leaves k in the low bits.
    cdef real r = larger(x, lowest)
    cdef real shifted = r * <real>1.4426950408889634 + rounder
    cdef real k = shifted - rounder, series = <real>(1.0 / 720), scale, r2
    cdef uint32_t bits
    cdef uint64_t wide
    r = (r - k * <real>0.693359375) + k * <real>2.1219444005469058e-4
    r2 = r * r
    if real is float:
        memcpy(&bits, &shifted, 4)
        bits = (bits + 127U) << 23
        memcpy(&scale, &bits, 4)
    else:
        memcpy(&wide, &shifted, 8)
        wide = (wide + 1023ULL) << 52
        memcpy(&scale, &wide, 8)
        series += r * (1.0 / 5040) + r2 * (1.0 / 40320 + r * (1.0 / 362880))
        series += r2 * r2 * (1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600))
    series = (<real>(1.0 / 24) + r * <real>(1.0 / 120)) + r2 * series
    series = (<real>1 + (r + r2 * (<real>0.5 + r * <real>(1.0 / 6)) + (r2 * r2) * series)) * scale
    return series if x > lowest else <real>0
