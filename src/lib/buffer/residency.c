#include "lib/buffer/residency.h"

#include "lib/buffer/copies.h"
#include "lib/buffer/holds.h"
#include "lib/buffer/move.h"
#include "lib/buffer/outcomes.h"
#include "lib/buffer/traffic.h"

#include <stdlib.h>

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

/* What must end before a copy can go. Waited for with no lock held, after which everything is
 * looked at afresh. */
struct obstacles {
    const struct fy_driver *cl;
    struct fy_events uses;
    struct fy_events rescues;
};

static bool has_obstacles(const struct obstacles *obstacles)
{
    return obstacles->uses.count + obstacles->rescues.count > 0;
}

static cl_int clear_obstacles(struct obstacles *obstacles, cl_int status)
{
    if (status == CL_SUCCESS) {
        fy_events_wait(obstacles->cl, &obstacles->uses);
        status = fy_events_wait(obstacles->cl, &obstacles->rescues);
        if (status != CL_SUCCESS)
            fy_error_set("a buffer could not be saved to the host: %s", ferry_last_error());
    }
    fy_events_release(obstacles->cl, &obstacles->uses);
    fy_events_release(obstacles->cl, &obstacles->rescues);
    return status;
}

/* Drops a copy that has no holds, or else starts on what keeps it. */
static cl_int try_to_drop(ferry_buffer *buffer, struct fy_copy *copy, struct obstacles *obstacles,
                          bool *dropped)
{
    *dropped = false;
    FY_TRY(fy_outcomes_settle(buffer, true));
    if (fy_coherence_is_dirty(&buffer->coherence, copy->index))
        return fy_rescue(buffer, copy, &obstacles->rescues);
    cl_uint count = obstacles->uses.count;
    FY_TRY(fy_collect_uses(buffer, copy, buffer->coherence.whole, true, NULL, &obstacles->uses));
    *dropped = obstacles->uses.count == count;
    if (*dropped)
        fy_copy_drop(buffer, copy);
    return CL_SUCCESS;
}

/* An open write that is cancelled falls back on the copies that it made stale. */
static bool is_pinned_down(const ferry_buffer *buffer, const struct fy_copy *copy)
{
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if (hold->copy == copy || (hold->outcome && hold->access == FERRY_ACCESS_OVERWRITE))
            return true;
    }
    return false;
}

struct victim {
    ferry_buffer *buffer;
    unsigned index;
    bool dirty;
    uint64_t last_used;
};

static bool can_evict(const ferry_buffer *buffer, unsigned index, const struct fy_device *device)
{
    if (index == FY_HOST || !(buffer->present & fy_only(index)))
        return false;
    const struct fy_copy *copy = buffer->copies[index];
    return copy != buffer->shared && copy->link->device == device && !is_pinned_down(buffer, copy);
}

/* Clean copies go first, and among equals the one longest unused. */
static struct victim choose_victim(const struct fy_device *device)
{
    struct victim best = {NULL, 0, true, UINT64_MAX};
    ferry_buffer *buffer;
    LIST_FOREACH (buffer, &buffers, entry) {
        pthread_mutex_lock(&buffer->lock);
        fy_copy_set rest = buffer->present;
        for (const struct fy_copy *copy; (copy = fy_next_copy(buffer, &rest));) {
            if (!can_evict(buffer, copy->index, device))
                continue;
            bool dirty = fy_coherence_is_dirty(&buffer->coherence, copy->index);
            if (dirty < best.dirty || (dirty == best.dirty && copy->last_used < best.last_used))
                best = (struct victim){buffer, copy->index, dirty, copy->last_used};
        }
        pthread_mutex_unlock(&buffer->lock);
    }
    return best;
}

cl_int fy_evict_step(ferry_link *link)
{
    struct obstacles obstacles = {link->cl};
    cl_int status = FY_UNAVAILABLE;
    pthread_mutex_lock(&lists_lock);
    struct victim victim = choose_victim(link->device);
    if (victim.buffer) {
        bool dropped = false;
        status = CL_SUCCESS;
        pthread_mutex_lock(&victim.buffer->lock);
        if (can_evict(victim.buffer, victim.index, link->device))
            status = try_to_drop(victim.buffer, victim.buffer->copies[victim.index], &obstacles,
                                 &dropped);
        victim.buffer->stats.evictions += dropped;
        pthread_mutex_unlock(&victim.buffer->lock);
    }
    pthread_mutex_unlock(&lists_lock);
    return clear_obstacles(&obstacles, status);
}

/* A member at the link's place: the link itself if `same`, else another. */
static struct member *find_member(const ferry_link *link, bool same)
{
    struct member *member;
    LIST_FOREACH (member, &members, entry) {
        if ((member->link == link) == same &&
            fy_same_place(fy_place_of(member->link), fy_place_of(link)))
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
    fy_copy_set rest = buffer->present;
    for (struct fy_copy *copy; (copy = fy_next_copy(buffer, &rest));) {
        FY_TRY(fy_uses_detach(buffer->cl, &copy->uses, link));
        bool dropped;
        if (!fy_same_place(fy_place_of(copy->link), place))
            continue;
        if (!heir) {
            FY_TRY(try_to_drop(buffer, copy, obstacles, &dropped));
            continue;
        }
        /* Moves under way may be using the link's side queues. */
        FY_TRY(
            fy_collect_uses(buffer, copy, buffer->coherence.whole, true, NULL, &obstacles->uses));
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

cl_int fy_residency_join(ferry_link *link)
{
    if (atomic_load_explicit(&link->before_close, memory_order_acquire))
        return CL_SUCCESS;
    struct member *member = malloc(sizeof *member);
    if (!member)
        return FY_OUT_OF_MEMORY();
    member->link = link;
    pthread_mutex_lock(&lists_lock);
    if (link->before_close)
        free(member);
    else
        LIST_INSERT_HEAD(&members, member, entry);
    link->before_close = leave_buffers;
    pthread_mutex_unlock(&lists_lock);
    return CL_SUCCESS;
}
