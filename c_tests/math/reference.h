// Each elementwise function beside its value in long double, and the error of a result in ULP.

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "ndpool.h"

typedef long double wide;

#define WIDE_PI 3.14159265358979323846264338327950288L

static wide wide_sinpi(wide x) {
    wide whole = rintl(x), value = sinl(WIDE_PI * (x - whole));
    return value == 0 ? copysignl(0, x) : whole == 2 * rintl(whole / 2) ? value : -value;
}

static wide wide_cospi(wide x) {
    wide value = wide_sinpi(0.5L - (fabsl(x) - 2 * floorl(fabsl(x) / 2)));
    return value == 0 ? 0 : value;
}

// Makes up for the rounding of x / sqrt(2), which erfc's tail magnifies.
static wide gelu_correction(wide x) {
    wide z = -x / sqrtl(2), square = x * x;
    return 1 + fmal(z, z, -square / 2) - fmal(x, x, -square) / 2;
}

// name, bound in ULP (0.5 is correct rounding), the interval where it is most used, its value
#define UNARY_FUNCTIONS(X)                                                \
    X(erf, 1, -6, 6, erfl(x))                                             \
    X(erfc, 1, -6, 28, erfcl(x))                                          \
    X(abs, 0.5, -9, 9, fabsl(x))                                          \
    X(neg, 0.5, -9, 9, -x)                                                \
    X(sqr, 0.5, -9, 9, x * x)                                             \
    X(sqrt, 0.5, 0, 9, sqrtl(x))                                          \
    X(cbrt, 1, -9, 9, cbrtl(x))                                           \
    X(reci, 0.5, -9, 9, 1 / x)                                            \
    X(sin, 1, -99, 99, sinl(x))                                           \
    X(cos, 1, -99, 99, cosl(x))                                           \
    X(tan, 1, -99, 99, tanl(x))                                           \
    X(asin, 1, -1, 1, asinl(x))                                           \
    X(acos, 1, -1, 1, acosl(x))                                           \
    X(atan, 1, -3, 3, atanl(x))                                           \
    X(sinh, 1, -22, 22, sinhl(x))                                         \
    X(cosh, 1, -22, 22, coshl(x))                                         \
    X(tanh, 1, -20, 20, tanhl(x))                                         \
    X(asinh, 1, -4, 4, asinhl(x))                                         \
    X(acosh, 1, 1, 4, acoshl(x))                                          \
    X(atanh, 1, -1, 1, atanhl(x))                                         \
    X(atanpi, 1, -3, 3, atanl(x) / WIDE_PI)                               \
    X(sinpi, 1, -2, 2, wide_sinpi(x))                                     \
    X(cospi, 1, -2, 2, wide_cospi(x))                                     \
    X(tanpi, 1, -2, 2, wide_sinpi(x) / wide_cospi(x))                     \
    X(floor, 0.5, -9, 9, floorl(x))                                       \
    X(ceil, 0.5, -9, 9, ceill(x))                                         \
    X(round, 0.5, -9, 9, roundl(x))                                       \
    X(exp, 1, -20, 20, expl(x))                                           \
    X(exp2, 1, -1080, 1030, exp2l(x))                                     \
    X(exp10, 1, -330, 310, powl(10, x))                                   \
    X(expm1, 1, -42, 42, expm1l(x))                                       \
    X(log, 1, 0, 4, logl(x))                                              \
    X(log2, 1, 0, 4, log2l(x))                                            \
    X(log10, 1, 0, 4, log10l(x))                                          \
    X(log1p, 1, -1, 3, log1pl(x))                                         \
    X(logb, 0.5, -9, 9, logbl(x))                                         \
    X(relu, 0.5, -9, 9, x <= 0 ? 0 : x)                                   \
    X(signum, 0.5, -9, 9, x > 0 ? 1 : x < 0 ? -1 : x)                     \
    X(sigmoid, 2, -42, 42, x < 0 ? expl(x) / (1 + expl(x)) : 1 / (1 + expl(-x))) \
    X(softplus, 2, -42, 42, (x > 0 ? x : 0) + log1pl(expl(-fabsl(x))))    \
    X(softsign, 2, -9, 9, isinf(x) ? copysignl(1, x) : x / (1 + fabsl(x))) \
    X(gelu, 4, -40, 9, x < -99 ? -0.0L : x / 2 * erfcl(-x / sqrtl(2)) * (x < -1 ? gelu_correction(x) : 1)) \
    X(silu, 4, -42, 42, x < -9999 ? -0.0L : x / (1 + expl(-x)))

