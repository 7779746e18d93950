/* The block update: dot products, a sigmoid, then one sweep along the rows. */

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
        partial[2 * i] = fold_four(s);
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
        vec z = mul(sign, add(add_quads(partial + k * (LANES / 4)), splat(block->bias)));
        vec odds = exp_negated(absolute(z));
        vec pull = where_positive(sub(splat(6), z), mul(sign, splat(rate)), splat(0));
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

/* Below, inputs step by `errors` and outputs by `pulls`, which differ only if rows have gains. */

/* The outputs stay in registers throughout, so they must be distinct rows. */
FS_INLINE void block_step(float *const *inputs, float *const *gradients, int in_place, int m,
                          float *const *outputs, const float *errors, const float *pulls,
                          ptrdiff_t at, int n) {
    vec y[FS_OUTPUTS];
    EACH(j, FS_OUTPUTS) y[j] = load(outputs[j] + at, n);
    EACH(i, m) {
        vec x = load(inputs[i] + at, n);
        vec moved = in_place ? x : load(gradients[i] + at, n);
        EACH(j, FS_OUTPUTS) {
            moved = mul_add(splat(errors[i * FS_SIGNS + j]), y[j], moved);
            y[j] = mul_add(splat(pulls[i * FS_SIGNS + j]), x, y[j]);
        }
        store(gradients[i] + at, moved, n);
    }
    EACH(j, FS_OUTPUTS) store(outputs[j] + at, y[j], n);
}

/* A group's inputs are from far apart, and gain nothing by seeing each other's steps. */
FS_INLINE void group_step(float *const *inputs, float *const *gradients, float *const *outputs,
                          float *const *own, const float *errors, const float *own_pulls,
                          const float *gains, ptrdiff_t at, int n) {
    vec y[FS_OUTPUTS], dy[FS_OUTPUTS];
    EACH(j, FS_OUTPUTS) if (j) y[j] = load(outputs[j] + at, n), dy[j] = splat(0);
    EACH(i, FS_GROUP) {
        vec x = load(inputs[i] + at, n), moved = load(gradients[i] + at, n);
        dy[0] = y[0] = load(own[i] + at, n);
        EACH(j, FS_OUTPUTS) {
            vec error = splat(errors[i * FS_SIGNS + j]);
            moved = mul_add(error, y[j], moved);
            dy[j] = mul_add(gains && !j ? splat(own_pulls[i]) : error, x, dy[j]);
        }
        store(gradients[i] + at, moved, n);
        store(own[i] + at, dy[0], n);
    }
    /* Loaded again, so that a row listed twice takes both steps. */
    EACH(j, FS_OUTPUTS) if (j) {
        vec old = load(outputs[j] + at, n);
        store(outputs[j] + at, gains ? mul_add(dy[j], splat(gains[j]), old) : add(old, dy[j]), n);
    }
}

/* For one input. Each output is stored before the next is loaded, so a row may be listed twice. */
FS_INLINE void single_step(const float *input, float *gradient, float *const *outputs,
                           const float *errors, const float *pulls, int frozen, ptrdiff_t at,
                           int n) {
    vec x = load(input + at, n), moved = load(gradient + at, n);
    EACH(j, FS_OUTPUTS) {
        vec y = load(outputs[j] + at, n);
        moved = mul_add(splat(errors[j]), y, moved);
        if (!frozen) store(outputs[j] + at, mul_add(splat(pulls[j]), x, y), n);
    }
    store(gradient + at, moved, n);
}

FS_INLINE void take_single_steps(const float *errors, const float *pulls, const fs_block *block,
                                 int i, int frozen, ptrdiff_t dim) {
    float *input = block->inputs[i], *gradient = block->gradients[i], *y[FS_OUTPUTS];
    EACH(j, FS_OUTPUTS) y[j] = block->outputs[j];
    errors += i * FS_SIGNS, pulls += i * FS_SIGNS;
    ALONG(dim, single_step(input, gradient, y, errors, pulls, frozen, at, n));
}

FS_INLINE int repeats_an_output(const fs_block *block) {
    int found = 0;
    EACH(j, FS_OUTPUTS) EACH(k, j) found |= block->outputs[j] == block->outputs[k];
    return found;
}

FS_INLINE void take_steps(const float *errors, const float *pulls, const fs_block *block,
                          int may_be_in_place, int m, ptrdiff_t dim) {
    if (m == 1 || repeats_an_output(block)) {
        for (int i = 0; i < m; i++) take_single_steps(errors, pulls, block, i, 0, dim);
        return;
    }
    /* Local copies of the pointers, which the compiler knows that no store can change. */
    float *x[FS_INPUTS], *y[FS_OUTPUTS], *const *gradients = block->gradients;
    EACH(i, m) x[i] = block->inputs[i];
    EACH(j, FS_OUTPUTS) y[j] = block->outputs[j];
    if (may_be_in_place && gradients == block->inputs)
        ALONG(dim, block_step(x, x, 1, m, y, errors, pulls, at, n));
    else
        ALONG(dim, block_step(x, gradients, 0, m, y, errors, pulls, at, n));
}

