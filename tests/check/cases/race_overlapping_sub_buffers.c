// Two queues write at the same time to two sub-buffers whose regions overlap.
// kind: command-race
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_command_queue queue[2] = {q, new_queue(0)};
    cl_kernel k = build("kernel void k(global int *a) { a[get_global_id(0)] = 7; }");
    cl_mem whole = counting_buffer(3 * N), part[2];
    cl_buffer_region region[2] = {{0, (bug ? 2 : 1) * BYTES}, {BYTES, 2 * BYTES}}; // BUG

    for (int p = 0; p < 2; p++)
        part[p] =
            NOT_NULL(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region[p], NULL));
    for (int p = 0; p < 2; p++) {
        ARG(k, 0, part[p]);
        RUN(queue[p], k, region[p].size / sizeof(int)); // BUG
    }
    for (int p = 0; p < 2; p++) {
        OK(clFinish(queue[p]));
        OK(clReleaseMemObject(part[p]));
    }

    VERIFY_BUFFER(whole, 3 * N, 7);
    OK(clReleaseMemObject(whole));
    OK(clReleaseKernel(k));
    OK(clReleaseCommandQueue(queue[1]));
    return done();
}
