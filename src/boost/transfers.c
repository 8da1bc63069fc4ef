/* Reads, writes and SVM copies. */
#include "boost/boost.h"

#include "lib/transfer/images.h"

#include <string.h>

/* Returns whether the transfer is done. Otherwise the driver is next, and then `end`. */
static bool begin(struct bo_call *call, uint64_t *passed_ns)
{
    bo_overlap_ends();
    call->access = bo_access_begin(call->queue, false);
    bo_run(call);
    enum bo_outcome outcome = call->outcome;
    bo_count(call->way, call->bytes, outcome);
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
    if (call->blocking && passed_ns && status == CL_SUCCESS && call->bytes >= BO_LARGE_BYTES)
        bo_engine_note_plain(call->access.engine, &call->request, fy_now_ns() - passed_ns);
    bo_access_end(&call->access, drained && call->access.in_order && status == CL_SUCCESS);
    if (!call->blocking)
        bo_overlap_begins(direction);
    return status;
}

static struct bo_access begin_small(cl_command_queue queue, cl_bool blocking, enum bo_way way,
                                    size_t bytes)
{
    bo_count(way, bytes, BO_SMALL);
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
#define TRANSFER(way_taken, direction, size, describe, plain)                                      \
    bool drains = blocking && (direction) == FY_READ;                                              \
    size_t bytes = (size);                                                                         \
    if (bytes < bo_smallest_bytes) {                                                               \
        struct bo_access access = begin_small(queue, blocking, way_taken, bytes);                  \
        return end_small(&access, drains, (plain));                                                \
    }                                                                                              \
    struct bo_call call = {queue,                                                                  \
                           blocking,                                                               \
                           {wait_count, waits},                                                    \
                           event,                                                                  \
                           .bytes = bytes,                                                         \
                           .way = (way_taken),                                                     \
                           .request = fy_request_linear(NULL, direction, memory, 0, bytes, host)}; \
    (describe);                                                                                    \
    uint64_t passed_ns;                                                                            \
    return begin(&call, &passed_ns) ? end(&call, true, 0, CL_SUCCESS)                              \
                                    : end(&call, drains, passed_ns, (plain))

/* Of a small one only if it is counted. */
static size_t image_bytes(cl_mem image, const size_t *origin, const size_t *region)
{
    enum { LARGEST_PIXEL_BYTES = 16 };
    bool matters =
        bo_is_counting || fy_box_bytes(origin, region, LARGEST_PIXEL_BYTES) >= bo_smallest_bytes;
    return matters ? fy_box_bytes(origin, region, fy_pixel_bytes(&bo_driver, image)) : 0;
}

static void describe_rect(struct bo_call *call, const size_t *origin, const size_t *host_origin,
                          const size_t *region, size_t row_pitch, size_t slice_pitch,
                          size_t host_row_pitch, size_t host_slice_pitch)
{
    struct fy_rect *rect = &call->request.rect;
    fy_request_set_pixels(&call->request, 0, origin, region, host_row_pitch, host_slice_pitch);
    memcpy(rect->host_origin, host_origin, sizeof rect->host_origin);
    rect->buffer_row_pitch = row_pitch;
    rect->buffer_slice_pitch = slice_pitch;
    call->request.is_rect = true;
}

static void describe_image(struct bo_call *call, const size_t *origin, const size_t *region,
                           size_t row_pitch, size_t slice_pitch)
{
    fy_request_set_pixels(&call->request, call->bytes / region[0] / region[1] / region[2], origin,
                          region, row_pitch, slice_pitch);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `pointer` is a type */
#define HOOKS(verb, Verb, direction, pointer)                                                      \
    static cl_int CL_API_CALL verb##_buffer(                                                       \
        cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size,       \
        pointer host, cl_uint wait_count, const cl_event *waits, cl_event *event)                  \
    {                                                                                              \
        TRANSFER((direction) == FY_READ ? BO_READ : BO_WRITE, direction, size,                     \
                 call.request.buffer_region.offset = offset,                                       \
                 bo_below.clEnqueue##Verb##Buffer(queue, memory, blocking, offset, size, host,     \
                                                  wait_count, waits, event));                      \
    }                                                                                              \
    static cl_int CL_API_CALL verb##_rect(                                                         \
        cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t *origin,             \
        const size_t *host_origin, const size_t *region, size_t row_pitch, size_t slice_pitch,     \
        size_t host_row_pitch, size_t host_slice_pitch, pointer host, cl_uint wait_count,          \
        const cl_event *waits, cl_event *event)                                                    \
    {                                                                                              \
        TRANSFER((direction) == FY_READ ? BO_READ : BO_WRITE, direction,                           \
                 host_origin ? fy_box_bytes(origin, region, 1) : 0,                                \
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
        TRANSFER((direction) == FY_READ ? BO_READ_IMAGE : BO_WRITE_IMAGE, direction,               \
                 image_bytes(memory, origin, region),                                              \
                 describe_image(&call, origin, region, row_pitch, slice_pitch),                    \
                 bo_below.clEnqueue##Verb##Image(queue, memory, blocking, origin, region,          \
                                                 row_pitch, slice_pitch, host, wait_count, waits,  \
                                                 event));                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

HOOKS(read, Read, FY_READ, void *)
HOOKS(write, Write, FY_WRITE, const void *)

/* A copy between SVM and ordinary memory is a write or a read. Any other ends as BO_PINNED, or as
 * BO_UNSUPPORTED if it has no SVM that the layer knows. */
static cl_int CL_API_CALL copy_svm(cl_command_queue queue, cl_bool blocking, void *to,
                                   const void *from, size_t size, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event)
{
    bool writing = size < bo_smallest_bytes || bo_svm_context(to, size);
    enum fy_direction direction = writing ? FY_WRITE : FY_READ;
    cl_mem memory = NULL;
    const void *host = writing ? from : to;
    TRANSFER(
        BO_SVM_COPY, direction, size, call.request.svm = (char *)(writing ? to : from),
        bo_below.clEnqueueSVMMemcpy(queue, blocking, to, from, size, wait_count, waits, event));
}

static cl_int CL_API_CALL map_svm(cl_command_queue queue, cl_bool blocking, cl_map_flags flags,
                                  void *begin, size_t size, cl_uint wait_count,
                                  const cl_event *waits, cl_event *event)
{
    bo_count(BO_SVM_MAP, size, BO_PINNED);
    struct bo_access access = bo_access_begin(queue, false);
    return end_small(
        &access, false,
        bo_below.clEnqueueSVMMap(queue, blocking, flags, begin, size, wait_count, waits, event));
}

void bo_hook_transfers(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueReadBuffer = read_buffer;
    hooks->clEnqueueWriteBuffer = write_buffer;
    hooks->clEnqueueReadBufferRect = read_rect;
    hooks->clEnqueueWriteBufferRect = write_rect;
    hooks->clEnqueueSVMMemcpy = copy_svm;
    hooks->clEnqueueSVMMap = map_svm;
    hooks->clEnqueueReadImage = read_image;
    hooks->clEnqueueWriteImage = write_image;
}
