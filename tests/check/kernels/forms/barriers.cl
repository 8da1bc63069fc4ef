// Barriers that only some launches reach. PoCL 3.1 sends a whole group down its first work-item's
// branch if a twin adds a branch of its own after the paths have joined.
kernel void k(int form, int slip, global int *out, global int *a)
{
    local int tile[8];
    int i = get_local_id(0), count = 3 + (a[0] & 1);

    if (!form--) {
        tile[i] = a[i];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int row = i; row < count; row += get_local_size(0)) {
            int sum = 0;
            for (int n = row; n < 8 + slip; n++)
                sum ^= tile[n]; // BUG
            out[row] = sum;
        }
    } else if (!form--) {
        tile[i] = a[i];
        if (count > 5)
            return;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i >= count)
            return;
        out[i] = tile[7 - i + slip]; // BUG
    }
}
