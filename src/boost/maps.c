/* A map is a read into a tray, and its unmap a write from there. Both are commands of the program's
 * queue with the program's wait list, so nothing here waits for a turn. */
#include "boost/objects.h"

#include "lib/transfer/creation.h"
#include "lib/transfer/images.h"

#include <stdlib.h>

#define FLAGS_OF_DRIVERS_MAPS                                                                      \
    (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)

static struct bo_mapping *mappings; /* by their bytes */
static atomic_size_t mapping_count;
static LIST_HEAD(, bo_mapping) abandoned;

struct map_call {
    cl_command_queue queue;
    cl_bool blocking;
    cl_map_flags flags;
    struct fy_waits waits;
    cl_event *event;
    cl_int *status;
    struct fy_request request;

    struct bo_access access;
    enum bo_outcome outcome;
    bool is_done; /* even if it failed */
    struct fy_tray *tray;
};

static bool list_mapping(struct bo_mapping *mapping)
{
    pthread_mutex_lock(&bo_lock);
    HASH_ADD_PTR(mappings, bytes, mapping);
    bool is_listed = mapping->hh.tbl;
    if (is_listed) {
        LIST_INSERT_HEAD(&mapping->root->mappings, mapping, entry);
        mapping_count++;
    }
    pthread_mutex_unlock(&bo_lock);
    return is_listed;
}

static void unlist_mapping(struct bo_mapping *mapping)
{
    FY_ASSERT_LOCKED(&bo_lock);
    HASH_DEL(mappings, mapping);
    LIST_REMOVE(mapping, entry);
    mapping_count--;
}

/* `last_use` is NULL if no command uses its memory. `engine` may be NULL. */
static void free_mapping(struct bo_mapping *mapping, cl_event last_use, struct bo_engine *engine)
{
    if (mapping->tray && last_use)
        fy_tray_note_use(mapping->tray, last_use);
    if (mapping->tray)
        bo_engine_take_tray(engine, mapping->tray);
    if (mapping->proxy)
        bo_proxy_release(mapping->proxy, last_use);
    if (mapping->mapped)
        bo_below.clReleaseEvent(mapping->mapped);
    free(mapping);
}

/* This is in the object's destructor, which is no place for a command. */
void bo_mapping_abandon(struct bo_mapping *mapping)
{
    unlist_mapping(mapping);
    LIST_INSERT_HEAD(&abandoned, mapping, entry);
}

void bo_free_abandoned_mappings(void)
{
    pthread_mutex_lock(&bo_lock);
    struct bo_mapping *mapping = LIST_FIRST(&abandoned);
    LIST_INIT(&abandoned);
    pthread_mutex_unlock(&bo_lock);
    for (struct bo_mapping *after; mapping; mapping = after) {
        after = LIST_NEXT(mapping, entry);
        free_mapping(mapping, mapping->mapped, NULL);
    }
}

/* The link may be gone, so not fy_request_enqueue. */
static cl_int enqueue(const struct fy_request *request, cl_command_queue queue, cl_bool blocking,
                      struct fy_waits waits, cl_event *event)
{
    return fy_request_call(&bo_driver, request, queue, blocking, waits, event);
}

static bool is_certainly_valid(struct map_call *call)
{
    struct fy_request *request = &call->request;
    cl_map_flags flags = call->flags;
    struct fy_mem_info info;
    cl_mem_object_type type;
    if ((flags != CL_MAP_WRITE_INVALIDATE_REGION &&
         (flags == 0 || flags & ~(cl_map_flags)(CL_MAP_READ | CL_MAP_WRITE))) ||
        !BO_QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_FLAGS, info.flags) ||
        (flags != CL_MAP_READ && !fy_host_may_write(info.flags)) || fy_request_bytes(request) == 0)
        return false;
    if (request->pixel_bytes)
        return fy_request_shape_image(&bo_driver, request);
    return BO_QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_TYPE, type) &&
           type == CL_MEM_OBJECT_BUFFER &&
           BO_QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_SIZE, info.size) &&
           fy_fits(request->buffer_region.offset, fy_request_bytes(request), info.size);
}

/* NULL if the driver is to make all of its maps. */
static struct bo_root *root_of(struct map_call *call)
{
    cl_mem handle = bo_root_handle(call->request.buffer);
    struct fy_mem_info info;
    if (!handle || !BO_QUERY(clGetMemObjectInfo, handle, CL_MEM_FLAGS, info.flags) ||
        !BO_QUERY(clGetMemObjectInfo, handle, CL_MEM_SIZE, info.size))
        return NULL;
    if (info.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR))
        call->outcome = BO_PINNED;
    bool is_eligible = !(info.flags & FLAGS_OF_DRIVERS_MAPS) && info.size >= bo_smallest_bytes;
    return is_eligible ? bo_root_record(handle) : NULL;
}

