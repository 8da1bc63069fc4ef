/* Launching a kernel on coherent buffers and arenas in one call. */
#ifndef CLFERRY_LAUNCH_H
#define CLFERRY_LAUNCH_H

#include <clferry/buffer.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add more. */
typedef enum ferry_arg_kind {
    FERRY_ARG_IN = FERRY_ACCESS_READ,
    FERRY_ARG_INOUT = FERRY_ACCESS_WRITE,
    FERRY_ARG_OUT = FERRY_ACCESS_OVERWRITE,
    FERRY_ARG_VALUE = 4,
    FERRY_ARG_ARENA_IN = 5,
    FERRY_ARG_ARENA_INOUT = 6,
    FERRY_ARG_POINTER = 7,
    FERRY_ARG_DECLARE = 8,
    /* Added to one of the first three. */
    FERRY_ARG_BOX = 16,
    FERRY_ARG_TILE = 32
} ferry_arg_kind;

/* Made by the functions below and in arena.h. This struct will not change. */
typedef struct ferry_arg {
    ferry_arg_kind kind;
    const void *object;
    size_t offset;
    size_t size;
} ferry_arg;

/* As for clEnqueueNDRangeKernel. The dimensions end at the first zero in `global`, and a zero
 * local[0] leaves the work-group size to the driver. This struct will not change. */
typedef struct ferry_ndrange {
    size_t global[3];
    size_t local[3];
    size_t offset[3];
} ferry_ndrange;

/* The most buffer arguments in one launch. */
#define FERRY_LAUNCH_MAX_BUFFERS 128

/* A buffer that the kernel only reads. */
static inline ferry_arg ferry_in(ferry_buffer *buffer)
{
    ferry_arg arg = {FERRY_ARG_IN, buffer, 0, FERRY_TO_END};
    return arg;
}

/* A buffer of which the kernel writes every byte, reading none that it has not written. */
static inline ferry_arg ferry_out(ferry_buffer *buffer)
{
    ferry_arg arg = {FERRY_ARG_OUT, buffer, 0, FERRY_TO_END};
    return arg;
}

/* A buffer that the kernel reads and writes, or writes only in part. */
static inline ferry_arg ferry_inout(ferry_buffer *buffer)
{
    ferry_arg arg = {FERRY_ARG_INOUT, buffer, 0, FERRY_TO_END};
    return arg;
}

/* Narrows one of those three to the bytes that the kernel touches. Its pointer is still to the
 * start of the whole array. */
static inline ferry_arg ferry_part(ferry_arg arg, size_t offset, size_t size)
{
    arg.offset = offset;
    arg.size = size;
    return arg;
}

/* The same for a box, which is read at the launch. */
static inline ferry_arg ferry_boxed(ferry_arg arg, const ferry_box *box)
{
    arg.kind = (ferry_arg_kind)(arg.kind | FERRY_ARG_BOX);
    arg.offset = (uintptr_t)box;
    return arg;
}

/* Gives the kernel a pointer to just that tile, as ferry_buffer_acquire_tile lays it out. */
static inline ferry_arg ferry_tiled(ferry_arg arg, const ferry_box *box)
{
    arg.kind = (ferry_arg_kind)(arg.kind | FERRY_ARG_TILE);
    arg.offset = (uintptr_t)box;
    return arg;
}

/* What clSetKernelArg takes: a value, a plain cl_mem, or with NULL local memory. */
static inline ferry_arg ferry_value(const void *value, size_t size)
{
    ferry_arg arg = {FERRY_ARG_VALUE, value, 0, size};
    return arg;
}

/* The same for a variable, which is read at the launch. */
#define FERRY_VALUE(variable) ferry_value(&(variable), sizeof(variable))

/* Acquires the buffers, sets all of the kernel's arguments, enqueues it and releases them. `event`
 * may be NULL. On failure the buffers keep their contents. Blocks only as ferry_buffer_acquire
 * does. As in OpenCL, only one thread at a time may use a kernel object.
 *
 * Arguments may name the same bytes, unless both are written and are different tiles.
 *
 * It also declares the SVM arenas of the link's context to the kernel, in place of any list that
 * the kernel had; ferry_declare adds to them. It fails with CL_INVALID_OPERATION while the host
 * holds a coarse-grain or offset arena that it would give the kernel, and blocks if an offset arena
 * has grown since its last launch. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_launch(ferry_link *link, cl_kernel kernel,
                                               const ferry_ndrange *range, cl_uint arg_count,
                                               const ferry_arg *args, cl_event *event);

/* For C: a launch of `items` work-items in one dimension, with the arguments written out. */
#define FERRY_LAUNCH(link, kernel, items, ...)                                                     \
    ferry_launch((link), (kernel), &(ferry_ndrange){.global = {(items)}},                          \
                 sizeof((ferry_arg[]){__VA_ARGS__}) / sizeof(ferry_arg),                           \
                 (ferry_arg[]){__VA_ARGS__}, NULL)

#ifdef __cplusplus
}
#endif

#endif
