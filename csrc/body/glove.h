/* GloVe: AdaGrad on cells of a co-occurrence matrix, a vector of cells at a time. */

/* Lane k of the result is the sum of the lanes of v[k]. */
FS_INLINE vec add_each(const vec v[LANES]) {
    vec quads[LANES / 4];
    EACH(k, LANES / 4) quads[k] = fold_four(v + 4 * k);
    return add_quads(quads);
}

/* One side of LANES cells, a lane each. */
typedef struct {
    float *rows[LANES];
    fs_scalars *scalars[LANES];
    FS_ALIGNED float bias[LANES], bias_history[LANES], history[LANES], lock[LANES];
    vec squares[LANES];
} cell_side;

FS_INLINE void gather_side(cell_side *side, int k, fs_factors factors, int row, ptrdiff_t stride) {
    const fs_scalars *scalars = side->scalars[k] = factors.scalars + row;
    side->rows[k] = factors.vectors + row * stride;
    side->bias[k] = scalars->bias, side->bias_history[k] = scalars->bias_history;
    side->history[k] = scalars->history, side->lock[k] = scalars->lock;
}

/* Turns the side's lanes into changes: `lock` into the factor of the other side's vector. */
FS_INLINE void find_changes(cell_side *side, const cell_side *other, vec error,
                            const fs_glove_plan *plan) {
    vec step = mul(error, splat(plan->rate)), square = mul(error, error);
    vec growth = mul(mul(step, step), mul(add_each(other->squares), splat(1.0f / plan->dim)));
    step = divide(step, root(add(load(side->history, LANES), growth)));
    store(side->lock, mul(step, load(side->lock, LANES)), LANES);
    store(side->history, growth, LANES);
    store(side->bias, divide(error, root(add(load(side->bias_history, LANES), square))), LANES);
    store(side->bias_history, square, LANES);
}

FS_INLINE void scatter_side(const cell_side *side, int k) {
    fs_scalars *scalars = side->scalars[k];
    scalars->bias += side->bias[k], scalars->bias_history += side->bias_history[k];
    scalars->history += side->history[k];
}

/* `vectors` is a constant where rows are short enough to unroll, and 0 otherwise. */
FS_INLINE double fit_all(const fs_cell *cells, ptrdiff_t count, fs_factors words,
                         fs_factors contexts, const fs_glove_plan *plan, int vectors) {
    const ptrdiff_t stride = plan->stride, end = vectors ? vectors * LANES : stride;
    cell_side w, c;
    vec dots[LANES], cost = splat(0);
    FS_ALIGNED float logs[LANES], present[LANES];
    double total = 0;
    for (ptrdiff_t first = 0; first < count; first += LANES) {
        for (int k = 0; k < LANES; k++) {
            fs_cell cell = cells[first + k < count ? first + k : first];
            logs[k] = cell.log_count, present[k] = first + k < count;
            gather_side(&w, k, words, cell.word, stride);
            gather_side(&c, k, contexts, cell.context, stride);
            vec dot = splat(0), w_square = splat(0), c_square = splat(0);
            FS_UNROLL for (ptrdiff_t at = 0; at < end; at += LANES) {
                vec x = load(w.rows[k] + at, LANES), y = load(c.rows[k] + at, LANES);
                dot = mul_add(x, y, dot);
                w_square = mul_add(x, x, w_square), c_square = mul_add(y, y, c_square);
            }
            dots[k] = dot, w.squares[k] = w_square, c.squares[k] = c_square;
        }

        vec target = load(logs, LANES), biases = add(load(w.bias, LANES), load(c.bias, LANES));
        vec shortfall = maximum(sub(splat(plan->log_x_max), target), splat(0));
        vec weight = mul(exp_negated(mul(shortfall, splat(plan->power))), load(present, LANES));
        vec residual = sub(target, add(add_each(dots), biases)), error = mul(weight, residual);
        cost = mul_add(error, residual, cost);
        find_changes(&w, &c, error, plan);
        find_changes(&c, &w, error, plan);

        for (int k = 0; k < LANES; k++) {
            float *word = w.rows[k], *context = c.rows[k];
            vec w_step = splat(w.lock[k]), c_step = splat(c.lock[k]);
            FS_UNROLL for (ptrdiff_t at = 0; at < end; at += LANES) {
                vec x = load(word + at, LANES), y = load(context + at, LANES);
                store(word + at, mul_add(w_step, y, x), LANES);
                store(context + at, mul_add(c_step, x, y), LANES);
            }
            scatter_side(&w, k);
            scatter_side(&c, k);
        }
        if (first % 1024 == 0 || first + LANES >= count) {
            add_lanes(logs, cost, cost);
            total += logs[0], cost = splat(0);
        }
    }
    return total / 2;
}

static double fit_cells(const fs_cell *cells, ptrdiff_t count, fs_factors words,
                        fs_factors contexts, const fs_glove_plan *plan) {
    WITH_CONSTANT(plan->stride / LANES, return fit_all(cells, count, words, contexts, plan, m));
    return fit_all(cells, count, words, contexts, plan, 0);
}
