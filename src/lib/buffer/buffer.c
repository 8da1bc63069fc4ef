/* A buffer's life. */
#include "lib/buffer/buffer.h"

#include "base/sized_struct.h"
#include "lib/buffer/holds.h"
#include "lib/buffer/move.h"
#include "lib/buffer/outcomes.h"
#include "lib/buffer/residency.h"
#include "lib/buffer/sheets.h"
#include "lib/buffer/traffic.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Two buffers over the same memory would each take it for their own copy. */
static struct fy_claims adopted_memory = {.lock = PTHREAD_RWLOCK_INITIALIZER};

static cl_int configure(ferry_buffer *buffer, const ferry_buffer_params *params)
{
    static atomic_uint buffers_made;
    ferry_buffer_params given;
    FY_TRY(fy_struct_import(&given, sizeof given,
                            FY_SIZE_THROUGH(ferry_buffer_params, kernel_alignment_bytes), params));
    if (given.flags & ~FERRY_BUFFER_NO_ZERO_COPY)
        return FY_FAIL(CL_INVALID_VALUE,
                       "flags 0x%" PRIx64 " include one that is not FERRY_BUFFER_*", given.flags);
    if (given.kernel_alignment_bytes & (given.kernel_alignment_bytes - 1))
        return FY_FAIL(CL_INVALID_VALUE, "kernel_alignment_bytes is %zu, not a power of two",
                       given.kernel_alignment_bytes);
    buffer->may_share = !(given.flags & FERRY_BUFFER_NO_ZERO_COPY);
    buffer->kernel_alignment_bytes = given.kernel_alignment_bytes;
    unsigned number = ++buffers_made;
    if (given.name)
        snprintf(buffer->label, sizeof buffer->label, "buffer \"%.*s\"", FY_NAME_BYTES - 1,
                 given.name);
    else
        snprintf(buffer->label, sizeof buffer->label, "buffer #%u", number);
    return CL_SUCCESS;
}

static void free_records(ferry_buffer *buffer)
{
    if (buffer->present)
        fy_sheets_remove(buffer, &buffer->host_copy);
    fy_coherence_finish(&buffer->coherence);
    free(buffer);
}

static cl_int take_memory(ferry_buffer *buffer, void *memory)
{
    size_t size = buffer->shape.layout.bytes;
    if (memory) {
        buffer->host = memory;
        buffer->adopted = (struct fy_claim){memory, size, .purpose = buffer->label};
        return fy_claims_add(&adopted_memory, &buffer->adopted);
    }
    buffer->pages = fy_pages_create(size);
    if (!buffer->pages)
        return FY_FAIL(CL_OUT_OF_HOST_MEMORY, "%s: the host cannot supply %zu bytes", buffer->label,
                       size);
    buffer->host = buffer->pages->start;
    return CL_SUCCESS;
}

static cl_int make_buffer(void *memory, const struct fy_shape *shape,
                          const ferry_buffer_params *params, ferry_buffer **out)
{
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the new buffer is NULL");
    ferry_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return FY_OUT_OF_MEMORY();
    buffer->shape = *shape;
    buffer->host_copy.layout = shape->layout;
    cl_int status = configure(buffer, params);
    if (status == CL_SUCCESS)
        status = fy_coherence_init(&buffer->coherence, shape->layout.box);
    if (status == CL_SUCCESS)
        status = fy_sheets_add(buffer, &buffer->host_copy);
    if (status == CL_SUCCESS)
        status = take_memory(buffer, memory);
    if (status != CL_SUCCESS) {
        free_records(buffer);
        return status;
    }
    pthread_mutex_init(&buffer->lock, NULL);
    pthread_cond_init(&buffer->hold_closed, NULL);
    fy_residency_enlist(buffer);
    *out = buffer;
    return CL_SUCCESS;
}

static cl_int check_adopted(const void *memory)
{
    return memory ? CL_SUCCESS : FY_FAIL(CL_INVALID_HOST_PTR, "the memory to adopt is NULL");
}

cl_int ferry_buffer_create(size_t size, const ferry_buffer_params *params, ferry_buffer **out)
{
    struct fy_shape shape;
    FY_TRY(fy_shape_of_size(size, &shape));
    return make_buffer(NULL, &shape, params, out);
}

cl_int ferry_buffer_adopt(void *memory, size_t size, const ferry_buffer_params *params,
                          ferry_buffer **out)
{
    struct fy_shape shape;
    FY_TRY(check_adopted(memory));
    FY_TRY(fy_shape_of_size(size, &shape));
    return make_buffer(memory, &shape, params, out);
}

cl_int ferry_buffer_create_shaped(const ferry_shape *shape, const ferry_buffer_params *params,
                                  ferry_buffer **out)
{
    struct fy_shape own;
    FY_TRY(fy_shape_import(shape, &own));
    return make_buffer(NULL, &own, params, out);
}

