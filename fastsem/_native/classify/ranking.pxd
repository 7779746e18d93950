"""From a document's vector to its likeliest labels, with the very numbers of Facebook's fastText.

It adds 1e-5 to each probability, and in a tree to each branch's. It reads sigmoids from a table, so
labels often tie, and which of them wins is up to the standard library's heap.
"""

from libc.math cimport INFINITY, expf
from libc.stdint cimport int32_t
from libcpp.algorithm cimport pop_heap, push_heap, sort_heap

from fastsem._native.common.kernels cimport fs_kernels


cdef enum:
    HIERARCHICAL = 1  # as in formats/facebook.py; the other two losses use sigmoids
    SOFTMAX = 3
    SIGMOIDS = 512    # steps of the table, from -8 to 8


cdef struct Choice:
    float probability
    int32_t label  # or ~node, for an inner node of the tree


cdef struct Head:
    int loss
    Py_ssize_t labels, dim
    const float* columns     # the output vectors, transposed, to score all labels at once;
    const float* outputs     # or as rows, for a large tree. Neither, if the inputs are scores
    const int32_t* children  # two for each inner node: first the branch of a positive score
    const float* sigmoids


cdef struct Best:
    Choice* choices
    Py_ssize_t count, k
    float floor  # the least probability that may yet be kept
    bint sorts   # or else all labels are wanted, in any order


cdef inline bint is_better(const Choice& a, const Choice& b) noexcept nogil:
    return a.probability > b.probability


cdef inline void offer(Best* self, float probability, int32_t label) noexcept nogil:
    if self.k == 1:  # of equals the later wins, as it would in the heap
        self.choices[0], self.count, self.floor = Choice(probability, label), 1, probability
        return
    self.choices[self.count] = Choice(probability, label)
    self.count += 1
    if self.sorts:
        push_heap(self.choices, self.choices + self.count, is_better)
        if self.count > self.k:
            pop_heap(self.choices, self.choices + self.count, is_better)
            self.count -= 1
        if self.count == self.k:
            self.floor = self.choices[0].probability


cdef inline float smoothed(float probability) noexcept nogil:
    return probability + <float>1e-5


cdef inline void rank_tree(const Head* self, const fs_kernels* kernels, const float* hidden,
                           Choice* stack, Best* best) noexcept nogil:
    """Depth first. The likelier branch goes first, so that most of the others are cut.
    Without `outputs`, `hidden` has the nodes' scores."""
    cdef Py_ssize_t depth = 1, node
    cdef Choice top
    cdef float score, chance, _
    stack[0] = Choice(1, ~(self.labels - 2) if self.labels > 1 else 0)
    while depth:
        depth -= 1
        top, node = stack[depth], ~stack[depth].label
        if not top.probability >= best.floor:
            continue
        if top.label >= 0:
            offer(best, top.probability, top.label)
            continue
        if self.outputs:
            kernels.dots_and_norms(&score, &_, self.outputs + node * self.dim, 1, hidden, self.dim)
        else:
            score = hidden[node]
        chance = 1 / (1 + expf(-score))
        stack[depth + (score > 0)] = Choice(top.probability * smoothed(chance),
                                            self.children[2 * node])
        stack[depth + (not score > 0)] = Choice(top.probability * smoothed(1 - chance),
                                                self.children[2 * node + 1])
        depth += 2


cdef inline float sigmoid(const Head* self, float score) noexcept nogil:
    if -8 <= score <= 8:
        return self.sigmoids[<int>((score + 8) * (SIGMOIDS // 16))]
    return score > 0


cdef inline void rank_flat(const Head* self, const fs_kernels* kernels, float* scores,
                           Best* best) noexcept nogil:
    cdef float least = -INFINITY, probability
    cdef int32_t label
    if self.loss == SOFTMAX:
        if kernels.softmax(scores, self.labels) < INFINITY:
            for label in range(self.labels):
                if smoothed(scores[label]) >= best.floor:
                    offer(best, smoothed(scores[label]), label)
        return
    for label in range(self.labels):
        if scores[label] > least:
            probability = smoothed(sigmoid(self, scores[label]))
            if probability >= best.floor:
                offer(best, probability, label)
            else:
                least = scores[label]  # the floor never falls


cdef inline void finish(Best* self) noexcept nogil:
    if self.sorts:
        sort_heap(self.choices, self.choices + self.count, is_better)
