/* Scores of many rows against queries. */

FS_INLINE void measure_step(vec *dot, vec *square, const float *row, const float *query,
                            int from_query, int n) {
    vec x = from_query ? sub(load(row, n), load(query, n)) : load(row, n);
    *dot = mul_add(x, load(query, n), *dot);
    *square = mul_add(x, x, *square);
    FS_PREFETCH_READ(row + 1024); /* the hardware's own prefetching stops at each page */
}

FS_INLINE void measure_row(float sums[LANES], const float *row, const float *query, int from_query,
                           ptrdiff_t dim) {
    vec dot = splat(0), square = splat(0);
    ALONG(dim, measure_step(&dot, &square, row + at, query + at, from_query, n));
    add_lanes(sums, from_query ? square : dot, square);
}

static void measure(float *dots, float *squares, const float *matrix, ptrdiff_t count,
                    const float *query, ptrdiff_t dim) {
    float sums[LANES];
    for (ptrdiff_t i = 0; i < count; i++) {
        measure_row(sums, matrix + i * dim, query, 0, dim);
        dots[i] = sums[0], squares[i] = sums[1];
    }
}

static void closeness(float *out, const float *matrix, ptrdiff_t count, const float *query,
                      ptrdiff_t dim) {
    float sums[LANES];
    for (ptrdiff_t i = 0; i < count; i++) {
        measure_row(sums, matrix + i * dim, query, 1, dim);
        out[i] = -sums[1];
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
