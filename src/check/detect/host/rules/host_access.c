/* Loads and stores of host memory. Each is judged from the model alone, so a tripwire that was left
 * standing, or that covers too much, causes no finding. */
#include "check/detect/host/rules/rules.h"

#include "check/core/model/blind_spots.h"

#include <stdio.h>

struct ck_phrase ck_toucher(const struct ck_touch *touch)
{
    struct ck_phrase result;
    const char *who = touch->place.call && !touch->since.stack ? touch->place.call : "the host";
    if (touch->command)
        snprintf(result.text, sizeof result.text, "%s %s", who, touch->stores ? "writes" : "reads");
    else if (touch->may_store)
        snprintf(result.text, sizeof result.text, "%s read or wrote", who);
    else
        snprintf(result.text, sizeof result.text, "%s %s", who, touch->stores ? "wrote" : "read");
    return result;
}

struct ck_phrase ck_touched(const struct ck_touch *touch, struct fy_span span, uintptr_t base)
{
    struct ck_phrase result = ck_toucher(touch);
    size_t used = strlen(result.text);
    if (fy_span_bytes(span) == 1)
        snprintf(result.text + used, sizeof result.text - used, " byte %zu", span.begin - base);
    else
        snprintf(result.text + used, sizeof result.text - used, " %s" CK_BYTES,
                 touch->is_within ? "within " : "", CK_BYTES_OF(span, base));
    return result;
}

void ck_at_touch(const struct ck_touch *touch)
{
    if (touch->command)
        ck_at_command("enqueued", &touch->command->origin);
    else if (touch->since.stack)
        ck_at("wrote before", touch->place);
    else if (touch->may_store)
        ck_at("host access", touch->place);
    else
        ck_at(touch->stores ? "host write" : "host read", touch->place);
}

void ck_at_touch_start(const struct ck_touch *touch)
{
    if (touch->since.stack)
        ck_at("and after", touch->since);
}

CK_LOCKED static void at_transfer(const struct ck_touch *touch, const struct ck_transfer *transfer)
{
    ck_at_touch(touch);
    ck_at_command(touch->command ? "in flight" : "enqueued", &transfer->origin);
    ck_at_touch_start(touch);
    ck_at_creation(&transfer->object);
}

CK_LOCKED static bool judge_ended_transfer(const struct ck_touch *touch,
                                           const struct ck_transfer *transfer)
{
    if (transfer->failed && !touch->stores && touch->undisturbed) {
        ck_find(CK_FAILED_COMMAND_RESULT_USED, ck_by_threads(CK_WARNING),
                "%s the destination of a transfer that failed", ck_toucher(touch).text);
        at_transfer(touch, transfer);
        ck_fix("check the status of the wait, or of the event, before @0");
    } else if (!transfer->failed && !ck_seen(transfer->origin.moment, CK_WAITED) &&
               !touch->command) {
        ck_find(CK_POLL_AS_SYNC, CK_NOTE,
                "%s the memory of a transfer after a status query, which is no synchronisation",
                ck_toucher(touch).text);
        at_transfer(touch, transfer);
        ck_fix("call clWaitForEvents once the status is CL_COMPLETE; it returns at once");
    } else {
        return false;
    }
    return true;
}

/* Whether the thread is in the callback of a command whose memory the transfer uses again. */
static bool overtakes_callback(const struct ck_transfer *transfer)
{
    const struct ck_callback *callback = ck_this_thread()->callback;
    return callback && transfer->stores && transfer->range.begin <= callback->host_side &&
           callback->host_side < transfer->range.end;
}

CK_LOCKED static bool find_overtaken_callback(const struct ck_touch *touch,
                                              const struct ck_transfer *transfer,
                                              struct fy_span shared)
{
    ck_find(CK_CALLBACK_ORDER_ASSUMED, ck_by_order(CK_ERROR),
            "in an event callback %s of memory that a later %s may be overwriting",
            ck_touched(touch, shared, transfer->range.begin).text, transfer->origin.place.call);
    at_transfer(touch, transfer);
    ck_at("registered", ck_this_thread()->callback->registered);
    ck_fix("let @1 wait for a user event that the callback sets, or give it memory of its own");
    return true;
}

