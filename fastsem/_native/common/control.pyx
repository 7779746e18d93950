"""What a native job shares with the thread that waits for it."""


cdef extern from "compiler.h":
    bint FS_OPENMP


def has_openmp():
    return FS_OPENMP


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
