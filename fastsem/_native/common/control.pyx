"""What a native job shares with the thread that waits for it."""


cdef extern from *:
    """
    #ifdef _OPENMP
    #include <omp.h>
    #define OPENMP_THREADS omp_get_max_threads()
    #else
    #define OPENMP_THREADS 0
    #endif
    """
    int OPENMP_THREADS


def openmp_threads():
    """How many threads OpenMP would start by itself; 0 in a build without it."""
    return OPENMP_THREADS


cdef class Control:
    def __cinit__(self):
        self.stopping.store(False)
        self.claimed.store(0)

    def stop(self):
        self.stopping.store(True)

    @property
    def position(self):
        """How many units of work the threads have taken on."""
        return self.claimed.load()
