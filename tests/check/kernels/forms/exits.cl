// Work-items that jump out of a loop while others go on to its barrier.
// GROUPS 2
// FORMS 4
kernel void k(int form, int slip, global int *out)
{
    int i = get_local_id(0), sum = 0;
    int first_leaves = slip && form == 0 && i == 0, last_leaves = slip && form == 1 && i == 7;
    for (int round = 0; round < 4; round++) {
        if (round >= 3 - first_leaves - last_leaves)
            break;
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
        sum++;
    }
    for (;;) {
        if (++sum > 6 - (slip && form == 2 && i < 4) - (slip && form == 3 && i >= 4))
            break;
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
    }
    out[get_global_id(0)] = sum;
}
