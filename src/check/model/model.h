/* What is true of the whole run. The model makes no OpenCL calls, and its callers serialise. */
#ifndef CK_MODEL_H
#define CK_MODEL_H

#include <stdbool.h>
#include <stdint.h>

struct ck_mapping;
struct ck_memory;
struct ck_transfer;
struct ck_tripwire;

extern struct ck_blind_spots {
    bool commands; /* some were left out, to bound memory */
    /* Of extension functions that were handed to the program unwrapped: */
    bool order;       /* some enqueue or wait */
    bool arguments;   /* some set kernel arguments, so those that were seen may be out of date */
    bool objects;     /* some create objects, perhaps at the address of a released one */
    bool allocations; /* some allocate memory that kernels may take as SVM */
} ck_blind_spots;

/* Whoever watches the host's accesses. It is called before the model changes what the host may do,
 * so that what it finds then is judged by the old state. */
extern struct ck_observer {
    void (*unwatch)(struct ck_tripwire **tripwires);
    void (*lingers)(struct ck_transfer *transfer); /* it failed or was only polled */
    void (*opened)(struct ck_mapping *mapping);    /* called after the change */
    void (*idle)(struct ck_memory *root);
    void (*deleted)(struct ck_memory *root); /* one with CL_MEM_USE_HOST_PTR */
    bool (*is_heap)(uintptr_t address);
} ck_observer;

#endif
