#include "lib/transfer/link.h"

#include "base/numbers.h"
#include "base/sized_struct.h"
#include "lib/transfer/scheduler.h"
#include "lib/transfer/tuner.h"

#include <stdio.h>
#include <stdlib.h>

static cl_int join_queue(ferry_link *link, cl_command_queue queue)
{
    const struct fy_driver *cl = link->cl;
    cl_device_id device;
    cl_command_queue_properties properties;
    cl_uint device_count;
    FY_TRY(FY_CALL(cl, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                   &link->context, NULL));
    FY_TRY(FY_CALL(cl, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
                   NULL));
    FY_TRY(FY_CALL(cl, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties,
                   &properties, NULL));
    FY_TRY(FY_CALL(cl, clGetContextInfo, link->context, CL_CONTEXT_NUM_DEVICES, sizeof device_count,
                   &device_count, NULL));
    link->in_order = !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    link->context_has_one_device = device_count == 1;

    FY_TRY(fy_device_acquire(cl, device, &link->device));
    link->quirks = link->device->quirks;
    FY_TRY(FY_CALL(cl, clRetainCommandQueue, queue));
    link->queue = queue;
    for (size_t i = 0; i < FY_DIRECTIONS; i++) {
        cl_int status;
        link->side_queues[i] = cl->clCreateCommandQueue(link->context, device, 0, &status);
        FY_TRY(fy_check(status, "clCreateCommandQueue"));
    }
    return CL_SUCCESS;
}

static void respect_quirks(ferry_link *link)
{
    if (link->quirks.ignores_gates && link->config.gating != FY_GATING_NEVER)
        link->config.gating = FY_GATING_REFUSED;
    if (link->quirks.runs_commands_on_callers)
        link->config.gating = FY_GATING_NEVER;
}

static void make_label(ferry_link *link)
{
    static atomic_uint links_made;
    unsigned number = ++links_made;
    if (link->config.name[0])
        snprintf(link->label, sizeof link->label, "link \"%s\" (%.48s)", link->config.name,
                 link->device->name);
    else
        snprintf(link->label, sizeof link->label, "link #%u (%.48s)", number, link->device->name);
}

static void release_failed_events(const struct fy_driver *cl, struct fy_failed_events *events)
{
    for (size_t i = 0; i < events->spare_count; i++)
        cl->clReleaseEvent(events->spare[i]);
    fy_events_release(cl, &events->list);
}

/* Also takes a link that is only partly built. */
static void free_link(ferry_link *link)
{
    release_failed_events(link->cl, &link->failed_events);
    if (link->empty_svm) {
        fy_queue_finish(link->cl, &link->quirks, link->queue);
        link->cl->clSVMFree(link->context, link->empty_svm);
    }
    fy_scratch_pool_finish(link);
    fy_tray_pool_finish(link);
    fy_mem_pool_finish(link);
    fy_host_pool_finish(link);
    fy_unpin(link, &link->head_bytes);
    if (link->device) {
        fy_staging_drop(link, true);
        fy_device_release(link->device);
    }
    for (size_t i = 0; i < FY_DIRECTIONS; i++) {
        if (link->side_queues[i])
            link->cl->clReleaseCommandQueue(link->side_queues[i]);
    }
    if (link->queue)
        fy_queue_release(link->cl, &link->quirks, link->queue);
    pthread_mutex_destroy(&link->lock);
    free(link);
}

cl_int fy_link_create(const struct fy_driver *cl, cl_command_queue queue,
                      const ferry_link_params *params, ferry_link **out)
{
    if (!queue)
        return FY_FAIL(CL_INVALID_COMMAND_QUEUE, "the queue is NULL");
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the new link is NULL");
    ferry_link *link = calloc(1, sizeof *link);
    if (!link)
        return FY_OUT_OF_MEMORY();
    link->cl = cl;
    pthread_mutex_init(&link->lock, NULL);
    fy_host_pool_init(&link->host_pool);
    fy_mem_pool_init(&link->mem_pool);
    fy_scratch_pool_init(&link->scratch_pool);
    fy_tray_pool_init(&link->tray_pool);

    cl_int status = fy_config_load(params, &link->config);
    if (status == CL_SUCCESS)
        status = join_queue(link, queue);
    if (status != CL_SUCCESS) {
        free_link(link);
        return status;
    }
    make_label(link);
    respect_quirks(link);
    link->forced_path = link->config.path;
    fy_pin(link, NULL, FY_PAGE_BYTES, &link->head_bytes);
    fy_tuner_recall(link);
    *out = link;
    return CL_SUCCESS;
}

