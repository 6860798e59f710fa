// The error of one result, by MPFR at 256 bits. Include reference.h first.

#include <mpfr.h>
#include <string.h>

// Sets `value` to the function of itself and `y`. Returns false for the functions that long double holds exactly.
static bool apply_mpfr(const char *name, mpfr_t value, mpfr_t y) {
#define UNARY(f) if (!strcmp(name, #f)) return mpfr_##f(value, value, MPFR_RNDN), true;
#define BINARY(f) if (!strcmp(name, #f)) return mpfr_##f(value, value, y, MPFR_RNDN), true;
    UNARY(erf) UNARY(erfc) UNARY(sqr) UNARY(sqrt) UNARY(cbrt) UNARY(sin) UNARY(cos) UNARY(tan) UNARY(asin) UNARY(acos)
    UNARY(atan) UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh) UNARY(atanpi) UNARY(sinpi)
    UNARY(cospi) UNARY(tanpi) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2) UNARY(log10)
    UNARY(log1p) BINARY(add) BINARY(sub) BINARY(mul) BINARY(div) BINARY(pow) BINARY(hypot) BINARY(atan2) BINARY(atan2pi)
    if (!strcmp(name, "reci")) return mpfr_ui_div(value, 1, value, MPFR_RNDN), true;
    if (!strcmp(name, "softplus")) return mpfr_exp(y, value, MPFR_RNDN), mpfr_log1p(value, y, MPFR_RNDN), true;
    if (!strcmp(name, "gelu")) {
        mpfr_sqrt_ui(y, 2, MPFR_RNDN), mpfr_div(y, value, y, MPFR_RNDN), mpfr_neg(y, y, MPFR_RNDN);
        return mpfr_erfc(y, y, MPFR_RNDN), mpfr_div_ui(y, y, 2, MPFR_RNDN), mpfr_mul(value, value, y, MPFR_RNDN), true;
    }
    if (!strcmp(name, "silu")) {
        mpfr_neg(y, value, MPFR_RNDN), mpfr_exp(y, y, MPFR_RNDN), mpfr_add_ui(y, y, 1, MPFR_RNDN);
        return mpfr_div(value, value, y, MPFR_RNDN), true;
    }
    if (!strcmp(name, "sigmoid")) {
        mpfr_exp(value, value, MPFR_RNDN);
    } else if (strcmp(name, "softsign")) {
        return false;
    }
    mpfr_abs(y, value, MPFR_RNDN);
    mpfr_add_ui(y, y, 1, MPFR_RNDN);
    return mpfr_div(value, value, y, MPFR_RNDN), true;
}

// The trial's result is finite.
static double error_by_mpfr(const function *f, const format *type, trial at) {
    float singles[] = {0, (float)at.x, (float)at.y};
    double doubles[] = {0, at.x, at.y};
    compute(f, &SINGLE, &singles[0], &singles[1], &singles[2], 1);
    compute(f, &DOUBLE, &doubles[0], &doubles[1], &doubles[2], 1);

    MPFR_DECL_INIT(value, 256);
    MPFR_DECL_INIT(y, 256);
    mpfr_set_d(value, at.x, MPFR_RNDN);
    mpfr_set_d(y, at.y, MPFR_RNDN);
    if (!apply_mpfr(f->name, value, y)) return at.error;
    int place = last_place(type, mpfr_get_ld(value, MPFR_RNDZ));
    mpfr_sub_d(value, value, type == &SINGLE ? singles[0] : doubles[0], MPFR_RNDN);
    mpfr_mul_2si(value, value, -place, MPFR_RNDN);
    return fabs(mpfr_get_d(value, MPFR_RNDN));
}
