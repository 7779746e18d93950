from libc.stdint cimport int32_t, uint16_t, uint32_t


cdef extern from "kernels.h" nogil:
    enum:
        FS_INPUTS
        FS_OUTPUTS
        FS_BLOCKS
        FS_GROUP
        FS_RUN
        FS_PANEL
        FS_CENTROIDS
        FS_MAX_LANES

    ctypedef struct fs_block:
        float** inputs
        float** gradients
        float* outputs[6]
        float signs[8]
        const float* input_gains
        float output_gains[6]
        float bias

    ctypedef struct fs_group:
        fs_block block
        float* own[5]
        float signs[6][8]
        const float* own_gains

    ctypedef struct fs_loss:
        double total

    ctypedef struct fs_cell:
        uint16_t word
        uint16_t context
        float log_count

    ctypedef struct fs_scalars:
        pass

    ctypedef struct fs_factors:
        float* vectors
        fs_scalars* scalars

    ctypedef struct fs_glove_plan:
        Py_ssize_t dim
        Py_ssize_t stride
        float rate
        float log_x_max
        float power

    ctypedef struct fs_kernels:
        const char* name
        void (*update)(const fs_block* blocks, int count, int inputs, Py_ssize_t dim, float rate,
                       fs_loss* loss) noexcept nogil
        void (*update_group)(const fs_group* group, Py_ssize_t dim, float rate,
                             fs_loss* loss) noexcept nogil
        void (*update_frozen)(const fs_block* blocks, int count, Py_ssize_t dim, float rate,
                              fs_loss* loss) noexcept nogil
        void (*softmax_backward)(const float* input, float* gradient, float* matrix,
                                 const float* errors, Py_ssize_t count, Py_ssize_t dim,
                                 bint frozen) noexcept nogil
        void (*pool)(float* sum, float** rows, Py_ssize_t count, float scale,
                     Py_ssize_t dim) noexcept nogil
        void (*scatter_add)(float* gradient, float** rows, const float* gains, Py_ssize_t count,
                            float scale, Py_ssize_t dim) noexcept nogil
        void (*convolve)(float** sums, const float* scales, float** taps, Py_ssize_t count,
                         float** rows, Py_ssize_t dim) noexcept nogil
        void (*add_correlation)(float** sums, const float* gains, Py_ssize_t count, float** taps,
                                const float* scales, float** rows, Py_ssize_t dim) noexcept nogil
        void (*merge)(float* shared, float* copy, float* base, float share,
                      Py_ssize_t dim) noexcept nogil
        void (*dots_and_norms)(float* dots, float* squares, const float* matrix, Py_ssize_t count,
                               const float* query, Py_ssize_t dim) noexcept nogil
        void (*closeness)(float* out, const float* matrix, Py_ssize_t count, const float* query,
                          Py_ssize_t dim) noexcept nogil
        void (*multiply)(float* out, const float* matrix, Py_ssize_t count, const float* panel,
                         Py_ssize_t dim) noexcept nogil
        void (*combine)(float* out, float keep, const float* matrix, Py_ssize_t stride,
                        const int32_t* rows, const float* weights,
                        Py_ssize_t count) noexcept nogil
        double (*fit_cells)(const fs_cell* cells, Py_ssize_t count, fs_factors words,
                            fs_factors contexts, const fs_glove_plan* plan) noexcept nogil
        void (*dots_and_norms_half)(float* dots, float* squares, const uint16_t* matrix,
                                    Py_ssize_t count, const float* query,
                                    Py_ssize_t dim) noexcept nogil
        void (*closeness_half)(float* out, const uint16_t* matrix, Py_ssize_t count,
                               const float* query, Py_ssize_t dim) noexcept nogil
        void (*widen)(float* out, float* squares, const uint16_t* matrix, Py_ssize_t count,
                      Py_ssize_t dim) noexcept nogil
        float (*softmax)(float* scores, Py_ssize_t count) noexcept nogil
        void (*logistic_errors)(float* scores, Py_ssize_t count, float rate,
                                fs_loss* loss) noexcept nogil
        Py_ssize_t (*hash_grams)(int32_t* out, const uint32_t* chars, Py_ssize_t count, int width,
                                 int min_n, int max_n, uint32_t buckets) noexcept nogil
        void (*assign_points)(float* nearest, float* distances, const float* points,
                              Py_ssize_t count, const float* centroids,
                              Py_ssize_t dim) noexcept nogil

    void FS_PREFETCH(const float* address)
    void FS_PREFETCH_READ(const void* address)
    void fs_prefetch(const float* row, Py_ssize_t dim, bint writing)


cdef const fs_kernels* active_kernels() noexcept nogil
cdef double take_loss(fs_loss* loss) noexcept nogil
cdef void reset_loss(fs_loss* loss) noexcept nogil
