/* Kernels and their arguments. */
#ifndef CK_DETECT_KERNEL_H
#define CK_DETECT_KERNEL_H

#include "check/core/model/svm.h"
#include "check/core/phases.h"

/* arguments.c */
CK_LOCKED void ck_judge_argument_value(const struct ck_kernel *kernel, unsigned index,
                                       const struct ck_argument *argument);
CK_LOCKED void ck_judge_arguments(const struct ck_command *launch, unsigned thread);
/* For the accesses that are that certain or more, and have not been reported. */
CK_LOCKED void ck_judge_access_flags(struct ck_command *launch, enum ck_certainty least);

/* threads.c */
CK_LOCKED void ck_note_setting_unlocking(struct ck_object *object);
void ck_note_set(struct ck_object *object);
CK_LOCKED void ck_note_launching(const struct ck_command *launch);
CK_LOCKED void ck_pause_for_race_unlocking(struct ck_kernel *kernel);
CK_LOCKED void ck_note_launched(struct ck_kernel *kernel);

/* crashes.c */
CK_LOCKED void ck_note_starting(const struct ck_command *launch);
CK_LOCKED void ck_note_refused(const struct ck_command *launch);
CK_LOCKED void ck_note_placed(struct ck_command *command);
CK_LOCKED void ck_judge_driver_crash(const struct ck_crash *crash);

/* observation.c */
CK_LOCKED void ck_observe_before_unlocking(struct ck_enqueue *launch);
CK_LOCKED void ck_observe_after_unlocking(struct ck_enqueue *launch);

#endif
