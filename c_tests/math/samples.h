// Seeded inputs for the elementwise functions: special, well spread, and hard. Include reference.h first.

#include <stdint.h>

static uint64_t random_state = 1;

// In [0, 1), from the leading bits of a linear congruential generator.
static double uniform(void) {
    random_state = random_state * 0xd1342543de82ef95u + 1;
    return (double)(random_state >> 11) * 0x1p-53;
}

static int below(int count) { return (int)(uniform() * count); }
static double between(double low, double high) { return low + (high - low) * uniform(); }
static double either_sign(double x) { return below(2) ? x : -x; }

// Each binade from 2^low up to 2^high is as likely.
static double in_binades(int low, int high) { return ldexp(1 + uniform(), low + below(high - low)); }

// Off by anything from nothing to a sixteenth.
static double close_to(const format *type, double x) { return x + x * either_sign(in_binades(-type->digits - 2, -4)); }

static double any_float(const format *type) {
    return either_sign(in_binades(type->lowest_exponent - type->digits, 2 - type->lowest_exponent));
}

static double draw_operand(const function *f, const format *type) {
    // A reduction cancels most at a multiple of its step, and leaves most halfway between two.
    const wide steps[] = {WIDE_PI / 4, logl(2) / 2, log10l(2) / 2, 0.25L};
    const double edges[] = {log(type->largest), log(2) + log(type->largest), log(2) * type->lowest_exponent,
                            log(2) * (type->lowest_exponent - type->digits), 0.5, 1, 1, sqrt(0.5), sqrt(2), 2};
    switch (below(10)) {
    case 0: return any_float(type);
    case 1: return either_sign(in_binades(-type->digits - 4, type->digits + 4));
    case 2: return either_sign(in_binades(-4, 3));
    case 3: return between(-1.1, 1.1) * log(type->largest);
    case 4: return either_sign(close_to(type, edges[below(LENGTH(edges))]));
    case 5: return either_sign(close_to(type, (double)(steps[below(4)] * floor(in_binades(0, 7)))));
    case 6: return either_sign((double)(steps[below(4)] * floor(in_binades(0, type->digits))));
    case 7: return either_sign(in_binades(type->lowest_exponent - 4, type->lowest_exponent + 8));
    default: return between(f->low, f->high);
    }
}

static trial draw(const function *f, const format *type) {
    double x = narrowed(type, draw_operand(f, type));
    if (f->unary) return (trial){x, 0, 0};
    bool is_pow = f->binary == tensor_pow;
    switch (below(6)) {
    case 0: return (trial){x, draw_operand(f, type), 0};
    case 1: return (trial){x, is_pow ? rint(between(-40, 40)) : x * any_float(type), 0};
    case 2: return (trial){x, is_pow ? between(-5, 5) : close_to(type, x * rint(between(-4, 4)) / 2), 0};
    }
    // A power anywhere between underflow and overflow, or a second operand of a like size.
    if (is_pow) return (trial){fabs(x), between(-1.2, 1.02) * log(type->largest) / log(fabs(x)), 0};
    return (trial){x, x * either_sign(in_binades(-2, 2)) * (below(4) ? 1 : in_binades(-60, 60)), 0};
}

static trial worse(trial a, trial b) { return b.error > a.error ? b : a; }

// The worst of that many blocks of drawn inputs.
static trial worst_of_draws(const function *f, const format *type, int blocks) {
    static trial trials[BLOCK];
    trial worst = {0, 0, 0};
    for (int block = 0; block < blocks; block++) {
        for (int i = 0; i < BLOCK; i++) trials[i] = draw(f, type);
        worst = worse(worst, measure(f, type, trials, BLOCK));
    }
    return worst;
}

// The worst of the special values, and for a binary function of every pair of them.
static trial worst_of_special_values(const function *f, const format *type) {
    double epsilon = ldexp(1, 1 - type->digits), tiny = ldexp(1, type->lowest_exponent);
    const double sizes[] = {
        0, tiny * epsilon, 3 * tiny * epsilon, tiny * (1 - epsilon), tiny, sqrt(tiny), epsilon, 0.25, 0.5 - epsilon / 4,
        0.5, 1 - epsilon / 2, 1, 1 + epsilon, 1.5, 2, 2.5, 3, 10, 0.5 / epsilon + 0.5, 1 / epsilon, 1 / epsilon + 1,
        2 / epsilon - 1, 2 / epsilon, sqrt(type->largest), log(type->largest), log(type->largest) + 0.69,
        // The float32 and the float64 that are nearest to a multiple of pi/2.
        0x1.f37c8ap+95, 0x1.6ac5b262ca1ffp+849,
        type->largest / 2, type->largest, INFINITY, NAN};
    enum { COUNT = 2 * LENGTH(sizes) };
    trial trials[COUNT], worst = {0, 0, 0};
    for (int j = 0; j < (f->unary ? 1 : COUNT); j++) {
        for (int i = 0; i < COUNT; i++) {
            trials[i] = (trial){i % 2 ? -sizes[i / 2] : sizes[i / 2], j % 2 ? -sizes[j / 2] : sizes[j / 2], 0};
        }
        worst = worse(worst, measure(f, type, trials, COUNT));
    }
    return worst;
}
