/* What a classifier needs: losses over all labels, the n-grams of a whole text, and k-means. */

static float softmax(float *scores, ptrdiff_t count) {
    float lanes[LANES], highest = scores[0];
    for (ptrdiff_t at = count; at % LANES; at++) scores[at] = -1e30f;
    vec most = splat(highest), sum = splat(0);
    for (ptrdiff_t at = 0; at < count; at += LANES) most = maximum(most, load(scores + at, LANES));
    store(lanes, most, LANES);
    EACH(i, LANES) highest = lanes[i] > highest ? lanes[i] : highest;
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        vec odds = exp_negated(sub(splat(highest), load(scores + at, LANES)));
        store(scores + at, odds, LANES), sum = add(sum, odds);
    }
    add_lanes(lanes, sum, sum);
    for (ptrdiff_t at = 0; at < count; at += LANES)
        store(scores + at, mul(load(scores + at, LANES), splat(1 / lanes[0])), LANES);
    return highest + logf(lanes[0]);
}

static void logistic_errors(float *scores, ptrdiff_t count, float rate, fs_loss *loss) {
    for (ptrdiff_t at = count; at % LANES; at++) scores[at] = -1e30f;
    for (ptrdiff_t at = 0; at < count; at += LANES) {
        vec z = load(scores + at, LANES), odds = exp_negated(absolute(z));
        vec pull = where_positive(add(z, splat(8)), splat(-rate), splat(0));
        vec step = mul(where_positive(z, splat(1), odds), pull);
        vec product = load(loss->product, LANES), excess = load(loss->excess, LANES);
        store(scores + at, divide(step, add(odds, splat(1))), LANES);
        store(loss->product, mul_add(odds, product, product), LANES);
        store(loss->excess, mul_add(add(absolute(z), z), splat(0.5f), excess), LANES);
        if (++loss->factors > 56) fs_loss_total(loss);
    }
}

/* Integers have no operations of their own here. These loops are shaped for the compiler to
 * vectorise: a constant length, no branch, and only local arrays. */
FS_INLINE void hash_lanes(int32_t *out, const uint32_t *chars, const int width,
                          int min_n, int max_n, uint32_t buckets, uint32_t inverse) {
    uint32_t hash[FS_MAX_LANES], ended[FS_MAX_LANES], next[FS_MAX_LANES], found[FS_MAX_LANES];
    for (int i = 0; i < FS_MAX_LANES; i++) hash[i] = 2166136261u, ended[i] = 0;
    for (int n = 1; n <= max_n; n++) {
        memcpy(next, chars + n - 1, sizeof next);
        for (int i = 0; i < FS_MAX_LANES; i++) {
            uint32_t h = hash[i];
            EACH(byte, width) {
                uint32_t extended = (uint32_t)((int32_t)(next[i] << (24 - 8 * byte)) >> 24);
                h = (h ^ extended) * (byte == 0 || extended ? 16777619u : 1u);
            }
            hash[i] = h, ended[i] |= next[i] ? 0 : ~0u;
        }
        if (n < min_n) continue;
        for (int i = 0; i < FS_MAX_LANES; i++) {
            uint32_t rest = hash[i] - (uint32_t)((uint64_t)hash[i] * inverse >> 32) * buckets;
            found[i] = (rest < rest - buckets ? rest : rest - buckets) | ended[i];
        }
        if (n == 1) /* a bracket alone is no n-gram */
            for (int i = 0; i < FS_MAX_LANES; i++)
                found[i] |= (chars[i - 1] ? 0 : ~0u) | (chars[i + 1] ? 0 : ~0u);
        memcpy(out + (n - min_n) * FS_MAX_LANES, found, sizeof found);
    }
}

static ptrdiff_t hash_grams(int32_t *out, const uint32_t *chars, ptrdiff_t count, int width,
                            int min_n, int max_n, uint32_t buckets) {
    const uint32_t inverse = UINT32_MAX / buckets; /* leaves a quotient that is at most 1 short */
    const ptrdiff_t sizes = max_n - min_n + 1;
    ptrdiff_t at = 0;
    for (; at < count; at += FS_MAX_LANES) {
        int32_t *part = out + at * sizes;
        if (width == 1)
            hash_lanes(part, chars + at, 1, min_n, max_n, buckets, inverse);
        else if (width == 2)
            hash_lanes(part, chars + at, 2, min_n, max_n, buckets, inverse);
        else
            hash_lanes(part, chars + at, 4, min_n, max_n, buckets, inverse);
    }
    return at * sizes;
}

FS_INLINE void assign_tile(float *nearest, float *distances, const float *points, ptrdiff_t stride,
                           const float *centroids, ptrdiff_t dim) {
    vec least[TILE], found[TILE], squares[TILE], number = splat(0);
    EACH(k, TILE) least[k] = splat(INFINITY), found[k] = splat(0);
    for (int c = 0; c < FS_CENTROIDS; c++, centroids += dim, number = add(number, splat(1))) {
        EACH(k, TILE) squares[k] = splat(0);
        for (ptrdiff_t at = 0; at < dim; at++) EACH(k, TILE) {
            vec gap = sub(load(points + at * stride + k * LANES, LANES), splat(centroids[at]));
            squares[k] = mul_add(gap, gap, squares[k]);
        }
        EACH(k, TILE) {
            vec gain = sub(least[k], squares[k]);
            found[k] = where_positive(gain, number, found[k]);
            least[k] = where_positive(gain, squares[k], least[k]);
        }
    }
    EACH(k, TILE) store(nearest + k * LANES, found[k], LANES);
    EACH(k, TILE) store(distances + k * LANES, least[k], LANES);
}

static void assign_points(float *nearest, float *distances, const float *points, ptrdiff_t count,
                          const float *centroids, ptrdiff_t dim) {
    for (ptrdiff_t at = 0; at < count; at += TILE * LANES)
        if (dim == 2) /* the usual size: unrolled, the points stay in registers */
            assign_tile(nearest + at, distances + at, points + at, count, centroids, 2);
        else
            assign_tile(nearest + at, distances + at, points + at, count, centroids, dim);
}