CK_LOCKED static bool judge_transfer(const struct ck_touch *touch,
                                     const struct ck_transfer *transfer)
{
    struct fy_span shared = ck_regions_common(&touch->bytes, &transfer->bytes);
    if (fy_span_is_empty(shared) || !transfer->admitted || (!transfer->stores && !touch->stores))
        return false;
    if (transfer->ended)
        return judge_ended_transfer(touch, transfer);
    if (touch->command && ck_precedes(transfer->origin.moment, &touch->command->clock))
        return false;
    if (!touch->command && !touch->since.stack && overtakes_callback(transfer))
        return find_overtaken_callback(touch, transfer, shared);
    ck_find(transfer->stores ? CK_READ_DEST_IN_FLIGHT : CK_WRITE_SOURCE_IN_FLIGHT,
            ck_by_order(CK_ERROR), "%s of the %s of a non-blocking %s that %s",
            ck_touched(touch, shared, transfer->range.begin).text,
            transfer->stores ? "destination" : "source", transfer->origin.place.call,
            touch->command ? "it is not ordered after" : "had not been waited for");
    at_transfer(touch, transfer);
    if (touch->command)
        ck_fix("put the event of @1 in the wait list of @0");
    else
        ck_fix("wait for the event of @1, or call clFinish on queue #%lu, before @0",
               transfer->origin.queue);
    return true;
}

CK_LOCKED static bool judge_host_flags(const struct ck_touch *touch, const struct ck_memory *memory)
{
    cl_mem_flags against = touch->stores ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY;
    if (touch->by_opencl || !(memory->flags & (against | CL_MEM_HOST_NO_ACCESS)))
        return false;
    ck_find(CK_HOST_FLAG_BYPASSED, CK_WARNING,
            "%s the memory behind " CK_LABEL ", which its CL_MEM_HOST_ flag rules out",
            ck_toucher(touch).text, CK_LABEL_OF(memory->view.label));
    ck_at_touch(touch);
    ck_at_creation(&memory->view.label);
    ck_at_touch_start(touch);
    ck_fix("leave the flag out at @1");
    return true;
}

CK_LOCKED static bool judge_stale_read(const struct ck_touch *touch,
                                       const struct ck_host_buffer *buffer, struct fy_span offsets)
{
    struct fy_span stale = ck_spans_find(&buffer->stale, offsets);
    bool certain = !fy_span_is_empty(stale);
    if (!certain)
        stale = ck_spans_find(&buffer->perhaps_stale, offsets);
    const struct ck_writer *writer = certain ? &buffer->writer : &buffer->perhaps_writer;
    /* Otherwise the host may be reading what it has stored itself since. */
    if (!touch->undisturbed && !fy_span_is_empty(stale))
        stale = ck_host_buffer_in_flux(buffer, stale);
    if (fy_span_is_empty(stale))
        return false;
    bool deleted = buffer->state == CK_BUFFER_DELETED;
    enum ck_severity severity = ck_severity_if(certain);
    ck_find(deleted ? CK_HOSTPTR_READ_AFTER_RELEASE : CK_HOSTPTR_STALE_READ,
            deleted ? ck_by_threads(severity) : severity,
            "%s of the memory behind " CK_LABEL " after %s %s them, %s",
            ck_touched(touch, stale, 0).text, CK_LABEL_OF(buffer->memory->view.label),
            ck_actor(&writer->origin, NULL).text, certain ? "wrote" : "may have written",
            deleted ? "and a release does not write them back" : "without mapping them");
    ck_at_touch(touch);
    ck_at_command("written", &writer->origin);
    ck_at_access(&writer->access, true);
    if (deleted)
        ck_at("released", buffer->memory->object.released);
    ck_at_creation(&buffer->memory->view.label);
    ck_fix("map it with CL_MAP_READ, or read it back, before %s", deleted ? "@2" : "@0");
    return true;
}

/* Of a kernel whose source does not tell: it was seen to write other bytes, or the program knows.
 */
