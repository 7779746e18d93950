"""Repeatable merges. In turn t, thread i has part (i + t) mod threads of the rows to itself."""

from cython.parallel cimport prange
from libc.stdint cimport int32_t, uint32_t

from fastsem._native.overlay cimport Overlay, add_steps, to_step
from fastsem._native.replica cimport refresh
from fastsem._native.worker cimport REPLICAS, Worker, choose_copies, merge_part, replica_of

cdef enum:
    TAGS = 4  # the last of a worker's overlays


cdef inline void merge_in_turns(Worker** workers, int threads, uint32_t least_uses) noexcept nogil:
    cdef int turn, thread, which
    for turn in range(threads):
        for thread in prange(threads, num_threads=threads, schedule="static"):
            if not turn:
                choose_copies(workers[thread], least_uses)
            merge_part(workers[thread], threads, (thread + turn) % threads, threads)
    if threads > 2:  # or else those that merged first would be two claims behind
        for thread in prange(threads, num_threads=threads, schedule="static"):
            for which in range(REPLICAS):
                refresh(replica_of(workers[thread], which))


cdef inline void end_round(Worker** workers, int threads) noexcept nogil:
    cdef int turn, thread, which
    for thread in prange(threads, num_threads=threads, schedule="static"):
        find_steps(workers, threads, thread)
    for turn in range(threads):
        for thread in prange(threads, num_threads=threads, schedule="static"):
            for which in range(TAGS + 1):
                add_steps(&workers[thread].overlays[which], (thread + turn) % threads, threads)
    for thread in range(threads):
        for which in range(TAGS + 1):
            workers[thread].overlays[which].count = 0


cdef inline void find_steps(Worker** workers, int threads, int thread) noexcept nogil:
    """Rounds are so short that rare words' steps can be added up. A tag may be used any number of
    times in one, so threads that share it take their mean."""
    cdef Overlay* overlay
    cdef int which, other, users
    cdef int32_t place
    for which in range(TAGS + 1):
        overlay = &workers[thread].overlays[which]
        for place in range(1, overlay.count + 1):
            users = 0
            for other in range(threads if which == TAGS else 0):
                users += workers[other].overlays[TAGS].places[overlay.rows[place]] != 0
            to_step(overlay, place, <float>1 / max(users, 1))
