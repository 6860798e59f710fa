// The element type, whose name is defined: `stored` in memory and `value` in registers.

// A product is rounded before it is added, as on the CPU.
#pragma OPENCL FP_CONTRACT OFF

#if defined(FLOAT64) || defined(COMPLEX64)
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double scalar;
typedef double2 scalar2;
typedef double4 scalar4;
typedef double8 scalar8;
#else
typedef float scalar;
typedef float2 scalar2;
typedef float4 scalar4;
typedef float8 scalar8;
#endif

#if defined(COMPLEX32) || defined(COMPLEX64)
#define COMPLEX
typedef scalar2 value;
#elif defined(INT64)
#define LOWEST_INTEGER LONG_MIN
typedef long value;
typedef long4 value4;
#elif defined(INT32)
#define LOWEST_INTEGER INT_MIN
typedef int value;
typedef int4 value4;
#elif defined(INT16)
#define LOWEST_INTEGER SHRT_MIN
typedef short value;
typedef short4 value4;
#elif defined(UINT16)
#define LOWEST_INTEGER 0
typedef ushort value;
typedef ushort4 value4;
#elif defined(INT8)
#define LOWEST_INTEGER SCHAR_MIN
typedef char value;
typedef char4 value4;
#elif defined(UINT8)
#define LOWEST_INTEGER 0
typedef uchar value;
typedef uchar4 value4;
#else
typedef scalar value;
typedef scalar4 value4;
#endif

#if defined(FLOAT16)
typedef ushort stored;
value load(global const stored *from, place at) { return vload_half(at, (global const half *)from); }
void store(global stored *to, place at, value x) { vstore_half_rte(x, at, (global half *)to); }
#elif defined(BFLOAT16)
typedef ushort stored;
// The bits of a float, or of each in a vector, rounded to nearest even in their upper half. NaN stays NaN.
#define ROUNDED_BITS(bits) \
    ((((bits) & 0x7fffffffu) > 0x7f800000u ? (bits) | 0x400000u : (bits) + 0x7fffu + ((bits) >> 16 & 1u)) & 0xffff0000u)
value load(global const stored *from, place at) { return as_float((uint)from[at] << 16); }
void store(global stored *to, place at, value x) { to[at] = ROUNDED_BITS(as_uint(x)) >> 16; }
#else
typedef value stored;
value load(global const stored *from, place at) { return from[at]; }
void store(global stored *to, place at, value x) { to[at] = x; }
#endif
