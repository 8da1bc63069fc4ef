// What a barrier's flags order, and asynchronous copies.
// GROUPS 2
// FORMS 7
kernel void k(int form, int slip, global int *out, global int *a, global int *b, local int *l)
{
    local int tile[8];
    int i = get_local_id(0), g = get_global_id(0), first = g - i, sum = 0;
    l[i] = g; // BUG kernel-local-race
    barrier(CLK_GLOBAL_MEM_FENCE);
    if (form == 0 && slip) sum += l[7 - i]; // BUG kernel-local-race
    a[g] = g; // BUG kernel-global-race
    barrier(CLK_LOCAL_MEM_FENCE);
    if (form == 1 && slip) sum += a[g ^ 1]; // BUG kernel-global-race
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    sum += l[7 - i] + a[g ^ 1];
    if (form == 2 && slip) sum += a[g ^ 8]; // BUG kernel-global-race

    if (form == 3 && slip) tile[i] = 1; // BUG kernel-local-race
    event_t fetched = async_work_group_copy(tile, b + first, 8, 0); // BUG kernel-local-race
    barrier(CLK_LOCAL_MEM_FENCE);
    if (form == 4 && slip) sum += tile[i]; // BUG kernel-local-race
    wait_group_events(1, &fetched);
    sum += tile[7 - i];
    if (form == 5 && slip) l[i] = sum; // BUG kernel-local-race
    event_t stored = async_work_group_copy(b + 16 + first, l, 8, 0); // BUG kernel-local-race
    wait_group_events(1, &stored);
    l[i] = b[16 + (g ^ 1)];
    out[g] = sum + l[i];
}
