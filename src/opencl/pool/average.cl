
// The rule for averages of floating types. Kahan's summation keeps the error of a sum independent of its length.

typedef value partial;
typedef struct {
    value sum, excess;
} total;

partial partial_of(value x) { return x; }
partial load_partial(global const uchar *from, place at) { return ((global const partial *)from)[at]; }
void store_partial(global uchar *to, place at, total all) { ((global partial *)to)[at] = all.sum; }

total nothing(void) {
    const total none = {(value)0, (value)0};
    return none;
}

total joined(total earlier, partial later) {
    const value addend = later - earlier.excess, sum = earlier.sum + addend, excess = sum - earlier.sum - addend;
    const total all = {sum, isfinite(excess) ? excess : (value)0};
    return all;
}

// The divisor is the product of three factors. A window with no taps may have 0.
value finished(total all, ulong deep, ulong high, ulong wide) {
    return deep == 0 || high == 0 || wide == 0 ? (value)0 : all.sum / ((scalar)deep * (scalar)high * (scalar)wide);
}
