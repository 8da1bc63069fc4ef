// The second pointer of a compare-and-exchange.
#if __OPENCL_C_VERSION__ < 200
#error needs the atomics of OpenCL C 2.0
#endif
#define RELAXED memory_order_relaxed, memory_order_relaxed, memory_scope_work_group

kernel void k(int form, int slip, global int *out, global atomic_int *shared)
{
    int i = get_global_id(0), own[8] = {1, 2, 3, 4, 5, 6, 7, 8};

    if (!form--) atomic_compare_exchange_strong_explicit(shared + i, own + i + slip, 1, RELAXED); // BUG
    out[i] = own[i];
}
