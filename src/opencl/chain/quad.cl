
// A work-item takes a quad: four neighbouring elements, in one aligned access. Buffers hold whole quads.
#ifdef DOUBLE
typedef double4 real;
#else
typedef float4 real;
#endif

#if defined(FLOAT16)
real load_quad(global const stored *from, place quad) { return vloada_half4(quad, (global const half *)from); }
void store_quad(global stored *to, place quad, real x) { vstorea_half4_rte(x, quad, (global half *)to); }
real rounded(real x) {
    ushort4 room;
    vstorea_half4_rte(x, 0, (half *)&room);
    return vloada_half4(0, (const half *)&room);
}
#elif defined(BFLOAT16)
real load_quad(global const stored *from, place quad) {
    return as_float4(convert_uint4(((global const ushort4 *)from)[quad]) << 16);
}
void store_quad(global stored *to, place quad, real x) {
    ((global ushort4 *)to)[quad] = convert_ushort4(as_uint4(x) >> 16);
}
real rounded(real x) { return as_float4(ROUNDED_BITS(as_uint4(x))); }
#else
real load_quad(global const stored *from, place quad) { return ((global const real *)from)[quad]; }
void store_quad(global stored *to, place quad, real x) { ((global real *)to)[quad] = x; }
real rounded(real x) { return x; }
#endif

