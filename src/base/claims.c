#include "base/claims.h"

#include "base/error.h"
#include "base/numbers.h"

#include <search.h>

/* Ranges that overlap compare equal. */
static int compare(const void *left, const void *right)
{
    const struct fy_claim *a = left;
    const struct fy_claim *b = right;
    uintptr_t a_begin = (uintptr_t)a->begin;
    uintptr_t b_begin = (uintptr_t)b->begin;
    if (a_begin < b_begin)
        return b_begin - a_begin < a->size ? 0 : -1;
    return a_begin - b_begin < b->size ? 0 : 1;
}

static struct fy_claim *containing(struct fy_claims *claims, const void *address)
{
    struct fy_claim key = {.begin = (char *)address, .size = 1};
    struct fy_claim **found = tfind(&key, &claims->root, compare);
    return found ? *found : NULL;
}

cl_int fy_claims_add(struct fy_claims *claims, struct fy_claim *claim)
{
    cl_int status = CL_SUCCESS;
    pthread_rwlock_wrlock(&claims->lock);
    struct fy_claim **found = tsearch(claim, &claims->root, compare);
    if (!found)
        status = FY_OUT_OF_MEMORY();
    else if (*found != claim)
        status = FY_FAIL(CL_INVALID_OPERATION,
                         "the %zu bytes at %p overlap the %zu bytes at %p, which are %s",
                         claim->size, (void *)claim->begin, (*found)->size, (void *)(*found)->begin,
                         (*found)->purpose);
    pthread_rwlock_unlock(&claims->lock);
    return status;
}

void fy_claims_remove(struct fy_claims *claims, struct fy_claim *claim)
{
    pthread_rwlock_wrlock(&claims->lock);
    tdelete(claim, &claims->root, compare);
    pthread_rwlock_unlock(&claims->lock);
}

struct fy_claim *fy_claims_find(struct fy_claims *claims, const void *begin, const void *owner)
{
    pthread_rwlock_rdlock(&claims->lock);
    struct fy_claim *claim = containing(claims, begin);
    if (claim && (claim->begin != begin || claim->owner != owner))
        claim = NULL;
    pthread_rwlock_unlock(&claims->lock);
    return claim;
}

struct fy_claim fy_claims_covering(struct fy_claims *claims, const void *begin, size_t size)
{
    struct fy_claim copy = {0};
    pthread_rwlock_rdlock(&claims->lock);
    const struct fy_claim *claim = containing(claims, begin);
    if (claim && fy_fits((size_t)((const char *)begin - claim->begin), size, claim->size))
        copy = *claim;
    pthread_rwlock_unlock(&claims->lock);
    return copy;
}
