/* Objects with CL_MEM_COPY_HOST_PTR are created empty, and written on a queue of the library's
 * before the call returns. If any step fails, the program's own call is made. */
#include "boost/objects.h"

#include "lib/transfer/creation.h"
#include "lib/transfer/images.h"

#define ACCESS_FLAGS                                                                               \
    (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY | CL_MEM_HOST_WRITE_ONLY |           \
     CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)

/* A pixel's size is not known before the image exists. */
enum { USUAL_PIXEL_BYTES = 4 };
/* The driver would have kept an object that is not in use off the device. */
enum { WRITTEN_SHARE = 2 };

static cl_icd_dispatch next;

struct creation {
    cl_context context;
    cl_mem_flags flags;
    void *host;
    const cl_mem_properties *properties;
    size_t size;        /* of a buffer */
    cl_image_desc desc; /* of an image; its type is zero otherwise */

    struct bo_engine *engine;
    struct fy_request request;
    enum bo_outcome outcome;
};

static void read_extent(const cl_image_desc *desc, size_t extent[3])
{
    bool is_array = desc->image_type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    bool is_solid = desc->image_type == CL_MEM_OBJECT_IMAGE3D;
    bool is_flat = desc->image_type == CL_MEM_OBJECT_IMAGE2D;
    extent[0] = desc->image_width;
    extent[1] = is_array || is_solid || is_flat ? desc->image_height : 1;
    extent[2] = is_solid ? desc->image_depth : 1;
    if (is_array || desc->image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        extent[2] = desc->image_array_size;
}

static size_t bytes_of(const struct creation *creation, size_t pixel_bytes)
{
    size_t extent[3];
    read_extent(&creation->desc, extent);
    return creation->desc.image_type ? fy_box_bytes(extent, extent, pixel_bytes) : creation->size;
}

static bool is_plain_copy(const struct creation *creation)
{
    return creation->host && (creation->flags & ~ACCESS_FLAGS) == CL_MEM_COPY_HOST_PTR &&
           (!creation->properties || !*creation->properties) &&
           (!creation->desc.image_type ||
            (!creation->desc.buffer && fy_host_may_write(creation->flags)));
}

/* Whether to create the object empty. */
static bool begin(struct creation *creation)
{
    if (!(creation->flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR)))
        return false;
    bo_pins_sweep();
    creation->outcome = BO_PINNED;
    if (creation->flags & CL_MEM_USE_HOST_PTR) {
        /* Two objects may not lie over the same memory. An image's end takes the driver to know. */
        size_t rest = SIZE_MAX - (uintptr_t)creation->host;
        bo_pins_drop(creation->host,
                     creation->desc.image_type ? rest : fy_min(creation->size, rest));
        return false;
    }
    creation->outcome = BO_SMALL;
    if (bytes_of(creation, USUAL_PIXEL_BYTES) < bo_smallest_bytes)
        return false;
    creation->outcome = creation->flags & CL_MEM_ALLOC_HOST_PTR ? BO_PINNED : BO_UNSUPPORTED;
    if (bo_is_off || !is_plain_copy(creation))
        return false;
    creation->outcome = BO_NO_GAIN;
    creation->engine = bo_engine_of_context(creation->context);
    if (!creation->engine || !bo_engine_avoids_pinning(creation->engine))
        return false;
    creation->outcome = BO_HAZARD;
    if (!bo_may_wait(true))
        return false;
    creation->outcome = BO_BUSY;
    return bo_may_allocate(&(struct bo_access){0}, false);
}

static bool shape(struct creation *creation, cl_mem memory)
{
    struct fy_request *request = &creation->request;
    const cl_image_desc *desc = &creation->desc;
    *request = fy_request_linear(NULL, FY_WRITE, memory, 0, creation->size, creation->host);
    request->may_map = !desc->image_type;
    if (!desc->image_type)
        return true;
    size_t extent[3];
    read_extent(desc, extent);
    size_t pixel_bytes = fy_pixel_bytes(&bo_driver, memory);
    fy_request_set_pixels(request, pixel_bytes, (size_t[3]){0}, extent, desc->image_row_pitch,
                          desc->image_slice_pitch);
    return pixel_bytes && fy_request_shape_image(&bo_driver, request);
}

static void write_contents(void *argument)
{
    struct creation *creation = argument;
    struct bo_engine *engine = creation->engine;
    struct fy_request *request = &creation->request;
    size_t bytes = fy_request_bytes(request);
    bo_engine_prepare(engine);
    request->link = engine->link;
    if (!request->link ||
        !fy_fits(bo_written_bytes, bytes, request->link->device->global_bytes / WRITTEN_SHARE))
        return;
    bool is_worth_choosing = (bytes >= BO_LARGE_BYTES || bo_forced_path != FERRY_PATH_AUTO) &&
                             !bo_is_pinned(request->host, fy_region_span(&request->host_region)) &&
                             bo_engine_count(engine, bytes, false);
    request->must_be_whole = !fy_host_may_write(creation->flags);
    struct bo_choice choice = {FERRY_PATH_PLAIN};
    if (is_worth_choosing)
        choice = bo_engine_choose(engine, request, true);
    if (choice.path == FERRY_PATH_AUTO)
        choice.path = FERRY_PATH_PLAIN;
    if (choice.path == FERRY_PATH_STAGED)
        bo_engine_pin(request->link);

    ferry_path path = choice.path;
    uint64_t began_ns = fy_now_ns();
    if (fy_write_new(request, creation->flags, &path) != CL_SUCCESS)
        return;
    if (path == choice.path && (path != FERRY_PATH_PLAIN || choice.is_baseline))
        bo_engine_learn(engine, request, &choice, fy_now_ns() - began_ns);
    creation->outcome = BO_WRITTEN;
}

