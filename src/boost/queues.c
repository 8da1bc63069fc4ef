/* An engine's link keeps its context alive, so it is closed at the program's last release of the
 * context. If the program goes on with its queues, a new link goes with the last of them. */
#include "boost/boost.h"

#include "base/system.h"

#include <stdlib.h>

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct context {
    cl_context handle;
    size_t references; /* the program's */
    size_t queues;
    size_t launchers; /* released queues whose kernels were not seen to end */
    LIST_HEAD(, bo_engine) engines;
    LIST_ENTRY(context) entry;
};

struct bo_queue {
    cl_command_queue handle;
    struct context *context;
    struct bo_engine *engine;
    cl_command_queue_properties properties;
    size_t references, accesses;
    uint64_t serial; /* of the latest access */
    bool is_closed;
    bool has_launched; /* since it was last seen drained */
    UT_hash_handle hh;
};

static struct bo_queue *queues;
static LIST_HEAD(, context) contexts, unused_contexts;
static struct bo_queue *latest; /* found, so that a loop of launches hashes nothing */
static size_t launchers;        /* queues that have launched, released or not */
static size_t closed_queues;
static pthread_cond_t opened = PTHREAD_COND_INITIALIZER;

static struct bo_queue *find_queue(cl_command_queue handle)
{
    FY_ASSERT_LOCKED(&bo_lock);
    if (!latest || latest->handle != handle)
        HASH_FIND_PTR(queues, &handle, latest);
    return latest;
}

static struct context *find_context(cl_context handle)
{
    struct context *context;
    LIST_FOREACH (context, &contexts, entry) {
        if (context->handle == handle)
            break;
    }
    return context;
}

static struct context *find_or_add_context(cl_context handle)
{
    struct context *context = find_context(handle);
    if (!context && (context = calloc(1, sizeof *context))) {
        context->handle = handle;
        LIST_INSERT_HEAD(&contexts, context, entry);
    }
    return context;
}

static struct bo_engine *find_or_add_engine(struct context *context, cl_device_id device,
                                            const struct fy_quirks *quirks)
{
    struct bo_engine *engine;
    LIST_FOREACH (engine, &context->engines, entry) {
        if (engine->device == device)
            return engine;
    }
    engine = bo_engine_create(context->handle, device, quirks);
    if (engine)
        LIST_INSERT_HEAD(&context->engines, engine, entry);
    return engine;
}

static void retire_context_if_unused(struct context *context)
{
    if (context->references || context->queues)
        return;
    launchers -= context->launchers;
    LIST_REMOVE(context, entry);
    LIST_INSERT_HEAD(&unused_contexts, context, entry);
}

static void retire_queue_if_unused(struct bo_queue *queue)
{
    if (queue->references || queue->accesses)
        return;
    queue->context->launchers += queue->has_launched;
    queue->context->queues--;
    retire_context_if_unused(queue->context);
    free(queue);
}

/* Debug builds check this at the end of every call. A released queue that is still being accessed
 * is in no table, so the counts may be higher. */
__attribute__((unused)) static bool tables_are_valid(void)
{
    size_t closed = 0;
    size_t launched = 0;
    size_t counted = 0;
    bool valid = true;
    for (const struct bo_queue *queue = queues; queue; queue = queue->hh.next) {
        valid &= queue->references > 0 && queue->engine->context == queue->context->handle &&
                 (!queue->is_closed || queue->accesses > 0);
        closed += queue->is_closed;
        launched += queue->has_launched;
    }
    const struct context *context;
    LIST_FOREACH (context, &contexts, entry) {
        counted += context->queues;
        launched += context->launchers;
    }
    return valid && closed <= closed_queues && launched <= launchers &&
           HASH_COUNT(queues) <= counted;
}

/* Closing a link waits for the driver, which a callback must not. The next call does it then. */
static void unlock_and_sweep(void)
{
    assert(tables_are_valid());
    struct context *context = NULL;
    if (!LIST_EMPTY(&unused_contexts) && !bo_is_in_callback()) {
        context = LIST_FIRST(&unused_contexts);
        LIST_INIT(&unused_contexts);
    }
    pthread_mutex_unlock(&bo_lock);
    for (struct context *next; context; context = next) {
        next = LIST_NEXT(context, entry);
        for (struct bo_engine *engine = LIST_FIRST(&context->engines), *after; engine;
             engine = after) {
            after = LIST_NEXT(engine, entry);
            bo_engine_destroy(engine);
        }
        free(context);
    }
}

static void await_opening(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_cond_wait(&opened, &bo_lock);
    pthread_setcancelstate(cancel_state, NULL);
}

