/* Sums of rows, and steps handed back to them. */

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
    EACH(i, m) x[i] = rows[i], scaled[i] = splat(gains ? scale * gains[i] : scale);
    ALONG(dim, spread_step(gradient, last, x, scaled, m, at, n));
}

static void scatter_add(float *gradient, float *const *rows, const float *gains, ptrdiff_t count,
                        float scale, ptrdiff_t dim) {
    if (!count) memset(gradient, 0, dim * sizeof(float));
    for (; count > 0; count -= FS_INPUTS, rows += FS_INPUTS) {
        WITH_CONSTANT(count < FS_INPUTS ? count : FS_INPUTS,
                      spread_block(gradient, count <= FS_INPUTS, rows, gains, m, scale, dim));
        if (gains) gains += FS_INPUTS;
    }
}

FS_INLINE void merge_step(float *shared, float *copy, float *base, float share, int n) {
    vec merged = mul_add(sub(load(copy, n), load(base, n)), splat(share), load(shared, n));
    store(shared, merged, n), store(copy, merged, n), store(base, merged, n);
}

static void merge(float *shared, float *copy, float *base, float share, ptrdiff_t dim) {
    ALONG(dim, merge_step(shared + at, copy + at, base + at, share, n));
}

FS_INLINE void combine_tile(float *out, float keep, const float *matrix, ptrdiff_t stride,
                            const int32_t *rows, const float *weights, ptrdiff_t count, int m) {
    vec sums[FS_INPUTS];
    EACH(k, m) sums[k] = keep ? mul(splat(keep), load(out + k * LANES, LANES)) : splat(0);
    for (ptrdiff_t i = 0; i < count; i++) {
        const float *row = matrix + rows[i] * stride;
        EACH(k, m) sums[k] = mul_add(splat(weights[i]), load(row + k * LANES, LANES), sums[k]);
    }
    EACH(k, m) store(out + k * LANES, sums[k], LANES);
}

static void combine(float *out, float keep, const float *matrix, ptrdiff_t stride,
                    const int32_t *rows, const float *weights, ptrdiff_t count) {
    for (ptrdiff_t at = 0; at < stride; at += FS_INPUTS * LANES)
        WITH_CONSTANT((stride - at) / LANES < FS_INPUTS ? (stride - at) / LANES : FS_INPUTS,
                      combine_tile(out + at, keep, matrix + at, stride, rows, weights, count, m));
}
