/* Transfers. Each call stands in for its OpenCL namesake on the link's queue: the arguments,
 * ordering, events, error codes and the rules for the host memory's lifetime are the same.
 *
 * Each is one command: others on an in-order queue see all of it or none. A non-blocking call may
 * do the host's part of the work before it returns, as drivers do.
 *
 * A transfer that fails after the call has returned fails its event.
 */
#ifndef CLFERRY_TRANSFER_H
#define CLFERRY_TRANSFER_H

#include <clferry/link.h>

#ifdef __cplusplus
extern "C" {
#endif

/* clEnqueueWriteBuffer */
FERRY_API FERRY_MUST_CHECK cl_int ferry_write(ferry_link *link, cl_mem buffer, cl_bool blocking,
                                              size_t offset, size_t size, const void *ptr,
                                              cl_uint wait_count, const cl_event *waits,
                                              cl_event *event);

/* clEnqueueReadBuffer */
FERRY_API FERRY_MUST_CHECK cl_int ferry_read(ferry_link *link, cl_mem buffer, cl_bool blocking,
                                             size_t offset, size_t size, void *ptr,
                                             cl_uint wait_count, const cl_event *waits,
                                             cl_event *event);

/* clEnqueueWriteBufferRect */
FERRY_API FERRY_MUST_CHECK cl_int
ferry_write_rect(ferry_link *link, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,
                 const size_t *host_origin, const size_t *region, size_t buffer_row_pitch,
                 size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                 const void *ptr, cl_uint wait_count, const cl_event *waits, cl_event *event);

/* clEnqueueReadBufferRect */
FERRY_API FERRY_MUST_CHECK cl_int
ferry_read_rect(ferry_link *link, cl_mem buffer, cl_bool blocking, const size_t *buffer_origin,
                const size_t *host_origin, const size_t *region, size_t buffer_row_pitch,
                size_t buffer_slice_pitch, size_t host_row_pitch, size_t host_slice_pitch,
                void *ptr, cl_uint wait_count, const cl_event *waits, cl_event *event);

/* clEnqueueWriteImage */
FERRY_API FERRY_MUST_CHECK cl_int ferry_write_image(ferry_link *link, cl_mem image,
                                                    cl_bool blocking, const size_t *origin,
                                                    const size_t *region, size_t row_pitch,
                                                    size_t slice_pitch, const void *ptr,
                                                    cl_uint wait_count, const cl_event *waits,
                                                    cl_event *event);

/* clEnqueueReadImage */
FERRY_API FERRY_MUST_CHECK cl_int ferry_read_image(ferry_link *link, cl_mem image, cl_bool blocking,
                                                   const size_t *origin, const size_t *region,
                                                   size_t row_pitch, size_t slice_pitch, void *ptr,
                                                   cl_uint wait_count, const cl_event *waits,
                                                   cl_event *event);

/* clCreateBuffer with CL_MEM_COPY_HOST_PTR, in the link's context. The buffer's own flags need not
 * include that one. Blocks until the bytes are on the link's device, but waits for no command. The
 * buffer is the caller's to release, and ready for any queue of the context. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_upload(ferry_link *link, cl_mem_flags flags, size_t size,
                                               const void *ptr, cl_mem *out);

/* clEnqueueCopyBuffer between buffers of any two links, of any contexts and platforms.
 *
 * The copy takes its turn on both queues. `waits` may mix events of the two contexts; `event`
 * belongs to the destination's queue. Between contexts the bytes pass through the host, so a
 * CL_MEM_HOST_* flag that forbids this gives CL_INVALID_OPERATION. Without
 * FERRY_LINK_ALLOW_GATING, even a non-blocking copy between contexts waits for the source's queue.
 */
FERRY_API FERRY_MUST_CHECK cl_int ferry_copy(ferry_link *source_link, cl_mem source,
                                             ferry_link *destination_link, cl_mem destination,
                                             cl_bool blocking, size_t source_offset,
                                             size_t destination_offset, size_t size,
                                             cl_uint wait_count, const cl_event *waits,
                                             cl_event *event);

#ifdef __cplusplus
}
#endif

#endif
