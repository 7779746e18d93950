"""Repeatable merges. In turn t, thread i has part (i + t) mod threads of the rows to itself."""

from fastsem._native.common.parallel cimport each_thread, parallel_for
from fastsem._native.sgd.overlay cimport add_steps, count_uses, to_steps
from fastsem._native.sgd.replica cimport refresh
from fastsem._native.sgd.worker cimport (
    OVERLAYS,
    REPLICAS,
    Worker,
    allowance,
    choose_copies,
    count_copies,
    merge_part,
    replica_of,
)


cdef inline void merge_turn(Worker** workers, int threads, int turn, int thread) noexcept nogil:
    merge_part(workers[thread], (thread + turn) % threads, threads)


cdef inline void merge_in_turns(Worker** workers, int threads) noexcept nogil:
    """The copies that the workers have chosen. Each must `refresh_copies` before it goes on."""
    cdef int turn, thread
    for thread in range(threads):
        count_copies(workers[thread])
    for turn in range(threads):
        parallel_for(each_thread(threads), merge_turn, workers, threads, turn)


cdef inline void merge_all(Worker** workers, int threads) noexcept nogil:
    cdef int thread
    for thread in range(threads):
        choose_copies(workers[thread], 0, threads)
    merge_in_turns(workers, threads)


cdef inline void refresh_copies(Worker* worker) noexcept nogil:
    cdef int which
    for which in range(REPLICAS):
        refresh(replica_of(worker, which))


cdef inline void count_overlays(Worker** workers, int thread) noexcept nogil:
    cdef int which
    for which in range(OVERLAYS):
        count_uses(&workers[thread].overlays[which])


cdef inline void find_steps(Worker** workers, int thread) noexcept nogil:
    cdef int which
    for which in range(OVERLAYS):
        to_steps(&workers[thread].overlays[which], allowance(workers[thread], which))


cdef inline void add_turn(Worker** workers, int threads, int turn, int thread) noexcept nogil:
    cdef int which
    for which in range(OVERLAYS):
        add_steps(&workers[thread].overlays[which], (thread + turn) % threads, threads)


cdef inline void end_round(Worker** workers, int threads) noexcept nogil:
    cdef int turn, thread, which
    parallel_for(each_thread(threads), count_overlays, workers)
    parallel_for(each_thread(threads), find_steps, workers)
    for turn in range(threads):
        parallel_for(each_thread(threads), add_turn, workers, threads, turn)
    for thread in range(threads):
        for which in range(OVERLAYS):
            workers[thread].overlays[which].count = 0
