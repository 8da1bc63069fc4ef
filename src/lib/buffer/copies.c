#include "lib/buffer/copies.h"

#include "lib/buffer/budget.h"
#include "lib/buffer/holds.h"
#include "lib/buffer/residency.h"

#include <stdlib.h>

/* Orders copies by their latest use. A lost increment only blurs that order. */
static _Atomic uint64_t use_clock;

/* Whether a move may come that no one queue could keep apart from the copy's holders: a move in,
 * or one from the shared copy to the host, which excludes readers too. */
static bool has_unorderable_move(const ferry_buffer *buffer, const struct fy_copy *copy,
                                 const struct fy_hold *wanted)
{
    const struct fy_coherence *coherence = &buffer->coherence;
    if (copy == buffer->shared &&
        fy_coherence_suppliers(coherence, FY_HOST, coherence->whole) & fy_only(copy->index))
        return true;
    return fy_holders_of(buffer, copy, wanted, false).on_several_queues &&
           fy_coherence_suppliers(coherence, copy->index, wanted->span);
}

/* Holds that are open at once on different queues cannot be ordered, so they may share an object
 * only to read it. */
static bool can_serve(const ferry_buffer *buffer, const struct fy_copy *copy,
                      const struct fy_hold *wanted)
{
    if (!fy_same_place(fy_place_of(copy->link), fy_place_of(wanted->link)))
        return false;
    bool is_read_elsewhere = false;
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if (hold->copy != copy || hold->link->queue == wanted->link->queue)
            continue;
        if (fy_hold_writes(hold) || fy_hold_writes(wanted))
            return false;
        is_read_elsewhere |= hold->is_granted;
    }
    return !is_read_elsewhere || !has_unorderable_move(buffer, copy, wanted);
}

static struct fy_copy *find_copy(const ferry_buffer *buffer, const struct fy_hold *hold)
{
    struct fy_copy *best = NULL;
    fy_copy_set rest = buffer->present & ~fy_only(FY_HOST);
    for (struct fy_copy *copy; (copy = fy_next_copy(buffer, &rest));) {
        if ((!best || copy->link == hold->link) && can_serve(buffer, copy, hold))
            best = copy;
    }
    return best;
}

/* NULL if the link cannot work in the host's copy. The claim keeps a second buffer off it. */
static cl_mem share_host_memory(ferry_buffer *buffer, ferry_link *link)
{
    size_t alignment = buffer->kernel_alignment_bytes ? buffer->kernel_alignment_bytes
                                                      : link->device->base_alignment_bytes;
    if (!buffer->may_share || buffer->shared || !link->device->shares_host_memory ||
        (uintptr_t)buffer->host % alignment != 0)
        return NULL;
    buffer->backing = (struct fy_claim){buffer->host, buffer->size, .purpose = buffer->label};
    if (fy_claims_add(&fy_backing_memory, &buffer->backing) != CL_SUCCESS)
        return NULL;
    cl_mem mem = link->cl->clCreateBuffer(link->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                          buffer->size, buffer->host, NULL);
    if (!mem)
        fy_claims_remove(&fy_backing_memory, &buffer->backing);
    return mem;
}

static void install(ferry_buffer *buffer, struct fy_copy *copy)
{
    copy->index = (unsigned)__builtin_ctzll(~buffer->present);
    buffer->copies[copy->index] = copy;
    buffer->present |= fy_only(copy->index);
}

static cl_int check_room(const ferry_buffer *buffer)
{
    if (~buffer->present == 0)
        return FY_FAIL(CL_OUT_OF_RESOURCES, "it has the most copies on devices that it can, %d",
                       FY_MOST_COPIES - 1);
    return CL_SUCCESS;
}

/* Afterwards there is a copy for the hold, though another thread may have made it. */
static cl_int add_copy(ferry_buffer *buffer, const struct fy_hold *hold, struct fy_copy *copy,
                       bool *installed)
{
    ferry_link *link = hold->link;
    FY_TRY(check_room(buffer));
    FY_TRY(fy_uses_reserve(&copy->uses));
    copy->link = link;
    copy->mem = share_host_memory(buffer, link);
    if (copy->mem) {
        buffer->shared = copy;
        install(buffer, copy);
        *installed = true;
        return CL_SUCCESS;
    }
    cl_event touched;
    pthread_mutex_unlock(&buffer->lock);
    cl_int status = fy_allocate_evicting(link, buffer->size, &copy->mem, &touched);
    pthread_mutex_lock(&buffer->lock);
    if (status != CL_SUCCESS)
        return find_copy(buffer, hold) ? CL_SUCCESS : status;

    *installed = !find_copy(buffer, hold) && (status = check_room(buffer)) == CL_SUCCESS;
    if (*installed) {
        install(buffer, copy);
        fy_uses_add(
            buffer->cl, &copy->uses,
            (struct fy_use){{0, 1}, .writes = true, .event = touched, .serial = ++buffer->serial});
    } else {
        fy_budget_free(link, copy->mem, buffer->size);
    }
    link->cl->clReleaseEvent(touched);
    return status;
}

static cl_int make_copy(ferry_buffer *buffer, const struct fy_hold *hold)
{
    struct fy_copy *copy = calloc(1, sizeof *copy);
    if (!copy)
        return FY_OUT_OF_MEMORY();
    if (!buffer->cl)
        buffer->cl = hold->link->cl;
    bool installed = false;
    cl_int status = add_copy(buffer, hold, copy, &installed);
    if (!installed) {
        fy_uses_finish(buffer->cl, &copy->uses);
        free(copy);
    }
    if (status != CL_SUCCESS)
        return FY_FAIL(status, "%s: %s", buffer->label, ferry_last_error());
    return CL_SUCCESS;
}

cl_int fy_copy_assign(ferry_buffer *buffer, struct fy_hold *hold)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    if (hold->copy && can_serve(buffer, hold->copy, hold))
        return CL_SUCCESS;
    if (hold->copy)
        hold->copy->uses.promised--;
    hold->copy = NULL;
    struct fy_copy *copy;
    while (!(copy = find_copy(buffer, hold)))
        FY_TRY(make_copy(buffer, hold));
    FY_TRY(fy_uses_reserve(&copy->uses));
    copy->uses.promised++;
    hold->copy = copy;
    copy->link = hold->link;
    copy->last_used = atomic_load_explicit(&use_clock, memory_order_relaxed) + 1;
    atomic_store_explicit(&use_clock, copy->last_used, memory_order_relaxed);
    return CL_SUCCESS;
}
