#include "lib/buffer/acquire.h"
#include "lib/svm/binding.h"
#include "lib/transfer/events.h"
#include "lib/transfer/link.h"

#include <clferry/launch.h>

struct launch {
    ferry_link *link;
    cl_kernel kernel;
    size_t hold_count;
    struct fy_launch_holds shared;
    struct fy_binding binding;
    ferry_hold holds[FERRY_LAUNCH_MAX_BUFFERS];
};

static const int box_kinds = FERRY_ARG_BOX | FERRY_ARG_TILE;

/* Zero for an argument that is no buffer. */
static ferry_access access_of(const ferry_arg *arg)
{
    int kind = (int)arg->kind;
    if (kind == FERRY_ARG_ARENA_IN || kind == FERRY_ARG_ARENA_INOUT)
        return kind == FERRY_ARG_ARENA_IN ? FERRY_ACCESS_READ : FERRY_ACCESS_WRITE;
    kind &= ~box_kinds;
    return (ferry_access)(kind >= FERRY_ARG_IN && kind <= FERRY_ARG_OUT ? kind : 0);
}

static cl_int set_buffer(struct launch *launch, cl_uint index, const ferry_arg *arg)
{
    const struct fy_driver *cl = launch->link->cl;
    if (launch->hold_count == FERRY_LAUNCH_MAX_BUFFERS)
        return FY_FAIL(CL_INVALID_VALUE, "a launch takes at most %d buffers",
                       FERRY_LAUNCH_MAX_BUFFERS);
    struct fy_wish wish = {FY_RANGE, access_of(arg), arg->offset, arg->size};
    if (arg->kind & box_kinds) {
        if (arg->size != FERRY_TO_END)
            return FY_FAIL(CL_INVALID_VALUE, "it is narrowed both to a range and to a box");
        wish.kind = arg->kind & FERRY_ARG_TILE ? FY_TILE : FY_BOX;
        wish.box = (const ferry_box *)arg->offset; /* NOLINT(performance-no-int-to-ptr) */
    }
    ferry_hold *hold = &launch->holds[launch->hold_count];
    FY_TRY(
        fy_acquire((ferry_buffer *)arg->object, launch->link, &wish, hold, NULL, &launch->shared));
    launch->hold_count++;
    return FY_CALL(cl, clSetKernelArg, launch->kernel, index, sizeof(cl_mem), &hold->mem);
}

/* The arena is locked. One of SVM has no buffer, and NULL for its base. */
static cl_int set_base(struct launch *launch, cl_uint index, const ferry_arg *arg)
{
    ferry_buffer *buffer = ((const ferry_arena *)arg->object)->buffer;
    if (!buffer)
        return FY_CALL(launch->link->cl, clSetKernelArg, launch->kernel, index, sizeof(cl_mem),
                       &(cl_mem){NULL});
    ferry_arg whole = arg->kind == FERRY_ARG_ARENA_IN ? ferry_in(buffer) : ferry_inout(buffer);
    return set_buffer(launch, index, &whole);
}

static cl_int set_arg(struct launch *launch, cl_uint index, const ferry_arg *arg)
{
    const struct fy_driver *cl = launch->link->cl;
    switch (arg->kind) {
    case FERRY_ARG_VALUE:
        return FY_CALL(cl, clSetKernelArg, launch->kernel, index, arg->size, arg->object);
    case FERRY_ARG_ARENA_IN:
    case FERRY_ARG_ARENA_INOUT:
        return set_base(launch, index, arg);
    case FERRY_ARG_POINTER:
        /* NVIDIA 580 takes a null SVM pointer for an argument that is not set. */
        if (!arg->object)
            return FY_CALL(cl, clSetKernelArg, launch->kernel, index, sizeof(cl_mem),
                           &(cl_mem){NULL});
        return FY_CALL(cl, clSetKernelArgSVMPointer, launch->kernel, index, arg->object);
    default:
        if (access_of(arg))
            return set_buffer(launch, index, arg);
        if (arg->kind & box_kinds && arg->kind <= (box_kinds | FERRY_ARG_DECLARE))
            return FY_FAIL(CL_INVALID_VALUE, "only a coherent buffer can be narrowed to a box");
        return FY_FAIL(CL_INVALID_VALUE, "%d is not a ferry_arg_kind", (int)arg->kind);
    }
}

