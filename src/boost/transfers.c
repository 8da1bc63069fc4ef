/* The six calls that may be boosted. */
#include "boost/boost.h"

#include <string.h>

/* Returns whether the transfer is done. Otherwise the driver is next, and then `end`. */
static bool begin(struct bo_call *call, uint64_t *passed_ns)
{
    bo_overlap_ends();
    call->access = bo_access_begin(call->queue, false);
    bo_run(call);
    enum bo_outcome outcome = call->outcome;
    bo_tally->transfers[outcome]++;
    bo_tally->bytes[outcome] += call->bytes;
    /* Only a call that might have been boosted says how long such a call stalls its caller. */
    *passed_ns = outcome == BO_OVERLAPS || outcome == BO_TOO_FEW ? fy_now_ns() : 0;
    return call->is_done;
}

static cl_int end(const struct bo_call *call, bool drained, uint64_t passed_ns, cl_int status)
{
    enum fy_direction direction = call->request.direction;
    if (!call->blocking && passed_ns && status == CL_SUCCESS)
        call->access.engine->stall[direction] =
            (double)(fy_now_ns() - passed_ns) / (double)call->bytes;
    if (call->blocking && passed_ns && status == CL_SUCCESS)
        bo_engine_note_plain(call->access.engine, &call->request, fy_now_ns() - passed_ns);
    bo_access_end(&call->access, drained && call->access.in_order && status == CL_SUCCESS);
    if (!call->blocking)
        bo_overlap_begins(direction);
    return status;
}

static struct bo_access begin_small(cl_command_queue queue, cl_bool blocking)
{
    if (blocking)
        bo_overlap_ends();
    return bo_access_begin(queue, false);
}

static cl_int end_small(const struct bo_access *access, bool drained, cl_int status)
{
    bo_access_end(access, drained && access->in_order && status == CL_SUCCESS);
    return status;
}

/* The body of a hook. `describe` fills in `call.request`, and `plain` is the driver's own call. A
 * blocking write may return before its queue has got that far. */
#define TRANSFER(direction, size, describe, plain)                                                 \
    bool drains = blocking && (direction) == FY_READ;                                              \
    size_t bytes = (size);                                                                         \
    if (bytes < bo_smallest_bytes) {                                                               \
        struct bo_access access = begin_small(queue, blocking);                                    \
        return end_small(&access, drains, (plain));                                                \
    }                                                                                              \
    struct bo_call call = {queue,                                                                  \
                           blocking,                                                               \
                           {wait_count, waits},                                                    \
                           event,                                                                  \
                           .bytes = bytes,                                                         \
                           .request = fy_request_linear(NULL, direction, memory, 0, bytes, host)}; \
    (describe);                                                                                    \
    uint64_t passed_ns;                                                                            \
    return begin(&call, &passed_ns) ? end(&call, true, 0, CL_SUCCESS)                              \
                                    : end(&call, drains, passed_ns, (plain))

/* Zero if the arguments are amiss. */
static size_t box_bytes(const size_t *origin, const size_t *region, size_t unit)
{
    if (!origin || !region)
        return 0;
    for (size_t i = 0; i < 3; i++) {
        if (__builtin_mul_overflow(unit, region[i], &unit))
            return 0;
    }
    return unit;
}

static size_t image_bytes(cl_mem image, const size_t *origin, const size_t *region)
{
    enum { LARGEST_PIXEL_BYTES = 16 };
    size_t pixel_bytes = 0;
    if (image && box_bytes(origin, region, LARGEST_PIXEL_BYTES) >= bo_smallest_bytes)
        bo_below.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel_bytes, &pixel_bytes,
                                NULL);
    return box_bytes(origin, region, pixel_bytes);
}

static void describe_box(struct bo_call *call, const size_t *origin, const size_t *region,
                         size_t row_pitch, size_t slice_pitch)
{
    struct fy_rect *rect = &call->request.rect;
    memcpy(rect->buffer_origin, origin, sizeof rect->buffer_origin);
    memcpy(rect->extent, region, sizeof rect->extent);
    rect->host_row_pitch = row_pitch;
    rect->host_slice_pitch = slice_pitch;
}

static void describe_rect(struct bo_call *call, const size_t *origin, const size_t *host_origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch,
                          size_t host_row_pitch, size_t host_slice_pitch)
{
    struct fy_rect *rect = &call->request.rect;
    describe_box(call, origin, region, host_row_pitch, host_slice_pitch);
    memcpy(rect->host_origin, host_origin, sizeof rect->host_origin);
    rect->buffer_row_pitch = row_pitch;
    rect->buffer_slice_pitch = slice_pitch;
    call->request.is_rect = true;
}

static void describe_image(struct bo_call *call, const size_t *origin, const size_t *region,
                           size_t row_pitch, size_t slice_pitch)
{
    describe_box(call, origin, region, row_pitch, slice_pitch);
    call->request.pixel_bytes = call->bytes / region[0] / region[1] / region[2];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `pointer` is a type */
#define HOOKS(verb, Verb, direction, pointer)                                                      \
    static cl_int CL_API_CALL verb##_buffer(                                                       \
        cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size,       \
        pointer host, cl_uint wait_count, const cl_event *waits, cl_event *event)                  \
    {                                                                                              \
        TRANSFER(direction, size, call.request.buffer_region.offset = offset,                      \
                 bo_below.clEnqueue##Verb##Buffer(queue, memory, blocking, offset, size, host,     \
                                                  wait_count, waits, event));                      \
    }                                                                                              \
    static cl_int CL_API_CALL verb##_rect(                                                         \
        cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t *origin,             \
        const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,     \
        size_t host_row_pitch, size_t host_slice_pitch, pointer host, cl_uint wait_count,          \
        const cl_event *waits, cl_event *event)                                                    \
    {                                                                                              \
        TRANSFER(direction, host_origin ? box_bytes(origin, region, 1) : 0,                        \
                 describe_rect(&call, origin, host_origin, region, row_pitch, slice_pitch,         \
                               host_row_pitch, host_slice_pitch),                                  \
                 bo_below.clEnqueue##Verb##BufferRect(                                             \
                     queue, memory, blocking, origin, host_origin, region, row_pitch, slice_pitch, \
                     host_row_pitch, host_slice_pitch, host, wait_count, waits, event));           \
    }                                                                                              \
    static cl_int CL_API_CALL verb##_image(                                                        \
        cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t *origin,             \
        const size_t *region, size_t row_pitch, size_t slice_pitch, pointer host,                  \
        cl_uint wait_count, const cl_event *waits, cl_event *event)                                \
    {                                                                                              \
        TRANSFER(direction, image_bytes(memory, origin, region),                                   \
                 describe_image(&call, origin, region, row_pitch, slice_pitch),                    \
                 bo_below.clEnqueue##Verb##Image(queue, memory, blocking, origin, region,          \
                                                 row_pitch, slice_pitch, host, wait_count, waits,  \
                                                 event));                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HOOKS(read, Read, FY_READ, void *)
HOOKS(write, Write, FY_WRITE, const void *)

void bo_hook_transfers(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueReadBuffer = read_buffer;
    hooks->clEnqueueWriteBuffer = write_buffer;
    hooks->clEnqueueReadBufferRect = read_rect;
    hooks->clEnqueueWriteBufferRect = write_rect;
    hooks->clEnqueueReadImage = read_image;
    hooks->clEnqueueWriteImage = write_image;
}
