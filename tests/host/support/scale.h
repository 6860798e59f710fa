#pragma once

#include <stdlib.h>

// `count` times NDPOOL_TEST_SCALE, which is small under an emulator. At least 1.
static inline int scaled(int count) {
    const char *setting = getenv("NDPOOL_TEST_SCALE");
    double product = count * (setting ? atof(setting) : 1);
    return product < 1 ? 1 : (int)product;
}
