/* Scores of many rows against queries. Rows are float32, or float16 where `half` says so. */

FS_INLINE vec load_streaming(const void *row, int half, ptrdiff_t at, int n) {
    const char *p = (const char *)row + at * (half ? 2 : 4);
    FS_PREFETCH_READ(p + 8192); /* the hardware's own prefetching stops at each page */
    return half ? load_half((const uint16_t *)p, n) : load((const float *)p, n);
}

FS_INLINE void measure_step(vec *dots, vec *squares, const char *const *rows, int half,
                            const float *query, int from_query, ptrdiff_t at, int n) {
    vec q = load(query + at, n);
    EACH(i, 4) {
        vec x = load_streaming(rows[i], half, at, n);
        if (from_query) x = sub(x, q);
        dots[i] = mul_add(x, q, dots[i]);
        squares[i] = mul_add(x, x, squares[i]);
    }
}

/* LANES rows at a time, so that they share the adding up of their lanes. */
FS_INLINE void measure_rows(float *dots, float *squares, const void *matrix, int half,
                            ptrdiff_t count, const float *query, int from_query, ptrdiff_t dim) {
    const ptrdiff_t bytes = dim * (half ? 2 : 4);
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        const int size = count - first < LANES ? (int)(count - first) : LANES;
        vec dot_quads[LANES / 4] = {0}, square_quads[LANES / 4] = {0};
        for (int k = 0; 4 * k < size; k++) {
            const char *rows[4];
            vec d[4], s[4];
            EACH(i, 4) {
                rows[i] = (const char *)matrix + (first + (4 * k + i < size ? 4 * k + i : 0)) * bytes;
                d[i] = s[i] = splat(0);
            }
            ALONG(dim, measure_step(d, s, rows, half, query, from_query, at, n));
            dot_quads[k] = fold_four(d), square_quads[k] = fold_four(s);
        }
        if (!from_query) store(dots + first, add_quads(dot_quads), size);
        store(squares + first, mul(add_quads(square_quads), splat(from_query ? -1 : 1)), size);
    }
}

static void dots_and_norms(float *dots, float *squares, const float *matrix, ptrdiff_t count,
                           const float *query, ptrdiff_t dim) {
    measure_rows(dots, squares, matrix, 0, count, query, 0, dim);
}

static void closeness(float *out, const float *matrix, ptrdiff_t count, const float *query,
                      ptrdiff_t dim) {
    measure_rows(NULL, out, matrix, 0, count, query, 1, dim);
}

static void dots_and_norms_half(float *dots, float *squares, const uint16_t *matrix,
                                ptrdiff_t count, const float *query, ptrdiff_t dim) {
    measure_rows(dots, squares, matrix, 1, count, query, 0, dim);
}

static void closeness_half(float *out, const uint16_t *matrix, ptrdiff_t count, const float *query,
                           ptrdiff_t dim) {
    measure_rows(NULL, out, matrix, 1, count, query, 1, dim);
}

static void widen(float *out, float *squares, const uint16_t *matrix, ptrdiff_t count,
                  ptrdiff_t dim) {
    float sums[LANES];
    for (ptrdiff_t i = 0; i < count; i++, matrix += dim, out += dim) {
        vec x, sum = splat(0);
        ALONG(dim, (x = load_streaming(matrix, 1, at, n), store(out + at, x, n), sum = mul_add(x, x, sum)));
        add_lanes(sums, sum, sum);
        squares[i] = sums[0];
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
