/* One read or write, with its arguments checked. */
#ifndef FY_REQUEST_H
#define FY_REQUEST_H

#include "base/region.h"
#include "lib/transfer/events.h"
#include "lib/transfer/path.h"

/* The arguments of a rectangular call, as given. */
struct fy_rect {
    size_t buffer_origin[3], host_origin[3], extent[3];
    size_t buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch;
};

struct fy_request {
    ferry_link *link;
    enum fy_direction direction;
    cl_mem buffer;
    char *host; /* not written through by FY_WRITE */
    struct fy_region buffer_region;
    struct fy_region host_region;

    /* Mapping any of a buffer forbids other uses of all of it (use-while-write-mapped), so the
     * tuner may map only when no other use can be under way. */
    bool may_map;
    /* The host memory is, or overlaps, the buffer's own storage. */
    bool host_is_storage;
    /* The host memory belongs to some other buffer, so none may be laid over it. */
    bool host_backs_buffer;
    /* The host memory is a mapping of another context's buffer. */
    bool host_is_foreign_mapping;
    /* It is the caller's, and so a path that needs the host's help needs a scratch buffer too. */
    bool must_be_whole;
    /* Only the driver can say what the arguments mean, or whether they are valid. */
    bool plain_only;

    bool is_rect;
    struct fy_rect rect;

    /* A power of two if `buffer` is an image, else zero. Its `rect` then counts pixels and has no
     * buffer pitches, and its `buffer_region` is the pixels packed, with no dimension merged. */
    size_t pixel_bytes;
    /* In place of `buffer`: the device's side is SVM. */
    char *svm;
};

/* What is on the device's side. */
enum fy_object_kind { FY_BUFFER, FY_IMAGE, FY_SVM, FY_OBJECTS };

static inline enum fy_object_kind fy_request_object(const struct fy_request *request)
{
    if (request->svm)
        return FY_SVM;
    return request->pixel_bytes ? FY_IMAGE : FY_BUFFER;
}

struct fy_mem_info {
    size_t size;
    cl_mem_flags flags;
    char *storage; /* of CL_MEM_USE_HOST_PTR, else NULL */
};

static inline size_t fy_request_bytes(const struct fy_request *request)
{
    return fy_region_bytes(&request->buffer_region);
}

/* Unchecked, for the library's own transfers. */
struct fy_request fy_request_linear(ferry_link *link, enum fy_direction direction, cl_mem buffer,
                                    size_t offset, size_t size, const void *host);

/* Sets the regions from `rect`, which must be filled in. */
cl_int fy_request_shape_rect(struct fy_request *request);

/* Checks the rest as OpenCL does, and sets the facts that depend on the buffer. */
cl_int fy_request_check(struct fy_request *request, struct fy_waits waits);

/* Checks that `buffer` is a buffer of the link's context and contains the range. */
cl_int fy_check_range(ferry_link *link, cl_mem buffer, size_t offset, size_t size,
                      struct fy_mem_info *info);
cl_int fy_check_host_access(const struct fy_mem_info *info, enum fy_direction direction);

/* Each event must be of one of the two contexts. */
cl_int fy_check_waits(const struct fy_driver *cl, struct fy_waits waits, cl_context context,
                      cl_context other_context);

/* The driver's own call and nothing else. The request needs no link. */
cl_int fy_request_call(const struct fy_driver *cl, const struct fy_request *request,
                       cl_command_queue queue, cl_bool blocking, struct fy_waits waits,
                       cl_event *event);

/* The same, with what the driver's quirks call for. */
cl_int fy_request_enqueue(const struct fy_request *request, cl_command_queue queue,
                          cl_bool blocking, struct fy_waits waits, cl_event *event);

/* Whether another context has pinned the host memory, which some drivers refuse. */
bool fy_request_host_is_foreign(const struct fy_request *request);

/* Whether the driver's own call takes one command for each row, unless the rows are packed first.
 */
bool fy_request_goes_by_rows(const struct fy_request *request);

/* The call that moves a box of the request's `buffer_region` to or from packed host bytes. */
struct fy_request fy_request_part(const struct fy_request *whole, const struct fy_region *box,
                                  const void *host);

/* The same call, for only its first byte or pixel. */
struct fy_request fy_request_first_byte(const struct fy_request *request);

#endif
