#include "check/core/model/svm.h"

enum { FREED_ALLOCATIONS = 256 };

struct ck_usm_reacher ck_usm_reachers[CK_USM_KINDS];
struct ck_ranges ck_svm_allocations;

CK_LOCKED static void forget(struct ck_svm *svm)
{
    if (!svm->range.serial)
        return;
    ck_ranges_remove(&ck_svm_allocations, &svm->range);
    ck_object_unlist(&svm->memory->object);
    ck_unref(svm->memory);
}

struct ck_svm *ck_svm_create(struct ck_object *context, uintptr_t begin, size_t size,
                             cl_mem_flags flags, struct ck_where created)
{
    CK_EACH (ck_svm, old, &ck_svm_allocations, begin, begin + size)
        forget(old);
    struct ck_svm *svm = CK_NEW(struct ck_svm);
    svm->memory =
        ck_memory_create(CK_SVM, NULL, context, (struct fy_span){0, size}, flags, created);
    svm->memory->svm = svm;
    svm->memory->host = begin;
    ck_ranges_add(&ck_svm_allocations, &svm->range, begin, begin + size);
    return svm;
}

const char *ck_svm_cannot_free(uintptr_t address, const struct ck_object *context)
{
    const struct ck_svm *svm = ck_svm_at(address);
    if (!svm)
        return "an address that is in no allocation";
    if (svm->freed.stack)
        return "an allocation that is already freed";
    if (svm->range.begin != address)
        return "an address inside an allocation, not its start";
    if (context && svm->memory->object.context && context != svm->memory->object.context)
        return "an allocation of another context";
    return NULL;
}

void ck_svm_free(struct ck_svm *svm, struct ck_where freed)
{
    static struct ck_memory *recent[FREED_ALLOCATIONS];
    static size_t count;
    svm->freed = freed;
    ck_object_release(&svm->memory->object, freed);
    struct ck_memory *oldest = recent[count % FREED_ALLOCATIONS];
    recent[count++ % FREED_ALLOCATIONS] = ck_ref(svm->memory);
    if (oldest)
        forget(oldest->svm);
    ck_unref(oldest);
}
