/* libclferry-attach.so loads the layers of CLFERRY_LAYERS under a loader that will not. It is
 * preloaded, so the program's calls reach its entry points first, and then go:
 *
 *   entry point -> the layers that the loader left out -> the program's own loader
 *
 * A slot is an index into the dispatch table. */
#ifndef FY_LAYER_ATTACH_H
#define FY_LAYER_ATTACH_H

#include "layer/calls.h"
#include "layer/objects.h"

#define FY_SLOT(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))

enum { FY_SLOTS = sizeof(cl_icd_dispatch) / sizeof(void *) };

struct fy_entry {
    const char *name; /* NULL for the slots of other systems */
    void (*exported)(void);
    void (*absent)(void); /* stands in when the loader lacks the function, and fails */
};

/* entries.c */

extern const struct fy_entry fy_entries[FY_SLOTS];

const struct fy_entry *fy_entry_named(const char *name);

/* chain.c */

/* Where each entry point jumps. NULL until the chain is built. */
extern void *_Atomic fy_routes[FY_SLOTS];

/* For a call that found no route. Builds the chain if there is a loader. */
void *fy_route_find(size_t slot, uintptr_t caller);

/* children.c */

/* Tells `clferry check`, if that is the launcher, of one process that runs unchecked. */
bool fy_note_unfollowed(void);

/* loader.c */

/* The next dlsym. RTLD_NEXT is relative to whoever it returns to. */
fy_dlsym fy_real_dlsym(void);

bool fy_is_loader(const struct fy_object *object);

/* Settles on one loader for good, and keeps it loaded: the one in the global scope, else the one
 * that holds `hint`, else the first. A driver in the global scope will do. False if there is none.
 */
bool fy_loader_choose(const void *hint);

/* What the program would call without us, or NULL. */
void *fy_loader_entry(const char *name);

/* rebind.c */

/* Points a driver's or a loader's references to its own cl* functions back at them. */
void fy_rebind_to_itself(const struct fy_object *object);

#endif
