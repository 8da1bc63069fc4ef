#include "lib/buffer/residency.h"

#include "lib/buffer/budget.h"
#include "lib/buffer/holds.h"
#include "lib/buffer/move.h"
#include "lib/buffer/outcomes.h"
#include "lib/buffer/sheets.h"
#include "lib/buffer/traffic.h"

#include <stdlib.h>

/* Each rescue on record makes the next dearer. */
enum { MOST_OBSTACLES = 64 };

enum { CLEAN_AGEING = 2 }; /* times as fast as a dirty copy's */

struct member {
    ferry_link *link;
    LIST_ENTRY(member) entry;
};

/* Every buffer, and every link that has used one. */
static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, ferry_buffer) buffers;
static LIST_HEAD(, member) members;

void fy_residency_enlist(ferry_buffer *buffer)
{
    pthread_mutex_lock(&lists_lock);
    LIST_INSERT_HEAD(&buffers, buffer, entry);
    pthread_mutex_unlock(&lists_lock);
}

void fy_residency_delist(ferry_buffer *buffer)
{
    pthread_mutex_lock(&lists_lock);
    LIST_REMOVE(buffer, entry);
    pthread_mutex_unlock(&lists_lock);
}

/* Memory that is wanted, which a copy of that size need not give back to the driver. */
struct reuse {
    cl_context context;
    size_t bytes;
    cl_mem mem;
};

static void free_copy(ferry_buffer *buffer, struct fy_copy *copy, struct reuse *wanted)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    fy_sheets_remove(buffer, copy);
    size_t bytes = fy_layout_room(&copy->layout);
    if (copy == buffer->shared) {
        copy->link->cl->clReleaseMemObject(copy->mem);
        fy_claims_remove(&fy_backing_memory, &buffer->backing);
        buffer->shared = NULL;
    } else {
        buffer->stats.device_copies--;
        buffer->stats.device_bytes -= bytes;
        if (wanted && wanted->context == copy->link->context && wanted->bytes == bytes)
            wanted->mem = copy->mem;
        else
            fy_budget_free(copy->link, copy->mem, bytes);
    }
    fy_uses_finish(buffer->cl, &copy->uses);
    free(copy);
}

void fy_copy_free(ferry_buffer *buffer, struct fy_copy *copy)
{
    free_copy(buffer, copy, NULL);
}

/* What must end before a copy can go. Waited for with no lock held, after which everything is
 * looked at afresh. */
struct obstacles {
    const struct fy_driver *cl;
    struct fy_events uses;
    struct fy_move_job *rescues; /* newest first */
    size_t rescue_count;
};

static bool has_obstacles(const struct obstacles *obstacles)
{
    return obstacles->uses.count > 0 || obstacles->rescues;
}

/* The rescues run whatever `status` is, since they are on record. Oldest first, since a later one
 * may wait for an earlier. */
static cl_int clear_obstacles(struct obstacles *obstacles, cl_int status)
{
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, status);
    struct fy_move_job *oldest = NULL;
    for (struct fy_move_job *job; (job = obstacles->rescues); oldest = job) {
        obstacles->rescues = job->next_rescue;
        job->next_rescue = oldest;
    }
    for (struct fy_move_job *job; (job = oldest);) {
        oldest = job->next_rescue;
        if (fy_job_complete_here(&job->job) != CL_SUCCESS)
            fy_failure_keep(&failure, FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                                              "a buffer could not be saved to the host: %s",
                                              ferry_last_error()));
    }
    if (failure.status == CL_SUCCESS)
        fy_events_wait(obstacles->cl, &obstacles->uses);
    fy_events_release(obstacles->cl, &obstacles->uses);
    return fy_failure_report(&failure);
}

/* Drops a copy that has no holds, or else starts on what keeps it. `wanted` may be NULL. */
static cl_int try_to_drop(ferry_buffer *buffer, struct fy_copy *copy, struct obstacles *obstacles,
                          struct reuse *wanted, bool *dropped)
{
    *dropped = false;
    struct fy_box box = copy->layout.box;
    FY_TRY(fy_outcomes_settle(buffer, box, true));
    if (fy_coherence_is_dirty(&buffer->coherence, copy->sheet, box)) {
        struct fy_move_job *job;
        FY_TRY(fy_rescue(buffer, copy, &job));
        job->next_rescue = obstacles->rescues;
        obstacles->rescues = job;
        obstacles->rescue_count++;
        return CL_SUCCESS;
    }
    cl_uint count = obstacles->uses.count;
    FY_TRY(fy_collect_uses(buffer, copy, box, true, NULL, &obstacles->uses));
    if (obstacles->uses.count > count)
        return CL_SUCCESS;
    FY_TRY(fy_coherence_drop(&buffer->coherence, copy->sheet, box));
    free_copy(buffer, copy, wanted);
    *dropped = true;
    return CL_SUCCESS;
}