cl_int ferry_link_try_destroy(ferry_link *link)
{
    if (!link)
        return CL_SUCCESS;
    const struct fy_link_tenant *tenant = link->tenant;
    if (tenant)
        FY_TRY(tenant->leave(link));
    fy_scheduler_drain(link);
    free_link(link);
    return CL_SUCCESS;
}

void fy_link_destroy_if_last(ferry_link *link)
{
    if (--link->awaited_holds > 0)
        return;
    cl_int status = ferry_link_try_destroy(link);
    (void)status; /* ferry_last_error has the cause */
}

void ferry_link_destroy(ferry_link *link)
{
    if (!link)
        return;
    link->awaited_holds++;
    const struct fy_link_tenant *tenant = link->tenant;
    if (tenant)
        tenant->await_holds(link);
    fy_link_destroy_if_last(link);
}

bool fy_link_is_valid(ferry_link *link)
{
    return fy_host_pool_is_valid(&link->host_pool) && fy_mem_pool_is_valid(&link->mem_pool) &&
           fy_scratch_pool_is_valid(&link->scratch_pool) &&
           fy_staging_is_valid(&link->device->staging) && fy_scheduler_is_valid();
}

cl_int ferry_link_finish(ferry_link *link)
{
    FY_TRY(fy_check_link(link));
    cl_int status = fy_queue_finish(link->cl, &link->quirks, link->queue);
    fy_scheduler_drain(link);

    pthread_mutex_lock(&link->lock);
    if (link->background_failure.status != CL_SUCCESS)
        status = fy_failure_report(&link->background_failure);
    link->background_failure.status = CL_SUCCESS;
    link->input_failed = false;
    struct fy_failed_events failed_events = link->failed_events;
    link->failed_events = (struct fy_failed_events){0};
    pthread_mutex_unlock(&link->lock);
    release_failed_events(link->cl, &failed_events);
    return status;
}

void fy_link_keep_failure(ferry_link *link, cl_int status)
{
    pthread_mutex_lock(&link->lock);
    fy_failure_keep(&link->background_failure, status);
    pthread_mutex_unlock(&link->lock);
}

void fy_link_keep_events(ferry_link *link, const struct fy_events *events)
{
    pthread_mutex_lock(&link->lock);
    struct fy_failed_events *kept = &link->failed_events;
    for (cl_uint i = 0; i < events->count; i++) {
        cl_event event = events->items[i];
        if (kept->spare_count == FY_COUNT(kept->spare))
            fy_events_retain(link->cl, &kept->list, event, false);
        else if (link->cl->clRetainEvent(event) == CL_SUCCESS)
            kept->spare[kept->spare_count++] = event;
    }
    pthread_mutex_unlock(&link->lock);
}

cl_int ferry_link_set_path(ferry_link *link, ferry_path path)
{
    FY_TRY(fy_check_link(link));
    FY_TRY(fy_check_path(path));
    link->forced_path = path;
    return CL_SUCCESS;
}

ferry_path ferry_link_last_path(const ferry_link *link)
{
    return link ? link->last_path : FERRY_PATH_AUTO;
}

cl_int ferry_link_trim(ferry_link *link)
{
    FY_TRY(fy_check_link(link));
    fy_scratch_pool_trim(link);
    fy_tray_pool_trim(link);
    fy_mem_pool_trim(link);
    fy_host_pool_trim(link);
    fy_staging_drop(link, false);
    return CL_SUCCESS;
}

void fy_link_count_transfer(ferry_link *link, ferry_path path, size_t bytes)
{
    link->counters.transfers[path]++;
    link->counters.bytes[path] += bytes;
    atomic_store_explicit(&link->last_path, path, memory_order_relaxed);
}

cl_int ferry_link_get_stats(ferry_link *link, ferry_link_stats *stats)
{
    FY_TRY(fy_check_link(link));
    const struct fy_counters *counters = &link->counters;
    ferry_link_stats ours = {
        .copies = counters->copies,
        .copied_bytes = counters->copied_bytes,
        .fallbacks = counters->fallbacks,
        .failures = counters->failures,
        .tuning_ns = counters->tuning_ns,
        .resident_bytes = link->device->resident_bytes,
        .tray_bytes = link->tray_pool.idle_bytes,
        .staging_bytes = fy_staging_bytes(&link->device->staging),
    };
    for (size_t path = 0; path < FY_PATH_COUNT; path++) {
        ours.transfers[path] = counters->transfers[path];
        ours.bytes[path] = counters->bytes[path];
    }
    fy_host_pool_stats(link, &ours);
    fy_mem_pool_stats(&link->mem_pool, &ours);
    return fy_struct_export(&ours, sizeof ours, FY_SIZE_THROUGH(ferry_link_stats, resident_bytes),
                            stats);
}
