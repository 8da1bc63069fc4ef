/* Host pointers that are too small, misaligned, shared or out of step. */
#include "check/detect/host/rules/rules.h"

#include "check/core/model/blind_spots.h"

bool ck_judge_handle_as_pointer(uintptr_t address)
{
    const struct ck_object *object = address ? ck_object_find(ck_pointer(address)) : NULL;
    if (!object || !object->references || object->foreign || object->class->kind == CK_KIND_SVM)
        return false;
    ck_find(CK_HANDLE_AS_POINTER, CK_ERROR,
            "%s takes host memory, but was given the handle of " CK_LABEL, ck_here().call,
            CK_LABEL_OF(object->label));
    ck_at("called", ck_here());
    ck_at_creation(&object->label);
    if (strcmp(ck_here().call, "clSetKernelArg") == 0)
        ck_fix("pass the handle's address at @0: &mem, not mem");
    else
        ck_fix("pass host memory at @0; a buffer's own bytes come from clEnqueueMapBuffer");
    return true;
}

void ck_judge_host_size(enum ck_rule rule, struct fy_span span, const struct ck_host_object *object,
                        struct ck_where place)
{
    static const char *const storage[] = {[CK_HOST_HEAP] = "its heap block",
                                          [CK_HOST_STACK] = "the stack frame that holds it",
                                          [CK_HOST_VARIABLE] = "its variable",
                                          [CK_HOST_PAGES] = "the valid memory"};
    bool too_small = object->storage != CK_HOST_UNKNOWN && span.end > object->end;
    size_t size = span.end - span.begin;
    if (too_small)
        ck_find(rule, CK_ERROR, "%s needs %zu bytes at a host pointer, but %s ends after %zu%s",
                place.call, size, storage[object->storage], object->end - span.begin,
                object->is_pointer ? "; it is the address of a pointer to such a block" : "");
    else if (object->is_pointer)
        ck_find(rule, CK_WARNING,
                "%s needs %zu bytes at a host pointer, which seems to be the address of a pointer "
                "to a block of that size",
                place.call, size);
    else
        return;
    ck_at("called", place);
    ck_fix(object->is_pointer ? "pass the pointer itself at @0: p, not &p"
                              : "correct the size at @0, or allocate more");
}

void ck_judge_alignment(enum ck_rule rule, uintptr_t address, size_t alignment,
                        struct ck_where place)
{
    if (!alignment || address % alignment == 0)
        return;
    ck_find(rule, CK_ERROR,
            "the image needs its host memory aligned to %zu bytes, but it is %zu off", alignment,
            address % alignment);
    ck_at("called", place);
    ck_fix("align the memory that is passed at @0 to %zu bytes", alignment);
}

CK_LOCKED static void judge_overlap(const struct ck_command *command,
                                    const struct ck_host_buffer *buffer)
{
    CK_EACH (ck_host_buffer, other, &ck_host_buffers, buffer->range.begin, buffer->range.end) {
        if (other == buffer || other->state != CK_BACKING)
            continue;
        bool used_here = false;
        for (unsigned i = 0; i < command->use_count; i++)
            used_here |= ck_host_buffer_of(command->uses[i].memory) == other;
        if (!other->first_use.stack && (!used_here || other->range.serial > buffer->range.serial))
            continue;
        const struct ck_view *view = &buffer->memory->view;
        const struct ck_view *other_view = &other->memory->view;
        struct fy_span shared =
            fy_span_common(ck_span_of(&buffer->range), ck_span_of(&other->range));
        bool certain = ck_object_is_alive(&other->memory->object) && view->type != CK_IMAGE &&
                       other_view->type != CK_IMAGE;
        ck_find(CK_HOSTPTR_OVERLAP, ck_severity_if(certain),
                "commands use both " CK_LABEL " and " CK_LABEL "%s, which lie over the same %zu "
                "bytes of host memory",
                CK_LABEL_OF(view->label), CK_LABEL_OF(other_view->label),
                buffer->memory->object.context != other->memory->object.context
                    ? " of another context"
                    : "",
                shared.end - shared.begin);
        ck_at_command("enqueued", &command->origin);
        ck_at("other used", other->first_use);
        ck_at_creation(&view->label);
        ck_at_creation(&other_view->label);
        ck_fix("give each its own memory and copy between them; within one context, use "
               "sub-buffers of one buffer");
        return;
    }
}

