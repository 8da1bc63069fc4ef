/* A legal program cannot tell that a twin ran in its kernel's place. No line here is a KERNEL BUG,
 * but those words make the judge insist that a launch was checked. */
#include "scenario.h"

static cl_kernel adding_one_to(cl_mem mem)
{
    cl_kernel k = build(ADD_ONE);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    return k;
}

static cl_int try_launch(cl_kernel k, cl_uint dimensions, size_t global, size_t local)
{
    return clEnqueueNDRangeKernel(q, k, dimensions, NULL, (size_t[]){global, 1, 1, 1},
                                  (size_t[]){local, 1, 1, 1}, 0, NULL, NULL);
}

SCENARIO(refused_launches_keep_their_status, "legal")
{
    cl_kernel k = build("__attribute__((reqd_work_group_size(8, 1, 1)))" ADD_ONE);
    cl_mem mem = counting();
    for (int round = 0; round < 2; round++) {
        EXPECT(try_launch(k, 1, N, 8) == (round ? CL_SUCCESS : CL_INVALID_KERNEL_ARGS));
        OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
        EXPECT(try_launch(k, 1, N, 16) == CL_INVALID_WORK_GROUP_SIZE);
        EXPECT(try_launch(k, 1, N - 1, 8) == CL_INVALID_WORK_GROUP_SIZE);
        EXPECT(try_launch(k, 4, N, 8) == CL_INVALID_WORK_DIMENSION);
        EXPECT(clSetKernelArg(k, 1, sizeof(cl_mem), &mem) == CL_INVALID_ARG_INDEX);
    }
    VERIFY_BUFFER(mem, N, i + 1);
}

SCENARIO(queries_describe_the_original, "legal")
{
    cl_command_queue timed = new_queue(CL_QUEUE_PROFILING_ENABLE);
    cl_kernel k = adding_one_to(counting());
    cl_event done;
    RUN(k, .on = timed, .event = &done);
    WAIT(done);

    cl_uint count;
    OK(clGetKernelInfo(k, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    EXPECT(count == 1);
    cl_command_type type;
    OK(clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    EXPECT(type == CL_COMMAND_NDRANGE_KERNEL);
    cl_command_queue queue;
    OK(clGetEventInfo(done, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL));
    EXPECT(queue == timed);
    cl_ulong times[4];
    for (int n = 0; n < 4; n++)
        OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_QUEUED + n, sizeof *times, &times[n],
                                   NULL));
    EXPECT(times[0] <= times[1] && times[1] <= times[2] && times[2] <= times[3]);
}

SCENARIO(gated_launches_keep_their_arguments, "legal")
{
    cl_mem first = counting();
    cl_mem second = counting();
    cl_kernel k = adding_one_to(first);
    cl_event gate = new_gate();
    cl_event done;
    RUN(k, .after = gate, .event = &done);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &second));
    for (int n = 0; n < 100; n++)
        RUN(k);
    EXPECT(status_of(done) > CL_RUNNING);
    OPEN(gate);
    OK(clReleaseKernel(k));
    VERIFY_BUFFER(first, N, i + 1);
    VERIFY_BUFFER(second, N, i + 100);
}

SCENARIO(later_launch_overtakes, "legal")
{
    cl_command_queue unordered = unordered_queue();
    cl_mem first = counting();
    cl_mem second = counting();
    cl_kernel k = adding_one_to(first);
    cl_event gate = new_gate();
    cl_event done;
    RUN(k, .on = unordered, .after = gate);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &second));
    RUN(k, .on = unordered, .event = &done);
    FLUSH(unordered);
    /* A driver may keep the order, but these two do not. */
    if (platform_is("Portable") || platform_is("Intel"))
        poll_event(done);
    OPEN(gate);
    FINISH(unordered);
    VERIFY_BUFFER(first, N, i + 1);
    VERIFY_BUFFER(second, N, i + 1);
}

SCENARIO(running_kernel_talks_to_host, "legal")
{
    need_svm(CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS);
    cl_kernel k = build_with_host_atomics(
        "kernel void k(global atomic_int *turn) {"
        "  for (int n = 1; n < 6; n += 2) {"
        "    while (atomic_load_explicit(turn, memory_order_acquire,"
        "                                memory_scope_all_svm_devices) != n) {}"
        "    atomic_store_explicit(turn, n + 1, memory_order_release,"
        "                          memory_scope_all_svm_devices);"
        "  }"
        "}");
    atomic_int *turn = SVM(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof *turn);
    *turn = 0;
    OK(clSetKernelArgSVMPointer(k, 0, turn));
    RUN(k, .size = sizeof(int));
    FLUSH(q);
    for (int n = 1; n < 6; n += 2) {
        *turn = n;
        while (*turn != n + 1)
            usleep(100);
    }
}

