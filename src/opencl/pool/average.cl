
// The rule for averages of floating types. Kahan's summation keeps the error of a sum independent of its length.

// The low half of a partial is the sum. The high half is the sum shrunk, which serves if the other overflows.
// If NaN is skipped, two more such quarters count the numbers and the NaNs.
#if defined(COMPLEX) && defined(SKIP_NAN)
typedef scalar8 partial;
#elif defined(COMPLEX) || defined(SKIP_NAN)
typedef scalar4 partial;
#else
typedef scalar2 partial;
#endif
#define SHRINK ((scalar)0x1p-64f)

typedef struct {
    partial sum, excess;
} total;

#ifdef SKIP_NAN
partial partial_of(value x) {
    const value zero = 0, one = 1;
    return any(isnan((scalar2)x)) ? (partial)(zero, zero, zero, one) : (partial)(x, x * SHRINK, one, zero);
}
#else
partial partial_of(value x) { return (partial)(x, x * SHRINK); }
#endif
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
    const scalar taps = (scalar)deep * (scalar)high * (scalar)wide;
#ifdef SKIP_NAN
    // SKIP_NAN gives the divisor in terms of these two and `taps`.
    const value numbers = all.sum.hi.lo, nans = all.sum.hi.hi, sum = all.sum.lo.lo, divisor = SKIP_NAN;
    const value mean = isfinite(sum) ? sum / divisor : all.sum.lo.hi / divisor / SHRINK;
    return numbers > 0 ? mean : nans > 0 ? (value)NAN : (value)0;
#else
    const partial mean = all.sum / taps;
    return isfinite(all.sum.lo) ? mean.lo : mean.hi / SHRINK;
#endif
}
