"""Everything that one training thread knows."""

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from fastsem._native.common.kernels cimport (
    FS_BLOCKS,
    FS_GROUP,
    FS_OUTPUTS,
    fs_block,
    fs_group,
    fs_kernels,
    fs_loss,
)
from fastsem._native.sgd.noise cimport Noise
from fastsem._native.sgd.overlay cimport Overlay
from fastsem._native.sgd.replica cimport Replica, choose_due, count_due, merge
from fastsem._native.sgd.span cimport Span
from fastsem._native.sgd.staleness cimport Lengths, highest_gain, steps_within


cdef enum:
    WORDS, GRAMS, TARGETS, NODES, POSITIONS, TAGS  # a worker's matrices
    REPLICAS = 5
    OVERLAYS = 6
    AT_ONCE = 25  # the most positions under way, FS_GROUP * FS_RUN; and no fewer than FS_INPUTS
    CHUNK = 8  # rows that a pool takes at once; its arrays and the span's have that much to spare


cdef enum Composition:
    NONE         # the context words play no part
    EACH         # each predicts by itself: skip-gram
    MEAN         # together with any tags: CBOW and Doc2Vec's DM
    SUM
    CONCATENATE


cdef struct Locks:
    const float* values  # scale the steps of rows, and repeat along them; NULL if they are all 1
    Py_ssize_t count


cdef struct Plan:
    const fs_kernels* kernels
    Py_ssize_t dim, output_dim
    Py_ssize_t window
    bint shrink_windows
    float input_reach, output_reach, block_reach  # of a training.engines.Pace
    float position_rate  # of position weights, as a share of the rate; 0 without them
    float gain_reach, run_reach, bias
    Composition composition
    bint has_rates  # every row has a rate of its own
    bint averages_parts  # a word is the mean of its parts, not their sum
    bint frozen   # only tags learn
    bint softmax  # over all targets, instead of negatives
    Py_ssize_t word_count, target_count  # of what predicts, and of what is predicted
    int32_t padding  # the word that stands in beyond a sentence's ends, in a concatenation
    Locks word_locks, gram_locks, tag_locks
    const int64_t* gram_starts  # by word; NULL without subwords
    const int32_t* gram_rows
    const float* mean_rates     # by word, of its parts
    const int64_t* path_starts  # by target; NULL without hierarchical softmax
    const int32_t* path_steps   # 2 * node + branch, from the root down


cdef struct Tags:
    float* vectors
    const int64_t* starts  # by sentence; NULL without tags
    const int32_t* rows
    Overlay* overlay       # in a repeatable run


cdef struct Pool:
    # The input rows of one position, tags first, and the factors of their steps.
    float** rows
    float* gains
    Py_ssize_t count, tags
    Py_ssize_t centre
    Py_ssize_t before  # how many of the context's words precede the centre


cdef struct Composites:
    # The distinct words of a span, each composed from its own row and its n-grams' rows.
    int32_t* numbers  # by word, from 1; 0 for a word that is not in the span
    int32_t* words
    uint32_t* uses    # of each of them, in the span
    uint32_t* crowds  # by n-gram: the uses of all of them that have it
    Py_ssize_t count, stride
    float* vectors
    float* bases      # each vector as it was composed
    Py_ssize_t* starts     # of each one's parts, in these three:
    float** rows
    int32_t* grams
    uint32_t* part_crowds
    float* gains      # of one word's parts
    float crowding    # of the last span's words, on average


cdef struct Worker:
    Plan plan
    Replica words, grams    # input vectors
    Replica targets, nodes  # output vectors: of targets, and of the Huffman tree
    Replica positions       # weights, by offset from the centre; all are copied, or none
    Tags tags
    Overlay overlays[OVERLAYS]  # of those six, in a repeatable run
    Noise noise
    float rate
    uint64_t seed
    Lengths input_lengths, output_lengths
    Lengths position_lengths  # of an input times an output, element by element

    Span span
    int64_t span_tokens  # how many the next span takes
    float** rows         # the input row of each word of the span,
    float* gains         # the factor of its steps,
    float* sizes         # with subwords, the number of rows that it stands for,
    float** target_rows  # and its output row
    Composites composites

    Pool pools[FS_GROUP]
    float* hidden[AT_ONCE]        # what they are composed into
    float* gradients[AT_ONCE]     # steps on their way to input rows; zeros in between
    float* idle_rows[FS_OUTPUTS]  # fill unused outputs; one each, or their stores would queue up
    float* spare_row
    float* zero_row
    Pool taps                     # position weights, as the kernels take them
    float* scores                 # two for each target, for the softmax
    fs_group group
    bint has_usual_signs          # in the group: every pair takes part
    fs_block blocks[FS_BLOCKS]    # waiting for `flush`
    int block_count

    fs_loss loss
    int64_t predictions
    double decisions      # the loss of an untrained model, in bits


cdef inline float lock_of(Locks locks, Py_ssize_t row) noexcept nogil:
    return locks.values[row % locks.count] if locks.values else 1


cdef inline Replica* replica_of(Worker* self, int which) noexcept nogil:
    if which == POSITIONS:
        return &self.positions
    if which < TARGETS:
        return &self.grams if which == GRAMS else &self.words
    return &self.targets if which == TARGETS else &self.nodes


cdef inline float allowance(const Worker* self, int which) noexcept nogil:
    """The uses of a row that a step may miss, in one of the matrices."""
    if which == POSITIONS:
        return steps_within(self.plan.input_reach, self.rate * self.plan.position_rate,
                            self.position_lengths)
    if which == TARGETS or which == NODES:
        return steps_within(self.plan.output_reach, self.rate, self.input_lengths)
    return steps_within(self.plan.input_reach, self.rate, self.output_lengths)


cdef inline float highest_input_gain(const Worker* self) noexcept nogil:
    return highest_gain(self.plan.gain_reach, self.rate, self.output_lengths)


cdef inline float highest_output_gain(const Worker* self, int inputs) noexcept nogil:
    return highest_gain(self.plan.gain_reach, self.rate * inputs, self.input_lengths)


cdef inline void choose_copies(Worker* self, int least_uses, int threads) noexcept nogil:
    """After twice its usual wait, a row is busy in other threads' text and not in this one's."""
    cdef int which
    for which in range(REPLICAS):
        choose_due(replica_of(self, which), least_uses, 2 * least_uses * threads)


cdef inline void count_copies(Worker* self) noexcept nogil:
    cdef int which
    for which in range(REPLICAS):
        count_due(replica_of(self, which))


cdef inline void merge_part(Worker* self, int part, int parts) noexcept nogil:
    cdef int which
    for which in range(REPLICAS):
        merge(replica_of(self, which), self.plan.kernels, allowance(self, which), part, parts)


cdef inline void merge_copies(Worker* self, int least_uses, int threads) noexcept nogil:
    choose_copies(self, least_uses, threads)
    count_copies(self)
    merge_part(self, 0, 1)
