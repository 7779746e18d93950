// Short bursts of parallel work, between which other threads need the cores.
//
// OpenMP's threads spin for milliseconds after each loop, which took a quarter of the time of
// reading a corpus. These are started for one loop, and then gone.

#ifndef FASTSEM_PIECES_H
#define FASTSEM_PIECES_H

#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

// Calls work(shared, piece) for each piece. A piece should take at least about 50 microseconds.
static inline void fs_for_each_piece(void (*work)(void *, size_t), void *shared, size_t pieces,
                                     size_t threads) {
    const size_t least_pieces_a_thread = 2;
    std::atomic<size_t> next(0);
    auto take_pieces = [&] {
        for (size_t piece; (piece = next++) < pieces;) work(shared, piece);
    };
    std::vector<std::thread> others;
    others.reserve(threads);
    try {
        while (others.size() + 1 < threads && (others.size() + 2) * least_pieces_a_thread <= pieces)
            others.emplace_back(take_pieces);
    } catch (const std::system_error &) {  // the system allows no more: those that started will do
    }
    take_pieces();
    for (std::thread &other : others) other.join();
}

#endif
