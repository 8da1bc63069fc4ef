/* Reading, writing, copying and filling buffers and images. */
#include "check/intercept/enqueue.h"

#include "check/core/model/images.h"

enum direction { FROM_DEVICE, TO_DEVICE };

#define READS(direction) ((direction) == FROM_DEVICE ? CK_SURELY : CK_NEVER)
#define WRITES(direction) ((direction) == TO_DEVICE ? CK_SURELY : CK_NEVER)

struct fy_region ck_rect(const size_t *origin, const size_t *extent, size_t row_pitch,
                         size_t slice_pitch)
{
    struct fy_region bytes;
    enum fy_rect_verdict verdict =
        fy_region_check_rect(origin, extent, row_pitch, slice_pitch, &bytes);
    return fy_rect_has_distinct_bytes(verdict) ? bytes : fy_region_linear(0, 0);
}

static void add_host(struct ck_enqueue *transfer, struct ck_use *use, const void *pointer,
                     struct fy_region bytes, enum direction direction)
{
    ck_enqueue_for_host(transfer, use, direction == FROM_DEVICE, direction == TO_DEVICE);
    struct ck_host_side *side = ck_enqueue_host(transfer, pointer, bytes, direction == FROM_DEVICE);
    if (!side || !use || !use->memory->wrapper)
        return;
    struct fy_region own = use->bytes;
    own.offset += use->memory->host;
    side->is_a_use = use->from_own_host_ptr = ck_regions_equal(&own, &side->bytes);
}

CK_GIVES_UP_LOCK static void
start_buffer_transfer_and_unlock(struct ck_enqueue *transfer, cl_mem buffer,
                                 struct fy_region device, const void *pointer,
                                 struct fy_region host, enum direction direction)
{
    struct ck_use *use =
        ck_enqueue_use(transfer, buffer, device, READS(direction), WRITES(direction));
    add_host(transfer, use, pointer, host, direction);
    ck_enqueue_start_and_unlock(transfer);
}

static cl_int CL_API_CALL read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                      size_t offset, size_t size, void *pointer, CK_WAITS)
{
    struct ck_enqueue read;
    ck_lock_and_open_enqueue(&read, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits, event);
    start_buffer_transfer_and_unlock(&read, buffer, fy_region_linear(offset, size), pointer,
                                     fy_region_linear(0, size), FROM_DEVICE);
    return ck_enqueue_finish(&read,
                             ck_driver.clEnqueueReadBuffer(queue, buffer, blocking, offset, size,
                                                           pointer, wait_count, waits, read.event));
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       size_t offset, size_t size, const void *pointer, CK_WAITS)
{
    struct ck_enqueue write;
    ck_lock_and_open_enqueue(&write, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits, event);
    start_buffer_transfer_and_unlock(&write, buffer, fy_region_linear(offset, size), pointer,
                                     fy_region_linear(0, size), TO_DEVICE);
    return ck_enqueue_finish(&write, ck_driver.clEnqueueWriteBuffer(queue, buffer, blocking, offset,
                                                                    size, pointer, wait_count,
                                                                    waits, write.event));
}

static cl_int CL_API_CALL read_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    const size_t *origin, const size_t *host_origin,
                                    const size_t *region, size_t row, size_t slice, size_t host_row,
                                    size_t host_slice, void *pointer, CK_WAITS)
{
    struct ck_enqueue read;
    ck_lock_and_open_enqueue(&read, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits, event);
    start_buffer_transfer_and_unlock(&read, buffer, ck_rect(origin, region, row, slice), pointer,
                                     ck_rect(host_origin, region, host_row, host_slice),
                                     FROM_DEVICE);
    return ck_enqueue_finish(
        &read, ck_driver.clEnqueueReadBufferRect(queue, buffer, blocking, origin, host_origin,
                                                 region, row, slice, host_row, host_slice, pointer,
                                                 wait_count, waits, read.event));
}

static cl_int CL_API_CALL write_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                     const size_t *origin, const size_t *host_origin,
                                     const size_t *region, size_t row, size_t slice,
                                     size_t host_row, size_t host_slice, const void *pointer,
                                     CK_WAITS)
{
    struct ck_enqueue write;
    ck_lock_and_open_enqueue(&write, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits, event);
    start_buffer_transfer_and_unlock(&write, buffer, ck_rect(origin, region, row, slice), pointer,
                                     ck_rect(host_origin, region, host_row, host_slice), TO_DEVICE);
    return ck_enqueue_finish(
        &write, ck_driver.clEnqueueWriteBufferRect(queue, buffer, blocking, origin, host_origin,
                                                   region, row, slice, host_row, host_slice,
                                                   pointer, wait_count, waits, write.event));
}

