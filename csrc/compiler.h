/* All that differs between compilers and systems. GCC and Clang share a dialect; MSVC is the other. */
#ifndef FASTSEM_COMPILER_H
#define FASTSEM_COMPILER_H

#include <stdint.h>

#if defined(__x86_64__) || defined(_M_X64)
#define FS_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FS_ARM 1
#elif defined(__BYTE_ORDER__) && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#error "fastsem needs a little-endian machine"
#endif

/* Functions between FS_TARGET("avx2") and FS_END_TARGET may use those instructions. */
#define FS_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#pragma clang diagnostic ignored "-Wpass-failed" /* loops that a constant leaves empty */
#define FS_UNROLL _Pragma("clang loop unroll(full)")
#define FS_TARGET(features) \
    FS_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define FS_END_TARGET _Pragma("clang attribute pop")
#elif defined(__GNUC__)
#define FS_UNROLL _Pragma("GCC unroll 20")
#define FS_TARGET(features) FS_PRAGMA(GCC target(features))
#define FS_END_TARGET
#else
#define FS_UNROLL
#define FS_TARGET(features)
#define FS_END_TARGET
#endif

/* FS_PREFETCH asks for a row that is about to be written. Taking ownership at once saves a second
 * round trip when another core holds it; on x86 the builtin would ask only to read. */
#if defined(__GNUC__) || defined(__clang__)
#define FS_INLINE static inline __attribute__((always_inline))
#define FS_OUT_OF_LINE static __attribute__((noinline))
#define FS_ALIGNED __attribute__((aligned(64)))
#define FS_FOUR_LANES __attribute__((vector_size(16)))
/* Without the empty statement, GCC drops calls to a function that does nothing but prefetch. */
#define FS_PREFETCH_READ(address)    \
    do {                             \
        __builtin_prefetch(address); \
        __asm__ volatile("");        \
    } while (0)
#define fs_lowest_bit(word) __builtin_ctzll(word)
#ifdef FS_X86
#define FS_PREFETCH(address) __asm__ volatile("prefetchw %0" : : "m"(*(address)))
#define FS_CPUID(leaf, out) \
    __asm__("cpuid" : "=a"(out[0]), "=b"(out[1]), "=c"(out[2]), "=d"(out[3]) : "a"(leaf), "c"(0))
FS_INLINE unsigned fs_saved_state(void) {
    unsigned low;
    __asm__ volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
    return low;
}
#else
#define FS_PREFETCH(address) __builtin_prefetch(address, 1)
#endif

#else
#include <intrin.h>
#define FS_INLINE static __forceinline
#define FS_OUT_OF_LINE static __declspec(noinline)
#define FS_ALIGNED __declspec(align(64))
FS_INLINE int fs_lowest_bit(uint64_t word) {
    unsigned long bit;
    _BitScanForward64(&bit, word);
    return (int)bit;
}
#ifdef FS_X86
#define FS_PREFETCH_READ(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#define FS_PREFETCH(address) _m_prefetchw(address)
#define FS_CPUID(leaf, out) __cpuidex(out, leaf, 0)
#define fs_saved_state() ((unsigned)_xgetbv(0))
#else
#define FS_PREFETCH_READ(address) __prefetch(address)
#define FS_PREFETCH(address) __prefetch(address)
#endif
#endif

#ifdef _OPENMP
#include <omp.h>
#define FS_OPENMP 1
#else
#define FS_OPENMP 0
#endif

#ifdef _WIN32
#define FS_AFTER_FORK(in_child) 0
#else
#include <pthread.h>
#define FS_AFTER_FORK(in_child) pthread_atfork(NULL, NULL, in_child)
#endif

/* What <charconv> lacks. libc++ reads only integers, and Apple's writes floats from macOS 13.3. */
#ifdef __cplusplus
#include <charconv>
#if defined(_LIBCPP_VERSION) && !defined(__cpp_lib_to_chars)
#define FS_NO_FLOAT_FROM_CHARS 1
#endif
#if defined(__APPLE__) && __ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__ < 130300
#define FS_NO_FLOAT_TO_CHARS 1
#endif
#endif

#endif
