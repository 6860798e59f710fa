
// A work-item takes a quad: four neighbouring elements, in one aligned access. Buffers hold whole quads.
// OpenCL C reserves the word itself, so the number of a quad is called `item`.
typedef value4 real4;
typedef value real;

// Lane by lane, as GPUs compute anyway. In pocl's vector sine, one huge lane spoils the others.
#define EACH(f, x, y, z) (real4)(f(x.s0, y.s0, z.s0), f(x.s1, y.s1, z.s1), f(x.s2, y.s2, z.s2), f(x.s3, y.s3, z.s3))

#if defined(FLOAT16)
real4 load_quad(global const stored *from, place item) { return vloada_half4(item, (global const half *)from); }
void store_quad(global stored *to, place item, real4 x) { vstorea_half4_rte(x, item, (global half *)to); }
real4 rounded(real4 x) {
    ushort4 room;
    vstorea_half4_rte(x, 0, (half *)&room);
    return vloada_half4(0, (const half *)&room);
}
#elif defined(BFLOAT16)
real4 load_quad(global const stored *from, place item) {
    return as_float4(convert_uint4(((global const ushort4 *)from)[item]) << 16);
}
void store_quad(global stored *to, place item, real4 x) {
    ((global ushort4 *)to)[item] = convert_ushort4(as_uint4(x) >> 16);
}
real4 rounded(real4 x) { return as_float4(ROUNDED_BITS(as_uint4(x))); }
#else
real4 load_quad(global const stored *from, place item) { return ((global const real4 *)from)[item]; }
void store_quad(global stored *to, place item, real4 x) { ((global real4 *)to)[item] = x; }
real4 rounded(real4 x) { return x; }
#endif

#if !defined(LOWEST_INTEGER)
// The slope of erfc makes up for the rounding of its argument, which the tail would magnify.
real gelu(real x) {
    const real high = 0x1.6a09e6p-1f, low = (real)0x1.9fcef4p-27f - (real)0x1.b7ba68p-52f, size = fmin(fabs(x), (real)40);
    const real z = fma(size, high, size * low), lost = fma(size, low, fma(size, high, -z));
    return isnan(x) ? x : copysign(fmax(x, (real)0) - size / 2 * (1 - 2 * z * lost) * erfc(z), x);
}

// The exponential comes in two halves, so that the product underflows only once.
real silu(real x) {
    const real root = exp(-fabs(x) / 2);
    return (x < 0 ? fmax(x, (real)-2000) * root * root : x) / (1 + root * root);
}
#endif
