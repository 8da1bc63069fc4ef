/* A bad access inside a kernel is found however the kernel was made and launched. */
#include "scenario.h"

#define PUT "void put(global int *a, int at) { a[at] = 7; } /* KERNEL BUG */\n"
#define CALLER "kernel void k(global int *a, int first) { put(a, first + get_global_id(0)); }\n"
#define FOUND "error kernel-out-of-bounds"

/* A launch of N work-items then fills the buffer, or with `bug` goes one int past it. */
static cl_mem aim(cl_kernel k)
{
    cl_mem mem = counting();
    int first = bug;
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    ARG(k, 1, first);
    return mem;
}

static void fill_with_sevens(cl_kernel k)
{
    cl_mem mem = aim(k);
    RUN(k); // BUG
    VERIFY_BUFFER(mem, N, i < bug ? i : 7);
}

static cl_program compiled(const char *source)
{
    cl_program unit = NOT_NULL(clCreateProgramWithSource(ctx, 1, &source, NULL, NULL));
    OK(clCompileProgram(unit, 1, &dev, "", 0, NULL, NULL, NULL, NULL));
    return unit;
}

SCENARIO(clone_overruns, FOUND, "clone_fits")
{
    cl_kernel original = build(PUT CALLER);
    cl_mem mem = aim(original);
    cl_kernel clone = clCloneKernel(original, NULL);
    need(clone, "clones");
    cl_mem other = counting_buffer(2 * N);
    OK(clSetKernelArg(original, 0, sizeof(cl_mem), &other));
    OK(clReleaseKernel(original));
    RUN(clone); // BUG
    VERIFY_BUFFER(mem, N, i < bug ? i : 7);
}

SCENARIO(task_overruns, FOUND, "task_fits")
{
    cl_kernel k = build(PUT CALLER);
    cl_mem mem = aim(k);
    int last = N - 1 + bug;
    ARG(k, 1, last);
    OK(clEnqueueTask(q, k, 0, NULL, NULL)); // BUG
    VERIFY_BUFFER(mem, N, i == last ? 7 : i);
}

SCENARIO(offset_overruns, FOUND, "offset_fits")
{
    cl_kernel k = build(PUT CALLER);
    cl_mem mem = aim(k);
    size_t half = N / 2;
    OK(clEnqueueNDRangeKernel(q, k, 1, &half, &half, NULL, 0, NULL, NULL)); // BUG
    VERIFY_BUFFER(mem, N, i < N / 2 + bug ? i : 7);
}

SCENARIO(linked_helper_overruns, FOUND, "linked_helper_fits")
{
    need(!platform_is("rusticl"), "a linker that takes a twin's two versions of SPIR-V");
    cl_program units[] = {compiled("void put(global int *a, int at);\n" CALLER), compiled(PUT)};
    cl_program program = NOT_NULL(clLinkProgram(ctx, 1, &dev, "", 2, units, NULL, NULL, NULL));
    fill_with_sevens(NOT_NULL(clCreateKernel(program, "k", NULL)));
}

SCENARIO(binary_overruns, FOUND, "binary_fits")
{
    fill_with_sevens(from_binary(PUT CALLER));
}

SCENARIO(bad_write_spares_the_neighbour, FOUND)
{
    cl_kernel k = build(PUT CALLER);
    cl_mem parent = counting_buffer(2 * N);
    cl_mem half = part(parent, 0, BYTES);
    aim(k);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &half));
    RUN(k);
    int *result = numbers(2 * N);
    READ(parent, result, .size = 2 * BYTES);
    /* A wrong result would not show in the exit status, so it withholds the finding's line. */
    if (result[N] == N && result[N - 1] == 7)
        RUN(k); // BUG
}

/* Sampling has thinned out long before the last launch, which is of a new shape. */
static cl_kernel after_many_launches(void)
{
    cl_kernel k = build(PUT CALLER);
    cl_mem mem = counting();
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    OK(clSetKernelArg(k, 1, sizeof(int), &(int){0}));
    for (int n = 0; n < 777; n++)
        RUN(k);
    return k;
}

SCENARIO(late_launch_is_larger, FOUND)
{
    RUN(after_many_launches(), .size = BYTES + 64 * sizeof(int)); // BUG
}

