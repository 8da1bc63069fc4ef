/* What the layer knows of a memory object that it created or may map. A sub-buffer, or an image
 * over a buffer, goes by the record of its root. All of it is guarded by bo_lock. */
#ifndef BO_OBJECTS_H
#define BO_OBJECTS_H

#include "boost/boost.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

/* Our maps are reads and writes, which OpenCL forbids beside a mapping of the driver's. So the
 * first map of a root decides for all. */
enum bo_mapper { BO_NEVER_MAPPED, BO_MAPPED_BY_DRIVER, BO_MAPPED_BY_LAYER };

struct bo_mapping {
    char *bytes;
    cl_mem memory;
    cl_event mapped;      /* retained */
    struct fy_tray *tray; /* or NULL, and then it has a proxy */
    cl_mem proxy;
    struct fy_request request; /* of the same bytes, packed on the host */
    bool is_for_writing;
    struct bo_root *root;
    LIST_ENTRY(bo_mapping) entry;
    UT_hash_handle hh;
};

struct bo_root {
    cl_mem handle;
    size_t written_bytes; /* zero unless it lacks the CL_MEM_COPY_HOST_PTR that the program gave */
    enum bo_mapper mapper;
    LIST_HEAD(, bo_mapping) mappings;
    UT_hash_handle hh;
};

/* Asks the driver, so not under bo_lock. NULL if it is no memory object. */
cl_mem bo_root_handle(cl_mem memory);

/* Takes bo_lock itself. The record lasts as long as the object. NULL for want of memory. */
struct bo_root *bo_root_record(cl_mem handle);

/* In all records. */
extern _Atomic size_t bo_written_bytes;

/* A mapped pointer is as far from a page's start as its bytes are in the object. */
static inline size_t bo_mapping_lead(const struct fy_request *request)
{
    return request->buffer_region.offset % FY_PAGE_BYTES;
}

/* proxies.c: sets `proxy`, `bytes` and `mapped`. A failure may leave some of them set. */
cl_int bo_proxy_map(struct bo_mapping *mapping, cl_command_queue queue, cl_bool blocking,
                    cl_map_flags flags, struct fy_waits waits);
cl_int bo_proxy_unmap(const struct bo_mapping *mapping, cl_command_queue queue,
                      struct fy_waits waits, cl_event *event);
/* `last_use` may be NULL. */
void bo_proxy_release(cl_mem proxy, cl_event last_use);

/* maps.c: the program has let the object go with this mapping open. */
void bo_mapping_abandon(struct bo_mapping *mapping);

#endif
