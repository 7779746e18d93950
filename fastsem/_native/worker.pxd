"""Everything that one training thread knows."""

from libc.stdint cimport int32_t, int64_t, uint64_t

from fastsem._native.kernels cimport fs_block, fs_group, fs_kernels, fs_loss
from fastsem._native.noise cimport Noise
from fastsem._native.replica cimport Replica
from fastsem._native.span cimport Span


cdef struct Plan:
    const fs_kernels* kernels
    Py_ssize_t dim
    Py_ssize_t window
    bint shrink_windows
    bint pooled  # the context predicts as one input (CBOW), not word by word (skip-gram)
    bint average
    const float* locks  # scale the steps of input rows; NULL if they are all 1
    Py_ssize_t lock_count
    const int64_t* path_starts  # by word; NULL without hierarchical softmax
    const int32_t* path_steps   # 2 * node + branch, from the root down


cdef struct Worker:
    Plan plan
    Replica words, targets, nodes  # input vectors; output vectors of words; those of the tree
    Noise noise
    float rate
    uint64_t seed

    Span span
    float** rows         # the input row of each word of the span,
    float* gains         # its lock,
    float** target_rows  # and its output row

    float* hidden[5]      # FS_GROUP pooled inputs
    float* gradients[10]  # FS_INPUTS steps on their way to input rows; zeros in between
    float* idle_row       # fills unused outputs
    fs_group group
    fs_block blocks[8]    # FS_BLOCKS, waiting for `flush`
    int block_count

    fs_loss loss
    int64_t predictions, decisions
