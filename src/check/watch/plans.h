/* Which tripwires each state of the model calls for. */
#ifndef CK_PLANS_H
#define CK_PLANS_H

#include "check/watch/watch.h"

/* Commands that other threads have handed to the driver, and that the model does not hold yet. */
extern LIST_HEAD(ck_steps, ck_step) ck_steps_in_progress;

/* A copy of so little is cheap enough not to be sampled. */
enum { CK_ALWAYS_COPIED_BYTES = 4096 };

bool ck_plans_paused(void);

/* Whether no command can be touching this memory. */
bool ck_is_calm(struct ck_span span);

void ck_plan_transfer(struct ck_transfer *transfer);
void ck_plan_lingering(struct ck_transfer *transfer);
/* `fresh` is a mapping that the host has only now been given, or NULL. */
void ck_plan_memory(struct ck_memory *root, const struct ck_mapping *fresh);
/* Before its tripwires go: forgets what they could not vouch for. */
void ck_plan_review(struct ck_memory *root);
void ck_plan_deleted(struct ck_memory *root);
/* For fine-grain SVM under a kernel. */
void ck_plan_shared(const struct ck_use *use, bool kernel_ended);
/* Finds what the driver has around a new mapping. */
void ck_survey_mapping(struct ck_mapping *mapping);

#endif
