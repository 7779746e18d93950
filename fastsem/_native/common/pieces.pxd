cdef extern from "pieces.h" nogil:
    void for_each_piece "fs_for_each_piece"(
        void (*work)(void*, size_t) noexcept nogil, void* shared, size_t pieces, size_t threads
    ) except +
