#include "check/core/model/states.h"

#include "check/core/support/memory.h"

void *ck_state_of(struct ck_state **states, const struct ck_state_class *class)
{
    struct ck_state *state = ck_state_find(*states, class);
    if (!state) {
        state = ck_alloc(class->bytes);
        *state = (struct ck_state){class, *states};
        *states = state;
    }
    return state;
}

void ck_states_tell_death(struct ck_state *states)
{
    for (; states; states = states->next) {
        if (states->class->died)
            states->class->died(states);
    }
}

void ck_states_free(struct ck_state **states)
{
    while (*states) {
        struct ck_state *state = *states;
        if (state->class->finalise)
            state->class->finalise(state);
        *states = state->next;
        ck_free(state);
    }
}
