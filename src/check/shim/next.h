/* The definition that a call would have reached without the shim. */
#ifndef CK_SHIM_NEXT_H
#define CK_SHIM_NEXT_H

#include "layer/objects.h"

#include <stdatomic.h>

/* In every sanitizer's runtime. */
void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));

struct ck_next {
    _Alignas(16) const char *name; /* the alignment keeps the section free of padding */
    void *_Atomic address;
};

void *ck_next_resolve(struct ck_next *next);

/* dlsym is not safe in a signal handler and clears dlerror, so a constructor fills every slot. The
 * slots are also filled on demand, since other libraries' constructors run before ours. */
#define NEXT(function)                                                                             \
    __extension__({                                                                                \
        static struct ck_next slot __attribute__((section("ck_next"))) = {#function};              \
        void *known = atomic_load_explicit(&slot.address, memory_order_relaxed);                   \
        (__typeof__(&(function)))(known ? known : ck_next_resolve(&slot));                         \
    })

#endif
