
// A work-item takes a quad: four neighbouring elements, in one aligned access. Buffers hold whole quads.
// OpenCL C reserves the word itself, so the number of a quad is called `item`.
typedef scalar4 real4;
typedef scalar real;

// Lane by lane, as GPUs compute anyway. In pocl's vector sine, one huge lane spoils the others.
#define EACH(f, x, y) (real4)(f(x.s0, y.s0), f(x.s1, y.s1), f(x.s2, y.s2), f(x.s3, y.s3))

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

