// The generic address space, and the atomics of OpenCL C 2.0.
// PoCL 3.1 accepts -cl-std=CL2.0 without having it.
#if __OPENCL_C_VERSION__ == 200 ? defined POCL_DEVICE_ADDRESS_BITS : !defined __opencl_c_generic_address_space
#error needs the generic address space
#endif
#define RELAXED memory_order_relaxed, memory_scope_work_group

int get(const int *p, int n) { return p[n]; } // BUG
int *step_by(int *p, int n) { return p + n; }

kernel void k(int form, int slip, global int *out, global int *a, global atomic_int *shared)
{
    local int tile[8];
    int i = get_global_id(0), at = i + slip, high = 56 + at, expected = 0;
    int own[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    int *any = i % 3 == 0 ? (int *)own : i % 3 == 1 ? (int *)tile : (int *)(a + 56);
    tile[i] = i;

    if (!form--) out[i] = get(a, high); // CALL
    if (!form--) out[i] = get(tile, at); // CALL
    if (!form--) out[i] = get(own, at); // CALL
    if (!form--) any[at] += 1; // BUG
    if (!form--) *step_by(own, at) = 0; // BUG
    if (!form--) { int *p = a; ((global int *)p)[high] = 1; } // BUG
    if (!form--) { int *p = a; global int *g = to_global(p); g[high] = 1; } // BUG
    if (!form--) { int *p = own; out[i] = vload4(1, p + slip).w; } // BUG
    if (!form--) out[i] = atomic_load_explicit(shared + high, RELAXED); // BUG
    if (!form--) atomic_store_explicit(&shared[high], 1, RELAXED); // BUG
    if (!form--) out[i] = atomic_fetch_add_explicit(shared + high, 1, RELAXED); // BUG
    if (!form--) atomic_compare_exchange_strong_explicit(shared + high, &expected, 1, memory_order_relaxed, RELAXED); // BUG
    if (!form--) out[i] = (to_local(any) != 0) + 2 * (to_private(any) != 0); // LEGAL
    out[8 + i] = own[i] + tile[i];
}
