"""Parallel loops. `parallel_for(loop, body, a, b)` calls `body(a, b, i)` for each i of the loop.

The body is a `noexcept nogil` function, or a method named by its class with `self` as `a`. A loop
skips its remaining items once its `control`, which may be None, is stopped. Loops do not nest.
"""

from libcpp.atomic cimport atomic

from fastsem._native.common.control cimport Control


cdef extern from "parallel.h" namespace "fs" nogil:
    cdef struct Loop:
        Py_ssize_t count
        int threads
        Py_ssize_t chunk
        const atomic[bint]* stopping
        bint burst

    const int thread_number  # within a body: from 0 to threads - 1

    # Cython has no variadic templates.
    void parallel_for[Body, A](Loop, Body, A)
    void parallel_for[Body, A, B](Loop, Body, A, B)
    void parallel_for[Body, A, B, C](Loop, Body, A, B, C)
    void parallel_for[Body, A, B, C, D](Loop, Body, A, B, C, D)
    void parallel_for[Body, A, B, C, D, E](Loop, Body, A, B, C, D, E)
    void parallel_for[Body, A, B, C, D, E, F](Loop, Body, A, B, C, D, E, F)
    void parallel_for[Body, A, B, C, D, E, F, G](Loop, Body, A, B, C, D, E, F, G)
    void parallel_for[Body, A, B, C, D, E, F, G, H](Loop, Body, A, B, C, D, E, F, G, H)
    void parallel_for[Body, A, B, C, D, E, F, G, H, I](Loop, Body, A, B, C, D, E, F, G, H, I)
    void parallel_for[Body, A, B, C, D, E, F, G, H, I, J](Loop, Body, A, B, C, D, E, F, G, H, I, J)


cdef inline Loop on_demand(Py_ssize_t count, int threads, Py_ssize_t chunk,
                           Control control) noexcept nogil:
    """A thread that is free takes the next `chunk` items."""
    cdef Loop loop = Loop(count, threads, chunk, NULL, False)
    if control is not None:
        loop.stopping = &control.stopping
    return loop


cdef inline Loop evenly(Py_ssize_t count, int threads, Control control) noexcept nogil:
    """Each thread takes one run of items, the same from one loop to the next."""
    return on_demand(count, threads, 0, control)


cdef inline Loop each_thread(int threads) noexcept nogil:
    """An item for each thread. None may wait for another, as the system may grant fewer threads."""
    return evenly(threads, threads, None)


cdef inline Loop in_a_burst(Py_ssize_t count, int threads) noexcept nogil:
    """For items of 50 microseconds or more, after which other threads need the cores.

    Waiting threads spin, which can take a quarter of the time of reading a corpus. These end.
    """
    return Loop(count, min(threads, count // 2), 1, NULL, True)