SCENARIO(late_buffer_is_shorter, FOUND)
{
    cl_kernel k = build(PUT CALLER);
    cl_mem buffers[] = {counting(), counting_buffer(N - 1)};
    OK(clSetKernelArg(k, 1, sizeof(int), &(int){0}));
    for (int n = 0; n < 778; n++) {
        OK(clSetKernelArg(k, 0, sizeof(cl_mem), &buffers[n == 777]));
        RUN(k); // BUG
    }
}

SCENARIO(late_launch_is_elsewhere, FOUND)
{
    cl_kernel k = after_many_launches();
    OK(clSetKernelArg(k, 1, sizeof(int), &(int){1}));
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &(size_t){N}, NULL, 0, NULL, NULL)); // BUG
}

SCENARIO(late_scalar_without_sampling, FOUND " --no-sampling")
{
    cl_kernel k = build(PUT CALLER);
    aim(k);
    for (int n = 0; n < 778; n++) {
        OK(clSetKernelArg(k, 1, sizeof(int), &(int){n == 777}));
        RUN(k); // BUG
    }
}

/* One build serves three rules. */
static const char mistakes[] =
    "kernel void k(global char *a, int skip, global int *maybe, write_only image2d_t image)\n"
    "{\n"
    "    int i = get_global_id(0);\n"
    "    *(global int *)(a + skip + 8 * i) = 7; /* KERNEL BUG */\n"
    "    maybe[i] = 7; /* KERNEL BUG */\n"
    "    write_imagei(image, (int2)(i, 0), 7); /* KERNEL BUG */\n"
    "}\n";

static void make_mistake(int skip, cl_mem maybe, size_t items)
{
    cl_mem image = new_image(CL_MEM_WRITE_ONLY, NULL);
    cl_kernel k = build(mistakes);
    aim(k);
    ARG(k, 1, skip);
    OK(clSetKernelArg(k, 2, sizeof(cl_mem), &maybe));
    OK(clSetKernelArg(k, 3, sizeof(cl_mem), &image));
    RUN(k, .size = items * sizeof(int)); // BUG
}

SCENARIO(odd_address, "error kernel-misaligned", "no_mistake")
{
    make_mistake(bug, counting(), SIDE);
}

SCENARIO(null_argument, "error kernel-null")
{
    make_mistake(0, NULL, SIDE);
}

SCENARIO(pixel_past_edge, "error kernel-image-out-of-bounds")
{
    make_mistake(0, counting(), 2 * SIDE);
}

static const char indirect[] = "kernel void k(global ulong *links, int follow)\n"
                               "{\n"
                               "    int i = get_global_id(0);\n"
                               "    global int *target = (global int *)links[0];\n"
                               "    if (follow)\n"
                               "        target[i + follow - 1] = 7; /* KERNEL BUG */\n"
                               "    else if (i == 0)\n"
                               "        links[1] = (ulong)(target + 1);\n"
                               "}\n";

static int *reach_through_link(int follow, bool declared)
{
    int *target = counting_svm(0);
    int *links = counting_svm(0);
    SVM_COPY(&target, links, .size = sizeof target);
    cl_kernel k = build(indirect);
    OK(clSetKernelArgSVMPointer(k, 0, links));
    ARG(k, 1, follow);
    if (declared)
        OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof target, &target));
    RUN(k); // BUG
    return target;
}

SCENARIO(svm_link_undeclared, "error svm-indirect-undeclared", "svm_link_declared")
{
    int *target = reach_through_link(1, !bug);
    VERIFY_SVM(target, 7);
}

SCENARIO(svm_link_only_carried, "legal svm-indirect-undeclared")
{
    int *target = reach_through_link(0, false);
    VERIFY_SVM(target, i);
}

SCENARIO(svm_link_overrun, FOUND)
{
    reach_through_link(2, true);
}

/* For report.sh: the last 24 of N work-items write past the buffer. */
SCENARIO(size_rounded_up, FOUND)
{
    cl_kernel k = build(PUT CALLER);
    cl_mem mem = counting_buffer(1003);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    OK(clSetKernelArg(k, 1, sizeof(int), &(int){3}));
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &(size_t){N}, &(size_t){64}, 0, NULL, NULL)); // BUG
}
