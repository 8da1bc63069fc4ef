/* Commands that nothing orders, or that come at the wrong time: races, maps, flushes and user
 * events. */
#ifndef CK_DETECT_ORDER_H
#define CK_DETECT_ORDER_H

#include "check/core/model/svm.h"
#include "check/core/phases.h"

/* races.c */
CK_LOCKED void ck_judge_races(const struct ck_command *command);

/* contents.c */
CK_LOCKED void ck_judge_undefined_contents(const struct ck_command *command);

/* mapped_uses.c */
CK_LOCKED void ck_judge_map_request(const struct ck_command *command);
CK_LOCKED void ck_judge_unknown_unmap(const struct ck_memory *memory,
                                      const struct ck_origin *unmap);
CK_LOCKED void ck_judge_mapped_uses(const struct ck_command *command);
CK_LOCKED void ck_judge_mapped_release(const struct ck_memory *memory, struct ck_where place);

/* user_events.c */
CK_LOCKED void ck_judge_release(const struct ck_object *object, struct ck_where place);
CK_LOCKED void ck_judge_event_alias(const struct ck_origin *origin);

/* flushes.c */
CK_LOCKED void ck_note_unflushed_waits(const struct ck_enqueue *enqueue);
void ck_place_dependencies(struct ck_command *consumer);
CK_LOCKED void ck_judge_flushes_unlocking(const struct ck_clock *awaited);
CK_LOCKED void ck_note_poll_unlocking(struct ck_event *event, cl_int status);
CK_LOCKED void ck_note_callback(struct ck_event *event);
/* Nothing is going to flush it in time for a command that the host has awaited. */
CK_LOCKED void ck_judge_last_flush(struct ck_queue *queue, bool at_exit);

/* extensions.c */
CK_LOCKED void ck_judge_extension_command(const struct ck_command *command);
CK_LOCKED void ck_judge_command_buffer_release(const struct ck_object *object);
CK_LOCKED void ck_note_finalising_unlocking(struct ck_object *object);
void ck_note_finalised(struct ck_object *object);

#endif