#define BINARY_FUNCTIONS(X)                                          \
    X(add, 0.5, -9, 9, x + y)                                        \
    X(sub, 0.5, -9, 9, x - y)                                        \
    X(mul, 0.5, -9, 9, x * y)                                        \
    X(div, 0.5, -9, 9, x / y)                                        \
    X(pow, 1, 0, 3, powl(x, y))                                      \
    X(min2, 0.5, -9, 9, x == y ? (signbit(x) ? x : y) : fminl(x, y)) \
    X(max2, 0.5, -9, 9, x == y ? (signbit(x) ? y : x) : fmaxl(x, y)) \
    X(fmod, 0.5, -9, 9, fmodl(x, y))                                 \
    X(hypot, 1, -9, 9, hypotl(x, y))                                 \
    X(atan2, 1, -9, 9, atan2l(x, y))                                 \
    X(atan2pi, 1, -9, 9, atan2l(x, y) / WIDE_PI)

#define DEFINE_REFERENCE(name, bound, low, high, value) \
    static wide reference_##name(wide x, wide y) {      \
        (void)y;                                        \
        return value;                                   \
    }
UNARY_FUNCTIONS(DEFINE_REFERENCE)
BINARY_FUNCTIONS(DEFINE_REFERENCE)

typedef struct {
    const char *name;
    double bound, low, high;
    wide (*reference)(wide x, wide y);
    // One of these two is NULL.
    ndpool_status (*unary)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *);
    ndpool_status (*binary)(ndpool_state *, ndpool_tensor *, const ndpool_tensor *, const ndpool_tensor *);
} function;

#define UNARY_ROW(name, bound, low, high, value) {#name, bound, low, high, reference_##name, tensor_##name, NULL},
#define BINARY_ROW(name, bound, low, high, value) {#name, bound, low, high, reference_##name, NULL, tensor_##name},
static const function FUNCTIONS[] = {UNARY_FUNCTIONS(UNARY_ROW) BINARY_FUNCTIONS(BINARY_ROW)};

#define LENGTH(array) (sizeof(array) / sizeof *(array))

typedef struct {
    const char *name;
    ndpool_dtype dtype;
    int digits, lowest_exponent;
    double largest;
} format;

static const format SINGLE = {"float32", NDPOOL_FLOAT32, FLT_MANT_DIG, FLT_MIN_EXP - 1, FLT_MAX};
static const format DOUBLE = {"float64", NDPOOL_FLOAT64, DBL_MANT_DIG, DBL_MIN_EXP - 1, DBL_MAX};

static inline double narrowed(const format *type, wide value) {
    return type == &SINGLE ? (float)value : (double)value;
}

// The power of two that is the last place of `value`.
static inline int last_place(const format *type, wide value) {
    int exponent = value == 0 ? type->lowest_exponent : ilogbl(value);
    return (exponent < type->lowest_exponent ? type->lowest_exponent : exponent) - (type->digits - 1);
}

// Infinite for a wrong sign, a wrong zero, a wrong infinity or a wrong NaN.
static inline double error_in_ulp(const format *type, double got, wide want) {
    if (isnan(got) || isnan(want)) return isnan(got) && isnan(want) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(want) || (want == 0 && got != 0)) return INFINITY;
    if (isinf(got) || isinf(want)) return got == narrowed(type, want) ? 0 : INFINITY;
    return (double)ldexpl(fabsl(got - want), -last_place(type, want));
}

// Calls the export on `count` values of `type`.
static inline void compute(const function *f, const format *type, void *out, void *x, void *y, int64_t count) {
    ndpool_tensor *tensors[3];
    void *data[] = {out, x, y};
    for (int i = 0; i < 3; i++) {
        tensors[i] = tensor_new_with_data(NULL, type->dtype, data[i], 1, &count, NULL, NULL, NULL);
    }
    if (f->unary ? f->unary(NULL, tensors[0], tensors[1]) : f->binary(NULL, tensors[0], tensors[1], tensors[2])) {
        fprintf(stderr, "%s\n", ndpool_last_error(NULL));
        exit(1);
    }
    for (int i = 0; i < 3; i++) tensor_release(tensors[i]);
}

typedef struct {
    double x, y, error;
} trial;

enum { BLOCK = 2048 };

// Rounds the operands of up to BLOCK trials to `type`, and sets each one's error. Returns the worst.
static inline trial measure(const function *f, const format *type, trial *trials, int count) {
    static double doubles[3][BLOCK];
    static float singles[3][BLOCK];
    for (int i = 0; i < count; i++) {
        singles[1][i] = (float)(doubles[1][i] = trials[i].x = narrowed(type, trials[i].x));
        singles[2][i] = (float)(doubles[2][i] = trials[i].y = narrowed(type, trials[i].y));
    }
    if (type == &SINGLE) compute(f, type, singles[0], singles[1], singles[2], count);
    if (type == &DOUBLE) compute(f, type, doubles[0], doubles[1], doubles[2], count);
    int worst = 0;
    for (int i = 0; i < count; i++) {
        double got = type == &SINGLE ? singles[0][i] : doubles[0][i];
        trials[i].error = error_in_ulp(type, got, f->reference(trials[i].x, trials[i].y));
        if (trials[i].error > trials[worst].error) worst = i;
    }
    return trials[worst];
}
