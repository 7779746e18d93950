/* Which kernels can run here. Both the CPU and the operating system must support the registers. */
#include "kernels.h"

#ifdef FS_X86
static int has_feature(int leaf, int reg, int bit) {
    int registers[4];
    FS_CPUID(0, registers);
    if (registers[0] < leaf) return 0;
    FS_CPUID(leaf, registers);
    return registers[reg] >> bit & 1;
}

static int saves_state(unsigned mask) {
    return has_feature(1, 2, 27) && (fs_saved_state() & mask) == mask;
}

static int has_avx2(void) { return saves_state(0x06) && has_feature(1, 2, 12) && has_feature(7, 1, 5); }
static int has_f16c(void) { return has_feature(1, 2, 29); }
static int has_avx512(void) { return saves_state(0xE6) && has_feature(7, 1, 16); }
#endif

const fs_kernels *fs_supported(int rank) {
    const fs_kernels *tables[3];
    int count = 0;
#if defined(FS_X86)
    if (has_avx2() && has_avx512()) tables[count++] = &fs_avx512;
    if (has_avx2() && has_f16c()) tables[count++] = &fs_avx2;
#elif defined(FS_ARM)
    tables[count++] = &fs_neon;
#endif
    tables[count++] = &fs_portable;
    return rank < count ? tables[rank] : NULL;
}
