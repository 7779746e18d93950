/* The arithmetic of fastsem: one table of functions for each instruction set.
 * Rows are `dim` floats with no alignment or padding, and the same row may be passed twice. */
#ifndef FASTSEM_KERNELS_H
#define FASTSEM_KERNELS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "compiler.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    FS_INPUTS = 10,   /* the most inputs in a block */
    FS_OUTPUTS = 6,   /* outputs in a block: with their gradients, they fill 12 registers */
    FS_SIGNS = 8,     /* FS_OUTPUTS, rounded up to whole vectors */
    FS_BLOCKS = 8,    /* the most blocks in an update */
    FS_GROUP = 5,     /* inputs in a group */
    FS_RUN = 5,       /* consecutive positions in a convolution */
    FS_PANEL = 64,    /* queries that are searched for together */
    FS_CENTROIDS = 256, /* for each part of a quantised row */
    FS_MAX_LANES = 16 /* floats in the widest vector */
};

/* Some inputs, and what they should and should not predict. */
typedef struct {
    float *const *inputs;
    float *const *gradients;    /* where each input's step is added; `inputs` to step in place */
    float *outputs[FS_OUTPUTS]; /* all valid, even where the sign is 0 */
    float signs[FS_SIGNS];      /* 1 to predict, -1 not to, 0 for no part in the block */
    const float *input_gains;   /* factors for each row's own step; NULL if all are 1, */
    float output_gains[FS_OUTPUTS]; /* and then these are unused */
    float bias;                 /* added to every dot product */
} fs_block;

/* FS_GROUP inputs that share all outputs but the first, which is each one's own. */
typedef struct {
    fs_block block; /* outputs[0] and the signs are unused */
    float *own[FS_GROUP];
    float signs[FS_GROUP + 1][FS_SIGNS]; /* by input; the last row is zeros */
    const float *own_gains;              /* in place of the block's `input_gains` */
} fs_group;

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

/* GloVe. A cell numbers its word and its context within their bands. */
typedef struct {
    uint16_t word, context;
    float log_count;
} fs_cell;

/* What a row has besides its vector: AdaGrad's sums of squares, and a factor for its steps. */
typedef struct {
    float bias, bias_history, history, lock;
} fs_scalars;

typedef struct {
    float *vectors;
    fs_scalars *scalars;
} fs_factors;

typedef struct {
    ptrdiff_t dim, stride; /* rows are padded with zeros to a multiple of FS_MAX_LANES */
    float rate, log_x_max, power;
} fs_glove_plan;

