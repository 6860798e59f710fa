// Tries every float32 on a unary function. Include reference.h and samples.h first.
//
// A block of consecutive inputs passes if its results are close enough to a parabola through the float64 form of the
// function, or else to that form itself. Only a block that passes neither is measured against long double.

#include <string.h>

// A block has an anchor at each quarter of its length, and one call computes those of a chunk.
enum { QUARTER = BLOCK / 4, CHUNK_BLOCKS = 256, ANCHORS = 4 * CHUNK_BLOCKS + 1 };

static float single_of_bits(uint32_t bits) {
    union { uint32_t bits; float value; } number = {bits};
    return number.value;
}

// Whether a result may be further than `limit` ULP from `want`. Written so that it vectorises.
static bool is_suspect(const float *got, const double *want, float limit) {
    uint32_t suspect = 0;
    for (int i = 0; i < BLOCK; i++) {
        union { float value; uint32_t bits; } nearest = {(float)want[i]}, result = {got[i]};
        union { double value; uint64_t bits; } scale = {want[i]};
        // The reciprocal of the last place.
        scale.bits &= UINT64_C(0x7ff) << 52;
        scale.value = scale.value > FLT_MIN ? scale.value : FLT_MIN;
        scale.bits = ((UINT64_C(2) * 1023 + FLT_MANT_DIG - 1) << 52) - scale.bits;
        float error = fabsf((float)((got[i] - want[i]) * scale.value));
        uint32_t is_nearest = (nearest.bits == result.bits) | ((nearest.value != nearest.value) & (got[i] != got[i]));
        suspect |= !(is_nearest | ((error < limit) & ((nearest.bits ^ result.bits) >> 31 == 0)));
    }
    return suspect;
}

// Fills `want` from the parabola through the even ones of five anchors, if that meets the odd ones to 10^-5 ULP.
static bool interpolate(double *want, const double *anchors) {
    if (!memcmp(anchors, anchors + 1, 4 * sizeof *anchors) || (isnan(anchors[0]) && isnan(anchors[4]))) {
        for (int i = 0; i < BLOCK; i++) want[i] = anchors[0];
        return true;
    }
    double curve = 2 * (anchors[4] - 2 * anchors[2] + anchors[0]), slope = anchors[4] - anchors[0] - curve;
    double tolerance = fmin(fabs(anchors[0]), fabs(anchors[4])) * 0x1p-41;
    for (int odd = 1; odd < 4; odd += 2) {
        if (!(fabs(anchors[0] + odd / 4.0 * (slope + odd / 4.0 * curve) - anchors[odd]) <= tolerance)) return false;
    }
    for (int i = 0; i < BLOCK; i++) want[i] = anchors[0] + i * (slope / BLOCK + i * (curve / BLOCK / BLOCK));
    return true;
}

static trial worst_of_block(const function *f, uint32_t first, const double *anchors, trial worst) {
    static _Alignas(64) float x[BLOCK], got[BLOCK];
    static _Alignas(64) double want[BLOCK];
    static trial trials[BLOCK];
    // An error that repeats in every binade would otherwise be measured again each time.
    float limit = (float)worst.error + 1e-4f;
    for (uint32_t i = 0; i < BLOCK; i++) x[i] = single_of_bits(first + i);
    compute(f, &SINGLE, got, x, x, BLOCK);
    if (interpolate(want, anchors) && !is_suspect(got, want, limit)) return worst;
    for (int i = 0; i < BLOCK; i++) want[i] = x[i];
    compute(f, &DOUBLE, want, want, want, BLOCK);
    if (!is_suspect(got, want, limit)) return worst;
    for (int i = 0; i < BLOCK; i++) trials[i] = (trial){x[i], 0, 0};
    return worse(worst, measure(f, &SINGLE, trials, BLOCK));
}

// Takes every `step`th chunk.
static trial worst_of_all_singles(const function *f, int step, trial worst) {
    static double anchors[ANCHORS];
    for (uint64_t first = 0; first >> 32 == 0 && isfinite(worst.error); first += step * CHUNK_BLOCKS * BLOCK) {
        for (uint32_t i = 0; i < ANCHORS; i++) anchors[i] = single_of_bits((uint32_t)first + i * QUARTER);
        compute(f, &DOUBLE, anchors, anchors, anchors, ANCHORS);
        for (uint32_t block = 0; block < CHUNK_BLOCKS; block++) {
            worst = worst_of_block(f, (uint32_t)first + block * BLOCK, anchors + 4 * block, worst);
        }
    }
    return worst;
}
