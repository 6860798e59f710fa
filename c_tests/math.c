// The accuracy of the elementwise functions: special values, a seeded sample, and each worst case of the sweep.

#include "check.h"
#include "math/reference.h"
#include "math/samples.h"
#include "math/worst_cases.h"

// Valgrind computes long double as double, which is no reference. There the calls run for its own checks alone.
static int has_reference(void) { return getenv("NDPOOL_TEST_NO_LONG_DOUBLE") == NULL; }

static void check_within_bound(const function *f, const format *type, trial worst) {
    // The reference has an error of its own: a few of its last places.
    double slack = ldexp(f->bound == 0.5 ? 1 : 4, type->digits - LDBL_MANT_DIG);
    if (worst.error > f->bound + slack && has_reference()) {
        fprintf(stderr, "%s of %s %a, %a is off by %g ULP\n", f->name, type->name, worst.x, worst.y, worst.error);
        exit(1);
    }
}

static void check_accuracy(const function *f, const format *type, trial known) {
    check_within_bound(f, type, worst_of_special_values(f, type));
    check_within_bound(f, type, worst_of_draws(f, type, 10));
    check_within_bound(f, type, measure(f, type, &known, 1));
}

static const function *named(const char *name) {
    const function *f = FUNCTIONS;
    while (strcmp(f->name, name) != 0) CHECK(++f < FUNCTIONS + LENGTH(FUNCTIONS));
    return f;
}

static void check_exact(const format *type, const char *name, double x, double y) {
    const function *f = named(name);
    trial at = {x, y, 0};
    // An exact value may be a last place of long double away from the reference.
    if (measure(f, type, &at, 1).error > ldexp(2, type->digits - LDBL_MANT_DIG) && has_reference()) {
        fprintf(stderr, "%s of %s %g, %g is not exact\n", name, type->name, x, y);
        exit(1);
    }
}

// The bound would allow a neighbour, but these are results that programs compare for equality.
static void check_exact_cases(const format *type) {
    const char *at_zero[] = {"erfc", "cos", "cosh", "cospi", "exp", "sigmoid"};
    for (size_t i = 0; i < LENGTH(at_zero); i++) check_exact(type, at_zero[i], 0, 0);
    check_exact(type, "erf", 40, 0);
    check_exact(type, "erfc", -40, 0);
    check_exact(type, "tanh", 40, 0);
    check_exact(type, "sigmoid", 80, 0);
    check_exact(type, "expm1", -80, 0);
    check_exact(type, "tanpi", 0.25, 0);
    check_exact(type, "atanpi", 1, 0);
    check_exact(type, "atan2pi", 3, -3);
    for (int n = type->lowest_exponent - type->digits + 1; n <= 1 - type->lowest_exponent; n++) {
        check_exact(type, "exp2", n, 0);
        check_exact(type, "log2", ldexp(1, n), 0);
        check_exact(type, "pow", 2, n);
    }
    for (double n = 0, power = 1; n <= (type == &SINGLE ? 10 : 22); n++, power *= 10) {
        check_exact(type, "exp10", n, 0);
        check_exact(type, "log10", power, 0);
        check_exact(type, "pow", -10, n);
    }
    for (double n = 1; n <= 256; n++) {
        check_exact(type, "cbrt", -n * n * n, 0);
        check_exact(type, "hypot", 3 * n, 4 * n);
        check_exact(type, "pow", n, 3);
        check_exact(type, "pow", n * n, 0.5);
        check_exact(type, "pow", n / 7, 1);
    }
}

int main(void) {
    CHECK(LENGTH(WORST_CASES) == LENGTH(FUNCTIONS));
    for (size_t i = 0; i < LENGTH(WORST_CASES); i++) {
        check_accuracy(named(WORST_CASES[i].name), &SINGLE, WORST_CASES[i].of_single);
        check_accuracy(named(WORST_CASES[i].name), &DOUBLE, WORST_CASES[i].of_double);
    }
    check_exact_cases(&SINGLE);
    check_exact_cases(&DOUBLE);
    return 0;
}
