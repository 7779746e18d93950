/* The kernels, written once. Each instruction set's file defines the following, then includes this.
 *
 *   vec, LANES           a vector of LANES floats: 4, 8 or 16
 *   TILE                 how many inputs to score at once, in TILE * FS_OUTPUTS registers
 *   load, store          the first n floats of a vector; other lanes load as zero
 *   splat, add, sub, mul, divide, maximum, absolute, mul_add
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

/* Below, the constant `grouped` says that the block is the first member of an fs_group. */

FS_INLINE void dot_step(vec sums[][FS_OUTPUTS], float *const *inputs, int m, float *const *outputs,
                        int grouped, float *const *own, ptrdiff_t at, int n) {
    vec x[TILE];
    EACH(i, m) x[i] = load(inputs[i] + at, n);
    EACH(j, FS_OUTPUTS) EACH(i, m) {
        vec y = load((grouped && j == 0 ? own[i] : outputs[j]) + at, n);
        sums[i][j] = mul_add(x[i], y, sums[i][j]);
    }
}

/* The dot products of m <= TILE inputs, as two vectors an input that await add_quads. */
FS_INLINE void dot_tile(vec *partial, const fs_block *block, int first, int m, int grouped,
                        ptrdiff_t dim) {
    float *const *own = grouped ? ((const fs_group *)block)->own + first : NULL;
    vec sums[TILE][FS_OUTPUTS];
    EACH(i, m) EACH(j, FS_OUTPUTS) sums[i][j] = splat(0);
    ALONG(dim, dot_step(sums, block->inputs + first, m, block->outputs, grouped, own, at, n));
    EACH(i, m) {
        vec *s = sums[i];
        partial[2 * i] = add_pairs(add_pairs(s[0], s[1]), add_pairs(s[2], s[3]));
        partial[2 * i + 1] = add_pairs(add_pairs(s[4], s[5]), splat(0));
    }
}

/* errors[i * FS_SIGNS + j] = rate * (label j - sigmoid(input i . output j)). */
FS_INLINE void find_errors(float *errors, const fs_block *block, int m, int grouped, ptrdiff_t dim,
                           float rate, fs_loss *loss) {
    vec partial[2 * FS_INPUTS + 2];
    EACH(tile, (m + TILE - 1) / TILE) {
        int first = tile * TILE, size = m - first < TILE ? m - first : TILE;
        dot_tile(partial + 2 * first, block, first, size, grouped, dim);
    }
    partial[2 * m] = partial[2 * m + 1] = splat(0);

    const int vectors = (m * FS_SIGNS + LANES - 1) / LANES;
    vec product = load(loss->product, LANES), excess = load(loss->excess, LANES);
    EACH(k, vectors) {
        vec sign = grouped ? load((const float *)((const fs_group *)block)->signs + k * LANES, LANES)
                           : load_signs(block->signs, k, (k + 1) * LANES > m * FS_SIGNS);
        vec z = mul(sign, add_quads(partial + k * (LANES / 4)));
        vec odds = exp_negated(absolute(z));
        vec pull = where_positive(sub(splat(6), absolute(z)), mul(sign, splat(rate)), splat(0));
        vec step = mul(where_positive(z, odds, splat(1)), pull);
        store(errors + k * LANES, divide(step, add(odds, splat(1))), LANES);
        product = mul_add(mul(odds, absolute(sign)), product, product);
        excess = mul_add(sub(absolute(z), z), splat(0.5f), excess); /* unlike max, keeps NaN */
    }
    store(loss->product, product, LANES);
    store(loss->excess, excess, LANES);
    /* Each factor is at most 2, and a double must hold the product of all lanes. */
    if ((loss->factors += vectors) > 56) fs_loss_total(loss);
}

FS_INLINE void update_step(float *const *inputs, float *const *gradients, int in_place, int m,
                           float *const *outputs, int grouped, float *const *own,
                           const float *errors, ptrdiff_t at, int n) {
    vec y[FS_OUTPUTS], dy[FS_OUTPUTS];
    EACH(j, FS_OUTPUTS) if (j >= grouped) y[j] = load(outputs[j] + at, n), dy[j] = splat(0);
    EACH(i, m) {
        vec x = load(inputs[i] + at, n);
        vec moved = in_place ? x : load(gradients[i] + at, n);
        if (grouped) dy[0] = y[0] = load(own[i] + at, n);
        EACH(j, FS_OUTPUTS) {
            vec error = splat(errors[i * FS_SIGNS + j]);
            moved = mul_add(error, y[j], moved);
            dy[j] = mul_add(error, x, dy[j]);
        }
        store(gradients[i] + at, moved, n);
        if (grouped) store(own[i] + at, dy[0], n);
    }
    /* Loaded again, so that a row listed twice takes both steps. */
    EACH(j, FS_OUTPUTS)
    if (j >= grouped) store(outputs[j] + at, add(load(outputs[j] + at, n), dy[j]), n);
}

