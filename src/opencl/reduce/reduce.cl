
// A reduction along axes. A statistic takes a few passes, and each leaves a number for each output that the later ones
// may use. The rule in front of this says how terms are summed, and ELEMENT gives the input.
//
// A pass shares an output's terms among some work-items, and further launches join their parts. Each part has a tag: how
// many terms a sum has, or one more than the position of an extreme.

// The job is a long8, and so are its options.
#define OUTPUTS job.s0
#define TERMS job.s1
#define PARTS job.s2
#define IS_FIRST job.s3
#define TERM job.s4
#define MERGE job.s5
#define ENDING job.s6
#define IS_ALONG_ROWS job.s7
#define SKIPS_NAN options.s0
#define CORRECTION options.s1
#define HAS_WEIGHT options.s2
#define HAS_BIAS options.s3

// As the enumerations of the host.
enum { PLAIN, MAGNITUDE, SCALED, DEVIATION, SQUARED_DEVIATION, SQUARE, POWER, EXPONENTIAL };
enum { SUM, MEAN, VARIANCE, LARGEST, SMALLEST, NO_MERGE };
enum { PART, KEEP, RESULT, INDEX, OF_VARIANCE, OF_DEVIATION, OF_NORM, OF_LOGSUMEXP, SOFTMAX, LOG_SOFTMAX, LAYER, RMS };

// Where the element with this number lies, among axes of these sizes and strides, the finest first.
place offset_of(place number, long8 sizes, long8 strides) {
    const long size[] = {sizes.s0, sizes.s1, sizes.s2, sizes.s3, sizes.s4, sizes.s5, sizes.s6, sizes.s7};
    const long stride[] = {strides.s0, strides.s1, strides.s2, strides.s3, strides.s4, strides.s5, strides.s6, strides.s7};
    place offset = 0;
    for (int axis = 0; axis < 8 && number > 0; axis++) {
        const place rest = number < (place)size[axis] ? 0 : number / (place)size[axis];
        offset += (number - rest * (place)size[axis]) * (place)stride[axis];
        number = rest;
    }
    return offset;
}

#if defined(LOWEST_INTEGER)
bool is_nan(value x) { return false; }
#elif defined(COMPLEX)
bool is_nan(value x) { return any(isnan(x)); }
#else
#define FLOATING
bool is_nan(value x) { return isnan(x); }

// What the earlier passes left is `known`. Where the first is a magnitude, this power of two takes it to about 1.
scalar scale_of(scalar4 known) {
    const int most = sizeof(scalar) == 4 ? 126 : 1022;
    return isfinite(known.s0) && known.s0 > 0 ? ldexp((scalar)1, -clamp(ilogb(known.s0), -most, most)) : 1;
}

// The second is the mean. If that is the largest magnitude but for rounding, all values may be equal, and this is exact.
scalar centre_of(scalar4 known) {
    const scalar largest = known.s0 * scale_of(known), slack = sizeof(scalar) == 4 ? 0x1p-20f : 0x1p-49f;
    return fabs(largest - fabs(known.s1)) <= slack * largest ? copysign(largest, known.s1) : known.s1;
}

scalar term_of(long kind, scalar x, scalar4 known, scalar p) {
    switch (kind) {
    case PLAIN: return x;
    case MAGNITUDE: return fabs(x);
    case EXPONENTIAL: return exp(x - known.s0);
    case POWER: return p == 1 ? fabs(x) / known.s0 : pow(fabs(x) / known.s0, p);
    }
    x *= scale_of(known);
    if (kind == DEVIATION || kind == SQUARED_DEVIATION) x -= centre_of(known);
    if (kind == SQUARED_DEVIATION) x -= known.s2;
    return kind == SQUARE || kind == SQUARED_DEVIATION ? x * x : x;
}

// `number` is a norm's p, or an epsilon.
scalar final_value(long ending, scalar x, scalar4 known, scalar number) {
    const scalar scale = scale_of(known), largest = isnan(known.s0) || known.s0 > 0 ? known.s0 : 0;
    switch (ending) {
    case OF_VARIANCE: return known.s3 / scale / scale;
    case OF_DEVIATION: return sqrt(known.s3) / scale;
    case OF_NORM:
        if (number == 2) return sqrt(known.s1) / scale;
        return isinf(number) || largest == 0 || !isfinite(largest) ? largest : largest * pow(known.s1, 1 / number);
    case OF_LOGSUMEXP: return isfinite(known.s0) ? known.s0 + log(known.s1) : known.s0;
    case SOFTMAX: return exp(x - known.s0) / known.s1;
    case LOG_SOFTMAX: return x - known.s0 - log(known.s1);
    }
    const scalar deviation = ending == LAYER ? x * scale - centre_of(known) - known.s2 : x * scale;
    const scalar spread = hypot(sqrt(ending == LAYER ? known.s3 : known.s1), sqrt(number) * scale);
    return deviation == 0 && spread == 0 && number > 0 ? deviation : deviation / spread;
}
#endif

