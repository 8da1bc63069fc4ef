/* Semaphores, vendors' functions, and objects from elsewhere. */
#include "extensions.h"
#include "stand_in.h"
#include <CL/cl_gl.h>
#include <pthread.h>

#define SEMAPHORES cl_command_queue, cl_uint, void **, void *, WAITS

static void *new_semaphore(void)
{
    enum { TYPE = 0x203D, BINARY = 1 };
    void *semaphore =
        CALL(void *, clCreateSemaphoreWithPropertiesKHR,
             (cl_context, cl_ulong *, cl_int *))(ctx, (cl_ulong[]){TYPE, BINARY, 0}, NULL);
    need(semaphore, "a semaphore that is not shared");
    return semaphore;
}

static cl_int send(cl_command_queue queue, void *semaphore)
{
    cl_int status = CALL(cl_int, clEnqueueSignalSemaphoresKHR, (SEMAPHORES))(queue, 1, &semaphore,
                                                                             NULL, 0, NULL, NULL);
    FLUSH(queue);
    return status;
}

static cl_int receive(cl_command_queue queue, void *semaphore)
{
    return CALL(cl_int, clEnqueueWaitSemaphoresKHR, (SEMAPHORES))(queue, 1, &semaphore, NULL, 0,
                                                                  NULL, NULL);
}

SCENARIO(semaphore_not_waited_for, "error unordered-commands", "semaphore_orders_two_queues")
{
    void *ready = new_semaphore();
    cl_command_queue other = second_queue();
    cl_mem mem = counting();
    for (int round = 1; round <= 3; round++) {
        LAUNCH(ADD_ONE, mem, .on = other); // BUG
        OK(send(other, ready));
        if (!bug)
            OK(receive(q, ready));
        VERIFY_BUFFER(mem, N, i + round); // BUG
        if (bug)
            OK(receive(q, ready));
    }
    OK(CALL(cl_int, clReleaseSemaphoreKHR, (void *))(ready));
}

SCENARIO(signalled_twice, "warning semaphore-unpaired")
{
    void *ready = new_semaphore();
    OK(send(q, ready));
    send(q, ready); // BUG
}

static cl_mem nv_buffer(void)
{
    return NOT_NULL(CALL(cl_mem, clCreateBufferNV,
                         (cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *))(
        ctx, CL_MEM_READ_WRITE, 0, BYTES, NULL, NULL));
}

SCENARIO(nv_buffer_used_while_mapped, "error use-while-write-mapped", "nv_buffer_unmapped")
{
    cl_mem mem = nv_buffer();
    int *view = MAP(CL_MAP_WRITE, mem);
    FILL(view, N, i);
    if (!bug)
        UNMAP(mem, view);
    LAUNCH(ADD_ONE, mem); // BUG
    VERIFY_BUFFER(mem, N, i + 1);
}

SCENARIO(khr_queue_is_out_of_order, "error unordered-commands", "khr_queue_is_in_order")
{
    cl_ulong properties[] = {CL_QUEUE_PROPERTIES, bug ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0,
                             0};
    cl_command_queue queue = NOT_NULL(
        CALL(cl_command_queue, clCreateCommandQueueWithPropertiesKHR,
             (cl_context, cl_device_id, cl_ulong *, cl_int *))(ctx, dev, properties, NULL));
    cl_mem mem = counting();
    LAUNCH(ADD_ONE, mem, .on = queue);
    LAUNCH(ADD_ONE, mem, .on = queue); // BUG
    FINISH(queue);
}

/* The functions named for the stand-in come from stand_in.c. */
static cl_event unseen_copy(cl_command_queue queue, cl_mem from, cl_mem to, cl_event after)
{
    cl_event done;
    OK(CALL(cl_int, clEnqueueCopyStandIn,                                       // NOTE
            (cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, WAITS))( // NOTE
        queue, from, to, 0, 0, BYTES, after != NULL, after ? &after : NULL, &done));
    FLUSH(queue);
    return done;
}

