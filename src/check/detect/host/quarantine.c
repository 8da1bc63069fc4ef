#include "check/detect/host/quarantine.h"

#include "check/detect/host/watch/placement.h"

enum { MOST_ALLOCATIONS = 16, MOST_BYTES = 1 << 20 };

static CK_GUARDED struct ck_memory *quarantined[MOST_ALLOCATIONS];

CK_LOCKED static void hand_back_unlocking(struct ck_memory **slot)
{
    struct ck_memory *memory = *slot;
    *slot = NULL;
    ck_stop_watching(memory);
    memory->svm->is_quarantined = false;
    cl_context context = (cl_context)memory->object.context->handle;
    void *pointer = ck_pointer(memory->host);
    ck_unref(memory);
    ck_unlock();
    ck_driver.clSVMFree(context, pointer);
    ck_lock();
}

void ck_empty_quarantine_unlocking(const struct ck_object *context)
{
    for (unsigned i = 0; i < MOST_ALLOCATIONS; i++) {
        while (quarantined[i] && (!context || quarantined[i]->object.context == context))
            hand_back_unlocking(&quarantined[i]);
    }
}

void ck_quarantine_unlocking(struct ck_svm_free *call)
{
    static unsigned count;
    struct ck_svm *svm = ck_svm_at(call->address);
    if (svm && !call->svm) {
        call->is_put_off = svm->is_quarantined;
        ck_stop_watching(svm->memory);
    }
    if (!svm || !call->svm || !ck_is_watching() || !call->context || !call->context->references ||
        call->context != svm->memory->object.context || ck_this_thread()->callback ||
        svm->memory->view.extent.end > MOST_BYTES)
        return;
    struct ck_memory *memory = ck_ref(svm->memory);
    struct ck_memory **slot = &quarantined[count++ % MOST_ALLOCATIONS];
    call->is_put_off = svm->is_quarantined = true;
    ck_watch_new_memory(memory);
    while (*slot)
        hand_back_unlocking(slot);
    *slot = memory;
}
