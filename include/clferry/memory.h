/* Pinned host memory and pooled device buffers. All of it ends with the link that gave it. */
#ifndef CLFERRY_MEMORY_H
#define CLFERRY_MEMORY_H

#include <clferry/link.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Host memory that every link of the platform moves without a copy on the CPU. Its contents are
 * undefined. If it cannot be pinned, or the budget is spent, the call still succeeds with ordinary
 * memory and counts a pin failure, as it does on a driver that pins nothing. Blocks while it pins,
 * which reuse avoids. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_host_alloc(ferry_link *link, size_t size, void **out);

/* Returns a block to the pool. As with free, no transfer may still use it. NULL does nothing. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_host_free(ferry_link *link, void *ptr);

/* Pins the caller's own writable memory until it is unregistered, which must happen before it is
 * freed. It must back no CL_MEM_USE_HOST_PTR buffer meanwhile. Blocks. Fails with
 * CL_INVALID_OPERATION if it overlaps memory that the library knows, and with
 * CL_MEM_OBJECT_ALLOCATION_FAILURE past the budget; transfers work after a failure too. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_host_register(ferry_link *link, void *ptr, size_t size);

/* Takes the pointer that was registered. No transfer may still use the memory. Blocks. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_host_unregister(ferry_link *link, void *ptr);

/* A CL_MEM_READ_WRITE buffer of at least `size` bytes, with undefined contents, that no command
 * uses. Never waits. Give it back with ferry_mem_free, not clReleaseMemObject. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_mem_alloc(ferry_link *link, size_t size, cl_mem *out);

/* Returns a buffer to the pool without waiting. It is reused only after all that is now on the
 * link's queue and on `other_queues`, which must list every other queue with unfinished commands
 * that use it. NULL does nothing. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_mem_free(ferry_link *link, cl_mem buffer,
                                                 cl_uint other_queue_count,
                                                 const cl_command_queue *other_queues);

#ifdef __cplusplus
}
#endif

#endif