static cl_int try_to_evict(ferry_buffer *buffer, struct fy_copy *copy, struct obstacles *obstacles,
                           struct reuse *wanted)
{
    bool dropped;
    FY_TRY(try_to_drop(buffer, copy, obstacles, wanted, &dropped));
    buffer->stats.evictions += dropped;
    return CL_SUCCESS;
}

/* An open write that is cancelled falls back on the copies that it made stale. */
static bool can_evict(const ferry_buffer *buffer, const struct fy_copy *copy)
{
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if (hold->copy == copy || (hold->outcome && hold->part.access == FERRY_ACCESS_OVERWRITE &&
                                   fy_boxes_meet(hold->part.box, copy->layout.box)))
            return false;
    }
    return copy != buffer->shared;
}

/* The one that has been unused for longest, or NULL. */
static struct fy_copy *evictable_on(const ferry_buffer *buffer, unsigned sheet,
                                    const struct fy_device *device)
{
    if (sheet == FY_HOST || !(buffer->present & fy_only(sheet)))
        return NULL;
    struct fy_copy *copy = fy_oldest_on(buffer, sheet);
    if (copy->link->device != device)
        return NULL;
    while (copy && !can_evict(buffer, copy))
        copy = TAILQ_NEXT(copy, entry);
    return copy;
}

struct victim {
    ferry_buffer *buffer;
    unsigned sheet;
    bool is_spared;
    uint64_t age;
};

/* The copy that has been unused for longest, but dirty ones of a whole array go last. Dirty tiles
 * do not, or finished results would fill the device and leave no room for the inputs. They age more
 * slowly, since one that is wanted again has then moved twice. */
static struct victim choose_victim(const struct fy_device *device)
{
    FY_ASSERT_LOCKED(&lists_lock);
    struct victim best = {NULL};
    ferry_buffer *buffer;
    LIST_FOREACH (buffer, &buffers, entry) {
        pthread_mutex_lock(&buffer->lock);
        for (fy_sheet_set rest = buffer->present; rest;) {
            const struct fy_copy *copy = evictable_on(buffer, fy_next_sheet(&rest), device);
            if (!copy)
                continue;
            bool is_dirty =
                fy_coherence_is_dirty(&buffer->coherence, copy->sheet, copy->layout.box);
            bool is_spared = is_dirty && !fy_is_tile(buffer, &copy->layout);
            uint64_t age = fy_copy_age(copy) * (is_dirty ? 1 : CLEAN_AGEING);
            if (!best.buffer || is_spared < best.is_spared ||
                (is_spared == best.is_spared && age > best.age))
                best = (struct victim){buffer, copy->sheet, is_spared, age};
        }
        pthread_mutex_unlock(&buffer->lock);
    }
    return best;
}

/* One step towards evicting a copy from the link's device. FY_UNAVAILABLE if all are held. */
static cl_int evict_step(ferry_link *link, struct reuse *wanted)
{
    struct obstacles obstacles = {link->cl};
    cl_int status = FY_UNAVAILABLE;
    link->device->has_evicted = true;
    pthread_mutex_lock(&lists_lock);
    struct victim victim = choose_victim(link->device);
    if (victim.buffer) {
        pthread_mutex_lock(&victim.buffer->lock);
        struct fy_copy *copy = evictable_on(victim.buffer, victim.sheet, link->device);
        status = copy ? try_to_evict(victim.buffer, copy, &obstacles, wanted) : CL_SUCCESS;
        pthread_mutex_unlock(&victim.buffer->lock);
    }
    pthread_mutex_unlock(&lists_lock);
    return clear_obstacles(&obstacles, status);
}

cl_int fy_allocate_evicting(ferry_link *link, size_t bytes, cl_mem *mem, cl_event *touched)
{
    size_t largest = fy_min(link->device->max_buffer_bytes, fy_budget_bytes(link));
    if (bytes > largest)
        return FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                       "%zu bytes are more than %s and its budget allow in one buffer, %zu", bytes,
                       link->label, largest);
    struct reuse wanted = {link->context, bytes};
    while (!wanted.mem) {
        cl_int status = fy_budget_allocate(link, bytes, mem, touched);
        if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_RESOURCES)
            return status;
        status = evict_step(link, &wanted);
        if (status == FY_UNAVAILABLE) {
            /* The last chances: idle pooled buffers, and room that another thread has just made. */
            fy_scratch_pool_trim(link);
            fy_mem_pool_trim(link);
            return fy_budget_allocate(link, bytes, mem, touched);
        }
        FY_TRY(status);
    }
    *mem = wanted.mem;
    *touched = NULL;
    return CL_SUCCESS;
}

static struct fy_copy *oldest_in_the_way(const ferry_buffer *buffer, const ferry_link *link,
                                         struct fy_box box)
{
    struct fy_copy *oldest = NULL;
    struct fy_copy_walk walk = fy_copy_walk_start(buffer, box);
    for (struct fy_copy *copy; (copy = fy_next_copy(buffer, &walk));) {
        if (fy_at_one_place(copy->link, link) && can_evict(buffer, copy) &&
            (!oldest || copy->last_used < oldest->last_used))
            oldest = copy;
    }
    return oldest;
}