FS_INLINE void take_steps(const float *errors, const fs_block *block, int m, int grouped,
                          ptrdiff_t dim) {
    /* Local copies of the pointers, which the compiler knows that no store can change. */
    float *x[FS_INPUTS], *y[FS_OUTPUTS], *const *gradients = block->gradients;
    float *const *own = grouped ? ((const fs_group *)block)->own : NULL;
    EACH(i, m) x[i] = block->inputs[i];
    EACH(j, FS_OUTPUTS) y[j] = block->outputs[j];
    if (!grouped && gradients == block->inputs)
        ALONG(dim, update_step(x, x, 1, m, y, 0, NULL, errors, at, n));
    else
        ALONG(dim, update_step(x, gradients, 0, m, y, grouped, own, errors, at, n));
}

FS_INLINE void update_blocks(float errors[][FS_INPUTS * FS_SIGNS], const fs_block *blocks,
                             int count, int m, ptrdiff_t dim, float rate, fs_loss *loss) {
    for (int i = 0; i < count; i++) find_errors(errors[i], blocks + i, m, 0, dim, rate, loss);
    if (rate == 0) return;
    for (int i = 0; i < count; i++) take_steps(errors[i], blocks + i, m, 0, dim);
}

static void update(const fs_block *blocks, int count, int inputs, ptrdiff_t dim, float rate,
                   fs_loss *loss) {
    FS_ALIGNED float errors[FS_BLOCKS][FS_INPUTS * FS_SIGNS];
    WITH_CONSTANT(inputs, update_blocks(errors, blocks, count, m, dim, rate, loss));
}

static void update_group(const fs_group *group, ptrdiff_t dim, float rate, fs_loss *loss) {
    FS_ALIGNED float errors[(FS_GROUP + 1) * FS_SIGNS];
    find_errors(errors, &group->block, FS_GROUP, 1, dim, rate, loss);
    if (rate != 0) take_steps(errors, &group->block, FS_GROUP, 1, dim);
}

FS_INLINE void pool_step(float *sum, int resume, float *const *rows, int m, float scale,
                         ptrdiff_t at, int n) {
    vec total = load(rows[0] + at, n);
    EACH(i, m - 1) total = add(total, load(rows[i + 1] + at, n));
    store(sum + at, mul_add(total, splat(scale), resume ? load(sum + at, n) : splat(0)), n);
}

FS_INLINE void pool_block(float *sum, int resume, float *const *rows, int m, float scale,
                          ptrdiff_t dim) {
    float *x[FS_INPUTS];
    EACH(i, m) x[i] = rows[i];
    ALONG(dim, pool_step(sum, resume, x, m, scale, at, n));
}

static void pool(float *sum, float *const *rows, ptrdiff_t count, float scale, ptrdiff_t dim) {
    if (!count) memset(sum, 0, dim * sizeof(float));
    for (ptrdiff_t first = 0; first < count; first += FS_INPUTS)
        WITH_CONSTANT(count - first < FS_INPUTS ? count - first : FS_INPUTS,
                      pool_block(sum, first > 0, rows + first, m, scale, dim));
}

FS_INLINE void spread_step(float *gradient, int last, float *const *rows, const vec *gains, int m,
                           ptrdiff_t at, int n) {
    vec step = load(gradient + at, n);
    EACH(i, m) store(rows[i] + at, mul_add(step, gains[i], load(rows[i] + at, n)), n);
    if (last) store(gradient + at, splat(0), n);
}

FS_INLINE void spread_block(float *gradient, int last, float *const *rows, const float *gains,
                            int m, float scale, ptrdiff_t dim) {
    float *x[FS_INPUTS];
    vec scaled[FS_INPUTS];
    EACH(i, m) x[i] = rows[i], scaled[i] = splat(scale * gains[i]);
    ALONG(dim, spread_step(gradient, last, x, scaled, m, at, n));
}

