/* Mappings, SVM and the storage of CL_MEM_USE_HOST_PTR objects. A small range can hold no transfer
 * that would be boosted, so the list stays short. */
#include "boost/boost.h"

#include <stdlib.h>

struct range {
    const void *owner; /* the mapped object, or `svm`, or NULL for storage */
    const char *begin;
    size_t size;
    size_t count;
    cl_context context; /* of SVM */
    LIST_ENTRY(range) entry;
};

atomic_bool bo_has_unseen_memory;
atomic_bool bo_shares_memory;

/* The owner of all SVM. */
static const char svm;

static cl_icd_dispatch next;
static LIST_HEAD(, range) ranges;
static atomic_size_t range_count;

static struct range *find(const void *owner, const void *begin)
{
    struct range *range;
    LIST_FOREACH (range, &ranges, entry) {
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that LIST_REMOVE moves the head */
        if (range->owner == owner && range->begin == begin)
            break;
    }
    return range;
}

static void note_sharing(void)
{
    atomic_store_explicit(&bo_shares_memory, true, memory_order_relaxed);
}

/* No pin may lie over storage, however small. */
static bool is_listed(const void *owner, size_t size)
{
    return size >= bo_smallest_bytes || (!owner && bo_pins_are_wanted());
}

static void *add(const void *owner, void *begin, size_t size, cl_context context)
{
    note_sharing();
    if (!begin || !is_listed(owner, size))
        return begin;
    pthread_mutex_lock(&bo_lock);
    struct range *range = find(owner, begin);
    if (!range && (range = calloc(1, sizeof *range))) {
        *range = (struct range){owner, begin, .context = context};
        LIST_INSERT_HEAD(&ranges, range, entry);
        range_count++;
    }
    if (range) {
        range->size = fy_max(range->size, size);
        range->count++;
    } else {
        bo_has_unseen_memory = true;
    }
    pthread_mutex_unlock(&bo_lock);
    return begin;
}

static void drop(const void *owner, const void *begin)
{
    if (range_count == 0)
        return;
    pthread_mutex_lock(&bo_lock);
    struct range *range = find(owner, begin);
    if (range && --range->count == 0) {
        LIST_REMOVE(range, entry);
        range_count--;
        free(range);
    }
    pthread_mutex_unlock(&bo_lock);
}

bool bo_is_pinned(const char *begin, size_t size)
{
    pthread_mutex_lock(&bo_lock);
    struct range *range;
    LIST_FOREACH (range, &ranges, entry) {
        if ((uintptr_t)begin < (uintptr_t)range->begin + range->size &&
            (uintptr_t)range->begin < (uintptr_t)begin + size)
            break;
    }
    pthread_mutex_unlock(&bo_lock);
    return range || bo_has_unseen_memory;
}

cl_context bo_svm_context(const void *begin, size_t size)
{
    cl_context context = NULL;
    pthread_mutex_lock(&bo_lock);
    const struct range *range;
    LIST_FOREACH (range, &ranges, entry) {
        if (range->owner == &svm &&
            fy_fits((uintptr_t)begin - (uintptr_t)range->begin, size, range->size))
            context = range->context;
    }
    pthread_mutex_unlock(&bo_lock);
    return context;
}

static void CL_CALLBACK drop_storage(cl_mem memory, void *storage)
{
    (void)memory;
    drop(NULL, storage);
}

static cl_mem created(cl_mem memory, cl_mem_flags flags, void *storage)
{
    size_t size = 0;
    if (!memory || !(flags & CL_MEM_USE_HOST_PTR))
        return memory;
    note_sharing();
    next.clGetMemObjectInfo(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    if (is_listed(NULL, size))
        next.clSetMemObjectDestructorCallback(memory, drop_storage, add(NULL, storage, size, NULL));
    return memory;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                        void *host, cl_int *status)
{
    return created(next.clCreateBuffer(context, flags, size, host, status), flags, host);
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context,
                                                        const cl_mem_properties *properties,
                                                        cl_mem_flags flags, size_t size, void *host,
                                                        cl_int *status)
{
    return created(
        next.clCreateBufferWithProperties(context, properties, flags, size, host, status), flags,
        host);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host, cl_int *status)
{
    return created(next.clCreateImage(context, flags, format, desc, host, status), flags, host);
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t row_pitch, void *host,
                                          cl_int *status)
{
    return created(
        next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, status), flags,
        host);
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row_pitch,
                                          size_t slice_pitch, void *host, cl_int *status)
{
    return created(next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch,
                                        slice_pitch, host, status),
                   flags, host);
}

static cl_mem CL_API_CALL create_image_with_properties(
    cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *desc, void *host, cl_int *status)
{
    return created(
        next.clCreateImageWithProperties(context, properties, flags, format, desc, host, status),
        flags, host);
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size,
                                    cl_uint wait_count, const cl_event *waits, cl_event *event,
                                    cl_int *status)
{
    if (blocking)
        bo_overlap_ends();
    return add(buffer,
               next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count,
                                       waits, event, status),
               size, NULL);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row_pitch, size_t *slice_pitch, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event, cl_int *status)
{
    void *mapped = next.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                          slice_pitch, wait_count, waits, event, status);
    if (!mapped)
        return NULL;
    return add(image, mapped,
               region[2] > 1 && slice_pitch ? region[2] * *slice_pitch : region[1] * *row_pitch,
               NULL);
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *mapped,
                                cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    cl_int status = next.clEnqueueUnmapMemObject(queue, memory, mapped, wait_count, waits, event);
    if (status == CL_SUCCESS)
        drop(memory, mapped);
    return status;
}

static void *CL_API_CALL svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size,
                                   cl_uint alignment)
{
    return add(&svm, next.clSVMAlloc(context, flags, size, alignment), size, context);
}

static void CL_API_CALL svm_free(cl_context context, void *pointer)
{
    drop(&svm, pointer);
    next.clSVMFree(context, pointer);
}

static cl_int CL_API_CALL enqueue_svm_free(cl_command_queue queue, cl_uint count, void **pointers,
                                           fy_svm_free_callback callback, void *user,
                                           cl_uint wait_count, const cl_event *waits,
                                           cl_event *event)
{
    cl_int status =
        next.clEnqueueSVMFree(queue, count, pointers, callback, user, wait_count, waits, event);
    for (cl_uint i = 0; status == CL_SUCCESS && !callback && i < count; i++)
        drop(&svm, pointers[i]);
    return status;
}

/* With system SVM, the pointer may be to any memory. */
static cl_int CL_API_CALL set_pointer_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    note_sharing();
    return next.clSetKernelArgSVMPointer(kernel, index, pointer);
}

void bo_hook_pinned(cl_icd_dispatch *hooks)
{
    next = *hooks;
    hooks->clSetKernelArgSVMPointer = set_pointer_argument;
    hooks->clCreateBuffer = create_buffer;
    hooks->clCreateBufferWithProperties = create_buffer_with_properties;
    hooks->clCreateImage = create_image;
    hooks->clCreateImage2D = create_image_2d;
    hooks->clCreateImage3D = create_image_3d;
    hooks->clCreateImageWithProperties = create_image_with_properties;
    hooks->clEnqueueMapBuffer = map_buffer;
    hooks->clEnqueueMapImage = map_image;
    hooks->clEnqueueUnmapMemObject = unmap;
    hooks->clSVMAlloc = svm_alloc;
    hooks->clSVMFree = svm_free;
    hooks->clEnqueueSVMFree = enqueue_svm_free;
}
