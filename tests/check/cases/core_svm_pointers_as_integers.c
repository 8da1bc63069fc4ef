// SVM addresses reach a kernel as 64-bit integers in a struct and are not declared as exec info.
// kind: svm-undeclared
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    cl_kernel k = build("struct job { long factor; ulong in, out; };"
                        "kernel void k(struct job j) {"
                        "  size_t i = get_global_id(0);"
                        "  ((global int *)j.out)[i] = j.factor * ((global int *)j.in)[i];"
                        "}");
    int *in = SVM(0, BYTES), *out = SVM(0, BYTES), data[N];
    FILL(data, N, i);
    OK(clEnqueueSVMMemcpy(q, CL_TRUE, in, data, BYTES, 0, NULL, NULL));

    struct {
        cl_long factor;
        cl_ulong in, out;
    } job = {3, (uintptr_t)in, (uintptr_t)out};
    ARG(k, 0, job); // BUG
    void *used[] = {in, out};
    if (!bug)
        OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof used, used));
    RUN(q, k, N); // BUG

    OK(clEnqueueSVMMemcpy(q, CL_TRUE, data, out, BYTES, 0, NULL, NULL));
    VERIFY(data, N, 3 * i);
    clSVMFree(ctx, in);
    clSVMFree(ctx, out);
    OK(clReleaseKernel(k));
    return done();
}
