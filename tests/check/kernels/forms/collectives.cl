// Work-group functions and copies must be reached by all, as a barrier must.
// FORMS 2
#if __OPENCL_C_VERSION__ != 200 && !defined __opencl_c_work_group_collective_functions
#error needs work-group functions
#endif
kernel void k(int form, int slip, global int *out, global int *a, local int *l)
{
    int i = get_local_id(0), sum = 0;
    if (i < 8 - (slip && form == 0))
        sum = work_group_reduce_add(i); // BUG kernel-barrier-divergence
    if (i < 8 - (slip && form == 1)) {
        event_t fetched = async_work_group_copy(l, a, 8, 0); // BUG kernel-barrier-divergence
        wait_group_events(1, &fetched);
        sum += l[i];
    }
    out[i] = sum;
}
