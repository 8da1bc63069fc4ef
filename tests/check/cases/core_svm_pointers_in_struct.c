// SVM pointers reach a kernel inside a by-value struct and are not declared as exec info.
// kind: svm-undeclared
#include "case.h"

#define SOURCE(member)                                                                             \
    "struct pair { " member " in; " member " out; };"                                              \
    "kernel void k(struct pair p) {"                                                               \
    "  size_t i = get_global_id(0);"                                                               \
    "  ((global int *)p.out)[i] = 2 * ((global int *)p.in)[i];"                                    \
    "}"

int main(int argc, char **argv)
{
    start(argc, argv);
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    cl_kernel k = try_build_modern(SOURCE("global int *"));
    if (!k) // Some compilers refuse pointer members here; the host side is the same either way.
        k = build(SOURCE("ulong"));
    struct {
        int *in, *out;
    } pair = {SVM(0, BYTES), SVM(0, BYTES)};
    int data[N];
    FILL(data, N, i);
    OK(clEnqueueSVMMemcpy(q, CL_TRUE, pair.in, data, BYTES, 0, NULL, NULL));

    ARG(k, 0, pair); // BUG
    void *used[] = {pair.in, pair.out};
    if (!bug)
        OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof used, used));
    RUN(q, k, N); // BUG

    OK(clEnqueueSVMMemcpy(q, CL_TRUE, data, pair.out, BYTES, 0, NULL, NULL));
    VERIFY(data, N, 2 * i);
    clSVMFree(ctx, pair.in);
    clSVMFree(ctx, pair.out);
    OK(clReleaseKernel(k));
    return done();
}