SCENARIO(unseen_command_orders_and_writes, "note extension-not-modelled")
{
    cl_command_queue other = second_queue();
    cl_mem source = counting();
    cl_mem copy = blank();
    cl_event added;
    LAUNCH(ADD_ONE, source, .on = other, .event = &added);
    cl_event copied = unseen_copy(other, source, copy, added);
    SEVENS(source, .after = copied);
    LAUNCH(ADD_ONE, copy);
    VERIFY_BUFFER(copy, N, i + 2);
    OK(clReleaseEvent(copied));
}

SCENARIO(race_beside_an_unseen_command, "warning unordered-commands")
{
    unseen_copy(q, counting(), blank(), NULL);
    cl_mem mem = counting();
    LAUNCH(ADD_ONE, mem, .on = second_queue());
    SEVENS(mem); // BUG
}

SCENARIO(imported_objects_at_old_addresses, "legal stale-handle")
{
    for (int round = 0; round < 20; round++) {
        RELEASE(blank());
        cl_mem mem = NOT_NULL(
            CALL(cl_mem, clImportStandIn, (cl_context, cl_mem_flags, size_t, void *, cl_int *))(
                ctx, CL_MEM_COPY_HOST_PTR, BYTES, numbers(N), NULL));
        LAUNCH(ADD_ONE, mem);
        int *view = MAP(CL_MAP_READ, mem);
        VERIFY(view, N, i + 1);
        UNMAP(mem, view);
        FINISH(q);
        RELEASE(mem);
    }
}

SCENARIO(gl_waits_for_opencl, "legal")
{
    void (*gl_finish)(cl_command_queue) = CALL(void, clGetGlFinishStandIn, (cl_command_queue));
    cl_mem mem = NOT_NULL(clCreateFromGLBuffer(ctx, CL_MEM_READ_WRITE, BYTES, NULL));
    int *result = zeros();
    OK(clEnqueueAcquireGLObjects(q, 1, &mem, 0, NULL, NULL));
    LAUNCH(ADD_ONE, mem);
    READ(mem, result, .async = true);
    OK(clEnqueueReleaseGLObjects(q, 1, &mem, 0, NULL, NULL));
    gl_finish(q);
    VERIFY(result, N, 2);
    RELEASE(mem);
}

SCENARIO(argument_replaced_unseen, "legal|warning arg-released-before-enqueue")
{
    cl_kernel k = build(STORE_SEVEN);
    cl_mem first = blank(), second = blank();
    ARG(k, 0, first);
    RUN(k);
    FINISH(q);
    RELEASE(first);
    OK(CALL(cl_int, clSetKernelArgStandIn,
            (cl_kernel, cl_uint, size_t, void *))(k, 0, sizeof(cl_mem), &second));
    RUN(k);
    LAUNCH(ADD_ONE, second);
    VERIFY_BUFFER(second, N, 8);
}

SCENARIO(unseen_setter_is_noted, "note extension-not-modelled")
{
    extension("clSetKernelArgStandIn"); // NOTE
}

SCENARIO(read_only_written_beside_an_unseen_setter, "warning kernel-writes-read-only")
{
    extension("clSetKernelArgStandIn");
    LAUNCH(STORE_SEVEN, counting_with(CL_MEM_READ_ONLY)); // BUG
}

/* Of cl_ext_buffer_device_address. */
enum { PRIVATE_ADDRESS = 0x5000, DEVICE_ADDRESS = 0x5001, DEVICE_POINTERS = 0x5002 };

static cl_mem addressed_buffer(cl_mem_flags flags, cl_ulong *address)
{
    extension("clSetKernelArgDevicePointerEXT");
    cl_mem mem = NOT_NULL(clCreateBufferWithProperties(
        ctx, (cl_mem_properties[]){PRIVATE_ADDRESS, CL_TRUE, 0}, flags, BYTES, NULL, NULL));
    OK(clGetMemObjectInfo(mem, DEVICE_ADDRESS, sizeof *address, address, NULL));
    return mem;
}

