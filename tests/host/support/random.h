// Seeded numbers, the same on every system.
#pragma once

#include <stdint.h>

static uint64_t random_state;

// SplitMix64.
static inline uint64_t random_bits(void) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static inline int64_t between(int64_t least, int64_t most) {
    return least + (int64_t)(random_bits() % (uint64_t)(most - least + 1));
}

static inline int one_in(int count) { return between(1, count) == 1; }

// A number at or beside a limit: of an integer type, of a count of bytes, or of a product of two or three sizes.
static inline int64_t near_a_limit(void) {
    static const int powers[] = {4, 7, 8, 15, 16, 21, 24, 30, 31, 31, 32, 32, 53, 59, 60, 61, 62, 62, 63, 63, 63, 64};
    uint64_t power = (uint64_t)1 << (powers[between(0, sizeof powers / sizeof *powers - 1)] - 1) << 1;
    uint64_t number = (one_in(12) ? 3037000500 : power) + (uint64_t)between(-3, 1);
    return (int64_t)(one_in(10) ? -number : number);
}
