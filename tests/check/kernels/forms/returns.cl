// Work-items that return, from inner branches and loops, while others go on to a barrier.
// GROUPS 2
// FORMS 5
void wait_unless_found(int wanted)
{
#pragma unroll
    for (int n = 0; n < 2; n++)
        if (n == wanted)
            return;
    barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
}

kernel void k(int form, int slip, global int *out)
{
    int i = get_local_id(0), g = get_global_id(0), sum = 0;
    // The whole of the second group leaves, by two ways.
    wait_unless_found(g >= 8 ? i & 1 : slip && form == 2 && i == 3 ? 0 : 2); // CALL
    if (i < 6) {
        if (slip && i == (form == 3 ? 0 : form == 4 ? 5 : -1))
            return;
        sum = 9;
    }
    barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
    for (int round = 0; round < 4; round++) {
        out[g] = sum + round;
        if (round >= 3 - (slip && i == 7 * form))
            return;
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
    }
}