/* Takes an empty object, which it gives back complete or else releases. */
static cl_mem fill(struct creation *creation, cl_mem memory)
{
    creation->outcome = BO_UNSUPPORTED;
    struct bo_root *root = NULL;
    if (memory && shape(creation, memory)) {
        creation->outcome = BO_FAILED;
        if ((root = bo_root_record(memory)))
            bo_engine_call(creation->engine, write_contents, creation);
    }
    if (root && creation->outcome == BO_WRITTEN) {
        pthread_mutex_lock(&bo_lock);
        root->written_bytes = fy_request_bytes(&creation->request);
        bo_written_bytes += root->written_bytes;
        pthread_mutex_unlock(&bo_lock);
        return memory;
    }
    if (memory)
        bo_below.clReleaseMemObject(memory);
    return NULL;
}

static cl_mem end(const struct creation *creation, cl_mem memory, cl_int *status)
{
    if (memory && status)
        *status = CL_SUCCESS;
    if (memory && bo_is_counting && creation->flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR))
        bo_count(
            creation->flags & CL_MEM_USE_HOST_PTR ? BO_WRAP : BO_CREATE,
            bytes_of(creation, creation->desc.image_type ? fy_pixel_bytes(&bo_driver, memory) : 0),
            creation->outcome);
    return memory;
}

/* The body of a hook. `empty` creates the object without its contents. */
#define CREATE(empty, own)                                                                         \
    cl_mem_flags access = flags & ACCESS_FLAGS;                                                    \
    cl_mem memory = begin(&creation) ? fill(&creation, next.empty) : NULL;                         \
    return end(&creation, memory ? memory : next.own, status)

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                        void *host, cl_int *status)
{
    struct creation creation = {context, flags, host, NULL, size};
    CREATE(clCreateBuffer(context, access, size, NULL, NULL),
           clCreateBuffer(context, flags, size, host, status));
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context,
                                                        const cl_mem_properties *properties,
                                                        cl_mem_flags flags, size_t size, void *host,
                                                        cl_int *status)
{
    struct creation creation = {context, flags, host, properties, size};
    CREATE(clCreateBufferWithProperties(context, properties, access, size, NULL, NULL),
           clCreateBufferWithProperties(context, properties, flags, size, host, status));
}

/* Pitches describe the host's memory, so an empty image may have none. */
static cl_image_desc without_pitches(cl_image_desc desc)
{
    desc.image_row_pitch = desc.image_slice_pitch = 0;
    return desc;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host, cl_int *status)
{
    struct creation creation = {context, flags, host, .desc = desc ? *desc : (cl_image_desc){0}};
    cl_image_desc packed = without_pitches(creation.desc);
    CREATE(clCreateImage(context, access, format, &packed, NULL, NULL),
           clCreateImage(context, flags, format, desc, host, status));
}

static cl_mem CL_API_CALL create_image_with_properties(
    cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *desc, void *host, cl_int *status)
{
    struct creation creation = {context, flags, host, properties,
                                .desc = desc ? *desc : (cl_image_desc){0}};
    cl_image_desc packed = without_pitches(creation.desc);
    CREATE(clCreateImageWithProperties(context, properties, access, format, &packed, NULL, NULL),
           clCreateImageWithProperties(context, properties, flags, format, desc, host, status));
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t row_pitch, void *host,
                                          cl_int *status)
{
    struct creation creation = {
        context, flags, host,
        .desc = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch}};
    CREATE(clCreateImage2D(context, access, format, width, height, 0, NULL, NULL),
           clCreateImage2D(context, flags, format, width, height, row_pitch, host, status));
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row_pitch,
                                          size_t slice_pitch, void *host, cl_int *status)
{
    struct creation creation = {
        context, flags, host,
        .desc = {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch}};
    CREATE(clCreateImage3D(context, access, format, width, height, depth, 0, 0, NULL, NULL),
           clCreateImage3D(context, flags, format, width, height, depth, row_pitch, slice_pitch,
                           host, status));
}

void bo_hook_creations(cl_icd_dispatch *hooks)
{
    next = *hooks;
    hooks->clCreateBuffer = create_buffer;
    hooks->clCreateBufferWithProperties = create_buffer_with_properties;
    hooks->clCreateImage = create_image;
    hooks->clCreateImageWithProperties = create_image_with_properties;
    hooks->clCreateImage2D = create_image_2d;
    hooks->clCreateImage3D = create_image_3d;
}