FS_INLINE void take_steps_with_gains(float *errors, const fs_block *block, int m, ptrdiff_t dim) {
    float pulls[FS_INPUTS * FS_SIGNS];
    for (int i = 0; i < m; i++) EACH(j, FS_OUTPUTS) {
        pulls[i * FS_SIGNS + j] = errors[i * FS_SIGNS + j] * block->output_gains[j];
        errors[i * FS_SIGNS + j] *= block->input_gains[i];
    }
    take_steps(errors, pulls, block, 0, m, dim);
}

FS_INLINE void update_blocks(float errors[][FS_INPUTS * FS_SIGNS], const fs_block *blocks,
                             int count, int m, ptrdiff_t dim, float rate, fs_loss *loss) {
    for (int b = 0; b < count; b++) find_errors(errors[b], blocks + b, m, 0, dim, rate, loss);
    if (rate == 0) return;
    for (int b = 0; b < count; b++)
        if (blocks[b].input_gains)
            take_steps_with_gains(errors[b], blocks + b, m, dim);
        else
            take_steps(errors[b], errors[b], blocks + b, 1, m, dim);
}

static void update(const fs_block *blocks, int count, int inputs, ptrdiff_t dim, float rate,
                   fs_loss *loss) {
    FS_ALIGNED float errors[FS_BLOCKS][FS_INPUTS * FS_SIGNS];
    WITH_CONSTANT(inputs, update_blocks(errors, blocks, count, m, dim, rate, loss));
}

static void update_group(const fs_group *group, ptrdiff_t dim, float rate, fs_loss *loss) {
    FS_ALIGNED float errors[(FS_GROUP + 1) * FS_SIGNS];
    find_errors(errors, &group->block, FS_GROUP, 1, dim, rate, loss);
    if (rate == 0) return;
    float *x[FS_GROUP], *y[FS_OUTPUTS], *const *gradients = group->block.gradients;
    EACH(i, FS_GROUP) x[i] = group->block.inputs[i];
    EACH(j, FS_OUTPUTS) y[j] = group->block.outputs[j];
    if (group->own_gains) {
        float pulls[FS_GROUP], gains[FS_OUTPUTS];
        EACH(i, FS_GROUP) pulls[i] = errors[i * FS_SIGNS] * group->own_gains[i];
        EACH(j, FS_OUTPUTS) gains[j] = group->block.output_gains[j];
        ALONG(dim, group_step(x, gradients, y, group->own, errors, pulls, gains, at, n));
    } else
        ALONG(dim, group_step(x, gradients, y, group->own, errors, NULL, NULL, at, n));
}

static void update_frozen(const fs_block *blocks, int count, ptrdiff_t dim, float rate,
                          fs_loss *loss) {
    FS_ALIGNED float errors[FS_BLOCKS][FS_MAX_LANES];
    for (int i = 0; i < count; i++) find_errors(errors[i], blocks + i, 1, 0, dim, rate, loss);
    for (int i = 0; i < count; i++) take_single_steps(errors[i], errors[i], blocks + i, 0, 1, dim);
}

FS_INLINE void backward_step(const float *input, float *gradient, float *const *rows,
                             const vec *errors, int m, int frozen, ptrdiff_t at, int n) {
    vec x = load(input + at, n), moved = splat(0);
    EACH(i, m) {
        vec y = load(rows[i] + at, n);
        moved = mul_add(errors[i], y, moved);
        if (!frozen) store(rows[i] + at, mul_add(errors[i], x, y), n);
    }
    store(gradient + at, add(load(gradient + at, n), moved), n);
}

FS_INLINE void backward_rows(const float *input, float *gradient, float *matrix,
                             const float *errors, const int *chosen, int m, ptrdiff_t dim,
                             int frozen) {
    float *rows[FS_INPUTS];
    vec steps[FS_INPUTS];
    EACH(i, m) rows[i] = matrix + chosen[i] * dim, steps[i] = splat(errors[chosen[i]]);
    ALONG(dim, backward_step(input, gradient, rows, steps, m, frozen, at, n));
}

static void softmax_backward(const float *input, float *gradient, float *matrix,
                             const float *errors, ptrdiff_t count, ptrdiff_t dim, int frozen) {
    enum { ROWS = 1024 };
    int chosen[ROWS];
    for (; count > 0; count -= ROWS, matrix += ROWS * dim, errors += ROWS) {
        int size = 0;
        for (int i = 0; i < (count < ROWS ? count : ROWS); i++) chosen[size] = i, size += errors[i] != 0;
        for (int at = 0; at < size; at += FS_INPUTS)
            WITH_CONSTANT(size - at < FS_INPUTS ? size - at : FS_INPUTS,
                          backward_rows(input, gradient, matrix, errors, chosen + at, m, dim, frozen));
    }
}