void ck_judge_host_pointers(const struct ck_command *command)
{
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        const struct ck_host_buffer *buffer = ck_host_buffer_of(use->memory);
        if (buffer && buffer->state == CK_STORAGE_LOST) {
            ck_find(
                CK_HOSTPTR_FREED_EARLY, CK_ERROR, "%s %s " CK_LABEL ", whose host memory is gone",
                ck_actor(&command->origin, use).text, ck_verb(use), CK_LABEL_OF(use->view.label));
            ck_at_command("enqueued", &command->origin);
            ck_at_use(use);
            ck_at("gone by", buffer->lost);
            ck_at_creation(&buffer->memory->view.label);
            ck_fix("keep the memory for as long as the buffer, or use CL_MEM_COPY_HOST_PTR");
        } else if (buffer && command->origin.action != CK_ACTION_UNMAP) {
            judge_overlap(command, buffer);
        }
    }
}

bool ck_store_reaches(struct fy_span stored, const struct fy_region *used)
{
    struct fy_region whole = ck_region_of(stored);
    if (fy_span_is_empty(stored) || fy_span_is_empty(ck_regions_common(&whole, used)))
        return false;
    struct fy_span at_end = ck_region_run(used, stored.end - 1);
    return used->width > CK_UNCHANGED_BYTES ||
           ck_region_run(used, stored.begin).begin == stored.begin ||
           (!fy_span_is_empty(at_end) && at_end.begin == stored.end - 1);
}

CK_LOCKED static void judge_lost_write(const struct ck_command *command, const struct ck_use *use)
{
    const struct ck_host_buffer *buffer = ck_host_buffer_of(use->memory);
    struct fy_region used = ck_use_core(use);
    struct fy_span dirty = {0, 0};
    for (unsigned i = buffer->dirty.count; i-- > 0;) {
        if (ck_store_reaches(buffer->dirty.at[i], &used))
            dirty = fy_span_common(buffer->dirty.at[i], ck_hull(&used));
    }
    bool vague = ck_use_is_vague(use) && !fy_span_holds(dirty, ck_hull(&used));
    if (!use->reads || (vague && buffer->by_ranges) || fy_span_is_empty(dirty))
        return;
    ck_find(CK_HOSTPTR_LOST_WRITE, ck_severity_if(use->reads == CK_SURELY && !vague),
            "the host stored to " CK_BYTES " of the memory behind " CK_LABEL
            " without a write mapping, and %s may not see them",
            CK_BYTES_OF(dirty, 0), CK_LABEL_OF(buffer->memory->view.label),
            ck_actor(&command->origin, use).text);
    ck_at(buffer->store_since.stack ? "wrote before" : "host write", buffer->store);
    ck_at_command("enqueued", &command->origin);
    ck_at_access(&use->read, false);
    ck_at_creation(&buffer->memory->view.label);
    if (buffer->store_since.stack)
        ck_at("and after", buffer->store_since);
    ck_fix("map it with CL_MAP_WRITE before the store, and unmap it before @1");
}

CK_LOCKED static void judge_self_write(const struct ck_command *command, const struct ck_use *use)
{
    const struct ck_host_buffer *buffer = ck_host_buffer_of(use->memory);
    struct fy_span stale = {0, 0};
    for (unsigned i = 0; i < buffer->stale.count && fy_span_is_empty(stale); i++) {
        struct fy_region run = ck_region_of(buffer->stale.at[i]);
        stale = ck_regions_common(&run, &use->bytes);
    }
    if (fy_span_is_empty(stale))
        return;
    bool writer_pending = !fy_span_is_empty(ck_host_buffer_in_flux(buffer, stale));
    if (!writer_pending && !ck_host_command_find(command)->sides[0].undisturbed)
        return;
    ck_find(CK_HOSTPTR_SELF_WRITE, ck_severity_if(writer_pending),
            CK_LABEL " was written from its own host memory, whose " CK_BYTES
                     " are older than what %s wrote",
            CK_LABEL_OF(use->view.label), CK_BYTES_OF(stale, 0),
            ck_actor(&buffer->writer.origin, NULL).text);
    ck_at_command("enqueued", &command->origin);
    ck_at_command("written", &buffer->writer.origin);
    ck_at_access(&buffer->writer.access, true);
    ck_at_creation(&use->view.label);
    ck_fix("read it back into its host memory, or map it, before @0");
}

void ck_judge_storage_in_step(const struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    if ((action != CK_ACTION_LAUNCH && action != CK_ACTION_TRANSFER) || ck_blind_spots.commands)
        return;
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        if (use->from_own_host_ptr && use->writes)
            judge_self_write(command, use);
        else if (use->memory->wrapper && !use->from_own_host_ptr)
            judge_lost_write(command, use);
    }
}
