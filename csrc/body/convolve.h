/* Position weights. Over consecutive positions they are a convolution, whose terms slide through
 * registers: a row is loaded, and stored, once for FS_RUN uses. */

/* Vectors along the rows that are worked on at once, where registers allow. One alone would wait
 * for its own sums. */
#define WIDE (TILE / 2)

/* As ALONG, with `wide` whole vectors at a time for as long as they last. */
#define ALONG_WIDE(dim, step)                                                                      \
    do {                                                                                           \
        ptrdiff_t at = 0;                                                                          \
        for (const int wide = WIDE, n = LANES; at + WIDE * LANES <= (dim); at += WIDE * LANES) step; \
        for (const int wide = 1; at < (dim); at += LANES) {                                        \
            const int n = (dim) - at < LANES ? (int)((dim) - at) : LANES;                          \
            step;                                                                                  \
        }                                                                                          \
    } while (0)

FS_INLINE void slide(vec window[FS_RUN], const float *next, int n) {
    EACH(t, FS_RUN - 1) window[t] = window[t + 1];
    window[FS_RUN - 1] = load(next, n);
}

FS_INLINE void convolve_step(float *const *sums, const float *scales, float *const *taps,
                             ptrdiff_t count, float *const *rows, ptrdiff_t at, int wide, int n) {
    vec window[WIDE][FS_RUN], totals[WIDE][FS_RUN];
    EACH(k, wide) EACH(t, FS_RUN) {
        totals[k][t] = splat(0);
        window[k][t] = t ? load(rows[t - 1] + at + k * LANES, n) : splat(0);
    }
    for (ptrdiff_t i = 0; i < count; i++) EACH(k, wide) {
        vec tap = load(taps[i] + at + k * LANES, n);
        slide(window[k], rows[i + FS_RUN - 1] + at + k * LANES, n);
        EACH(t, FS_RUN) totals[k][t] = mul_add(tap, window[k][t], totals[k][t]);
    }
    EACH(t, FS_RUN) EACH(k, wide)
        store(sums[t] + at + k * LANES, mul(totals[k][t], splat(scales[t])), n);
}

static void convolve(float *const *sums, const float *scales, float *const *taps, ptrdiff_t count,
                     float *const *rows, ptrdiff_t dim) {
    ALONG_WIDE(dim, convolve_step(sums, scales, taps, count, rows, at, wide, n));
}

FS_INLINE void correlate_step(float *const *sums, const float *gains, ptrdiff_t count,
                              float *const *taps, const float *scales, float *const *rows,
                              ptrdiff_t at, int wide, int n) {
    vec window[WIDE][FS_RUN], scaled[WIDE][FS_RUN];
    EACH(k, wide) EACH(t, FS_RUN) {
        scaled[k][t] = mul(load(taps[t] + at + k * LANES, n), splat(scales[t]));
        window[k][t] = t ? load(rows[t - 1] + at + k * LANES, n) : splat(0);
    }
    for (ptrdiff_t i = 0; i < count; i++) {
        float *row = rows[i + FS_RUN - 1] + at, *sum = sums[i] + at;
        vec gain = splat(gains[i]);
        EACH(k, wide) {
            slide(window[k], row + k * LANES, n);
            vec total = mul(scaled[k][0], window[k][0]);
            EACH(t, FS_RUN) if (t) total = mul_add(scaled[k][t], window[k][t], total);
            store(sum + k * LANES, mul_add(total, gain, load(sum + k * LANES, n)), n);
        }
    }
}

static void add_correlation(float *const *sums, const float *gains, ptrdiff_t count,
                            float *const *taps, const float *scales, float *const *rows,
                            ptrdiff_t dim) {
    ALONG_WIDE(dim, correlate_step(sums, gains, count, taps, scales, rows, at, wide, n));
}
