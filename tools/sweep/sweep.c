// Finds the worst error of each elementwise function, and prints a Markdown table. Run it through `make sweep`.
//
//     sweep [--quick] [FUNCTION...]
//
// A unary function gets every float32. The others, and float64, get the special values, 10^7 drawn inputs and a search
// around the worst of those. The worst inputs of earlier sweeps are tried again.
// The reference is long double, and MPFR measures the worst input once more.
// With --quick it draws a twentieth as many, and takes every 61st chunk of float32.

#include <string.h>

#include "../../c_tests/math/reference.h"
#include "../../c_tests/math/samples.h"
#include "../../c_tests/math/worst_cases.h"
#include "all_singles.h"
#include "mpfr_reference.h"

// Draws in rounds, and after each tries the neighbours of its worst input, where rounding errors may add up further.
static trial worst_of_search(const function *f, const format *type, int rounds) {
    static trial trials[BLOCK];
    trial worst = worst_of_special_values(f, type);
    for (size_t i = 0; i < LENGTH(WORST_CASES); i++) {
        trial known = type == &SINGLE ? WORST_CASES[i].of_single : WORST_CASES[i].of_double;
        if (!strcmp(WORST_CASES[i].name, f->name)) worst = worse(worst, measure(f, type, &known, 1));
    }
    for (int round = 0; round < rounds; round++) {
        trial found = worst_of_draws(f, type, 50);
        for (int block = 0; block < 5; block++) {
            for (int i = 0; i < BLOCK; i++) {
                double reach = in_binades(-16, -5);
                trials[i] = (trial){found.x * (1 + between(-reach, reach)), found.y * (1 + between(-reach, reach)), 0};
            }
            found = worse(found, measure(f, type, trials, BLOCK));
        }
        worst = worse(worst, found);
    }
    return worst;
}

// Prints two cells, and returns whether the bound holds.
static bool report(const function *f, const format *type, bool quick) {
    random_state = 2;
    bool is_exhaustive = type == &SINGLE && f->unary;
    trial worst = worst_of_search(f, type, quick || is_exhaustive ? 5 : 100);
    if (is_exhaustive) worst = worst_of_all_singles(f, quick ? 61 : 1, worst);
    double error = worst.error > 0 && isfinite(worst.error) ? error_by_mpfr(f, type, worst) : worst.error;
    printf(" %.3f | `%a", ceil(error * 1000) / 1000, worst.x);
    if (f->binary) printf(", %a", worst.y);
    printf("` |");
    return error <= f->bound && !(fabs(error - worst.error) > 0.005);
}

int main(int count, char **arguments) {
    bool quick = count > 1 && !strcmp(arguments[1], "--quick");
    char **names = arguments + 1 + quick;
    int name_count = count - 1 - quick, swept = 0, failures = 0;
    if (LDBL_MANT_DIG < 64) return fputs("sweep: long double is too short to be a reference here\n", stderr), 2;
    ndpool_state_set_threads(NULL, 1);
    puts("| function | float32 | at | float64 | at |\n|---|--:|---|--:|---|");
    for (const function *f = FUNCTIONS; f < FUNCTIONS + LENGTH(FUNCTIONS); f++) {
        bool is_wanted = name_count == 0;
        for (int i = 0; i < name_count; i++) is_wanted |= !strcmp(names[i], f->name);
        if (!is_wanted) continue;
        printf("| %s |", f->name);
        bool holds = report(f, &SINGLE, quick);
        holds &= report(f, &DOUBLE, quick);
        puts(holds ? "" : " FAILS");
        fflush(stdout);
        swept++;
        failures += !holds;
    }
    if (swept < name_count) return fputs("sweep: a name is repeated, or is no function's\n", stderr), 2;
    return failures > 0;
}
