// What the preprocessor does. A twin that took another branch would give other bytes.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double real;
#else
typedef float real;
#endif
#if defined(__IMAGE_SUPPORT__) && __OPENCL_VERSION__ >= 120 && __ENDIAN_LITTLE__
#define FLAVOUR 1
#else
#define FLAVOUR 2
#endif
#if defined __x86_64__ || defined __NV_CL_C_VERSION || defined __SPIR__ || defined __AMDGCN__
#define TARGET 10
#else
#define TARGET 20
#endif
#if CHAR_BIT == 8 && INT_MAX > 40000 && defined(FLT_MAX) && !defined(NOT_A_MACRO)
#define LIMITS 100
#else
#define LIMITS 200
#endif
#define SPLICED(p, n) \
    (1 + \
     (p)[n]) // BUG
#define UNROLL _Pragma("unroll 2")
#define NAME_LENGTH(x) sizeof #x
#if 0
An apostrophe isn't closed here, and a[1000] = 0 is no code.
#endif
/* A comment
   of several lines, with a[1000] and a "quote. */

__attribute__((reqd_work_group_size(8, 1, 1)))
__kernel void k(int form, int slip, __global int *restrict out, __global volatile int *a)
{
    int i = get_global_id(0), high = 56 + i + slip;

    if (!form--) out[i] = FLAVOUR + TARGET + LIMITS + 1000 * sizeof(real); // LEGAL
    if (!form--) out[i] = __LINE__ + 1000 * NAME_LENGTH(a[i + 1]); // LEGAL
    if (!form--) out[i] = sizeof __func__ + 100 * __func__[0]; // LEGAL
    if (!form--) out[i] = SPLICED(a, high); // CALL
    if (!form--) out[i] = hi\
gh +
        a[high]; // BUG
    if (!form--) {
#pragma unroll
        for (int n = 0; n < 8; n++)
            out[i] ^= a[8 * n + i + slip]; // BUG
    }
    if (!form--) {
        UNROLL for (int n = 0; n < 8; n++) out[i] ^= a[8 * n + i + slip]; // BUG
    }
#line 500
    if (!form--) out[i] = __LINE__ + a[high]; // BUG
#line 70 "elsewhere.cl"
    if (!form--) out[i] = __LINE__ + sizeof __FILE__ + a[high]; // BUG
}
