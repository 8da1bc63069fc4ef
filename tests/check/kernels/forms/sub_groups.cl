// A sub-group's barrier orders its own work-items.
// FORMS 1
#if !defined cl_khr_subgroups && !defined cl_intel_subgroups && !defined __opencl_c_subgroups
#error needs sub-groups
#endif
kernel void k(int form, int slip, global int *out, local int *l)
{
    int i = get_local_id(0), mate = i - get_sub_group_local_id(), sum = 0;
    l[i] = i; // BUG kernel-local-race
    if (form == 0 && slip) sum += l[mate]; // BUG kernel-local-race
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    sum += l[mate] - mate;
    out[i] = sum;
}
