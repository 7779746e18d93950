// Every parallel loop: on OpenMP's threads where the compiler has them, and else on a Team.
#ifndef FASTSEM_PARALLEL_H
#define FASTSEM_PARALLEL_H

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "compiler.h"

namespace fs {
namespace {  // each extension has its own state

// Threads that help one caller, and wait between its loops: starting them takes longer than many
// a loop does.
class Team {
    using Work = std::function<void(int thread, int threads)>;

    struct Shared {
        std::mutex mutex;
        std::condition_variable changed;
        std::atomic<unsigned> round{0}, busy{0};
        const Work *work = nullptr;  // none dismisses the helpers
        int threads = 0;

        template <class Ready> void wait(Ready ready) {
            // Waking from sleep is slow too, so stay awake for as long as the next loop is likely.
            const auto until = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
            while (!ready() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
            if (ready()) return;
            std::unique_lock<std::mutex> lock(mutex);
            changed.wait(lock, ready);
        }

        void wake() {
            std::lock_guard<std::mutex> lock(mutex);
            changed.notify_all();
        }
    };

    static void help(std::shared_ptr<Shared> shared, int thread, unsigned round) {
        for (;; round++) {
            shared->wait([&] { return shared->round != round; });
            if (!shared->work) return;
            if (thread < shared->threads) (*shared->work)(thread, shared->threads);
            if (--shared->busy == 0) shared->wake();
        }
    }

    void start(const Work *work) {
        shared->work = work, shared->busy = helpers, shared->round++;
        shared->wake();
    }

    std::shared_ptr<Shared> shared = std::make_shared<Shared>();
    int helpers = 0;

public:
    // The helpers end by themselves. On Windows, a thread that is ending cannot wait for another.
    ~Team() { start(nullptr); }

    void run(int threads, const Work &work) {
        try {
            for (; helpers + 1 < threads; helpers++)
                std::thread(help, shared, helpers + 1, shared->round.load()).detach();
        } catch (const std::exception &) {  // the system allows no more: those that started will do
        }
        shared->threads = std::min(threads, helpers + 1);
        start(&work);
        work(0, shared->threads);
        shared->wait([&] { return shared->busy == 0; });
    }
};

thread_local int thread_number;
thread_local bool forked;
thread_local std::unique_ptr<Team> team;

// The thread that forks goes on in the child without its helpers, for which OpenMP would wait.
[[maybe_unused]] const int watching_forks = FS_AFTER_FORK([] {
    forked = true;
    (void)team.release();
});

struct Loop {
    ptrdiff_t count;
    int threads;
    ptrdiff_t chunk;  // items that a thread takes at once; 0 for one equal share each
    const std::atomic<int> *stopping;
    bool burst;  // whether the threads end with the loop
};

template <class Work> void on_threads(const Loop &loop, const Work &work) {
    if (loop.threads <= 1 || loop.count <= std::max<ptrdiff_t>(loop.chunk, 1)) return work(0, 1);
    if (loop.burst) return Team().run(loop.threads, std::cref(work));
#ifdef _OPENMP
    if (!forked) {
#pragma omp parallel num_threads(loop.threads)
        work(omp_get_thread_num(), omp_get_num_threads());
        return;
    }
#endif
    if (!team) team = std::make_unique<Team>();
    team->run(loop.threads, std::cref(work));
}

// Calls body(arguments..., i) for each i of the loop.
template <class Body, class... Arguments>
void parallel_for(const Loop &loop, Body body, const Arguments &...arguments) {
    std::atomic<ptrdiff_t> next{0};
    auto visit = [&](ptrdiff_t start, ptrdiff_t stop) {
        for (ptrdiff_t i = start; i < stop; i++) {
            if (loop.stopping && *loop.stopping) return false;
            body(arguments..., i);
        }
        return stop < loop.count;
    };
    on_threads(loop, [&](int thread, int threads) {
        thread_number = thread;
        if (!loop.chunk) visit(loop.count * thread / threads, loop.count * (thread + 1) / threads);
        for (bool more = loop.chunk > 0; more;) {
            const ptrdiff_t start = next.fetch_add(loop.chunk);
            more = visit(start, std::min(start + loop.chunk, loop.count));
        }
    });
}

}  // namespace
}  // namespace fs

#endif