void bo_await_open_queues(void)
{
    pthread_mutex_lock(&bo_lock);
    while (closed_queues > 0 && !bo_is_off)
        await_opening();
    pthread_mutex_unlock(&bo_lock);
}

struct bo_access bo_access_begin(cl_command_queue handle, bool launches)
{
    struct bo_access access = {0};
    bo_pins_sweep();
    pthread_mutex_lock(&bo_lock);
    struct bo_queue *queue = find_queue(handle);
    if (queue) {
        queue->accesses++;
        while (queue->is_closed && !bo_is_off)
            await_opening();
        launchers += launches && !queue->has_launched;
        queue->has_launched |= launches;
        access = (struct bo_access){queue,
                                    queue->engine,
                                    ++queue->serial,
                                    queue->accesses == 1,
                                    !(queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                    queue->properties & CL_QUEUE_PROFILING_ENABLE};
    } else if (launches) {
        bo_lost_track = true;
    }
    pthread_mutex_unlock(&bo_lock);
    return access;
}

static bool is_undisturbed(const struct bo_access *access)
{
    return access->is_alone && access->queue->serial == access->serial;
}

void bo_access_end(const struct bo_access *access, bool drained)
{
    struct bo_queue *queue = access->queue;
    if (!queue)
        return;
    pthread_mutex_lock(&bo_lock);
    if (drained && queue->has_launched && is_undisturbed(access)) {
        queue->has_launched = false;
        launchers--;
    }
    queue->accesses--;
    retire_queue_if_unused(queue);
    unlock_and_sweep();
}

bool bo_queue_close(const struct bo_access *access)
{
    pthread_mutex_lock(&bo_lock);
    bool closed = is_undisturbed(access) && !bo_callbacks_may_run();
    closed_queues += closed;
    bo_library_has_run = true;
    access->queue->is_closed |= closed;
    pthread_mutex_unlock(&bo_lock);
    return closed;
}

void bo_queue_open(const struct bo_access *access)
{
    pthread_mutex_lock(&bo_lock);
    access->queue->is_closed = false;
    closed_queues--;
    pthread_cond_broadcast(&opened);
    pthread_mutex_unlock(&bo_lock);
}

bool bo_kernels_may_run(const struct bo_access *access, bool except_own)
{
    pthread_mutex_lock(&bo_lock);
    bool may_run = launchers > (size_t)(except_own && access->queue->has_launched);
    pthread_mutex_unlock(&bo_lock);
    return may_run;
}

static cl_context context_created(cl_context handle)
{
    pthread_mutex_lock(&bo_lock);
    struct context *context = handle ? find_or_add_context(handle) : NULL;
    if (context)
        context->references++;
    unlock_and_sweep();
    return handle;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             fy_context_notify callback, void *user, cl_int *status)
{
    return context_created(
        bo_below.clCreateContext(properties, count, devices, callback, user, status));
}

static cl_context CL_API_CALL create_context_from_type(const cl_context_properties *properties,
                                                       cl_device_type type,
                                                       fy_context_notify callback, void *user,
                                                       cl_int *status)
{
    return context_created(
        bo_below.clCreateContextFromType(properties, type, callback, user, status));
}

static cl_int CL_API_CALL retain_context(cl_context handle)
{
    cl_int status = bo_below.clRetainContext(handle);
    context_created(status == CL_SUCCESS ? handle : NULL);
    return status;
}

/* Takes bo_lock held, and gives it up. */
static void close_links_and_unlock(struct context *context)
{
    if (context && !bo_is_in_callback()) {
        struct bo_engine *engine = LIST_FIRST(&context->engines);
        context->queues++; /* keeps it meanwhile */
        pthread_mutex_unlock(&bo_lock);
        /* New engines go in at the head, so the rest of the list stands still. */
        for (; engine; engine = LIST_NEXT(engine, entry))
            bo_engine_close_link(engine);
        pthread_mutex_lock(&bo_lock);
        context->queues--;
    }
    if (context)
        retire_context_if_unused(context);
    unlock_and_sweep();
}

/* Intel's driver takes a context for invalid after its last release, even while it has queues. */
static cl_int CL_API_CALL release_context(cl_context handle)
{
    pthread_mutex_lock(&bo_lock);
    struct context *context = find_context(handle);
    bool was_last = context && context->references && --context->references == 0;
    close_links_and_unlock(was_last ? context : NULL);
    return bo_below.clReleaseContext(handle);
}

/* Drivers differ in what they count, so the only way to the program's own figure is to let go. */
static cl_int CL_API_CALL get_context_info(cl_context handle, cl_context_info name, size_t size,
                                           void *value, size_t *size_out)
{
    if (name == CL_CONTEXT_REFERENCE_COUNT) {
        pthread_mutex_lock(&bo_lock);
        close_links_and_unlock(find_context(handle));
    }
    return bo_below.clGetContextInfo(handle, name, size, value, size_out);
}

/* Writing to the wrong one of several devices would take its memory, so the queues must show which
 * is meant. */
struct bo_engine *bo_engine_of_context(cl_context handle)
{
    pthread_mutex_lock(&bo_lock);
    struct context *context = find_context(handle);
    if (context && !context->references)
        context = NULL;
    struct bo_engine *engine = context ? LIST_FIRST(&context->engines) : NULL;
    bool has_several = engine && LIST_NEXT(engine, entry);
    pthread_mutex_unlock(&bo_lock);
    if (!context || engine)
        return has_several && bo_forced_path == FERRY_PATH_AUTO ? NULL : engine;

