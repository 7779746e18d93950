/* Scores of many rows against queries. */

FS_INLINE void measure_step(vec *dots, vec *squares, const float *const *rows, const float *query,
                            int from_query, ptrdiff_t at, int n) {
    vec q = load(query + at, n);
    EACH(i, 4) {
        vec x = from_query ? sub(load(rows[i] + at, n), q) : load(rows[i] + at, n);
        dots[i] = mul_add(x, q, dots[i]);
        squares[i] = mul_add(x, x, squares[i]);
        FS_PREFETCH_READ(rows[i] + at + 2048); /* the hardware's own prefetching stops at each page */
    }
}

/* LANES rows at a time, so that they share the adding up of their lanes. */
FS_INLINE void measure_rows(float *dots, float *squares, const float *matrix, ptrdiff_t count,
                            const float *query, int from_query, ptrdiff_t dim) {
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        const int size = count - first < LANES ? (int)(count - first) : LANES;
        vec dot_quads[LANES / 4] = {0}, square_quads[LANES / 4] = {0};
        for (int k = 0; 4 * k < size; k++) {
            const float *rows[4];
            vec d[4], s[4];
            EACH(i, 4) {
                rows[i] = matrix + (first + (4 * k + i < size ? 4 * k + i : 0)) * dim;
                d[i] = s[i] = splat(0);
            }
            ALONG(dim, measure_step(d, s, rows, query, from_query, at, n));
            dot_quads[k] = fold_four(d), square_quads[k] = fold_four(s);
        }
        if (!from_query) store(dots + first, add_quads(dot_quads), size);
        store(squares + first, mul(add_quads(square_quads), splat(from_query ? -1 : 1)), size);
    }
}

static void measure(float *dots, float *squares, const float *matrix, ptrdiff_t count,
                    const float *query, ptrdiff_t dim) {
    measure_rows(dots, squares, matrix, count, query, 0, dim);
}

static void closeness(float *out, const float *matrix, ptrdiff_t count, const float *query,
                      ptrdiff_t dim) {
    measure_rows(NULL, out, matrix, count, query, 1, dim);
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
