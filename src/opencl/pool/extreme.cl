
// The rule for maxima, or minima: the first NaN wins unless it is skipped, or else the first of the most extreme.

// WORST is what a part with no taps stores. It loses to every other value.
#if defined(MINIMUM)
#define IS_BETTER(later, earlier) exceeds(earlier, later)
#define WORST_INTEGER (~(value)LOWEST_INTEGER)
#define WORST_FLOAT INFINITY
#else
#define IS_BETTER(later, earlier) exceeds(later, earlier)
#define WORST_INTEGER LOWEST_INTEGER
#define WORST_FLOAT (-INFINITY)
#endif

#if defined(LOWEST_INTEGER)
#define WORST WORST_INTEGER
#define OF_NO_TAPS WORST
bool is_nan(value x) { return false; }
bool exceeds(value later, value earlier) { return later > earlier; }

#elif defined(COMPLEX)
#if defined(MINIMUM)
#define WORST ((value)(-INFINITY, 0))
#else
#define WORST ((value)0)
#endif
#define OF_NO_TAPS ((value)(WORST_FLOAT, 0))
bool is_nan(value z) { return any(isnan(z)); }

// The magnitudes of the two parts, the larger first.
scalar2 sides(value z) { return (scalar2)(fmax(fabs(z.x), fabs(z.y)), fmin(fabs(z.x), fabs(z.y))); }

// The sum of the squares, and what rounding it lost.
scalar2 norm(scalar2 sides) {
    const scalar2 squares = sides * sides, losses = fma(sides, sides, -squares);
    const scalar sum = squares.x + squares.y, lost = (squares.x - sum + squares.y) + (losses.x + losses.y);
    return (scalar2)(sum + lost, sum - (sum + lost) + lost);
}

// By modulus, then by argument. -0 is 0.
bool exceeds(value later, value earlier) {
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
#define WORST WORST_FLOAT
#define OF_NO_TAPS WORST_FLOAT
bool is_nan(value x) { return isnan(x); }
bool exceeds(value later, value earlier) { return later > earlier; }
#endif

#ifdef SKIP_NAN
#undef WORST
#define WORST ((value)NAN)
bool beats(value later, value earlier) { return !is_nan(later) && (is_nan(earlier) || IS_BETTER(later, earlier)); }
#else
bool beats(value later, value earlier) { return !is_nan(earlier) && (is_nan(later) || IS_BETTER(later, earlier)); }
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
    const total none = {WORST, true};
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
