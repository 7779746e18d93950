#include "kernels.h"
#ifdef FS_ARM
#include <arm_neon.h>

#define TABLE fs_neon
#define NAME "neon"
#define LANES 4
#define TILE 4
typedef float32x4_t vec;

#define splat vdupq_n_f32
#define add vaddq_f32
#define sub vsubq_f32
#define mul vmulq_f32
#define divide vdivq_f32
#define root vsqrtq_f32
#define maximum vmaxq_f32
#define absolute vabsq_f32
#define add_pairs vpaddq_f32
#define mul_add(a, b, c) vfmaq_f32(c, a, b)
#define where_positive(test, a, b) vbslq_f32(vcgtzq_f32(test), a, b)
#define to_exponent(v) vreinterpretq_f32_u32(vshlq_n_u32(vreinterpretq_u32_f32(v), 23))
#define add_quads(v) (*(v))
#define load_signs(signs, k, half) vld1q_f32((signs) + (k) % 2 * LANES)

FS_INLINE vec load(const float *p, int n) {
    if (n == LANES) return vld1q_f32(p);
    vec v = vld1q_lane_f32(p, splat(0), 0);
    if (n > 1) v = vld1q_lane_f32(p + 1, v, 1);
    if (n > 2) v = vld1q_lane_f32(p + 2, v, 2);
    return v;
}

FS_INLINE vec load_half(const uint16_t *p, int n) {
    uint16_t tail[LANES] = {p[0], n > 1 ? p[1] : 0, n > 2 ? p[2] : 0, 0};
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(n == LANES ? p : tail)));
}

FS_INLINE void store(float *p, vec v, int n) {
    if (n == LANES) {
        vst1q_f32(p, v);
        return;
    }
    vst1q_lane_f32(p, v, 0);
    if (n > 1) vst1q_lane_f32(p + 1, v, 1);
    if (n > 2) vst1q_lane_f32(p + 2, v, 2);
}

#include "kernel_body.h"
#endif
