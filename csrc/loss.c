#include "kernels.h"

void fs_loss_reset(fs_loss *loss) {
    for (int i = 0; i < FS_MAX_LANES; i++) loss->product[i] = 1, loss->excess[i] = 0;
    loss->factors = 0;
    loss->total = 0;
}

/* Folds the lanes into the float64 total, and returns it. */
double fs_loss_total(fs_loss *loss) {
    double total = loss->total, product = 1;
    for (int i = 0; i < FS_MAX_LANES; i++) product *= loss->product[i], total += loss->excess[i];
    fs_loss_reset(loss);
    return loss->total = total + log(product);
}