/* Where that leaves no room for a twin, the original runs, and the next kernel is still checked. */
SCENARIO(local_memory_is_full, "legal")
{
    cl_kernel k =
        build("kernel void k(global int *a, local int *all, int last)"
              "{ all[last] = a[0] + 7; barrier(CLK_LOCAL_MEM_FENCE); a[0] = all[last]; }");
    cl_ulong limit;
    cl_ulong used;
    OK(clGetDeviceInfo(dev, CL_DEVICE_LOCAL_MEM_SIZE, sizeof limit, &limit, NULL));
    OK(clGetKernelWorkGroupInfo(k, dev, CL_KERNEL_LOCAL_MEM_SIZE, sizeof used, &used, NULL));
    cl_mem mem = counting();
    int last = (int)((limit - used) / sizeof(int)) - 1;
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    OK(clSetKernelArg(k, 1, (last + 1) * sizeof(int), NULL));
    ARG(k, 2, last);
    RUN(k, .size = sizeof(int));
    RUN(adding_one_to(mem));
    VERIFY_BUFFER(mem, 1, 8);
}

SCENARIO(printf_prints_once, "legal")
{
    need(!platform_is("rusticl"), "printf");
    FILE *output = NOT_NULL(tmpfile());
    OK(dup2(fileno(output), STDOUT_FILENO) < 0);
    LAUNCH("kernel void k(global int *a) { printf(\"%s a[5] = %d\\n\", \"*p\", a[5]); }",
           counting(), .size = sizeof(int));
    FINISH(q);
    fflush(stdout);
    char text[64] = "";
    OK(pread(fileno(output), text, sizeof text - 1, 0) < 0);
    EXPECT(strcmp(text, "*p a[5] = 5\n") == 0);
}

static void CL_CALLBACK context_gone(cl_context context, void *flag)
{
    (void)context;
    *(atomic_bool *)flag = true;
}

SCENARIO(context_is_destroyed, "legal")
{
    static atomic_bool gone;
    cl_context context = NOT_NULL(clCreateContext(NULL, 1, &dev, NULL, NULL, NULL));
    need(clSetContextDestructorCallback(context, context_gone, &gone) == CL_SUCCESS, "callbacks");
    cl_command_queue queue = NOT_NULL(clCreateCommandQueue(context, dev, 0, NULL));
    cl_mem mem = NOT_NULL(clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, numbers(N), NULL));
    cl_kernel k = NOT_NULL(try_build(context, ADD_ONE, ""));
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    RUN(k, .on = queue);
    FINISH(queue);
    OK(clReleaseKernel(k));
    RELEASE(mem);
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    await(&gone);
}

/* A twin would have variables of its own, so only the third kernel here can get one. */
SCENARIO(two_kernels_share_a_variable, "legal")
{
    /* PoCL 3.1 gives each kernel its own copy, and rusticl 22.3 aborts. */
    need(platform_is("Intel") || platform_is("NVIDIA"), "program-scope variables");
    const char *source = "global int total = 5;"
                         "kernel void k(global int *a) { total += a[2]; }"
                         "kernel void fetch(global int *a) { a[get_global_id(0)] = total; }";
    cl_program program = NOT_NULL(clCreateProgramWithSource(ctx, 1, &source, NULL, NULL));
    need(clBuildProgram(program, 1, &dev, "-cl-std=CL2.0", NULL, NULL) == CL_SUCCESS,
         "OpenCL C 2.0");
    cl_kernel k = NOT_NULL(clCreateKernel(program, "k", NULL));
    cl_kernel fetch = NOT_NULL(clCreateKernel(program, "fetch", NULL));
    cl_mem mem = counting();
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    OK(clSetKernelArg(fetch, 0, sizeof(cl_mem), &mem));
    for (int n = 0; n < 300; n++)
        RUN(k, .size = sizeof(int));
    RUN(fetch);
    RUN(adding_one_to(mem));
    VERIFY_BUFFER(mem, N, 5 + 300 * 2 + 1);
}
