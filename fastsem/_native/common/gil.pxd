cdef extern from *:
    bint FREE_THREADED "CYTHON_COMPILING_IN_CPYTHON_FREETHREADING"


cdef inline bint is_steady_list(thing) noexcept:
    """Whether its items may be borrowed. Without the GIL, another thread could free them."""
    return type(thing) is list and not FREE_THREADED