/* Bytes that one argument overwrites are fetched for another only if that comes first. */
static ferry_access round_of(const ferry_arg *arg)
{
    return access_of(arg) ? access_of(arg) : FERRY_ACCESS_READ;
}

static cl_int set_round(struct launch *launch, cl_uint count, const ferry_arg *args,
                        ferry_access round)
{
    for (cl_uint i = 0, index = 0; i < count; i++) {
        if (args[i].kind == FERRY_ARG_DECLARE)
            continue;
        cl_int status = round_of(&args[i]) == round ? set_arg(launch, index, &args[i]) : CL_SUCCESS;
        if (status != CL_SUCCESS)
            return FY_FAIL(status, "argument %u: %s", i, ferry_last_error());
        index++;
    }
    return CL_SUCCESS;
}

/* An argument left over from an earlier launch would be a buffer that nobody has acquired. */
static cl_int set_args(struct launch *launch, cl_uint count, const ferry_arg *args)
{
    cl_uint wanted;
    FY_TRY(FY_CALL(launch->link->cl, clGetKernelInfo, launch->kernel, CL_KERNEL_NUM_ARGS,
                   sizeof wanted, &wanted, NULL));
    cl_uint given = 0;
    unsigned rounds = 0;
    for (cl_uint i = 0; i < count; i++) {
        given += args[i].kind != FERRY_ARG_DECLARE;
        rounds |= 1U << round_of(&args[i]);
    }
    if (given != wanted)
        return FY_FAIL(CL_INVALID_KERNEL_ARGS, "the kernel takes %u arguments, but %u were given",
                       wanted, given);
    FY_TRY(fy_binding_open(&launch->binding, launch->link, launch->kernel, count, args, true));
    for (ferry_access round = FERRY_ACCESS_READ; rounds >> round; round++) {
        if (rounds >> round & 1)
            FY_TRY(set_round(launch, count, args, round));
    }
    return CL_SUCCESS;
}

static cl_int enqueue(const struct launch *launch, const ferry_ndrange *range, cl_event *done)
{
    cl_uint dimensions = 1;
    while (dimensions < 3 && range->global[dimensions] != 0)
        dimensions++;
    bool has_offset = range->offset[0] || range->offset[1] || range->offset[2];
    return FY_CALL(launch->link->cl, clEnqueueNDRangeKernel, launch->link->queue, launch->kernel,
                   dimensions, has_offset ? range->offset : NULL, range->global,
                   range->local[0] ? range->local : NULL, 0, NULL, done);
}

cl_int ferry_launch(ferry_link *link, cl_kernel kernel, const ferry_ndrange *range,
                    cl_uint arg_count, const ferry_arg *args, cl_event *event)
{
    FY_TRY(fy_check_link(link));
    if (!kernel)
        return FY_FAIL(CL_INVALID_KERNEL, "the kernel is NULL");
    /* Newer drivers accept an empty range, which would leave the outputs unwritten. */
    if (!range || range->global[0] == 0 || (range->global[1] == 0 && range->global[2] != 0))
        return FY_FAIL(CL_INVALID_GLOBAL_WORK_SIZE, "the range is NULL or has no work-items");

    struct launch launch; /* not cleared: the holds are large */
    launch.link = link;
    launch.kernel = kernel;
    launch.hold_count = 0;
    launch.binding = (struct fy_binding){0};
    launch.shared.want_event = event || !link->in_order;
    cl_event done = NULL;
    cl_int status = set_args(&launch, args ? arg_count : 0, args);
    if (status == CL_SUCCESS)
        status = enqueue(&launch, range, launch.shared.want_event ? &done : NULL);

    bool launched = status == CL_SUCCESS;
    /* The last first, since a write can be cancelled only once no later one overlaps it. */
    for (size_t i = launch.hold_count; i-- > 0;)
        fy_release(&launch.holds[i], launched ? done : NULL, launched);
    fy_binding_close(&launch.binding);
    if (launched && done)
        fy_event_hand_over(link->cl, done, event);
    return status;
}
