// Built-in functions that take pointers.
kernel void k(int form, int slip, global int *out, global int *a, global float *f, global half *h,
              constant int *c, local int *l)
{
    local int counts[8];
    int i = get_global_id(0), at = i + slip, high = 56 + at;
    int own[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    float reals[2] = {1, 2}, real = 0;
    counts[i] = i;

    if (!form--) out[i] = vload4(8 + at, a).w; // BUG
    if (!form--) out[i] = vload4(0, a + 53 + at).x; // BUG
    if (!form--) out[i] = vload3(13 + i, a + 1 + slip).z; // BUG
    if (!form--) out[i] = vload16(3, c + slip).sf; // BUG
    if (!form--) out[i] = vload2(0, own + 6 + slip).y; // BUG
    if (!form--) vstore8((int8)i, i, a + slip); // BUG
    if (!form--) vstore3((int3)i, i, a - slip); // BUG
    if (!form--) vstore2((int2)i, 24 + at, l); // BUG
    if (!form--) real = vload_half(120 + at, h); // BUG
    if (!form--) real = vload_half4(24 + i, h + slip).w; // BUG
    if (!form--) real = vloada_half3(24 + at, h).z; // BUG
    if (!form--) vstore_half(1.5f, 120 + at, h); // BUG
    if (!form--) vstore_half2_rtz((float2)i, 56 + at, h); // BUG
    if (!form--) vstorea_half4((float4)i, 24 + at, h); // BUG
    if (!form--) real = vloada_half4(i, h + slip).x; // BUG kernel-misaligned
    if (!form--) out[i] = vload2(i, (global int *)((global char *)a + slip)).x; // BUG kernel-misaligned

    if (!form--) atomic_inc(a + high); // BUG
    if (!form--) out[i] = atomic_add(&a[high], 2); // BUG
    if (!form--) out[i] = atomic_cmpxchg((volatile global uint *)a + high, 1u, 2u); // BUG
    if (!form--) real = atomic_xchg(f + high, 1.0f); // BUG
    if (!form--) out[i] = atomic_max(counts + at, 3); // BUG
    if (!form--) atom_xor(&a[high], 6); // BUG
    if (!form--) { global int *p = a + i; atomic_dec(p++); out[i] = p - a; } // LEGAL

    if (!form--) real = fract(2.5f, f + high); // BUG
    if (!form--) real = modf((float4)2.5f, (global float4 *)f + 8 + at).x; // BUG
    if (!form--) real = sincos(0.0f, &reals[1 + slip]); // BUG
    if (!form--) real = frexp(12.0f, counts + at); // BUG
    if (!form--) real = remquo(7.0f, 2.0f, own + at); // BUG
    if (!form--) real = lgamma_r(1.0f, a + high); // BUG
    if (!form--) prefetch(a + 60, 64); // LEGAL
    out[8 + i] = own[i] + counts[i] + as_int(real) / 2 + reals[1];
}
