// Barriers in a switch that work-items enter by different labels.
// GROUPS 2
// FORMS 4
enum { IDLE = -1, BUSY = 3 };

kernel void k(int form, int slip, global int *out)
{
    int i = get_local_id(0), sum = 0;
    int odd = slip ? i & 1 : 0;
    // These differ in every run, and yet all come to the one barrier.
    switch (form == 0 && odd ? 7 : i % 3) {
    case 0:
        sum += 5;
    case 1:
    case 2:
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
        break;
    default:
        sum--;
    }
    switch (form == 1 && odd ? IDLE : BUSY + i) {
    case IDLE: {
        sum++;
        break;
    }
    default:
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
    }
    switch ((uchar)(form == 2 && i == 7 ? slip : 0)) {
    case 0:
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
        sum += 2;
    case 1:
        sum *= 3;
    }
    // Ways that differ need not have a barrier.
    switch (form == 3 && odd ? 9 : i & 1) {
    case 0:
        sum += 11;
        break;
    case 1:
        sum += 13;
        break;
    case 9:
        barrier(CLK_LOCAL_MEM_FENCE); // BUG kernel-barrier-divergence
    }
    out[get_global_id(0)] = sum;
}
