/* SVM allocations, by their addresses. */
#ifndef CK_SVM_H
#define CK_SVM_H

#include "check/core/model/memory.h"

extern CK_GUARDED struct ck_ranges ck_svm_allocations;

struct ck_svm {
    struct ck_range range;
    struct ck_memory *memory;
    enum ck_usm usm;
    struct ck_where freed;
    bool is_quarantined; /* freed, but the driver has not been told, so the address is not reused */
    uint64_t reached;    /* the number of the last launch that was given it or told of it */
};

/* The last launch that may use every allocation of a kind in its context. */
extern CK_GUARDED struct ck_usm_reacher {
    struct ck_origin origin;
    const struct ck_object *context;
} ck_usm_reachers[CK_USM_KINDS];

CK_LOCKED struct ck_svm *ck_svm_create(struct ck_object *context, uintptr_t begin, size_t size,
                                       cl_mem_flags flags, struct ck_where created);
/* Why `context` may not free `address`, as in "was given an address that..."; or NULL. */
CK_LOCKED const char *ck_svm_cannot_free(uintptr_t address, const struct ck_object *context);
/* It stays in the set for a while, to recognise later uses. */
CK_LOCKED void ck_svm_free(struct ck_svm *svm, struct ck_where freed);

/* Live or freed. */
CK_LOCKED static inline struct ck_svm *ck_svm_at(uintptr_t address)
{
    return ck_ranges_first(&ck_svm_allocations, address, address + 1);
}

CK_LOCKED static inline struct ck_svm *ck_live_svm_at(uintptr_t address)
{
    struct ck_svm *svm = ck_svm_at(address);
    return svm && !svm->freed.stack ? svm : NULL;
}

static inline bool ck_is_fine_grain(const struct ck_memory *memory)
{
    return memory->root->svm && (memory->root->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

#endif