cl_int fy_thin_out_unlocking(ferry_buffer *buffer, ferry_link *link, struct fy_box box)
{
    struct fy_copy *copy;
    while (fy_sheets_are_crowded(buffer, link, box) &&
           (copy = oldest_in_the_way(buffer, link, box))) {
        struct obstacles obstacles = {link->cl};
        cl_int status = try_to_evict(buffer, copy, &obstacles, NULL);
        pthread_mutex_unlock(&buffer->lock);
        status = clear_obstacles(&obstacles, status);
        pthread_mutex_lock(&buffer->lock);
        FY_TRY(status);
    }
    return CL_SUCCESS;
}

/* A member at the link's place: the link itself if `same`, else another. */
static struct member *find_member(const ferry_link *link, bool same)
{
    struct member *member;
    LIST_FOREACH (member, &members, entry) {
        if ((member->link == link) == same && fy_at_one_place(member->link, link))
            return member;
    }
    return NULL;
}

static cl_int refuse_if_held(const ferry_buffer *buffer, const ferry_link *link)
{
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if (hold->link == link)
            return fy_hold_refuse(buffer, "cannot close the link", hold);
    }
    return CL_SUCCESS;
}

/* With an `heir`, another link of the same place, the copies stay. */
static cl_int leave_buffer(ferry_buffer *buffer, const ferry_link *link, ferry_link *heir,
                           struct obstacles *obstacles)
{
    FY_TRY(refuse_if_held(buffer, link));
    struct fy_place place = fy_place_of(link);
    FY_TRY(fy_uses_detach(buffer->cl, &buffer->host_copy.uses, link));
    struct fy_copy *next = fy_copy_after(buffer, &buffer->host_copy);
    for (struct fy_copy *copy; (copy = next);) {
        next = fy_copy_after(buffer, copy);
        if (!fy_at_one_place(copy->link, link))
            continue;
        FY_TRY(fy_uses_detach(buffer->cl, &copy->uses, link));
        if (!heir) {
            if (obstacles->rescue_count + obstacles->uses.count >= MOST_OBSTACLES)
                break;
            FY_TRY(try_to_drop(buffer, copy, obstacles, NULL, &(bool){false}));
            continue;
        }
        /* Moves under way may be using the link's side queues. */
        FY_TRY(fy_collect_uses(buffer, copy, copy->layout.box, true, NULL, &obstacles->uses));
        copy->link = copy->link == link ? heir : copy->link;
    }
    if (!heir && !has_obstacles(obstacles))
        fy_traffic_forget(buffer, &place);
    return CL_SUCCESS;
}

static cl_int leave_buffers(ferry_link *link)
{
    for (bool done = false; !done;) {
        struct obstacles obstacles = {link->cl};
        cl_int status = CL_SUCCESS;
        pthread_mutex_lock(&lists_lock);
        struct member *heir = find_member(link, false);
        for (ferry_buffer *buffer = LIST_FIRST(&buffers); buffer && status == CL_SUCCESS;
             buffer = LIST_NEXT(buffer, entry)) {
            pthread_mutex_lock(&buffer->lock);
            status = leave_buffer(buffer, link, heir ? heir->link : NULL, &obstacles);
            pthread_mutex_unlock(&buffer->lock);
        }
        done = status == CL_SUCCESS && (heir || !has_obstacles(&obstacles));
        if (done) {
            struct member *member = find_member(link, true);
            LIST_REMOVE(member, entry);
            free(member);
        }
        pthread_mutex_unlock(&lists_lock);
        FY_TRY(clear_obstacles(&obstacles, status));
    }
    return CL_SUCCESS;
}

static void await_holds(ferry_link *link)
{
    pthread_mutex_lock(&lists_lock);
    ferry_buffer *buffer;
    LIST_FOREACH (buffer, &buffers, entry) {
        pthread_mutex_lock(&buffer->lock);
        struct fy_hold *hold;
        LIST_FOREACH (hold, &buffer->holds, entry) {
            if (hold->link == link && !hold->closes_link) {
                hold->closes_link = true;
                link->awaited_holds++;
            }
        }
        pthread_mutex_unlock(&buffer->lock);
    }
    pthread_mutex_unlock(&lists_lock);
}

static const struct fy_link_tenant tenant = {await_holds, leave_buffers};

cl_int fy_residency_join(ferry_link *link)
{
    if (atomic_load_explicit(&link->tenant, memory_order_acquire))
        return CL_SUCCESS;
    struct member *member = malloc(sizeof *member);
    if (!member)
        return FY_OUT_OF_MEMORY();
    member->link = link;
    pthread_mutex_lock(&lists_lock);
    if (link->tenant)
        free(member);
    else
        LIST_INSERT_HEAD(&members, member, entry);
    link->tenant = &tenant;
    pthread_mutex_unlock(&lists_lock);
    return CL_SUCCESS;
}
