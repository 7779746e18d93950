/* The kernels, written once. Each instruction set's file defines the following, then includes this.
 *
 *   vec, LANES           a vector of LANES floats: 4, 8 or 16
 *   TILE                 how many inputs to score at once, in TILE * FS_OUTPUTS registers
 *   load, store          the first n floats of a vector; other lanes load as zero
 *   load_half            `load`, from float16
 *   splat, add, sub, mul, divide, root, maximum, absolute, mul_add
 *   where_positive       test > 0 ? a : b
 *   to_exponent          the low bits of each lane, moved into its exponent field
 *   add_pairs            (a0+a1, a2+a3, b0+b1, b2+b3) within each group of four lanes
 *   add_quads            group k of the result is the sum of the groups of vector k
 *   load_signs           vector k of an endless repetition of FS_SIGNS floats
 *   TABLE, NAME          the symbol and the name of the table
 */

#define EACH(i, count) FS_UNROLL for (int i = 0; i < (count); i++)

/* Runs `step` along a row: `at` is the offset and `n` the width, a constant but for the tail. */
#define ALONG(dim, step)                                                                           \
    do {                                                                                           \
        ptrdiff_t at = 0;                                                                          \
        for (const int n = LANES; at + LANES <= (dim); at += LANES) step;                          \
        const int n = (int)((dim) - at);                                                           \
        if (n) step;                                                                               \
    } while (0)

/* Runs `call` with `m` a constant equal to `count`. Window sizes are random, so every loop over
 * them would end in a mispredicted branch; unrolled, there is one jump. */
#define CASE(value, call)                                                                          \
    case value: {                                                                                  \
        const int m = value;                                                                       \
        call;                                                                                      \
    } break;
#define WITH_CONSTANT(count, call)                                                                 \
    switch (count) {                                                                               \
        CASE(1, call) CASE(2, call) CASE(3, call) CASE(4, call) CASE(5, call)                      \
        CASE(6, call) CASE(7, call) CASE(8, call) CASE(9, call) CASE(10, call)                     \
    }

/* Adds up the lanes of a and of b, into sums[0] and sums[1]. */
FS_INLINE void add_lanes(float sums[LANES], vec a, vec b) {
    vec partial[LANES / 4];
    EACH(k, LANES / 4) partial[k] = add_pairs(add_pairs(a, b), splat(0));
    store(sums, add_quads(partial), LANES);
}

/* Four vectors as one that awaits add_quads. */
FS_INLINE vec fold_four(const vec v[4]) {
    return add_pairs(add_pairs(v[0], v[1]), add_pairs(v[2], v[3]));
}

/* exp(-x) for x >= 0, to about 4e-6. The floor of 2^-40 keeps denormals out of the weights. */
FS_INLINE vec exp_negated(vec x) {
    const vec rounder = splat(12582912.0f + 127); /* leaves a biased integer in the low bits */
    vec power = maximum(mul(x, splat(-1.44269504f)), splat(-40));
    vec whole = add(power, rounder);
    vec f = sub(power, sub(whole, rounder));
    vec square = mul(f, f);
    vec high = mul_add(square, splat(0.00958285f), mul_add(f, splat(0.05590642f), splat(0.24024099f)));
    return mul(mul_add(square, high, mul_add(f, splat(0.69312419f), splat(1))), to_exponent(whole));
}

#include "body/classify.h"
#include "body/convolve.h"
#include "body/glove.h"
#include "body/rows.h"
#include "body/search.h"
#include "body/update.h"

const fs_kernels TABLE = {
    NAME, update, update_group, update_frozen, softmax_backward, pool, scatter_add,
    convolve, add_correlation, merge, dots_and_norms, closeness, multiply, combine, fit_cells,
    dots_and_norms_half, closeness_half, widen, softmax, logistic_errors, hash_grams, assign_points,
};
