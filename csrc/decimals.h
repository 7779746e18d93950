// Numbers to and from text as <charconv> has them, even where it handles only integers.
#ifndef FASTSEM_DECIMALS_H
#define FASTSEM_DECIMALS_H

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <locale>
#include <string>

#include "compiler.h"

namespace fs {

template <class T> bool from_text(const char *first, const char *last, T *out) {
    auto result = std::from_chars(first, last, *out);
    return result.ec == std::errc() && result.ptr == last;
}

template <class T> char *to_text(char *first, char *last, T value) {
    return std::to_chars(first, last, value).ptr;
}

#ifdef FS_NO_FLOAT_FROM_CHARS
static const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

static inline void scan(const char *text, char **end, float *out) { *out = strtof_l(text, end, plain); }
static inline void scan(const char *text, char **end, double *out) { *out = strtod_l(text, end, plain); }

template <class T> bool from_c_text(const char *first, const char *last, T *out) {
    const std::string text(first, last);
    char *end;
    errno = 0;
    scan(text.c_str(), &end, out);
    return first < last && *first > ' ' && text.find_first_of("xX") == text.npos &&
           end == text.c_str() + text.size() && !(errno == ERANGE && std::isinf(*out));
}

template <> inline bool from_text(const char *a, const char *b, float *out) { return from_c_text(a, b, out); }
template <> inline bool from_text(const char *a, const char *b, double *out) { return from_c_text(a, b, out); }
#endif

#ifdef FS_NO_FLOAT_TO_CHARS
// The fewest digits that read back, with an exponent only if that is shorter. A few powers of two
// get one digit more than they need.
template <class T> char *to_c_text(char *first, T value) {
    const locale_t users = uselocale(plain);
    char text[32], fixed[32];
    int size, digits = std::isnormal(value) ? std::numeric_limits<T>::digits10 : 1;
    for (T read;; digits++) {
        size = snprintf(text, sizeof text, "%.*e", digits - 1, value);
        scan(text, NULL, &read);
        if (read == value || value != value) break;
    }
    const char *best = text;
    if (char *exponent = strchr(text, 'e')) {
        char *end = exponent;
        for (; digits > 1 && end[-1] == '0'; end--) digits--;
        end -= end[-1] == '.';
        const int places = std::max(digits - 1 - atoi(exponent + 1), 0);
        memmove(end, exponent, strlen(exponent) + 1);
        size -= exponent - end;
        const int fixed_size = snprintf(fixed, sizeof fixed, "%.*f", places, value);
        if (fixed_size <= size) best = fixed, size = fixed_size;
    }
    uselocale(users);
    return std::copy_n(best, size, first);
}

template <> inline char *to_text(char *first, char *, float value) { return to_c_text(first, value); }
template <> inline char *to_text(char *first, char *, double value) { return to_c_text(first, value); }
#endif

static const double POWERS_OF_TEN[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

}  // namespace fs

#endif
