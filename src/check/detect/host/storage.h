/* What lies behind an address: a heap block, a variable, or a frame of this thread's stack. */
#ifndef CK_STORAGE_H
#define CK_STORAGE_H

#include "check/core/support/bytes.h"
#include "check/core/thread.h"
#include "check/report/stack.h"

/* From now on the listener hears of it if the heap block at `address` is freed. */
void ck_mark_block(uintptr_t address);
/* Empty until something on it has been looked up. */
struct fy_span ck_this_stack(void);

/* What lies behind a host pointer, as far as can be told. */
struct ck_host_object {
    enum { CK_HOST_UNKNOWN, CK_HOST_HEAP, CK_HOST_STACK, CK_HOST_VARIABLE, CK_HOST_PAGES } storage;
    uintptr_t end;   /* it reaches no further */
    bool is_pointer; /* it has the address of a heap block of just the size that was passed */
};

CK_UNLOCKED struct ck_host_object ck_host_object_at(struct fy_span span);

/* Remembers the frame of this thread that `span` lies in. Returns its number, or 0 for no frame. */
CK_UNLOCKED uint64_t ck_scope_of(struct fy_span span);

struct ck_scope {
    uint64_t number;
    struct fy_span span;
    struct ck_frame frame;
};

bool ck_thread_has_scopes(void);
/* Takes out one of those frames that has returned. `live` is an address in the newest frame. */
CK_UNLOCKED bool ck_scope_take_ended(uintptr_t live, struct ck_scope *ended);

#endif
