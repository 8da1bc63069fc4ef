/* SVM addresses in calls, and frees. */
#include "check/detect/svm/svm.h"

#include "check/core/model/blind_spots.h"

CK_LOCKED static void report_freed(const struct ck_command *command, const struct ck_svm *svm,
                                   bool certain)
{
    const struct ck_label *label = &svm->memory->view.label;
    ck_find(CK_SVM_USE_AFTER_FREE, ck_severity_if(certain),
            "%s was given an address in " CK_LABEL ", which has been freed",
            ck_actor(&command->origin, NULL).text, CK_LABEL_OF(*label));
    ck_at_command("enqueued", &command->origin);
    ck_at("freed", svm->freed);
    ck_at_creation(label);
    ck_fix("free it only after its last use has ended");
}

/* Whether an address that is not in a live allocation can be nothing that the device knows. */
CK_LOCKED static bool needs_allocation(const struct ck_command *command)
{
    return !command->queue->system_svm && !ck_blind_spots.allocations;
}

CK_LOCKED static void judge_context(const struct ck_command *command, const struct ck_svm *svm)
{
    const struct ck_object *context = command->queue->object.context;
    if (!context || !svm->memory->object.context || context == svm->memory->object.context)
        return;
    const struct ck_label *label = &svm->memory->view.label;
    ck_find(svm->usm ? CK_USM_BAD_ACCESS : CK_SVM_WRONG_CONTEXT, CK_ERROR,
            "%s uses " CK_LABEL " of context #%lu in context #%lu",
            ck_actor(&command->origin, NULL).text, CK_LABEL_OF(*label),
            svm->memory->object.context->label.number, context->label.number);
    ck_at_command("enqueued", &command->origin);
    ck_at_creation(label);
    ck_fix("use a queue of the context that allocated it, or copy through host memory");
}

void ck_judge_svm_range(const struct ck_command *command, struct fy_span span, bool must_be_svm)
{
    struct ck_svm *svm = ck_svm_at(span.begin);
    bool certainly_svm = must_be_svm && needs_allocation(command);
    if (svm && svm->freed.stack) {
        if (svm->is_quarantined || certainly_svm)
            report_freed(command, svm, true);
        return;
    }
    if (!svm && certainly_svm) {
        ck_find(CK_SVM_BAD_RANGE, CK_ERROR, "%s was given an address that is in no SVM allocation",
                command->origin.place.call);
        ck_at_command("enqueued", &command->origin);
        ck_fix("pass memory from clSVMAlloc at @0");
    } else if (svm && span.end > svm->range.end) {
        ck_find(CK_SVM_BAD_RANGE, CK_ERROR, "%s uses " CK_BYTES " of " CK_LABEL ", which has %zu",
                command->origin.place.call, CK_BYTES_OF(span, svm->range.begin),
                CK_LABEL_OF(svm->memory->view.label), svm->range.end - svm->range.begin);
        ck_at_command("enqueued", &command->origin);
        ck_at_creation(&svm->memory->view.label);
        ck_fix("correct the size at @0");
    }
    if (svm)
        judge_context(command, svm);
}

CK_LOCKED static void report_bad_free(const struct ck_svm_free *call, struct ck_where place)
{
    const struct ck_svm *svm = ck_svm_at(call->address);
    if (!svm && ck_blind_spots.allocations)
        return;
    ck_find(CK_SVM_BAD_FREE, CK_ERROR, "%s was given %s", place.call,
            ck_svm_cannot_free(call->address, call->context));
    ck_at("freed", place);
    if (svm && svm->freed.stack)
        ck_at("first freed", svm->freed);
    if (svm)
        ck_at_creation(&svm->memory->view.label);
    ck_fix("free each allocation once, by its first address, with its own context");
}

CK_LOCKED static void judge_buffers_on(const struct ck_svm *svm, struct ck_where place)
{
    for (struct ck_object *user = svm->memory->object.dependents ? ck_objects() : NULL; user;
         user = user->hh.next) {
        if (user->parent != &svm->memory->object || !user->references)
            continue;
        ck_find(CK_SVM_FREE_BEFORE_BUFFER, CK_ERROR,
                CK_LABEL " was freed while " CK_LABEL " still lies on it",
                CK_LABEL_OF(svm->memory->view.label), CK_LABEL_OF(user->label));
        ck_at("freed", place);
        ck_at_creation(&user->label);
        ck_at_creation(&svm->memory->view.label);
        ck_fix("release the buffer before @0");
        break;
    }
}

CK_LOCKED static void report_in_flight(const struct ck_memory *root, const struct ck_origin *user,
                                       bool certain, struct ck_where place)
{
    ck_find(root->svm->usm ? CK_USM_FREE_IN_FLIGHT : CK_SVM_FREE_IN_FLIGHT,
            ck_by_order(ck_severity_if(certain)),
            CK_LABEL " was freed while %s may still be using it", CK_LABEL_OF(root->view.label),
            ck_actor(user, NULL).text);
    ck_at("freed", place);
    ck_at_command("enqueued", user);
    ck_at_creation(&root->view.label);
    ck_fix("wait for @1 first, or free it with %s",
           root->svm->usm ? "clMemBlockingFreeINTEL"
                          : "a clEnqueueSVMFree that is ordered after it");
}

/* Commands that do not precede a free with that clock. */
CK_LOCKED static void judge_users(const struct ck_memory *root, const struct ck_clock *clock,
                                  struct ck_where place)
{
    for (unsigned i = root->history_count; i-- > 0;) {
        const struct ck_past *past = &root->history[i];
        if (!ck_precedes(past->origin.moment, clock)) {
            report_in_flight(root, &past->origin,
                             past->use.argument < 0 || ck_use_touches(&past->use) == CK_SURELY,
                             place);
            return;
        }
    }
    const struct ck_origin *pending = ck_mappings_pending(root, CK_POLLED);
    if (pending && !ck_precedes(pending->moment, clock))
        report_in_flight(root, pending, false, place);
}

CK_LOCKED static void judge_in_flight(const struct ck_svm *svm, struct ck_where place)
{
    const struct ck_command *gated = ck_parked_user_of(svm->memory);
    if (gated) {
        report_in_flight(svm->memory, &gated->origin, true, place);
        return;
    }
    const struct ck_usm_reacher *reacher = &ck_usm_reachers[svm->usm];
    if (!ck_seen(reacher->origin.moment, CK_POLLED) &&
        reacher->context == svm->memory->object.context)
        report_in_flight(svm->memory, &reacher->origin, true, place);
    else
        judge_users(svm->memory, &(struct ck_clock){0}, place);
}

void ck_judge_svm_free(const struct ck_svm_free *call)
{
    if (!call->svm) {
        report_bad_free(call, ck_here());
        return;
    }
    judge_buffers_on(call->svm, ck_here());
    if (call->when == CK_FREES_NOW)
        judge_in_flight(call->svm, ck_here());
}

void ck_judge_enqueued_free(const struct ck_command *command)
{
    for (unsigned i = 0; command->origin.action == CK_ACTION_FREE && i < command->use_count; i++)
        judge_users(command->uses[i].memory, &command->clock, command->origin.place);
}
