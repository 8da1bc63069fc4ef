// The host talks to a running kernel through fine-grain SVM made without CL_MEM_SVM_ATOMICS.
// kind: svm-race
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    need_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER | (bug ? 0 : CL_DEVICE_SVM_ATOMICS));
    cl_kernel k = bug ? build(PLAIN_HANDSHAKE) : build_with_host_atomics(ATOMIC_HANDSHAKE);
    cl_svm_mem_flags flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | (bug ? 0 : CL_MEM_SVM_ATOMICS);
    struct mailbox *box = SVM(flags, sizeof *box); // BUG
    memset(box, 0, sizeof *box);

    OK(clSetKernelArgSVMPointer(k, 0, box));
    RUN(q, k, 1);
    OK(clFlush(q));
    for (int tries = 0; tries < 20000 && !box->ready; tries++) // BUG
        usleep(1000);
    EXPECT(box->ready && box->value == 100); // BUG
    box->stop = 1;                           // BUG

    OK(clFinish(q));
    clSVMFree(ctx, box);
    OK(clReleaseKernel(k));
    return done();
}
