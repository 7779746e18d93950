// The code that only a Mac runs, beside what it stands in for: see test_fallbacks.py.
#define FS_NO_FLOAT_FROM_CHARS 1
#define FS_NO_FLOAT_TO_CHARS 1

#include <random>
#include <vector>

#include "decimals.h"
#include "parallel.h"

template <class T> static bool is_written_alike(T value) {
    char ours[24], theirs[24];
    const std::string text(ours, fs::to_text(ours, ours + 24, value));
    T read;
    int exponent;
    return (text == std::string(theirs, std::to_chars(theirs, theirs + 24, value).ptr) ||
            (std::abs(std::frexp(value, &exponent)) == 0.5 && std::abs(exponent) > 20)) &&
           fs::from_text(&*text.begin(), &*text.begin() + text.size(), &read) &&
           (read == value || value != value);
}

static void count(int *visits, int threads, ptrdiff_t i) { visits[i] += fs::thread_number < threads; }

static bool visits_each_once(std::mt19937_64 &random) {
    const fs::Loop loop{ptrdiff_t(random() % 50), int(1 + random() % 4), ptrdiff_t(random() % 4),
                        nullptr, random() % 8 == 0};
    std::vector<int> visits(loop.count);
    fs::parallel_for(loop, count, visits.data(), loop.threads);
    return visits == std::vector<int>(loop.count, 1);
}

int main() {
    std::mt19937_64 random;
    for (double value : {0.0, -0.0, 1.0, 100.0, 1e5, 1e-4, 0.001, 5e-324, 1e23, HUGE_VAL, double(NAN)})
        if (!is_written_alike(value) || !is_written_alike(float(value))) printf("%g\n", value);
    for (int i = 0; i < 20000; i++) {
        const double value = std::ldexp(double(int64_t(random()) >> random() % 60), random() % 200 - 140);
        if (!is_written_alike(value) || !is_written_alike(float(value))) printf("%a\n", value);
    }
    for (int i = 0; i < 200; i++)
        if (!visits_each_once(random)) printf("loop %d\n", i);
    puts("done");
}
