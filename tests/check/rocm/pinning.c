/* Registers the storage of memory objects, SVM, and the host's side of transfers. ROCm pins only
 * large transfers in place. Here all are, so that small programs stand for large ones. */
#include "stand_in.h"

static cl_mem register_storage(cl_mem object, cl_mem_flags flags, void *host)
{
    size_t size = 0;
    if (object && (flags & CL_MEM_USE_HOST_PTR) &&
        driver.clGetMemObjectInfo(object, CL_MEM_SIZE, sizeof size, &size, NULL) == CL_SUCCESS)
        register_pages(host, size, flags & CL_MEM_READ_ONLY ? DEVICE_READS : DEVICE_WRITES);
    return object;
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                        void *host, cl_int *status)
{
    return register_storage(driver.clCreateBuffer(context, flags, size, host, status), flags, host);
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *shape,
                                       void *host, cl_int *status)
{
    return register_storage(driver.clCreateImage(context, flags, format, shape, host, status),
                            flags, host);
}

static void *CL_API_CALL allocate_svm(cl_context context, cl_svm_mem_flags flags, size_t size,
                                      cl_uint alignment)
{
    void *svm = driver.clSVMAlloc(context, flags, size, alignment);
    register_pages(svm, size, DEVICE_WRITES);
    return svm;
}

/* From the first byte to the last, with the gaps. */
static void register_rows(const char *host, const size_t origin[3], const size_t region[3],
                          size_t row_size, size_t row_pitch, size_t slice_pitch,
                          enum device_access access)
{
    row_pitch = row_pitch ? row_pitch : row_size;
    slice_pitch = slice_pitch ? slice_pitch : row_pitch * region[1];
    register_pages(host + origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch,
                   row_size + (region[1] - 1) * row_pitch + (region[2] - 1) * slice_pitch, access);
}

static void register_pixels(cl_mem image, const void *host, const size_t region[3],
                            size_t row_pitch, size_t slice_pitch, enum device_access access)
{
    size_t pixel = 0;
    if (host && region &&
        !driver.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof pixel, &pixel, NULL))
        register_rows(host, (size_t[3]){0}, region, region[0] * pixel, row_pitch, slice_pitch,
                      access);
}

/* A read and a write differ only in their names and their host pointer's type. */
#define TRANSFERS(verb, pointer, access)                                                           \
    static cl_int CL_API_CALL verb##_buffer(cl_command_queue queue, cl_mem buffer,                 \
                                            cl_bool blocking, size_t offset, size_t size,          \
                                            pointer host, WAITS)                                   \
    {                                                                                              \
        register_pages(host, size, access);                                                        \
        return driver.clEnqueue##verb##Buffer(queue, buffer, blocking, offset, size, host, count,  \
                                              waits, event);                                       \
    }                                                                                              \
    static cl_int CL_API_CALL verb##_rect(cl_command_queue queue, cl_mem buffer, cl_bool blocking, \
                                          const size_t *origin, const size_t *host_origin,         \
                                          const size_t *region, size_t row, size_t slice,          \
                                          size_t host_row, size_t host_slice, pointer host, WAITS) \
    {                                                                                              \
        if (host && host_origin && region)                                                         \
            register_rows(host, host_origin, region, region[0], host_row, host_slice, access);     \
        return driver.clEnqueue##verb##BufferRect(queue, buffer, blocking, origin, host_origin,    \
                                                  region, row, slice, host_row, host_slice, host,  \
                                                  count, waits, event);                            \
    }                                                                                              \
    static cl_int CL_API_CALL verb##_image(cl_command_queue queue, cl_mem image, cl_bool blocking, \
                                           const size_t *origin, const size_t *region, size_t row, \
                                           size_t slice, pointer host, WAITS)                      \
    {                                                                                              \
        register_pixels(image, host, region, row, slice, access);                                  \
        return driver.clEnqueue##verb##Image(queue, image, blocking, origin, region, row, slice,   \
                                             host, count, waits, event);                           \
    }

TRANSFERS(Read, void *, DEVICE_WRITES)
TRANSFERS(Write, const void *, DEVICE_READS)

static cl_int CL_API_CALL copy_svm(cl_command_queue queue, cl_bool blocking, void *target,
                                   const void *source, size_t size, WAITS)
{
    register_pages(target, size, DEVICE_WRITES);
    register_pages(source, size, DEVICE_READS);
    return driver.clEnqueueSVMMemcpy(queue, blocking, target, source, size, count, waits, event);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row, size_t *slice, WAITS, cl_int *status)
{
    void *view = driver.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row, slice,
                                          count, waits, event, status);
    if (view)
        register_pixels(image, view, region, *row, slice ? *slice : 0, DEVICE_READS);
    return view;
}

void add_pinning(cl_icd_dispatch *layer)
{
    layer->clCreateBuffer = create_buffer;
    layer->clCreateImage = create_image;
    layer->clSVMAlloc = allocate_svm;
    layer->clEnqueueReadBuffer = Read_buffer;
    layer->clEnqueueWriteBuffer = Write_buffer;
    layer->clEnqueueReadBufferRect = Read_rect;
    layer->clEnqueueWriteBufferRect = Write_rect;
    layer->clEnqueueReadImage = Read_image;
    layer->clEnqueueWriteImage = Write_image;
    layer->clEnqueueSVMMemcpy = copy_svm;
    layer->clEnqueueMapImage = map_image;
}
