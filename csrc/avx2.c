#include "kernels.h"
#ifdef FS_X86
#include <immintrin.h>

FS_TARGET("avx2,fma,f16c")

#define TABLE fs_avx2
#define NAME "avx2"
#define LANES 8
#define TILE 2
typedef __m256 vec;

#define splat _mm256_set1_ps
#define add _mm256_add_ps
#define sub _mm256_sub_ps
#define mul _mm256_mul_ps
#define divide _mm256_div_ps
#define root _mm256_sqrt_ps
#define maximum _mm256_max_ps
#define mul_add _mm256_fmadd_ps
#define absolute(v) _mm256_andnot_ps(splat(-0.0f), v)
#define load_signs(signs, k, half) _mm256_loadu_ps(signs)

FS_INLINE vec load(const float *p, int n) {
    if (n == LANES) return _mm256_loadu_ps(p);
    __m256i lane = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    return _mm256_maskload_ps(p, _mm256_cmpgt_epi32(_mm256_set1_epi32(n), lane));
}

FS_INLINE vec load_half(const uint16_t *p, int n) {
    if (n == LANES) return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)p));
    __m128i lane = _mm_setr_epi32(0, 1, 2, 3), whole = _mm_set1_epi32(n / 2);
    __m128i pairs = _mm_maskload_epi32((const int *)p, _mm_cmpgt_epi32(whole, lane));
    if (n & 1) pairs = _mm_blendv_epi8(pairs, _mm_set1_epi32(p[n - 1]), _mm_cmpeq_epi32(whole, lane));
    return _mm256_cvtph_ps(pairs);
}

/* A tail goes out in pieces, because AMD's masked store is microcoded. */
FS_INLINE void store(float *p, vec v, int n) {
    __m128 rest = _mm256_castps256_ps128(v);
    if (n == LANES) _mm256_storeu_ps(p, v);
    if (n & 4) _mm_storeu_ps(p, rest), rest = _mm256_extractf128_ps(v, 1), p += 4;
    if (n & 2) _mm_storel_pi((__m64 *)p, rest), rest = _mm_movehl_ps(rest, rest), p += 2;
    if (n & 1) _mm_store_ss(p, rest);
}

FS_INLINE vec where_positive(vec test, vec a, vec b) {
    return _mm256_blendv_ps(b, a, _mm256_cmp_ps(test, splat(0), _CMP_GT_OQ));
}

FS_INLINE vec to_exponent(vec v) {
    return _mm256_castsi256_ps(_mm256_slli_epi32(_mm256_castps_si256(v), 23));
}

FS_INLINE vec add_pairs(vec a, vec b) {
    return add(_mm256_shuffle_ps(a, b, 0x88), _mm256_shuffle_ps(a, b, 0xDD));
}

FS_INLINE vec add_quads(const vec *v) {
    return add(_mm256_permute2f128_ps(v[0], v[1], 0x20), _mm256_permute2f128_ps(v[0], v[1], 0x31));
}

#include "kernel_body.h"

FS_END_TARGET
#endif
