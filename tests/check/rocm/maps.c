/* A buffer in the card's memory is mapped through staging memory, which the map fills and the unmap
 * sends back. Their events have the types of those transfers. Any other buffer is mapped in place.
 * Either way the memory is registered. */
#include "stand_in.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>

struct mapping {
    LIST_ENTRY(mapping) siblings;
    size_t offset, size;
    bool writes;
};

struct staging {
    LIST_ENTRY(staging) siblings;
    LIST_HEAD(, mapping) mappings;
    cl_mem buffer;
    char *bytes;
    size_t size;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, staging) stagings;

static void *or_abort(void *memory)
{
    if (!memory || memory == MAP_FAILED)
        abort();
    return memory;
}

static struct staging *staging_of(cl_mem buffer)
{
    struct staging *staging;
    LIST_FOREACH (staging, &stagings, siblings) {
        if (staging->buffer == buffer)
            break;
    }
    return staging;
}

static void CL_CALLBACK free_staging(cl_mem buffer, void *data)
{
    (void)buffer;
    struct staging *staging = data;
    pthread_mutex_lock(&lock);
    LIST_REMOVE(staging, siblings);
    pthread_mutex_unlock(&lock);
    for (struct mapping *next, *each = LIST_FIRST(&staging->mappings); each; each = next) {
        next = LIST_NEXT(each, siblings);
        free(each);
    }
    munmap(staging->bytes, staging->size);
    free(staging);
}

static struct staging *new_staging(cl_mem buffer, size_t size)
{
    struct staging *staging = or_abort(malloc(sizeof *staging));
    *staging = (struct staging){.buffer = buffer, .size = size};
    staging->bytes =
        or_abort(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    register_pages(staging->bytes, size, DEVICE_WRITES);
    driver.clSetMemObjectDestructorCallback(buffer, free_staging, staging);
    LIST_INSERT_HEAD(&stagings, staging, siblings);
    return staging;
}

/* 0 for a buffer that is mapped in place. Flags that limit the host would refuse our transfers. */
static size_t staging_size(cl_mem buffer)
{
    const cl_mem_flags in_place = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR |
                                  CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY |
                                  CL_MEM_HOST_NO_ACCESS;
    cl_mem_flags flags = in_place;
    size_t size = 0;
    driver.clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    driver.clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    return flags & in_place ? 0 : size;
}

static void *CL_API_CALL map(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             cl_map_flags flags, size_t offset, size_t size, WAITS, cl_int *status)
{
    size_t whole = staging_size(buffer);
    if (!whole) {
        void *view = driver.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count,
                                               waits, event, status);
        register_pages(view, size, flags == CL_MAP_READ ? DEVICE_READS : DEVICE_WRITES);
        return view;
    }
    pthread_mutex_lock(&lock);
    struct staging *staging = staging_of(buffer);
    staging = staging ? staging : new_staging(buffer, whole);
    pthread_mutex_unlock(&lock);

    cl_int outcome = driver.clEnqueueReadBuffer(queue, buffer, blocking, offset, size,
                                                staging->bytes + offset, count, waits, event);
    if (status)
        *status = outcome;
    if (outcome != CL_SUCCESS)
        return NULL;
    struct mapping *mapping = or_abort(malloc(sizeof *mapping));
    *mapping = (struct mapping){.offset = offset, .size = size, .writes = flags != CL_MAP_READ};
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&staging->mappings, mapping, siblings);
    pthread_mutex_unlock(&lock);
    return staging->bytes + offset;
}

static struct mapping *take_mapping(cl_mem buffer, const void *view)
{
    struct mapping *mapping = NULL;
    pthread_mutex_lock(&lock);
    struct staging *staging = staging_of(buffer);
    if (staging) {
        LIST_FOREACH (mapping, &staging->mappings, siblings) {
            if (staging->bytes + mapping->offset == view)
                break;
        }
    }
    if (mapping)
        LIST_REMOVE(mapping, siblings);
    pthread_mutex_unlock(&lock);
    return mapping;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem object, void *view, WAITS)
{
    struct mapping *mapping = take_mapping(object, view);
    if (!mapping)
        return driver.clEnqueueUnmapMemObject(queue, object, view, count, waits, event);
    /* A migration to where the buffer is does nothing. PoCL's markers wait for the whole queue. */
    cl_int status =
        mapping->writes
            ? driver.clEnqueueWriteBuffer(queue, object, CL_FALSE, mapping->offset, mapping->size,
                                          view, count, waits, event)
            : driver.clEnqueueMigrateMemObjects(queue, 1, &object, 0, count, waits, event);
    free(mapping);
    return status;
}

void add_maps(cl_icd_dispatch *layer)
{
    layer->clEnqueueMapBuffer = map;
    layer->clEnqueueUnmapMemObject = unmap;
}
