
// The rule for maxima: the first NaN wins, or else the first of the largest.

#if defined(LOWEST_INTEGER)
#define LOWEST LOWEST_INTEGER
#define OF_NO_TAPS LOWEST
bool beats(value later, value earlier) { return later > earlier; }

#elif defined(COMPLEX)
#define LOWEST ((value)0)
#define OF_NO_TAPS ((value)(-INFINITY, 0))

// The magnitudes of the two parts, the larger first.
scalar2 sides(value z) { return (scalar2)(fmax(fabs(z.x), fabs(z.y)), fmin(fabs(z.x), fabs(z.y))); }

// The sum of the squares, and what rounding it lost.
scalar2 norm(scalar2 sides) {
    const scalar2 squares = sides * sides, losses = fma(sides, sides, -squares);
    const scalar sum = squares.x + squares.y, lost = (squares.x - sum + squares.y) + (losses.x + losses.y);
    return (scalar2)(sum + lost, sum - (sum + lost) + lost);
}

// By modulus, then by argument. -0 is 0.
bool beats(value later, value earlier) {
    if (any(isnan(earlier)) || any(isnan(later))) return !any(isnan(earlier));
    scalar2 ours = sides(later), theirs = sides(earlier);
    if (isinf(ours.x) != isinf(theirs.x)) return isinf(ours.x);
    if (isinf(ours.x)) return atan2(later.y + 0, later.x) > atan2(earlier.y + 0, earlier.x);
    if (any(ours > theirs) && any(ours < theirs)) {
        const int exponent = ilogb(fmax(ours.x, theirs.x));
        ours = norm(ldexp(ours, -exponent));
        theirs = norm(ldexp(theirs, -exponent));
    }
    if (any(ours != theirs)) return ours.x != theirs.x ? ours.x > theirs.x : ours.y > theirs.y;
    // Round a circle, the argument grows with the real part below the axis, and falls with it on or above.
    if ((later.y < 0) != (earlier.y < 0)) return earlier.y < 0;
    return later.y < 0 ? later.x > earlier.x : later.x < earlier.x;
}

#else
#define LOWEST (-INFINITY)
#define OF_NO_TAPS LOWEST
bool beats(value later, value earlier) { return !(later <= earlier) && !isnan(earlier); }
#endif

typedef value partial;
typedef struct {
    value best;
    bool is_empty;
} total;

partial partial_of(value x) { return x; }
partial load_partial(global const uchar *from, place at) { return load((global const stored *)from, at); }
void store_partial(global uchar *to, place at, total all) { store((global stored *)to, at, all.best); }

total nothing(void) {
    const total none = {LOWEST, true};
    return none;
}

total joined(total earlier, partial later) {
    const total all = {earlier.is_empty || beats(later, earlier.best) ? later : earlier.best, false};
    return all;
}

// The three are the window's real taps along each axis.
value finished(total all, ulong deep, ulong high, ulong wide) {
    return deep == 0 || high == 0 || wide == 0 ? OF_NO_TAPS : all.best;
}