static enum bo_mapper settle(struct bo_root *root, enum bo_mapper if_first)
{
    pthread_mutex_lock(&bo_lock);
    if (root->mapper == BO_NEVER_MAPPED)
        root->mapper = if_first;
    enum bo_mapper mapper = root->mapper;
    pthread_mutex_unlock(&bo_lock);
    return mapper;
}

static void borrow_tray(void *argument)
{
    struct map_call *call = argument;
    struct bo_engine *engine = call->access.engine;
    size_t bytes = bo_mapping_lead(&call->request) + fy_request_bytes(&call->request);
    bool may_pin = !bo_is_in_callback() && bo_may_allocate(&call->access, false);
    if (may_pin)
        bo_engine_open(engine);
    ferry_link *link = engine->link;
    if (link)
        call->tray = fy_tray_reuse(link, bytes, call->access.in_order ? call->queue : NULL);
    if (link && !call->tray && may_pin)
        call->tray = fy_tray_pin(link, bytes);
    call->outcome = may_pin ? BO_FAILED : BO_BUSY;
}

/* Takes over the call's tray, if it has one. */
static struct bo_mapping *new_mapping(struct map_call *call, struct bo_root *root)
{
    struct bo_mapping *mapping = malloc(sizeof *mapping);
    if (!mapping)
        return NULL;
    *mapping = (struct bo_mapping){
        .memory = call->request.buffer,
        .tray = call->tray,
        .request = call->request,
        .is_for_writing = call->flags != CL_MAP_READ,
        .root = root,
    };
    call->tray = NULL;
    return mapping;
}

static cl_int read_into_tray(const struct map_call *call, struct bo_mapping *mapping)
{
    mapping->bytes = mapping->tray->memory.bytes + bo_mapping_lead(&call->request);
    mapping->request.host = mapping->bytes;
    /* One that needs no bytes still needs a command that waits as a map would, unlike a marker. */
    struct fy_request read = call->flags == CL_MAP_WRITE_INVALIDATE_REGION
                                 ? fy_request_first_byte(&mapping->request)
                                 : mapping->request;
    cl_event mapped;
    FY_TRY(enqueue(&read, call->queue, call->blocking, call->waits, &mapped));
    mapping->mapped = mapped;
    return CL_SUCCESS;
}

static void *open_mapping(struct map_call *call, struct bo_mapping *mapping)
{
    cl_int status = mapping->tray ? read_into_tray(call, mapping)
                                  : bo_proxy_map(mapping, call->queue, call->blocking, call->flags,
                                                 call->waits);
    if (status == CL_SUCCESS && !list_mapping(mapping))
        status = CL_OUT_OF_HOST_MEMORY;
    call->is_done = status == CL_SUCCESS || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (call->is_done && call->status)
        *call->status = status;
    if (status != CL_SUCCESS) {
        free_mapping(mapping, mapping->mapped, call->access.engine);
        return NULL;
    }
    mapping->request.direction = FY_WRITE;
    if (call->event) {
        bo_below.clRetainEvent(*call->event = mapping->mapped);
        bo_events_retype(mapping->mapped,
                         call->request.pixel_bytes ? CL_COMMAND_MAP_IMAGE : CL_COMMAND_MAP_BUFFER);
    }
    fy_event_detach(&bo_driver, &call->access.engine->quirks, &mapping->mapped);
    call->outcome = mapping->tray ? BO_BOUNCED : BO_FAILED;
    return mapping->bytes;
}

/* Unless `is_done` is then set, the driver is next. */
static void *begin_map(struct map_call *call)
{
    call->access = bo_access_begin(call->queue, false);
    struct bo_engine *engine = call->access.engine;
    bool is_small = fy_request_bytes(&call->request) < bo_smallest_bytes;
    call->outcome = is_small ? BO_SMALL : BO_NO_GAIN;
    struct bo_root *root =
        engine && !bo_is_off && bo_engine_avoids_pinning(engine) && bo_forced_path != FERRY_PATH_MAP
            ? root_of(call)
            : NULL;
    if (!root ||
        settle(root, is_small ? BO_MAPPED_BY_DRIVER : BO_NEVER_MAPPED) == BO_MAPPED_BY_DRIVER)
        return NULL;
    bool is_valid = is_certainly_valid(call);
    if (!is_valid) {
        call->outcome = BO_UNSUPPORTED;
    } else {
        bo_free_abandoned_mappings();
        bo_engine_call(engine, borrow_tray, call);
    }
    struct bo_mapping *mapping = NULL;
    if (settle(root, call->tray ? BO_MAPPED_BY_LAYER : BO_MAPPED_BY_DRIVER) == BO_MAPPED_BY_LAYER &&
        is_valid)
        mapping = new_mapping(call, root);
    if (call->tray)
        bo_engine_take_tray(engine, call->tray);
    void *bytes = mapping ? open_mapping(call, mapping) : NULL;
    if (is_small)
        call->outcome = BO_SMALL;
    return bytes;
}

