/* Telling a kernel which arenas it may reach. */
#ifndef FY_BINDING_H
#define FY_BINDING_H

#include "lib/svm/arena.h"

/* The arenas of one launch. They stay locked until its kernel is enqueued, so that no hold opens
 * and no slab is added in between. All zeros is an empty binding. */
struct fy_binding {
    struct fy_pointers arenas;
};

/* Locks the arenas that the arguments name or point into, and with `unasked` the other SVM arenas
 * of the link's context. Declares their slabs, and the arguments' own pointers, to the kernel.
 * Close the binding even after a failure. */
cl_int fy_binding_open(struct fy_binding *binding, ferry_link *link, cl_kernel kernel,
                       size_t arg_count, const ferry_arg *args, bool unasked);
void fy_binding_close(struct fy_binding *binding);

/* The register of live arenas. */
void fy_binding_enlist(ferry_arena *arena);
void fy_binding_delist(ferry_arena *arena);

#endif
