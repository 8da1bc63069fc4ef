/* Host memory that goes away while OpenCL still needs it. */
#include "check/detect/host/rules/rules.h"

static const char *role_of(uint64_t scope, const char *how)
{
    return scope ? "gone by" : how;
}

CK_LOCKED static void judge_transfer(const struct ck_transfer *transfer, const char *how,
                                     uint64_t scope, struct ck_where place)
{
    ck_find(transfer->stores ? CK_READ_DEST_IN_FLIGHT : CK_WRITE_SOURCE_IN_FLIGHT,
            ck_by_order(CK_ERROR),
            "the %s of a non-blocking %s of %zu bytes %s%s before it had been waited for",
            transfer->stores ? "destination" : "source", transfer->origin.place.call,
            fy_region_bytes(&transfer->bytes), scope ? "" : "was ", how);
    ck_at(role_of(scope, how), place);
    ck_at_command("enqueued", &transfer->origin);
    ck_at_creation(&transfer->object);
    if (scope)
        ck_fix("make the transfer at @1 blocking, or wait for it before the function returns");
    else
        ck_fix("wait for the event of @1, or call clFinish on queue #%lu, before @0",
               transfer->origin.queue);
}

CK_LOCKED static const struct ck_origin *pending_user(const struct ck_memory *root)
{
    const struct ck_command *gated = ck_parked_user_of(root);
    return gated ? &gated->origin : ck_memory_pending(root, CK_POLLED);
}

CK_LOCKED static void judge_host_buffer(const struct ck_host_buffer *buffer, const char *how,
                                        uint64_t scope, struct ck_where place)
{
    const struct ck_origin *user = pending_user(buffer->memory->root);
    bool certain = user && user->action != CK_ACTION_UNMAP;
    ck_find(CK_HOSTPTR_FREED_EARLY, ck_by_order(ck_severity_if(certain)),
            "the memory behind " CK_LABEL " %s%s while %s%s",
            CK_LABEL_OF(buffer->memory->view.label), scope ? "" : "was ", how,
            user ? ck_actor(user, NULL).text : "the object",
            user ? " may still be using it" : " had not been released");
    ck_at(role_of(scope, how), place);
    if (user)
        ck_at_command("enqueued", user);
    ck_at_creation(&buffer->memory->view.label);
    ck_fix("release the object and wait for its commands first, or free the memory in a callback "
           "from clSetMemObjectDestructorCallback");
}

void ck_judge_loss(struct fy_span span, const char *how, uint64_t scope, struct ck_where place)
{
    CK_EACH (ck_transfer, transfer, &ck_transfers, span.begin, span.end) {
        if (scope && transfer->scope != scope)
            continue;
        if (!transfer->ended)
            judge_transfer(transfer, how, scope, place);
        ck_transfer_remove(transfer);
    }
    CK_EACH (ck_host_buffer, buffer, &ck_host_buffers, span.begin, span.end) {
        if ((scope && buffer->scope != scope) || buffer->memory->root->svm)
            continue;
        if (buffer->state == CK_BACKING)
            judge_host_buffer(buffer, how, scope, place);
        ck_host_buffer_remove(buffer);
        buffer->state = CK_STORAGE_LOST;
        buffer->lost = place;
    }
    const struct ck_svm *svm = scope ? NULL : ck_live_svm_at(span.begin);
    if (svm) {
        ck_find(CK_SVM_BAD_FREE, CK_ERROR, CK_LABEL " was %s as if it were ordinary memory",
                CK_LABEL_OF(svm->memory->view.label), how);
        ck_at(how, place);
        ck_at_creation(&svm->memory->view.label);
        ck_fix("use clSVMFree at @0");
    }
}

void ck_judge_context_end(const struct ck_object *context)
{
    CK_EACH (ck_transfer, transfer, &ck_transfers, 0, UINTPTR_MAX) {
        if (transfer->context != context || !transfer->stores || transfer->ended)
            continue;
        ck_find(CK_CONTEXT_DELETED_IN_FLIGHT, ck_by_order(CK_WARNING),
                "the last object of " CK_LABEL
                " was released while %s had not ended, which may abort it",
                CK_LABEL_OF(context->label), transfer->origin.place.call);
        ck_at("released", ck_here());
        ck_at_command("enqueued", &transfer->origin);
        ck_at_creation(&context->label);
        ck_fix("call clFinish on queue #%lu before releasing it", transfer->origin.queue);
        return;
    }
}

void ck_judge_transfers_through(const struct ck_command *unmap)
{
    const struct ck_mapping *mapping = unmap->mapping;
    if (!mapping || !mapping->root || mapping->root->host)
        return;
    struct fy_span hull = ck_hull(&mapping->host);
    if (ck_ranges_first(&ck_live_mappings, hull.begin, hull.end))
        return;
    CK_EACH (ck_transfer, transfer, &ck_transfers, hull.begin, hull.end) {
        if (!transfer->admitted || ck_precedes(transfer->origin.moment, &unmap->clock))
            continue;
        ck_find(CK_USE_AFTER_UNMAP, ck_by_order(CK_ERROR),
                CK_LABEL " can be unmapped while %s still uses the mapped pointer",
                CK_LABEL_OF(mapping->use.view.label), transfer->origin.place.call);
        ck_at_command("unmapped", &unmap->origin);
        ck_at_command("enqueued", &transfer->origin);
        ck_at_command("mapped", &mapping->map);
        ck_fix("put the event of @1 in the wait list of the unmap at @0");
        return;
    }
}
