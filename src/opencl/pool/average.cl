
// The rule for averages of floating types. Kahan's summation keeps the error of a sum independent of its length.

// The low half of a partial is the sum. The high half is the sum shrunk, which serves if the other overflows.
#ifdef COMPLEX
typedef scalar4 partial;
#else
typedef scalar2 partial;
#endif
#define SHRINK ((scalar)0x1p-64f)

typedef struct {
    partial sum, excess;
} total;

partial partial_of(value x) { return (partial)(x, x * SHRINK); }
partial load_partial(global const uchar *from, place at) { return ((global const partial *)from)[at]; }
void store_partial(global uchar *to, place at, total all) { ((global partial *)to)[at] = all.sum; }

total nothing(void) {
    const total none = {(partial)0, (partial)0};
    return none;
}

total joined(total earlier, partial later) {
    const partial addend = later - earlier.excess, sum = earlier.sum + addend, excess = sum - earlier.sum - addend;
    const total all = {sum, isfinite(excess) ? excess : (partial)0};
    return all;
}

// The divisor is the product of three factors. A window with no taps may have 0.
value finished(total all, ulong deep, ulong high, ulong wide) {
    if (deep == 0 || high == 0 || wide == 0) return 0;
    const partial mean = all.sum / ((scalar)deep * (scalar)high * (scalar)wide);
    return isfinite(all.sum.lo) ? mean.lo : mean.hi / SHRINK;
}
