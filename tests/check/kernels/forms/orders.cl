// The orders and scopes of atomic operations. The last work-item to arrive reads what all wrote.
// GROUPS 2
#if __OPENCL_C_VERSION__ != 200 && !(defined __opencl_c_atomic_order_acq_rel && defined __opencl_c_atomic_scope_device)
#error needs acquire and release at device scope
#endif
#define ARRIVE(order, scope) atomic_fetch_add_explicit(zeros, 1, memory_order_##order, memory_scope_##scope)
#define FENCE(order, scope) atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_##order, memory_scope_##scope)
#define IN_GROUP(order) atomic_fetch_add_explicit(zeros + g / 8, 1, memory_order_##order, memory_scope_work_group)

kernel void k(int form, int slip, global int *out, global int *a, global atomic_int *zeros)
{
    int g = get_global_id(0);
    if (!form--) { a[g] = g; if ((slip ? ARRIVE(relaxed, device) : ARRIVE(acq_rel, device)) == 15) *out = a[0] + a[15]; } // BUG kernel-global-race
    if (!form--) { a[g] = g; if ((slip ? ARRIVE(release, device) : ARRIVE(acq_rel, device)) == 15) *out = a[0] + a[15]; } // BUG kernel-global-race
    if (!form--) { a[g] = g; if ((slip ? ARRIVE(acquire, device) : ARRIVE(acq_rel, device)) == 15) *out = a[0] + a[15]; } // BUG kernel-global-race
    if (!form--) { a[g] = g; if (slip) FENCE(release, work_group); else FENCE(release, device); if (ARRIVE(relaxed, device) == 15) { FENCE(acquire, device); *out = a[0] + a[15]; } } // BUG kernel-global-race
    if (!form--) { a[g] = g; if ((slip ? IN_GROUP(relaxed) : IN_GROUP(acq_rel)) == 7) out[g / 8] = a[g & 8] + a[g | 7]; } // BUG kernel-global-race
    if (!form--) atomic_fetch_add_explicit(zeros + (slip ? 0 : g / 8), 1, memory_order_relaxed, memory_scope_work_group); // BUG kernel-global-race
    if (!form--) ARRIVE(relaxed, device); // LEGAL
}
