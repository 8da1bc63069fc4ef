/* The objects of cl_khr_command_buffer and cl_khr_semaphore. */
#ifndef CK_MODEL_EXTENSIONS_H
#define CK_MODEL_EXTENSIONS_H

#include "check/core/model/command.h"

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
    unsigned creator; /* a thread */
    bool in_order, allows_simultaneous_use;
    struct ck_origin submitted; /* last */
};

struct ck_semaphore {
    struct ck_object object;
    bool is_private; /* binary, and shared with no other interface */
    bool signalled;
    struct ck_origin last;
    struct ck_clock clock; /* of the last signal */
};

extern const struct ck_class ck_command_buffer_class, ck_semaphore_class;

/* Takes over what `recorded` has. */
void ck_command_buffer_add(struct ck_command_buffer *buffer, const struct ck_recorded *recorded);
/* The first use of an object that is gone, and its command; or NULL. */
const struct ck_use *ck_command_buffer_find_gone(const struct ck_command_buffer *buffer,
                                                 bool or_svm, const struct ck_command **command);

/* Takes in a placed command that submits a command buffer or uses semaphores. */
CK_LOCKED void ck_extensions_note(const struct ck_command *command);

#endif
