from libc.stdint cimport int32_t, int64_t

from fastsem._native.common.control cimport Control
from fastsem._native.sgd.builder cimport WorkerBuilder
from fastsem._native.sgd.span cimport Order, Text
from fastsem._native.sgd.worker cimport Tags, Worker


cdef struct Stretch:
    const Text* text
    Order order
    int64_t start, stop
    double first_rate, last_rate


cdef class Engine:
    cdef WorkerBuilder builder
    cdef Worker** workers
    cdef readonly int threads
    cdef int merge_uses
    cdef float most_crowding
    cdef int64_t batch_size, claim_size, span_size, crowded_span, shard, most_tags, documents
    cdef object shuffled_block
    cdef const int64_t[::1] tag_starts
    cdef const int32_t[::1] tag_rows

    cdef int allow_tags(self, int64_t most) except -1
    cdef void train_claims(self, Stretch stretch, int64_t* trained, Control control,
                           int thread) noexcept nogil
    cdef void train_in_step(self, Stretch stretch, int64_t* trained,
                            Control control) noexcept nogil
    cdef void train_shard(self, Stretch stretch, int64_t shard, int64_t claim, int64_t* trained,
                          Control control, int thread) noexcept nogil
    cdef void draw_afresh(self, int thread, Stretch stretch) noexcept nogil
    cdef int64_t train_claim(self, Worker* worker, Stretch stretch, int64_t start, int64_t limit,
                             Control control) noexcept nogil
    cdef int64_t walk(self, Worker* worker, const Text* text, int64_t start, int64_t stop,
                      Control control) noexcept nogil
    cdef void score_one(self, const Text* text, double* out, Control control,
                        int64_t sentence) noexcept nogil
    cdef void infer_one(self, Text text, Tags tags, const double* rates, Py_ssize_t epochs,
                        Control control, int64_t sentence) noexcept nogil
