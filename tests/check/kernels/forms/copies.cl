// Asynchronous copies. Every work-item of the group must still reach the copy and the wait.
kernel void k(int form, int slip, global int *out, global int *a)
{
    local int tile[8];
    int i = get_local_id(0);
    event_t e = 0;
    tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (!form--) e = async_work_group_copy(tile, a + 56 + slip, 8, 0); // BUG
    if (!form--) e = async_work_group_copy(tile, a, 8 + slip, 0); // BUG
    if (!form--) e = async_work_group_copy(a - slip, tile, 8, 0); // BUG
    if (!form--) e = async_work_group_copy(a, tile + slip, 8, 0); // BUG
    if (!form--) e = async_work_group_strided_copy(tile, a + slip, 8, 9, 0); // BUG
    if (!form--) e = async_work_group_strided_copy(a, tile, 8, 9 + slip, 0); // BUG
    if (!form--) e = async_work_group_copy(tile + 8, a + 64, 0, 0); // LEGAL
    wait_group_events(1, &e);
    out[i] = tile[i];
}
