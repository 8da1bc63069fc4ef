/* A case is a whole program with one bug, and its repair. Usage: ./case bug|fixed
 *
 * Its `kind:` comment says which rules fit (score.sh), and a finding must name a line marked BUG.
 * Whatever enqueues a command is a macro, so that the call is on a line of the case. */
#ifndef CASE_H
#define CASE_H

#include "common.h"

#define RUN(queue, k, n) RUN_EV(queue, k, n, 0, NULL, NULL)
#define RUN_EV(queue, k, n, count, waits, event)                                                   \
    OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &(size_t){n}, NULL, count, waits, event))
/* Blocking map. */
#define MAP(queue, mem, flags, offset, size)                                                       \
    NOT_NULL(clEnqueueMapBuffer(queue, mem, CL_TRUE, flags, offset, size, 0, NULL, NULL, NULL))
#define UNMAP(queue, mem, p) OK(clEnqueueUnmapMemObject(queue, mem, p, 0, NULL, NULL))

static inline void start(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "bug") != 0 && strcmp(argv[1], "fixed") != 0)) {
        fprintf(stderr, "usage: %s bug|fixed\n", argv[0]);
        exit(2);
    }
    bug = !strcmp(argv[1], "bug");
    open_device();
}

/* For programs that have no bug variant. */
static inline void start_legal(int argc, char **argv)
{
    if (argc != 2 || strcmp(argv[1], "fixed") != 0) {
        fprintf(stderr, "usage: %s fixed\n", argv[0]);
        exit(2);
    }
    open_device();
}

static inline int done(void)
{
    OK(clFinish(q));
    OK(clReleaseCommandQueue(q));
    OK(clReleaseContext(ctx));
    return verdict();
}

#endif