#if !defined(COMPLEX)
// Parts are interleaved, so the tags decide between equals.
bool wins(long merge, value x, ulong tag, value best, ulong best_tag) {
    if (tag == 0 || best_tag == 0) return tag != 0;
    if (is_nan(x) != is_nan(best)) return is_nan(x);
    if (is_nan(x) || x == best) return tag < best_tag;
    return merge == LARGEST ? x > best : x < best;
}
#endif

kernel void run(global uchar *restrict to, global ulong *restrict to_tags, global const uchar *from,
                global const ulong *from_tags, global const scalar *first, global const scalar *second,
                global const scalar *third, global const scalar *fourth, global const stored *weight,
                global const stored *bias, ulong passes, long8 job, long8 options, long8 kept_sizes, long8 kept_strides,
                long8 sizes, long8 strides, scalar number, OPERANDS) {
    const place outputs = OUTPUTS, terms = TERMS, parts = PARTS;
    for (place item = get_global_id(0); item < outputs * parts; item += get_global_size(0)) {
        // Neighbouring work-items read neighbouring elements.
        const place output = IS_ALONG_ROWS ? item / parts : item % outputs;
        const place part = IS_ALONG_ROWS ? item % parts : item / outputs;
        const place start = offset_of(output, kept_sizes, kept_strides);
#if defined(FLOATING)
        const scalar4 known = (scalar4)(passes > 0 ? first[output] : 0, passes > 1 ? second[output] : 0,
                                        passes > 2 ? third[output] : 0, passes > 3 ? fourth[output] : 0);
        if (MERGE == NO_MERGE) {
            const bool is_elementwise = ENDING >= SOFTMAX;
            const place at = is_elementwise ? start + offset_of(part, sizes, strides) : output;
            scalar result = final_value(ENDING, is_elementwise ? ELEMENT(at) : 0, known, number);
            if (HAS_WEIGHT) result *= load(weight, part);
            if (HAS_BIAS) result += load(bias, part);
            store((global stored *)to, at, result);
            continue;
        }
#endif
        const bool is_extreme = MERGE == LARGEST || MERGE == SMALLEST;
        total sum = nothing();
        value best = 0;
        ulong tag = 0;
        for (place position = part; position < terms; position += parts) {
            const place at = IS_ALONG_ROWS ? output * terms + position : position * outputs + output;
            value x = IS_FIRST ? ELEMENT(start + offset_of(position, sizes, strides))
                      : is_extreme ? ((global const value *)from)[at] : (value)0;
            if (IS_FIRST && SKIPS_NAN && is_nan(x)) continue;
#if defined(FLOATING)
            if (IS_FIRST) x = term_of(TERM, x, known, number);
#endif
            const ulong own_tag = !IS_FIRST ? from_tags[at] : is_extreme ? (ulong)position + 1 : 1;
            if (!is_extreme) {
                sum = joined(sum, IS_FIRST ? partial_of(x) : load_partial(from, at));
                tag += own_tag;
            }
#if !defined(COMPLEX)
            if (is_extreme && wins(MERGE, x, own_tag, best, tag)) best = x, tag = own_tag;
#endif
        }

        if (ENDING == PART) {
            to_tags[item] = tag;
            if (is_extreme) ((global value *)to)[item] = best;
            else store_partial(to, item, sum);
        } else if (ENDING == INDEX) {
            ((global long *)to)[output] = (long)tag - 1;
        } else {
            const long divisor = MERGE == SUM ? 1 : (long)tag - (MERGE == VARIANCE ? CORRECTION : 0);
#if defined(LOWEST_INTEGER)
            if (MERGE == SUM) {
                const bool fits = (long)sum.y == (long)sum.x >> 63;
                ((global long *)to)[output] = fits ? (long)sum.x : (long)sum.y < 0 ? LONG_MIN : LONG_MAX;
                continue;
            }
            const value result = is_extreme ? best : finished(sum, divisor, 1, 1);
#else
            const value missing = ENDING == KEEP && is_extreme ? (value)(-INFINITY) : (value)NAN;
            const value result = divisor <= 0 ? missing : is_extreme ? best : finished(sum, divisor, 1, 1);
#endif
            if (ENDING == KEEP) ((global value *)to)[output] = result;
            else store((global stored *)to, output, result);
        }
    }
}
