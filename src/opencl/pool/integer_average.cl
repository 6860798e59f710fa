
// The rule for averages of integers: an exact sum of 128 bits, the low half first, and a rounded quotient.

typedef ulong2 partial;
typedef ulong2 total;

partial partial_of(value x) { return (ulong2)((ulong)(long)x, x < 0 ? ULONG_MAX : 0); }
partial load_partial(global const uchar *from, place at) { return ((global const partial *)from)[at]; }
void store_partial(global uchar *to, place at, total all) { ((global partial *)to)[at] = all; }

total nothing(void) { return (ulong2)0; }
total joined(total a, partial b) { return (ulong2)(a.x + b.x, a.y + b.y + (a.x + b.x < a.x)); }

ulong2 negated(ulong2 a) { return joined(~a, (ulong2)(1, 0)); }
bool is_less(ulong2 a, ulong2 b) { return a.y != b.y ? a.y < b.y : a.x < b.x; }

// It stops near 2^126, which rounds every sum to 0 as a larger divisor would.
ulong2 times(ulong2 a, ulong b) {
    const ulong high = add_sat(mul_hi(a.y, b) == 0 ? a.y * b : ULONG_MAX, mul_hi(a.x, b));
    return (ulong2)(a.x * b, min(high, (ulong)1 << 62));
}

// The divisor is the product of three factors. A window with no taps may have 0.
value finished(total sum, ulong deep, ulong high, ulong wide) {
    const ulong2 divisor = times(times((ulong2)(deep, 0), high), wide);
    if ((divisor.x | divisor.y) == 0) return 0;
    const bool is_negative = (long)sum.y < 0;
    const ulong2 size = is_negative ? negated(sum) : sum;

    ulong2 quotient = 0, remainder = 0;
    if ((size.y | divisor.y) == 0) {
        quotient.x = size.x / divisor.x;
        remainder.x = size.x - quotient.x * divisor.x;
    } else {
        for (int bit = 127; bit >= 0; bit--) {
            remainder = joined(remainder, remainder);
            remainder.x |= (bit < 64 ? size.x >> bit : size.y >> (bit - 64)) & 1;
            quotient = joined(quotient, quotient);
            if (!is_less(remainder, divisor)) {
                remainder = joined(remainder, negated(divisor));
                quotient.x |= 1;
            }
        }
    }
    // This is a magnitude, so a tie that tips upwards goes away from zero.
#if defined(ROUND_HALF_AWAY)
    const ulong tip = 1;
#else
    const ulong tip = quotient.x & 1;
#endif
    const bool rounds_up = is_less(divisor, joined(joined(remainder, remainder), (ulong2)(tip, 0)));
    quotient = joined(quotient, (ulong2)((ulong)rounds_up, 0));

    // With a small fixed divisor, the quotient may not fit.
    const value lowest = LOWEST_INTEGER, highest = ~lowest;
    const ulong most = is_negative ? -(ulong)(long)lowest : (ulong)highest;
    const ulong kept = quotient.y == 0 ? min(quotient.x, most) : most;
    return (value)(is_negative ? -kept : kept);
}