static void *end_map(const struct map_call *call, void *bytes)
{
    if (bytes)
        bo_count(BO_MAP, fy_request_bytes(&call->request), call->outcome);
    bo_access_end(&call->access, bytes && call->blocking && call->access.in_order);
    return bytes;
}

static void *CL_API_CALL map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                    cl_map_flags flags, size_t offset, size_t size,
                                    cl_uint wait_count, const cl_event *waits, cl_event *event,
                                    cl_int *status)
{
    struct map_call call = {queue,
                            blocking,
                            flags,
                            {wait_count, waits},
                            event,
                            status,
                            fy_request_linear(NULL, FY_READ, buffer, offset, size, NULL)};
    void *bytes = begin_map(&call);
    if (!call.is_done)
        bytes = bo_below.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size,
                                            wait_count, waits, event, status);
    return end_map(&call, bytes);
}

static void *CL_API_CALL map_image(cl_command_queue queue, cl_mem image, cl_bool blocking,
                                   cl_map_flags flags, const size_t *origin, const size_t *region,
                                   size_t *row_pitch, size_t *slice_pitch, cl_uint wait_count,
                                   const cl_event *waits, cl_event *event, cl_int *status)
{
    size_t pixel_bytes = fy_pixel_bytes(&bo_driver, image);
    cl_mem_object_type type = 0;
    bool is_flat = pixel_bytes && BO_QUERY(clGetMemObjectInfo, image, CL_MEM_TYPE, type) &&
                   type == CL_MEM_OBJECT_IMAGE2D;
    size_t size =
        row_pitch && (slice_pitch || is_flat) ? fy_box_bytes(origin, region, pixel_bytes) : 0;
    struct map_call call = {queue,
                            blocking,
                            flags,
                            {wait_count, waits},
                            event,
                            status,
                            fy_request_linear(NULL, FY_READ, image, 0, size, NULL)};
    if (size)
        fy_request_set_pixels(&call.request, pixel_bytes, origin, region, 0, 0);
    void *bytes = begin_map(&call);
    if (!call.is_done) {
        bytes = bo_below.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch,
                                           slice_pitch, wait_count, waits, event, status);
    } else if (bytes && row_pitch) {
        *row_pitch = call.request.buffer_region.row_pitch;
        if (slice_pitch)
            *slice_pitch = is_flat ? 0 : call.request.buffer_region.slice_pitch;
    }
    return end_map(&call, bytes);
}

static struct bo_mapping *find_mapping(cl_mem memory, void *bytes)
{
    if (mapping_count == 0)
        return NULL;
    struct bo_mapping *mapping;
    pthread_mutex_lock(&bo_lock);
    HASH_FIND_PTR(mappings, &bytes, mapping);
    if (mapping && mapping->memory != memory)
        mapping = NULL;
    pthread_mutex_unlock(&bo_lock);
    return mapping;
}

static cl_int close_mapping(struct bo_mapping *mapping, const struct bo_access *access,
                            cl_command_queue queue, struct fy_waits waits, cl_event *event)
{
    /* Out of order, a marker with no wait list would wait for everything. */
    if (waits.count == 0 && !waits.events && !access->in_order)
        waits = (struct fy_waits){1, &mapping->mapped};
    cl_event unmapped;
    if (mapping->proxy) {
        FY_TRY(bo_proxy_unmap(mapping, queue, waits, &unmapped));
    } else if (mapping->is_for_writing) {
        FY_TRY(enqueue(&mapping->request, queue, CL_FALSE, waits, &unmapped));
    } else {
        cl_context context;
        if (BO_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, context) &&
            context != fy_event_context(&bo_driver, mapping->mapped))
            return CL_INVALID_CONTEXT;
        struct fy_quirks quirks = access->engine ? access->engine->quirks : (struct fy_quirks){0};
        FY_TRY(fy_enqueue_marker(&bo_driver, &quirks, queue, waits, &unmapped));
    }
    pthread_mutex_lock(&bo_lock);
    unlist_mapping(mapping);
    pthread_mutex_unlock(&bo_lock);
    free_mapping(mapping, unmapped, access->engine);
    if (event)
        bo_events_retype(unmapped, CL_COMMAND_UNMAP_MEM_OBJECT);
    fy_event_hand_over(&bo_driver, unmapped, event);
    return CL_SUCCESS;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem memory, void *bytes,
                                cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct bo_access access = bo_access_begin(queue, false);
    struct bo_mapping *mapping = find_mapping(memory, bytes);
    cl_int status =
        mapping
            ? close_mapping(mapping, &access, queue, (struct fy_waits){wait_count, waits}, event)
            : bo_below.clEnqueueUnmapMemObject(queue, memory, bytes, wait_count, waits, event);
    bo_access_end(&access, false);
    return status;
}

void bo_hook_maps(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueMapBuffer = map_buffer;
    hooks->clEnqueueMapImage = map_image;
    hooks->clEnqueueUnmapMemObject = unmap;
}
