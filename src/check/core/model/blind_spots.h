/* What the model may lack, for the rest of the run. */
#ifndef CK_BLIND_SPOTS_H
#define CK_BLIND_SPOTS_H

#include "check/core/lock.h"

extern CK_GUARDED struct ck_blind_spots {
    bool commands; /* some were left out, to bound memory */
    /* Of extension functions that were handed to the program unwrapped: */
    bool order;       /* some enqueue or wait */
    bool arguments;   /* some set kernel arguments, so those that were seen may be out of date */
    bool objects;     /* some create objects, perhaps at the address of a released one */
    bool allocations; /* some allocate memory that kernels may take as SVM */
} ck_blind_spots;

#endif
