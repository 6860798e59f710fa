
// One pass of a pooling, over arrays of [outer, depth, height, width, inner] elements.
//
// The rule in front of this says how taps join: a `partial` stands for some of them, and a `total` gathers partials.
// The first pass reads elements and the last writes them. Partials lie in between.

// An axis is a long8.
#define INPUTS s0
#define OUTPUTS s1
#define TAPS s2  // 0 for adaptive windows
#define STRIDE s3
#define DILATION s4
#define PAD s5
#define LAST_PADDED_COUNT s6  // negative unless pads are counted
#define PARTS s7

// The real taps of a window along one axis.
typedef struct {
    place first, taps, step;
} span;

// How many taps lie less than `distance` after a window's first.
long taps_within(long8 axis, long distance) {
    if (distance > (axis.TAPS - 1) * axis.DILATION) return axis.TAPS;
    return distance <= 0 ? 0 : axis.DILATION == 1 ? distance : (distance - 1) / axis.DILATION + 1;
}

span window_of(long8 axis, long output) {
    span window = {0, 0, axis.DILATION};
    if (axis.TAPS == 0) {
        window.first = output * axis.INPUTS / axis.OUTPUTS;
        window.taps = ((output + 1) * axis.INPUTS - 1) / axis.OUTPUTS + 1 - window.first;
    } else {
        const long origin = output * axis.STRIDE - axis.PAD;
        const long skipped = taps_within(axis, -origin);
        window.taps = taps_within(axis, axis.INPUTS - origin) - skipped;
        window.first = window.taps == 0 ? 0 : origin + skipped * axis.DILATION;
    }
    return window;
}

// The taps behind one result along an axis: a window, or a part of it.
span span_of(long8 axis, place result) {
    if (axis.PARTS == 1) return window_of(axis, result);
    const place parts = axis.PARTS;
    span window = window_of(axis, result / parts);
    const place share = (window.taps + parts - 1) / parts, skipped = min(result % parts * share, window.taps);
    window.first += skipped * window.step;
    window.taps = min(share, window.taps - skipped);
    return window;
}

// One axis's factor of an average's divisor.
ulong counted(long8 axis, long output) {
    if (axis.LAST_PADDED_COUNT < 0) return window_of(axis, output).taps;
    return output + 1 == axis.OUTPUTS ? axis.LAST_PADDED_COUNT : axis.TAPS;
}

// Splits off the finest coordinate of a position.
place take(place *rest, place size) {
    const place coordinate = *rest % size;
    *rest /= size;
    return coordinate;
}

// The `whole_` axes are those of the pooling itself. `divisor` is 0 for the count.
kernel void run(global uchar *restrict to, global const uchar *restrict from, ulong count, ulong inner, ulong is_first,
                ulong is_last, ulong divisor, long8 depth, long8 height, long8 width, long8 whole_depth,
                long8 whole_height, long8 whole_width) {
    for (place item = get_global_id(0); item < (place)count; item += get_global_size(0)) {
        place outer = item;
        const place channel = take(&outer, inner);
        const place x = take(&outer, width.OUTPUTS * width.PARTS);
        const place y = take(&outer, height.OUTPUTS * height.PARTS);
        const place z = take(&outer, depth.OUTPUTS * depth.PARTS);
        const span d = span_of(depth, z), h = span_of(height, y), w = span_of(width, x);

        total gathered = nothing();
        const place slices = h.taps == 0 || w.taps == 0 ? 0 : d.taps;
        for (place i = 0; i < slices; i++) {
            const place slice = outer * (place)depth.INPUTS + d.first + i * d.step;
            for (place j = 0; j < h.taps; j++) {
                const place row = slice * (place)height.INPUTS + h.first + j * h.step;
                for (place k = 0; k < w.taps; k++) {
                    const place at = (row * (place)width.INPUTS + w.first + k * w.step) * (place)inner + channel;
                    gathered = joined(gathered, is_first ? partial_of(load((global const stored *)from, at))
                                                         : load_partial(from, at));
                }
            }
        }

        if (!is_last) {
            store_partial(to, item, gathered);
        } else if (divisor != 0) {
            store((global stored *)to, item, finished(gathered, divisor, 1, 1));
        } else {
            const ulong deep = counted(whole_depth, z), high = counted(whole_height, y), wide = counted(whole_width, x);
            store((global stored *)to, item, finished(gathered, deep, high, wide));
        }
    }
}
