/* Runs the same work through the NEON kernels and the portable ones, and compares the results.
 * It needs no Python, so that it can be cross-compiled: see test_neon.py. */
#include <stdio.h>

#include "kernels.h"

enum { ROWS = 80, WIDEST = 64, SIZE = ROWS * WIDEST, JOBS = 18 };

static double run(const fs_kernels *k, int job, int dim, float *m) {
    float *rows[ROWS], gains[ROWS], *out = m + SIZE;
    int32_t ids[] = {3, 1, 7, 3, 9};
    unsigned bits = 1;
    for (int i = 0; i < 2 * SIZE; i++) m[i] = (float)((bits = bits * 69069 + 1) >> 16) / 65536 - 0.5f;
    for (int i = 0; i < ROWS; i++) rows[i] = m + i * dim, gains[i] = 1.0f / (i + 1);
    uint16_t halves[SIZE]; /* below 2 in magnitude, some subnormal */
    for (int i = 0; i < SIZE; i++) halves[i] = (bits = bits * 69069 + 1) >> 16 & 0xBFFF;
    fs_group group = {{rows, rows, {rows[20], rows[21], rows[22], rows[23], rows[24], rows[25]},
                       {1, -1, -1, -1, 0, -1}},
                      {rows[30], rows[31], rows[32], rows[33], rows[34]}};
    for (int i = 0; i < FS_GROUP; i++) memcpy(group.signs[i], group.block.signs, sizeof group.signs[i]);
    fs_cell cells[] = {{0, 1, 0.5f}, {2, 1, 3}, {0, 3, -1}};
    fs_scalars scalars[8];
    for (int i = 0; i < 8; i++) scalars[i] = (fs_scalars){0.1f, 1, 1, 1};
    fs_glove_plan plan = {dim, WIDEST, 0.1f, 2.3f, 0.75f};
    fs_loss loss;
    fs_loss_reset(&loss);
    switch (job) {
    case 0: k->update(&group.block, 1, 1 + dim % FS_INPUTS, dim, 0.1f, &loss); break;
    case 1: k->update_group(&group, dim, 0.1f, &loss); break;
    case 2: k->update_frozen(&group.block, 1, dim, 0.1f, &loss); break;
    case 3: k->softmax_backward(rows[70], out, m, gains, 13, dim, 0); break;
    case 4: k->pool(out, rows, 13, 0.5f, dim), k->scatter_add(out, rows, gains, 13, 0.5f, dim); break;
    case 5: k->merge(rows[0], rows[1], rows[2], 0.7f, dim); break;
    case 6: k->dots_and_norms(out, out + ROWS, m, 13, rows[70], dim); break;
    case 7: k->closeness(out, m, 13, rows[70], dim); break;
    case 8: k->multiply(out, m, 13, m, dim); break;
    case 9: k->combine(out, 0.5f, m, WIDEST, ids, gains, 5); break;
    case 10: k->dots_and_norms_half(out, out + ROWS, halves, 13, rows[70], dim); break;
    case 11: k->closeness_half(out, halves, 13, rows[70], dim); break;
    case 12: k->widen(out, m, halves, 13, dim); break;
    case 13: k->convolve(rows + 40, gains, rows, 7, rows + 10, dim); break;
    case 14: k->add_correlation(rows + 40, gains, 7, rows, gains, rows + 10, dim); break;
    case 15:
    case 16:
        group.own_gains = group.block.input_gains = gains, group.block.bias = -1.5f;
        memcpy(group.block.output_gains, gains + 1, sizeof group.block.output_gains);
        if (job == 15) k->update(&group.block, 1, 1 + dim % FS_INPUTS, dim, 0.1f, &loss);
        else k->update_group(&group, dim, 0.1f, &loss);
        break;
    default:
        plan.dim = WIDEST;
        return k->fit_cells(cells, 3, (fs_factors){m, scalars}, (fs_factors){out, scalars + 4}, &plan);
    }
    return fs_loss_total(&loss);
}

int main(void) {
    static FS_ALIGNED float ours[2 * SIZE], plain[2 * SIZE];
    for (int job = 0; job < JOBS; job++)
        for (int dim = 1; dim <= WIDEST; dim++) {
            int same = fabs(run(&fs_neon, job, dim, ours) - run(&fs_portable, job, dim, plain)) < 1e-3;
            for (int i = 0; i < 2 * SIZE; i++) same &= fabsf(ours[i] - plain[i]) < 1e-4f;
            if (!same) return printf("job %d differs at %d dimensions\n", job, dim);
        }
    return printf("%s agrees\n", fs_supported(0)->name) < 0;
}