static cl_kernel with_address(cl_kernel k, cl_ulong address)
{
    OK(CALL(cl_int, clSetKernelArgDevicePointerEXT, (cl_kernel, cl_uint, cl_ulong))(k, 0, address));
    return k;
}

SCENARIO(address_replaces_a_released_argument, "legal extension-not-modelled")
{
    cl_ulong address;
    cl_mem mem = addressed_buffer(CL_MEM_READ_WRITE, &address), first = blank();
    cl_kernel k = build(STORE_SEVEN);
    ARG(k, 0, first);
    RUN(k);
    FINISH(q);
    RELEASE(first);
    RUN(with_address(k, address));
    LAUNCH(ADD_ONE, mem);
    VERIFY_BUFFER(mem, N, 8);
}

SCENARIO(address_of_read_only_buffer_written, "error kernel-writes-read-only")
{
    cl_ulong address;
    addressed_buffer(CL_MEM_READ_ONLY, &address);
    RUN(with_address(build(STORE_SEVEN), address + HALF), .size = HALF); // BUG
}

SCENARIO(address_used_on_two_queues, "error unordered-commands", "address_used_in_order")
{
    cl_ulong address;
    cl_mem mem = addressed_buffer(CL_MEM_READ_WRITE, &address);
    RUN(with_address(build(STORE_SEVEN), address), .on = bug ? second_queue() : q);
    VERIFY_BUFFER(mem, N, 7); // BUG
}

SCENARIO(address_of_released_buffer, "error arg-released-before-enqueue")
{
    cl_ulong address;
    cl_kernel k = build(STORE_SEVEN);
    RELEASE(addressed_buffer(CL_MEM_READ_WRITE, &address));
    with_address(k, address);
    /* The driver refuses this launch, which would store to freed memory. */
    clEnqueueNDRangeKernel(q, k, 1, NULL, &(size_t){N}, &(size_t){1 << 30}, 0, NULL, NULL); // BUG
}

SCENARIO(declared_address_is_written, "legal")
{
    cl_ulong address;
    cl_mem mem = addressed_buffer(CL_MEM_READ_WRITE, &address);
    cl_kernel k = build("kernel void k(ulong at) { ((global int *)at)[get_global_id(0)] = 7; }");
    ARG(k, 0, address);
    OK(clSetKernelExecInfo(k, DEVICE_POINTERS, sizeof address, &address));
    RUN(k);
    LAUNCH(ADD_ONE, mem);
    VERIFY_BUFFER(mem, N, 8);
}

static atomic_int pattern = LINGERING_PATTERN;
static atomic_bool fill_returned;

static void *fill_and_wait(void *mem)
{
    cl_event filled;
    OK(clEnqueueFillBuffer(q, mem, &pattern, sizeof pattern, 0, BYTES, 0, NULL, &filled));
    fill_returned = true;
    WAIT(filled);
    return NULL;
}

/* The barrier reaches the driver after the fill, but its call would return first. */
SCENARIO(gated_barrier_overtakes_a_slow_call, "legal")
{
    cl_command_queue other = second_queue();
    cl_mem mem = blank();
    cl_event gate = new_gate();
    pthread_t thread;
    OK(pthread_create(&thread, NULL, fill_and_wait, mem));
    while (pattern && !fill_returned)
        sched_yield();
    if (pattern)
        OK(pthread_join(thread, NULL));
    need(!pattern, "the stand-in layer");
    OK(clEnqueueBarrierWithWaitList(q, 1, &gate, NULL));
    OK(pthread_join(thread, NULL));
    LAUNCH(ADD_ONE, mem, .on = other);
    FINISH(other);
    OPEN(gate);
    VERIFY_BUFFER(mem, N, LINGERING_PATTERN + 1);
}
