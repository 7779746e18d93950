/* Four-lane vectors without intrinsics. GCC and Clang map them to the baseline SIMD. */
#include "kernels.h"

#define TABLE fs_portable
#define NAME "portable"
#define LANES 4
#define TILE 2

#ifdef FS_FOUR_LANES
typedef float vec FS_FOUR_LANES;
#define LANE(v, i) (v)[i]
#define ARITHMETIC(a, operator, b) return a operator b
#else
typedef struct {
    float lane[LANES];
} vec;
#define LANE(v, i) (v).lane[i]
#define ARITHMETIC(a, operator, b) LANEWISE(LANE(a, i) operator LANE(b, i))
#endif

#define LANEWISE(expression)                                                                       \
    vec result = {0};                                                                              \
    FS_UNROLL for (int i = 0; i < LANES; i++) LANE(result, i) = (expression);                      \
    return result

#define add_quads(v) (*(v))
#define mul_add(a, b, c) add(mul(a, b), c)
#define maximum(a, b) where_positive(sub(a, b), a, b)
#define load_signs(signs, k, half) load((signs) + (k) % 2 * LANES, LANES)

FS_INLINE float from_bits(uint32_t bits) {
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

FS_INLINE float shifted(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return from_bits(bits << 23);
}

FS_INLINE vec splat(float value) { LANEWISE(value); }
FS_INLINE vec add(vec a, vec b) { ARITHMETIC(a, +, b); }
FS_INLINE vec sub(vec a, vec b) { ARITHMETIC(a, -, b); }
FS_INLINE vec mul(vec a, vec b) { ARITHMETIC(a, *, b); }
FS_INLINE vec divide(vec a, vec b) { ARITHMETIC(a, /, b); }
FS_INLINE vec root(vec v) { LANEWISE(sqrtf(LANE(v, i))); }
FS_INLINE vec absolute(vec v) { LANEWISE(fabsf(LANE(v, i))); }
FS_INLINE vec to_exponent(vec v) { LANEWISE(shifted(LANE(v, i))); }

FS_INLINE vec where_positive(vec test, vec a, vec b) {
    LANEWISE(LANE(test, i) > 0 ? LANE(a, i) : LANE(b, i));
}

FS_INLINE vec add_pairs(vec a, vec b) {
    vec even = {LANE(a, 0), LANE(a, 2), LANE(b, 0), LANE(b, 2)};
    vec odd = {LANE(a, 1), LANE(a, 3), LANE(b, 1), LANE(b, 3)};
    return add(even, odd);
}

/* A row's tail. Inlined, their branches would be most of this file's time to compile. */
FS_OUT_OF_LINE vec load_tail(const float *p, int n) {
    vec v = {p[0], n > 1 ? p[1] : 0, n > 2 ? p[2] : 0, 0};
    return v;
}

FS_OUT_OF_LINE void store_tail(float *p, vec v, int n) {
    for (int i = 0; i < n; i++) p[i] = LANE(v, i);
}

FS_INLINE vec load(const float *p, int n) {
    vec v;
    if (n < LANES) return load_tail(p, n);
    memcpy(&v, p, sizeof v);
    return v;
}

/* Rebiases the exponent. A subnormal gets a leading 1, which is then subtracted. */
FS_INLINE float from_half(uint32_t half) {
    const uint32_t exponent = half & 0x7C00, sign = half >> 15 << 31, size = (half & 0x7FFF) << 13;
    const uint32_t is_tiny = exponent == 0, is_special = exponent == 0x7C00;
    return from_bits(sign | (size + ((112 + is_tiny + 112 * is_special) << 23))) -
           from_bits(sign | (-is_tiny & 113 << 23));
}

FS_INLINE vec load_half(const uint16_t *p, int n) { LANEWISE(from_half(i < n ? p[i] : 0)); }

FS_INLINE void store(float *p, vec v, int n) {
    if (n < LANES)
        store_tail(p, v, n);
    else
        memcpy(p, &v, sizeof v);
}

#include "kernel_body.h"