static void spread(float *gradient, float *const *rows, const float *gains, ptrdiff_t count,
                   float scale, ptrdiff_t dim) {
    if (!count) memset(gradient, 0, dim * sizeof(float));
    for (; count > 0; count -= FS_INPUTS, rows += FS_INPUTS, gains += FS_INPUTS)
        WITH_CONSTANT(count < FS_INPUTS ? count : FS_INPUTS,
                      spread_block(gradient, count <= FS_INPUTS, rows, gains, m, scale, dim));
}

/* Adds up the lanes of a and of b, into sums[0] and sums[1]. */
FS_INLINE void add_lanes(float sums[LANES], vec a, vec b) {
    vec partial[LANES / 4];
    EACH(k, LANES / 4) partial[k] = add_pairs(add_pairs(a, b), splat(0));
    store(sums, add_quads(partial), LANES);
}

FS_INLINE void overlap_step(vec *dot, vec *square, const float *shared, const float *copy,
                            const float *base, int n) {
    vec theirs = sub(load(shared, n), load(base, n));
    *dot = mul_add(theirs, sub(load(copy, n), load(base, n)), *dot);
    *square = mul_add(theirs, theirs, *square);
}

FS_INLINE void merge_step(float *shared, float *copy, float *base, float overlap, float share, int n) {
    vec theirs = sub(load(shared, n), load(base, n));
    vec mine = sub(sub(load(copy, n), load(base, n)), mul(theirs, splat(overlap)));
    vec merged = mul_add(mine, splat(share), load(shared, n));
    store(shared, merged, n), store(copy, merged, n), store(base, merged, n);
}

static void merge(float *shared, float *copy, float *base, float most, float share, ptrdiff_t dim) {
    vec dot = splat(0), square = splat(0);
    float sums[LANES];
    ALONG(dim, overlap_step(&dot, &square, shared + at, copy + at, base + at, n));
    add_lanes(sums, dot, square);
    float overlap = sums[0] <= 0 ? 0 : sums[0] >= most * sums[1] ? most : sums[0] / sums[1];
    ALONG(dim, merge_step(shared + at, copy + at, base + at, overlap, share, n));
}

FS_INLINE void measure_step(vec *dot, vec *square, const float *row, const float *query, int n) {
    vec x = load(row, n);
    *dot = mul_add(x, load(query, n), *dot);
    *square = mul_add(x, x, *square);
    FS_PREFETCH_READ(row + 1024); /* the hardware's own prefetching stops at each page */
}

static void measure(float *dots, float *squares, const float *matrix, ptrdiff_t count,
                    const float *query, ptrdiff_t dim) {
    for (ptrdiff_t i = 0; i < count; i++, matrix += dim) {
        vec dot = splat(0), square = splat(0);
        float sums[LANES];
        ALONG(dim, measure_step(&dot, &square, matrix + at, query + at, n));
        add_lanes(sums, dot, square);
        dots[i] = sums[0], squares[i] = sums[1];
    }
}

FS_INLINE void multiply_tile(float *out, const float *matrix, int m, const float *panel,
                             ptrdiff_t dim) {
    vec sums[FS_OUTPUTS][TILE], column[TILE];
    EACH(i, m) EACH(k, TILE) sums[i][k] = splat(0);
    for (ptrdiff_t at = 0; at < dim; at++) {
        EACH(k, TILE) column[k] = load(panel + at * FS_PANEL + k * LANES, LANES);
        EACH(i, m)
        EACH(k, TILE) sums[i][k] = mul_add(splat(matrix[i * dim + at]), column[k], sums[i][k]);
    }
    EACH(i, m) EACH(k, TILE) store(out + i * FS_PANEL + k * LANES, sums[i][k], LANES);
}

static void multiply(float *out, const float *matrix, ptrdiff_t count, const float *panel,
                     ptrdiff_t dim) {
    for (int left = 0; left < FS_PANEL; left += TILE * LANES) {
        ptrdiff_t i = 0;
        for (; i + FS_OUTPUTS <= count; i += FS_OUTPUTS)
            multiply_tile(out + i * FS_PANEL + left, matrix + i * dim, FS_OUTPUTS, panel + left, dim);
        for (; i < count; i++)
            multiply_tile(out + i * FS_PANEL + left, matrix + i * dim, 1, panel + left, dim);
    }
}

const fs_kernels TABLE = {NAME, update, update_group, pool, spread, merge, measure, multiply};
