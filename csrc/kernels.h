/* The arithmetic of fastsem: one table of functions for each instruction set.
 * Rows are `dim` floats with no alignment or padding, and the same row may be passed twice. */
#ifndef FASTSEM_KERNELS_H
#define FASTSEM_KERNELS_H

#include <stddef.h>
#ifdef _MSC_VER
#include <intrin.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__x86_64__) || defined(_M_X64)
#define FS_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define FS_ARM 1
#endif

enum {
    FS_INPUTS = 10,   /* the most inputs in a block */
    FS_OUTPUTS = 6,   /* outputs in a block: with their gradients, they fill 12 registers */
    FS_SIGNS = 8,     /* FS_OUTPUTS, rounded up to whole vectors */
    FS_MAX_LANES = 16 /* floats in the widest vector */
};

/* What a block's inputs should and should not predict. */
typedef struct {
    float *rows[FS_OUTPUTS]; /* all valid, even where the sign is 0 */
    float signs[FS_SIGNS];   /* 1 to predict, -1 not to, 0 for no part in the block */
} fs_outputs;

/* A running sum of -log sigmoid(z) = log(1 + exp(-|z|)) + max(-z, 0). The first terms are kept
 * as a product, so that hundreds of them share one logarithm. */
typedef struct {
    float product[FS_MAX_LANES];
    float excess[FS_MAX_LANES];
    int factors;
    double total;
} fs_loss;

void fs_loss_reset(fs_loss *loss);
double fs_loss_total(fs_loss *loss);

typedef struct {
    const char *name;

    /* One step of logistic regression on every pair of `count` <= FS_INPUTS inputs and the
     * outputs. Input i's step is added to gradients[i]; pass `inputs` again to step in place.
     * At rate 0 only `loss` is written. */
    void (*update)(float *const *inputs, float *const *gradients, int count,
                   const fs_outputs *outputs, ptrdiff_t dim, float rate, fs_loss *loss);

    /* sum = scale * (rows[0] + ... + rows[count - 1]), for count >= 1. */
    void (*pool)(float *sum, float *const *rows, ptrdiff_t count, float scale, ptrdiff_t dim);

    /* rows[i] += scale * gains[i] * gradient, then gradient = 0. */
    void (*spread)(float *gradient, float *const *rows, const float *gains, ptrdiff_t count,
                   float scale, ptrdiff_t dim);

    /* shared += scale * (copy - base), then copy = base = shared. */
    void (*merge)(float *shared, float *copy, float *base, float scale, ptrdiff_t dim);

    /* out[i] = query . matrix[i] / |matrix[i]|, or 0 for a row of zeros. */
    void (*cosines)(float *out, const float *matrix, ptrdiff_t count, const float *query,
                    ptrdiff_t dim);
} fs_kernels;

extern const fs_kernels fs_avx512, fs_avx2, fs_neon, fs_portable;

/* The tables that this CPU can run, fastest first; NULL past the last. */
const fs_kernels *fs_supported(int rank);

#if defined(_MSC_VER) && !defined(__clang__)
#define FS_INLINE static __forceinline
#define FS_UNROLL
#else
#define FS_INLINE static inline __attribute__((always_inline))
#ifdef __clang__
#define FS_UNROLL _Pragma("unroll")
#else
#define FS_UNROLL _Pragma("GCC unroll 20")
#endif
#endif

/* Asks for a row that is about to be written. Taking ownership at once saves a second round trip
 * when another core holds it; on x86 the builtin would ask only to read. */
FS_INLINE void fs_prefetch(const float *row, ptrdiff_t dim) {
    const char *end = (const char *)(row + dim);
    for (const char *line = (const char *)((size_t)row & ~(size_t)63); line < end; line += 64) {
#if defined(__GNUC__) && defined(FS_X86)
        __asm__ volatile("prefetchw %0" : : "m"(*line));
#elif defined(__GNUC__)
        __builtin_prefetch(line, 1);
#elif defined(FS_X86)
        _m_prefetchw(line);
#endif
    }
}

#ifdef __cplusplus
}
#endif
#endif
