/* cl_khr_command_buffer. Recording keeps what each command uses; the rules that depend on order
 * are applied to them at every submission. */
#ifndef CK_COMMAND_BUFFERS_H
#define CK_COMMAND_BUFFERS_H

#include "check/intercept/extensions.h"

struct ck_recorded {
    struct ck_command command; /* with no queue, clock or moment */
    cl_uint sync_point;
    bool has_sync_point;
    unsigned *after; /* the commands of its sync points */
    unsigned after_count;
};

struct ck_command_buffer {
    struct ck_object object; /* its parent is its first queue */
    struct ck_recorded *commands;
    unsigned count;
    bool in_order, allows_simultaneous_use;
    struct ck_origin submitted; /* last */
    struct ck_occupant finalising;
};

/* Takes over what `recorded` holds. */
void ck_command_buffer_add(struct ck_command_buffer *buffer, const struct ck_recorded *recorded);

#endif