typedef struct {
    const char *name;

    /* One step of logistic regression on every pair of an input and an output, in blocks of
     * `inputs` inputs each. All errors are found before any step, so that their latencies overlap.
     * The steps are then taken input by input, each along the outputs as the one before left them:
     * otherwise outputs outgrow inputs, which blurs the neighbours of a small vocabulary.
     * A dot product beyond 6 on the right side takes no step. One on the wrong side must, or a pair
     * that a shared negative pushed there would never come back. At rate 0 only `loss` changes. */
    void (*update)(const fs_block *blocks, int count, int inputs, ptrdiff_t dim, float rate,
                   fs_loss *loss);

    void (*update_group)(const fs_group *group, ptrdiff_t dim, float rate, fs_loss *loss);

    /* `update` for blocks of one input, whose outputs are only read. */
    void (*update_frozen)(const fs_block *blocks, int count, ptrdiff_t dim, float rate,
                          fs_loss *loss);

    /* gradient += errors x matrix, and unless `frozen`, matrix[i] += errors[i] * input.
     * A row whose error is 0 costs nothing. */
    void (*softmax_backward)(const float *input, float *gradient, float *matrix,
                             const float *errors, ptrdiff_t count, ptrdiff_t dim, int frozen);

    /* sum = scale * (rows[0] + ... + rows[count - 1]). */
    void (*pool)(float *sum, float *const *rows, ptrdiff_t count, float scale, ptrdiff_t dim);

    /* rows[i] += scale * gains[i] * gradient, then gradient = 0. Gains of NULL are all 1. */
    void (*scatter_add)(float *gradient, float *const *rows, const float *gains, ptrdiff_t count,
                        float scale, ptrdiff_t dim);

    /* For t < FS_RUN, sums[t] = scales[t] * the sum over i < count of taps[i] * rows[i + t].
     * Here and below, rows are multiplied element by element. */
    void (*convolve)(float *const *sums, const float *scales, float *const *taps, ptrdiff_t count,
                     float *const *rows, ptrdiff_t dim);

    /* For i < count, sums[i] += gains[i] * the sum over t < FS_RUN of
     * scales[t] * taps[t] * rows[i + t]. */
    void (*add_correlation)(float *const *sums, const float *gains, ptrdiff_t count,
                            float *const *taps, const float *scales, float *const *rows,
                            ptrdiff_t dim);

    /* All three rows become shared + share * (copy - base). */
    void (*merge)(float *shared, float *copy, float *base, float share, ptrdiff_t dim);

    /* dots[i] = matrix[i] . query and squares[i] = matrix[i] . matrix[i]. Finding lengths in the
     * same pass costs no more memory traffic, and leaves no cache of norms to go stale. */
    void (*dots_and_norms)(float *dots, float *squares, const float *matrix, ptrdiff_t count,
                           const float *query, ptrdiff_t dim);

    /* out[i] = -|matrix[i] - query|^2, without the cancellation of going by dot products. */
    void (*closeness)(float *out, const float *matrix, ptrdiff_t count, const float *query,
                      ptrdiff_t dim);

    /* out = matrix x panel, for a panel of `dim` rows and FS_PANEL columns. */
    void (*multiply)(float *out, const float *matrix, ptrdiff_t count, const float *panel,
                     ptrdiff_t dim);

    /* out = keep * out + the sum of weights[i] * matrix[rows[i]]. `stride` is a multiple of
     * FS_MAX_LANES. */
    void (*combine)(float *out, float keep, const float *matrix, ptrdiff_t stride,
                    const int32_t *rows, const float *weights, ptrdiff_t count);

    /* An AdaGrad step for each cell. Returns the sum of weight * error^2 / 2. */
    double (*fit_cells)(const fs_cell *cells, ptrdiff_t count, fs_factors words,
                        fs_factors contexts, const fs_glove_plan *plan);

    /* `dots_and_norms` and `closeness` for rows of float16. The arithmetic is in float32. */
    void (*dots_and_norms_half)(float *dots, float *squares, const uint16_t *matrix,
                                ptrdiff_t count, const float *query, ptrdiff_t dim);
    void (*closeness_half)(float *out, const uint16_t *matrix, ptrdiff_t count, const float *query,
                           ptrdiff_t dim);

    /* out = matrix, from float16 to float32, and squares[i] = matrix[i] . matrix[i]. */
    void (*widen)(float *out, float *squares, const uint16_t *matrix, ptrdiff_t count,
                  ptrdiff_t dim);

    /* Scores become probabilities. Returns the logarithm of the sum of their exponentials. This and
     * `logistic_errors` need room for `count` rounded up to a multiple of FS_MAX_LANES. */
    float (*softmax)(float *scores, ptrdiff_t count);

    /* Scores that should be negative become -rate * sigmoid(score), or 0 if they are below -8. */
    void (*logistic_errors)(float *scores, ptrdiff_t count, float rate, fs_loss *loss);

    /* The buckets of the n-grams of some words, in no order and among many a -1. Returns how many
     * numbers it wrote. A character is its `width` or fewer bytes, the first lowest. A 0 stands
     * before and after each word, and FS_MAX_LANES + max_n more of them after the last. */
    ptrdiff_t (*hash_grams)(int32_t *out, const uint32_t *chars, ptrdiff_t count, int width,
                            int min_n, int max_n, uint32_t buckets);

    /* For each point, the number of the nearest of FS_CENTROIDS and the squared distance to it.
     * `points` has a row for each dimension, and `count` is a multiple of 64. */
    void (*assign_points)(float *nearest, float *distances, const float *points, ptrdiff_t count,
                          const float *centroids, ptrdiff_t dim);
} fs_kernels;

extern const fs_kernels fs_avx512, fs_avx2, fs_neon, fs_portable;

/* The tables that this CPU can run, fastest first; NULL past the last. */
const fs_kernels *fs_supported(int rank);

FS_INLINE void fs_prefetch(const float *row, ptrdiff_t dim, int writing) {
    if (writing) {
        for (ptrdiff_t at = 0; at < dim; at += 16) FS_PREFETCH(row + at);
        FS_PREFETCH(row + dim - 1);
    } else {
        for (ptrdiff_t at = 0; at < dim; at += 16) FS_PREFETCH_READ(row + at);
        FS_PREFETCH_READ(row + dim - 1);
    }
}

#ifdef __cplusplus
}
#endif
#endif