static bool works_elsewhere(const struct ck_host_buffer *buffer, struct fy_span offsets)
{
    struct fy_span last = {offsets.end - 1, offsets.end};
    return buffer->by_ranges || ((buffer->stale.count || buffer->perhaps_stale.count) &&
                                 fy_span_is_empty(ck_spans_find(&buffer->stale, last)) &&
                                 fy_span_is_empty(ck_spans_find(&buffer->perhaps_stale, last)));
}

CK_LOCKED static void judge_store_under_command(const struct ck_touch *touch,
                                                const struct ck_memory *root,
                                                struct fy_span offsets)
{
    for (unsigned i = 0; !touch->command && i < root->history_count; i++) {
        const struct ck_past *past = &root->history[i];
        struct fy_region used = ck_use_core(&past->use);
        if (ck_seen(past->origin.moment, CK_POLLED) ||
            (ck_use_is_vague(&past->use) && works_elsewhere(ck_host_buffer_of(root), offsets)) ||
            !ck_store_reaches(offsets, &used))
            continue;
        bool certain = !ck_use_is_vague(&past->use) && ck_use_touches(&past->use) == CK_SURELY;
        ck_find(CK_HOSTPTR_LOST_WRITE, ck_severity_if(certain),
                "%s of the memory behind " CK_LABEL " while %s %s it",
                ck_touched(touch, offsets, 0).text, CK_LABEL_OF(root->view.label),
                ck_actor(&past->origin, &past->use).text, ck_verb(&past->use));
        ck_at_touch(touch);
        ck_at_command("enqueued", &past->origin);
        ck_at_use(&past->use);
        ck_at_touch_start(touch);
        ck_at_creation(&root->view.label);
        ck_fix("map it with CL_MAP_WRITE before @0");
        return;
    }
}

CK_LOCKED static bool judge_host_buffer(const struct ck_touch *touch, struct ck_host_buffer *buffer)
{
    struct fy_region whole = ck_region_of(ck_span_of(&buffer->range));
    struct fy_span shared = ck_regions_common(&touch->bytes, &whole);
    if (buffer->memory->root->svm || buffer->state == CK_STORAGE_LOST || fy_span_is_empty(shared))
        return false;
    struct fy_span offsets = {shared.begin - buffer->range.begin, shared.end - buffer->range.begin};
    bool backing = buffer->state == CK_BACKING;
    if (backing && judge_host_flags(touch, buffer->memory))
        return true;
    if (!touch->stores)
        return judge_stale_read(touch, buffer, offsets);
    if (backing)
        judge_store_under_command(touch, buffer->memory, offsets);
    /* The store alone is no error, and how far it goes on is not seen. */
    buffer->stale.count = buffer->perhaps_stale.count = 0;
    if (backing) {
        ck_spans_add(&buffer->dirty, offsets, CK_ROUND_DOWN);
        buffer->store = touch->place;
        buffer->store_since = touch->since;
    }
    return true;
}

bool ck_judge_touch(const struct ck_touch *touch)
{
    struct fy_span hull = ck_hull(&touch->bytes);
    CK_EACH (ck_transfer, transfer, &ck_transfers, hull.begin, hull.end) {
        if (judge_transfer(touch, transfer))
            return true;
    }
    enum ck_verdict mapped = ck_judge_mapped_touch(touch);
    if (mapped == CK_REPORTED || (!touch->command && ck_judge_svm_touch(touch, mapped)))
        return true;
    if (ck_blind_spots.commands || ck_judge_readback(touch))
        return true;
    bool settled = false;
    CK_EACH (ck_host_buffer, buffer, &ck_host_buffers, hull.begin, hull.end)
        settled |= mapped == CK_NOT_CONCERNED && judge_host_buffer(touch, buffer);
    return settled;
}

void ck_judge_host_sides(const struct ck_command *command)
{
    for (unsigned i = 0; i < command->host_count; i++) {
        const struct ck_host_side *side = &command->host[i];
        bool undisturbed = ck_host_command_find(command)->sides[i].undisturbed;
        if (!side->is_a_use)
            ck_judge_touch(&(struct ck_touch){side->bytes, side->stores, undisturbed,
                                              command->origin.place, .command = command,
                                              .by_opencl = true});
    }
}
