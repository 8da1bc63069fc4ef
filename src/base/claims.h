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
    cl_context context;  /* that pinned it, if any */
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

/* A copy of the claim that contains the whole range; all zero if there is none. */
struct fy_claim fy_claims_covering(struct fy_claims *claims, const void *begin, size_t size);

#endif
