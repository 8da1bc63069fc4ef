// Ways for part of a group to miss a barrier.
// GROUPS 2
// FORMS 5
void exchange(local int *l, int i)
{
    l[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
}

kernel void k(int form, int slip, global int *out, local int *l)
{
    int i = get_local_id(0), g = get_global_id(0), sum = 0;
    // The group parts here, but reaches no barrier before it joins again.
    if (i & 1) {
        sum++;
        if (form > 9)
            barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < 8 - (slip && form == 0))
        exchange(l, i); // CALL
    for (int n = i; n < 16 + (slip && form == 1); n += 8) {
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
        sum += n;
    }
    if (g >= 16 - 8 * (form == 3) - 3 * (slip && form == 2) || (slip && form == 4 && !i))
        return;
    for (int round = 0; round < 2; round++) {
        sum += l[7 - i];
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
    }
    out[g] = sum;
}
