#include "kernels.h"
#ifdef FS_X86
#include <immintrin.h>

FS_TARGET("avx512f,avx2,fma")

#define TABLE fs_avx512
#define NAME "avx512"
#define LANES 16
#define TILE 4
typedef __m512 vec;

#define splat _mm512_set1_ps
#define add _mm512_add_ps
#define sub _mm512_sub_ps
#define mul _mm512_mul_ps
#define divide _mm512_div_ps
#define root _mm512_sqrt_ps
#define maximum _mm512_max_ps
#define absolute _mm512_abs_ps
#define mul_add _mm512_fmadd_ps

FS_INLINE vec load(const float *p, int n) {
    return n == LANES ? _mm512_loadu_ps(p) : _mm512_maskz_loadu_ps((__mmask16)((1u << n) - 1), p);
}

/* AVX-512F masks whole words only, so a tail is read in pairs, and an odd last number alone. */
FS_INLINE vec load_half(const uint16_t *p, int n) {
    if (n == LANES) return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)p));
    __m512i pairs = _mm512_maskz_loadu_epi32((__mmask16)((1u << n / 2) - 1), p);
    if (n & 1) pairs = _mm512_mask_set1_epi32(pairs, (__mmask16)(1u << n / 2), p[n - 1]);
    return _mm512_cvtph_ps(_mm512_castsi512_si256(pairs));
}

FS_INLINE void store(float *p, vec v, int n) {
    if (n == LANES)
        _mm512_storeu_ps(p, v);
    else
        _mm512_mask_storeu_ps(p, (__mmask16)((1u << n) - 1), v);
}

FS_INLINE vec where_positive(vec test, vec a, vec b) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(test, splat(0), _CMP_GT_OQ), b, a);
}

FS_INLINE vec to_exponent(vec v) {
    return _mm512_castsi512_ps(_mm512_slli_epi32(_mm512_castps_si512(v), 23));
}

FS_INLINE vec add_pairs(vec a, vec b) {
    return add(_mm512_shuffle_ps(a, b, 0x88), _mm512_shuffle_ps(a, b, 0xDD));
}

FS_INLINE vec add_quad_pairs(vec a, vec b) {
    return add(_mm512_shuffle_f32x4(a, b, 0x88), _mm512_shuffle_f32x4(a, b, 0xDD));
}

FS_INLINE vec add_quads(const vec *v) {
    return add_quad_pairs(add_quad_pairs(v[0], v[1]), add_quad_pairs(v[2], v[3]));
}

FS_INLINE vec load_signs(const float *signs, int k, int half) {
    __m256d eight = _mm256_castps_pd(_mm256_loadu_ps(signs));
    return _mm512_castpd_ps(_mm512_maskz_broadcast_f64x4(half ? 0x0F : 0xFF, eight));
}

#include "kernel_body.h"

FS_END_TARGET
#endif
