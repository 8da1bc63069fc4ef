#include "lib/buffer/copies.h"

#include "lib/buffer/budget.h"
#include "lib/buffer/holds.h"
#include "lib/buffer/residency.h"
#include "lib/buffer/sheets.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Whether a move may come that no one queue could keep apart from the copy's holders: a move in,
 * or one from the shared copy to the host, which excludes readers too. */
static bool has_unorderable_move(const ferry_buffer *buffer, const struct fy_copy *copy,
                                 const struct fy_hold *wanted)
{
    const struct fy_coherence *coherence = &buffer->coherence;
    if (copy == buffer->shared &&
        fy_coherence_suppliers(coherence, FY_HOST, coherence->whole) & fy_only(copy->sheet))
        return true;
    return fy_holders_of(buffer, copy, wanted, false).on_several_queues &&
           fy_coherence_suppliers(coherence, copy->sheet, wanted->part.reach);
}

/* Holds that are open at once on different queues cannot be ordered, so they may share an object
 * only to read it. */
static bool can_serve(const ferry_buffer *buffer, const struct fy_copy *copy,
                      const struct fy_hold *wanted)
{
    if (!fy_at_one_place(copy->link, wanted->link) ||
        !fy_same_layout(&copy->layout, &wanted->part.layout))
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

static struct fy_copy *find_copy(const ferry_buffer *buffer, const struct fy_hold *wanted)
{
    /* Two arguments of a launch may write the same bytes. */
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if (hold->link == wanted->link && hold->is_granted && fy_hold_writes(hold) &&
            can_serve(buffer, hold->copy, wanted))
            return hold->copy;
    }
    struct fy_copy *best = NULL;
    for (fy_sheet_set rest = buffer->present & ~fy_only(FY_HOST); rest;) {
        struct fy_copy *copy = fy_copy_at(buffer, fy_next_sheet(&rest), &wanted->part.box);
        if (copy && (!best || copy->link == wanted->link) && can_serve(buffer, copy, wanted))
            best = copy;
    }
    return best;
}

__attribute__((format(printf, 2, 3))) static cl_mem copy_because(ferry_buffer *buffer,
                                                                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer->stats.why_copied, sizeof buffer->stats.why_copied, format, arguments);
    va_end(arguments);
    return NULL;
}

/* NULL if the copy cannot lie in the host's. The claim keeps a second buffer off it. */
static cl_mem share_host_memory(ferry_buffer *buffer, const struct fy_copy *copy)
{
    ferry_link *link = copy->link;
    if (!link->device->shares_host_memory)
        return NULL;
    if (!buffer->may_share)
        return copy_because(buffer, "it was made with FERRY_BUFFER_NO_ZERO_COPY");
    if (fy_is_tile(buffer, &copy->layout))
        return copy_because(buffer, "a tile has memory of its own; a box could share the host's");
    if (buffer->shared)
        return copy_because(buffer, "%s works in its memory, which can back only one cl_mem",
                            buffer->shared->link->label);
    uintptr_t address = (uintptr_t)buffer->host;
    size_t alignment = buffer->kernel_alignment_bytes ? buffer->kernel_alignment_bytes
                                                      : link->device->base_alignment_bytes;
    if (address % alignment != 0)
        return copy_because(
            buffer,
            "its memory is aligned to %zu bytes, and kernels may need %zu; align it, "
            "or give their widest type in kernel_alignment_bytes",
            (size_t)(address & -address), alignment);
    size_t bytes = copy->layout.bytes;
    buffer->backing = (struct fy_claim){buffer->host, bytes, .purpose = buffer->label};
    if (fy_claims_add(&fy_backing_memory, &buffer->backing) != CL_SUCCESS)
        return copy_because(buffer, "its memory is pinned, or backs another cl_mem");
    cl_int status;
    cl_mem mem = link->cl->clCreateBuffer(link->context, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR,
                                          bytes, buffer->host, &status);
    if (mem && buffer->pages)
        status = fy_pages_keep_for(buffer->pages, link->cl, mem);
    if (status == CL_SUCCESS)
        return mem;
    if (mem)
        link->cl->clReleaseMemObject(mem);
    fy_claims_remove(&fy_backing_memory, &buffer->backing);
    return copy_because(buffer, "the driver refused its memory with %s", fy_status_name(status));
}

static cl_int install_shared(ferry_buffer *buffer, struct fy_copy *copy)
{
    cl_int status = fy_sheets_add(buffer, copy);
    if (status == CL_SUCCESS) {
        buffer->shared = copy;
    } else {
        buffer->cl->clReleaseMemObject(copy->mem);
        fy_claims_remove(&fy_backing_memory, &buffer->backing);
    }
    return status;
}

static cl_int install_own(ferry_buffer *buffer, struct fy_copy *copy, cl_event ready)
{
    FY_TRY(fy_sheets_add(buffer, copy));
    buffer->stats.device_copies++;
    buffer->stats.device_bytes += fy_layout_room(&copy->layout);
    if (ready)
        fy_uses_add(buffer->cl, &copy->uses,
                    (struct fy_use){copy->layout.box, .writes = true, .event = ready,
                                    .serial = ++buffer->serial});
    return CL_SUCCESS;
}

/* `ready` is as in fy_allocate_evicting. */
static cl_int allocate(const ferry_buffer *buffer, struct fy_copy *copy, cl_event *ready)
{
    ferry_link *link = copy->link;
    size_t bytes = fy_layout_room(&copy->layout);
    FY_TRY(fy_allocate_evicting(link, bytes, &copy->mem, ready));
    if (!fy_is_tile(buffer, &copy->layout) || fy_box_bytes(copy->layout.box) == bytes)
        return CL_SUCCESS;
    /* The halo passes the array's edge. */
    cl_int status = *ready ? fy_event_finish(link->cl, *ready) : CL_SUCCESS;
    if (status == CL_SUCCESS)
        status = fy_clear_memory(link, copy->mem, (struct fy_span){0, bytes});
    *ready = NULL;
    if (status != CL_SUCCESS)
        fy_budget_free(link, copy->mem, bytes);
    return status;
}

/* Afterwards there is a copy for the hold, though another thread may have made it. */
static cl_int add_copy(ferry_buffer *buffer, const struct fy_hold *hold, struct fy_copy *copy,
                       bool *installed)
{
    *copy = (struct fy_copy){.layout = hold->part.layout, .link = hold->link};
    FY_TRY(fy_uses_reserve(&copy->uses));
    FY_TRY(fy_thin_out_unlocking(buffer, copy->link, copy->layout.box));
    copy->mem = share_host_memory(buffer, copy);
    if (copy->mem) {
        FY_TRY(install_shared(buffer, copy));
        *installed = true;
        return CL_SUCCESS;
    }
    cl_event ready;
    pthread_mutex_unlock(&buffer->lock);
    cl_int status = allocate(buffer, copy, &ready);
    pthread_mutex_lock(&buffer->lock);
    if (status != CL_SUCCESS)
        return find_copy(buffer, hold) ? CL_SUCCESS : status;

    *installed =
        !find_copy(buffer, hold) && (status = install_own(buffer, copy, ready)) == CL_SUCCESS;
    if (!*installed)
        fy_budget_free(copy->link, copy->mem, fy_layout_room(&copy->layout));
    if (ready)
        buffer->cl->clReleaseEvent(ready);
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
    fy_sheets_note_use(buffer, copy);
    return CL_SUCCESS;
}
