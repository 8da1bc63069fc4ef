/* What a detector keeps about one object, command or call. The model only stores and frees it. */
#ifndef CK_STATES_H
#define CK_STATES_H

#include "check/core/lock.h"

#include <stddef.h>

/* The first member of a detector's own struct. */
struct ck_state {
    const struct ck_state_class *class;
    struct ck_state *next;
};

struct ck_state_class {
    size_t bytes;
    void (*finalise)(void *state); /* before it is freed; or NULL */
    void (*died)(void *state);     /* nothing keeps its object alive any more; or NULL */
};

/* NULL if there is none yet. */
static inline void *ck_state_find(struct ck_state *states, const struct ck_state_class *class)
{
    while (states && states->class != class)
        states = states->next;
    return states;
}

/* Adds a zeroed one if there is none yet. */
CK_LOCKED void *ck_state_of(struct ck_state **states, const struct ck_state_class *class);

CK_LOCKED void ck_states_tell_death(struct ck_state *states);
CK_LOCKED void ck_states_free(struct ck_state **states);

#endif