CK_GIVES_UP_LOCK static void start_image_transfer_and_unlock(struct ck_enqueue *transfer,
                                                             cl_mem image, const size_t *origin,
                                                             const size_t *region, size_t row,
                                                             size_t slice, const void *pointer,
                                                             enum direction direction)
{
    struct ck_use *use =
        ck_enqueue_use_pixels(transfer, image, origin, region, READS(direction), WRITES(direction));
    struct fy_region host;
    if (use && ck_image_bytes(&use->memory->image, NULL, region, row, slice, &host)) {
        add_host(transfer, use, pointer, host, direction);
        transfer->command.host[0].alignment = (unsigned char)use->memory->image.alignment;
    } else {
        transfer->command.touches_unknown = true;
    }
    ck_enqueue_start_and_unlock(transfer);
}

static cl_int CL_API_CALL read_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                     const size_t *origin, const size_t *region, size_t row,
                                     size_t slice, void *pointer, CK_WAITS)
{
    struct ck_enqueue read;
    ck_lock_and_open_enqueue(&read, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits, event);
    start_image_transfer_and_unlock(&read, image, origin, region, row, slice, pointer, FROM_DEVICE);
    return ck_enqueue_finish(&read, ck_driver.clEnqueueReadImage(queue, image, blocking, origin,
                                                                 region, row, slice, pointer,
                                                                 wait_count, waits, read.event));
}

static cl_int CL_API_CALL write_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                      const size_t *origin, const size_t *region, size_t row,
                                      size_t slice, const void *pointer, CK_WAITS)
{
    struct ck_enqueue write;
    ck_lock_and_open_enqueue(&write, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits, event);
    start_image_transfer_and_unlock(&write, image, origin, region, row, slice, pointer, TO_DEVICE);
    return ck_enqueue_finish(&write, ck_driver.clEnqueueWriteImage(queue, image, blocking, origin,
                                                                   region, row, slice, pointer,
                                                                   wait_count, waits, write.event));
}

void ck_describe_copy(struct ck_enqueue *copy, cl_mem from, struct fy_region source, cl_mem to,
                      struct fy_region destination)
{
    ck_enqueue_use(copy, from, source, CK_SURELY, CK_NEVER);
    ck_enqueue_use(copy, to, destination, CK_NEVER, CK_SURELY);
}

static cl_int CL_API_CALL copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to,
                                      size_t from_offset, size_t to_offset, size_t size, CK_WAITS)
{
    struct ck_enqueue copy;
    ck_lock_and_open_enqueue(&copy, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_copy(&copy, from, fy_region_linear(from_offset, size), to,
                     fy_region_linear(to_offset, size));
    ck_enqueue_start_and_unlock(&copy);
    return ck_enqueue_finish(&copy,
                             ck_driver.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset,
                                                           size, wait_count, waits, copy.event));
}

static cl_int CL_API_CALL copy_rect(cl_command_queue queue, cl_mem from, cl_mem to,
                                    const size_t *from_origin, const size_t *to_origin,
                                    const size_t *region, size_t from_row, size_t from_slice,
                                    size_t to_row, size_t to_slice, CK_WAITS)
{
    struct ck_enqueue copy;
    ck_lock_and_open_enqueue(&copy, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_copy(&copy, from, ck_rect(from_origin, region, from_row, from_slice), to,
                     ck_rect(to_origin, region, to_row, to_slice));
    ck_enqueue_start_and_unlock(&copy);
    return ck_enqueue_finish(
        &copy, ck_driver.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region,
                                                 from_row, from_slice, to_row, to_slice, wait_count,
                                                 waits, copy.event));
}

void ck_describe_image_copy(struct ck_enqueue *copy, cl_mem from, const size_t *from_origin,
                            cl_mem to, const size_t *to_origin, const size_t *region)
{
    ck_enqueue_use_pixels(copy, from, from_origin, region, CK_SURELY, CK_NEVER);
    ck_enqueue_use_pixels(copy, to, to_origin, region, CK_NEVER, CK_SURELY);
}

