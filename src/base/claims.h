/* A thread-safe set of address ranges that may not overlap. The claims belong to the caller. */
#ifndef FY_CLAIMS_H
#define FY_CLAIMS_H

#include <clferry/base.h>
#include <pthread.h>
#include <stdbool.h>

struct fy_claim {
    char *begin;
    size_t size;
    const void *owner;
    const void *tag;
    const char *purpose; /* completes "these bytes are ..." */
};

struct fy_claims {
    pthread_rwlock_t lock;
    void *root;
};

/* CL_INVALID_OPERATION if the range overlaps another claim. */
cl_int fy_claims_add(struct fy_claims *claims, struct fy_claim *claim);
void fy_claims_remove(struct fy_claims *claims, struct fy_claim *claim);

/* The claim of `owner` that starts at `begin`, or NULL. */
struct fy_claim *fy_claims_find(struct fy_claims *claims, const void *begin, const void *owner);

/* Whether one claim with this tag contains the whole range. */
bool fy_claims_cover(struct fy_claims *claims, const void *begin, size_t size, const void *tag);

#endif
