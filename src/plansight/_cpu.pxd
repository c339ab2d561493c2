# What kernels need from the C compiler that Cython cannot say.

from libc.stdint cimport uint64_t

cdef extern from *:
    """
    #include <stdint.h>
    #if defined(_MSC_VER)
    #  include <intrin.h>
    #  define PS_INLINED __forceinline void
    #  define ps_prefetch(address) ((void)0)
    static inline int ps_lowest_bit(uint64_t word) { unsigned long at; _BitScanForward64(&at, word); return at; }
    #else
    #  define PS_INLINED __attribute__((always_inline)) void
    #  define ps_prefetch(address) __builtin_prefetch(address)
    #  define ps_lowest_bit(word) __builtin_ctzll(word)
    #endif
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
    #  define PS_DISPATCHED __attribute__((target_clones("avx512f", "avx2", "default"))) void
    #else
    #  define PS_DISPATCHED void
    #endif
    """
    # As return types, these are `void`. A `dispatched` function is compiled for each instruction set and chosen when
    # the module loads. An `inlined` one becomes part of each such copy, with its constant arguments folded in.
    ctypedef void dispatched "PS_DISPATCHED"
    ctypedef void inlined "PS_INLINED"

    void prefetch "ps_prefetch"(const void* address) noexcept nogil
    int lowest_bit "ps_lowest_bit"(uint64_t word) noexcept nogil