cl_int ferry_buffer_adopt_shaped(void *memory, const ferry_shape *shape,
                                 const ferry_buffer_params *params, ferry_buffer **out)
{
    struct fy_shape own;
    FY_TRY(check_adopted(memory));
    FY_TRY(fy_shape_import(shape, &own));
    return make_buffer(memory, &own, params, out);
}

cl_int ferry_buffer_get_shape(const ferry_buffer *buffer, ferry_shape *shape)
{
    FY_TRY(fy_check_buffer(buffer));
    if (!shape)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the shape is NULL");
    *shape = fy_shape_export(&buffer->shape);
    return CL_SUCCESS;
}

static bool copy_is_valid(const ferry_buffer *buffer, const struct fy_copy *copy)
{
    size_t holds = 0;
    bool valid = (copy->sheet == FY_HOST) == !copy->link && !copy->link == !copy->mem &&
                 fy_uses_are_valid(&copy->uses, buffer->serial);
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry)
        holds += hold->link && hold->copy == copy;
    return valid && holds == copy->uses.promised;
}

static bool hold_is_valid(const struct fy_hold *hold)
{
    bool valid =
        fy_box_holds(hold->part.reach, hold->part.box) &&
        (hold->copy ? fy_box_holds(hold->copy->layout.box, hold->part.reach) : !hold->is_granted);
    for (const struct fy_hold *other = hold; (other = LIST_NEXT(other, entry));) {
        bool on_two_queues = hold->link && hold->copy && hold->copy == other->copy &&
                             hold->link->queue != other->link->queue;
        valid &= !fy_hold_conflicts(other, &hold->part, hold->launch) &&
                 !(on_two_queues && (fy_hold_writes(hold) || fy_hold_writes(other)));
    }
    return valid;
}

bool fy_buffer_is_valid(ferry_buffer *buffer)
{
    pthread_mutex_lock(&buffer->lock);
    bool valid = fy_coherence_is_valid(&buffer->coherence, buffer->present) &&
                 fy_sheets_are_valid(buffer) &&
                 (!buffer->shared || buffer->present & fy_only(buffer->shared->sheet));
    uint64_t device_bytes = 0;
    for (const struct fy_copy *copy = &buffer->host_copy; copy;
         copy = fy_copy_after(buffer, copy)) {
        valid &= copy_is_valid(buffer, copy);
        device_bytes += copy->link && copy != buffer->shared ? fy_layout_room(&copy->layout) : 0;
    }
    valid &= device_bytes == buffer->stats.device_bytes;
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry)
        valid &= hold_is_valid(hold);
    pthread_mutex_unlock(&buffer->lock);
    return valid;
}

/* Leaves the buffer with no copy but the host's, and nothing under way. */
static cl_int wind_down(ferry_buffer *buffer)
{
    struct fy_box whole = buffer->coherence.whole;
    for (;;) {
        if (!LIST_EMPTY(&buffer->holds))
            return fy_hold_refuse(buffer, "cannot be destroyed", LIST_FIRST(&buffer->holds));
        FY_TRY(fy_outcomes_settle(buffer, whole, true));
        if (!buffer->pages) {
            FY_TRY(fy_outcomes_report_loss(buffer));
            struct fy_fetch fetch = {&buffer->host_copy, whole, .blocking = true};
            FY_TRY(fy_fetch(buffer, &fetch));
            FY_TRY(fy_outcomes_report_loss(buffer));
        }
        struct fy_events pending = {0};
        cl_int status = CL_SUCCESS;
        for (struct fy_copy *copy = &buffer->host_copy; copy && status == CL_SUCCESS;
             copy = fy_copy_after(buffer, copy))
            status = fy_collect_uses(buffer, copy, whole, true, NULL, &pending);
        bool idle = pending.count == 0;
        fy_wait_unlocking(buffer, &pending);
        FY_TRY(status);
        if (idle)
            break;
    }
    fy_outcomes_discard(buffer);
    for (struct fy_copy *copy; (copy = fy_copy_after(buffer, &buffer->host_copy));)
        fy_copy_free(buffer, copy);
    return CL_SUCCESS;
}

cl_int ferry_buffer_destroy(ferry_buffer *buffer)
{
    if (!buffer)
        return CL_SUCCESS;
    pthread_mutex_lock(&buffer->lock);
    cl_int status = wind_down(buffer);
    pthread_mutex_unlock(&buffer->lock);
    FY_TRY(status);

    fy_residency_delist(buffer);
    fy_traffic_forget(buffer, NULL);
    for (struct fy_hold *hold = LIST_FIRST(&buffer->spare_holds), *next; hold; hold = next) {
        next = LIST_NEXT(hold, entry);
        free(hold);
    }
    if (buffer->pages)
        fy_pages_release(buffer->pages);
    else
        fy_claims_remove(&adopted_memory, &buffer->adopted);
    fy_uses_finish(buffer->cl, &buffer->host_copy.uses);
    pthread_cond_destroy(&buffer->hold_closed);
    pthread_mutex_destroy(&buffer->lock);
    free_records(buffer);
    return CL_SUCCESS;
}