static cl_int CL_API_CALL copy_image(cl_command_queue queue, cl_mem from, cl_mem to,
                                     const size_t *from_origin, const size_t *to_origin,
                                     const size_t *region, CK_WAITS)
{
    struct ck_enqueue copy;
    ck_lock_and_open_enqueue(&copy, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_image_copy(&copy, from, from_origin, to, to_origin, region);
    ck_enqueue_start_and_unlock(&copy);
    return ck_enqueue_finish(&copy,
                             ck_driver.clEnqueueCopyImage(queue, from, to, from_origin, to_origin,
                                                          region, wait_count, waits, copy.event));
}

void ck_describe_mixed_copy(struct ck_enqueue *copy, cl_mem image, const size_t *origin,
                            const size_t *region, cl_mem buffer, size_t offset, bool to_buffer)
{
    enum ck_certainty forward = to_buffer ? CK_SURELY : CK_NEVER;
    enum ck_certainty backward = to_buffer ? CK_NEVER : CK_SURELY;
    const struct ck_use *use =
        ck_enqueue_use_pixels(copy, image, origin, region, forward, backward);
    struct ck_use *vague = NULL;
    if (use)
        ck_enqueue_use(copy, buffer, fy_region_linear(offset, fy_region_bytes(&use->bytes)),
                       backward, forward);
    else
        vague = ck_enqueue_use_whole(copy, buffer, CK_UNKNOWN, to_buffer ? CK_UNKNOWN : CK_NEVER);
    if (vague)
        vague->precision = CK_SOMEWHERE;
}

static cl_int CL_API_CALL copy_to_buffer(cl_command_queue queue, cl_mem image, cl_mem buffer,
                                         const size_t *origin, const size_t *region, size_t offset,
                                         CK_WAITS)
{
    struct ck_enqueue copy;
    ck_lock_and_open_enqueue(&copy, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_mixed_copy(&copy, image, origin, region, buffer, offset, true);
    ck_enqueue_start_and_unlock(&copy);
    return ck_enqueue_finish(
        &copy, ck_driver.clEnqueueCopyImageToBuffer(queue, image, buffer, origin, region, offset,
                                                    wait_count, waits, copy.event));
}

static cl_int CL_API_CALL copy_to_image(cl_command_queue queue, cl_mem buffer, cl_mem image,
                                        size_t offset, const size_t *origin, const size_t *region,
                                        CK_WAITS)
{
    struct ck_enqueue copy;
    ck_lock_and_open_enqueue(&copy, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_mixed_copy(&copy, image, origin, region, buffer, offset, false);
    ck_enqueue_start_and_unlock(&copy);
    return ck_enqueue_finish(
        &copy, ck_driver.clEnqueueCopyBufferToImage(queue, buffer, image, offset, origin, region,
                                                    wait_count, waits, copy.event));
}

static cl_int CL_API_CALL fill_buffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                                      size_t pattern_size, size_t offset, size_t size, CK_WAITS)
{
    struct ck_enqueue fill;
    ck_lock_and_open_enqueue(&fill, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_enqueue_use(&fill, buffer, fy_region_linear(offset, size), CK_NEVER, CK_SURELY);
    ck_enqueue_start_and_unlock(&fill);
    return ck_enqueue_finish(&fill, ck_driver.clEnqueueFillBuffer(queue, buffer, pattern,
                                                                  pattern_size, offset, size,
                                                                  wait_count, waits, fill.event));
}

static cl_int CL_API_CALL fill_image(cl_command_queue queue, cl_mem image, const void *colour,
                                     const size_t *origin, const size_t *region, CK_WAITS)
{
    struct ck_enqueue fill;
    ck_lock_and_open_enqueue(&fill, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_enqueue_use_pixels(&fill, image, origin, region, CK_NEVER, CK_SURELY);
    ck_enqueue_start_and_unlock(&fill);
    return ck_enqueue_finish(&fill,
                             ck_driver.clEnqueueFillImage(queue, image, colour, origin, region,
                                                          wait_count, waits, fill.event));
}

void ck_hook_transfers(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueReadBuffer = read_buffer;
    hooks->clEnqueueWriteBuffer = write_buffer;
    hooks->clEnqueueReadBufferRect = read_rect;
    hooks->clEnqueueWriteBufferRect = write_rect;
    hooks->clEnqueueReadImage = read_image;
    hooks->clEnqueueWriteImage = write_image;
    hooks->clEnqueueCopyBuffer = copy_buffer;
    hooks->clEnqueueCopyBufferRect = copy_rect;
    hooks->clEnqueueCopyImage = copy_image;
    hooks->clEnqueueCopyImageToBuffer = copy_to_buffer;
    hooks->clEnqueueCopyBufferToImage = copy_to_image;
    hooks->clEnqueueFillBuffer = fill_buffer;
    hooks->clEnqueueFillImage = fill_image;
}