    cl_uint count;
    cl_device_id device;
    struct fy_quirks quirks;
    if (!BO_QUERY(clGetContextInfo, handle, CL_CONTEXT_NUM_DEVICES, count) || count != 1 ||
        !BO_QUERY(clGetContextInfo, handle, CL_CONTEXT_DEVICES, device) ||
        fy_quirks_read(bo_below.clGetDeviceInfo, bo_below.clGetPlatformInfo, device, &quirks) !=
            CL_SUCCESS)
        return NULL;
    pthread_mutex_lock(&bo_lock);
    engine = find_or_add_engine(context, device, &quirks);
    pthread_mutex_unlock(&bo_lock);
    return engine;
}

static cl_command_queue queue_created(cl_command_queue handle, cl_context parent,
                                      cl_device_id device)
{
    cl_command_queue_properties properties;
    if (!handle ||
        bo_below.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                       NULL) != CL_SUCCESS ||
        properties & CL_QUEUE_ON_DEVICE)
        return handle;
    struct fy_quirks quirks;
    bool has_quirks = fy_quirks_read(bo_below.clGetDeviceInfo, bo_below.clGetPlatformInfo, device,
                                     &quirks) == CL_SUCCESS;
    struct bo_queue *queue = malloc(sizeof *queue);
    pthread_mutex_lock(&bo_lock);
    struct context *context = queue ? find_or_add_context(parent) : NULL;
    struct bo_engine *engine =
        context ? find_or_add_engine(context, device, has_quirks ? &quirks : NULL) : NULL;
    if (engine) {
        *queue = (struct bo_queue){handle, context, engine, properties, .references = 1};
        HASH_ADD_PTR(queues, handle, queue);
    }
    if (engine && queue->hh.tbl)
        context->queues++;
    else
        free(queue);
    pthread_mutex_unlock(&bo_lock);
    return handle;
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties properties,
                                                 cl_int *status)
{
    return queue_created(bo_below.clCreateCommandQueue(context, device, properties, status),
                         context, device);
}

static cl_command_queue CL_API_CALL create_queue_with_properties(
    cl_context context, cl_device_id device, const cl_queue_properties *properties, cl_int *status)
{
    return queue_created(
        bo_below.clCreateCommandQueueWithProperties(context, device, properties, status), context,
        device);
}

static cl_int CL_API_CALL retain_queue(cl_command_queue handle)
{
    pthread_mutex_lock(&bo_lock);
    struct bo_queue *queue = find_queue(handle);
    if (queue)
        queue->references++;
    pthread_mutex_unlock(&bo_lock);
    return bo_below.clRetainCommandQueue(handle);
}

static cl_int CL_API_CALL release_queue(cl_command_queue handle)
{
    pthread_mutex_lock(&bo_lock);
    struct bo_queue *queue = find_queue(handle);
    if (queue && --queue->references == 0) {
        HASH_DEL(queues, queue);
        latest = NULL;
        retire_queue_if_unused(queue);
    }
    pthread_mutex_unlock(&bo_lock);
    cl_int status = bo_below.clReleaseCommandQueue(handle);
    pthread_mutex_lock(&bo_lock);
    unlock_and_sweep();
    return status;
}

void bo_hook_queues(cl_icd_dispatch *hooks)
{
    hooks->clCreateContext = create_context;
    hooks->clCreateContextFromType = create_context_from_type;
    hooks->clRetainContext = retain_context;
    hooks->clReleaseContext = release_context;
    hooks->clGetContextInfo = get_context_info;
    hooks->clCreateCommandQueue = create_queue;
    hooks->clCreateCommandQueueWithProperties = create_queue_with_properties;
    hooks->clRetainCommandQueue = retain_queue;
    hooks->clReleaseCommandQueue = release_queue;
}
