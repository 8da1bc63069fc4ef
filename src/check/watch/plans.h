/* Which tripwires each state of the model calls for. */
#ifndef CK_PLANS_H
#define CK_PLANS_H

#include "check/watch/traffic.h"
#include "check/watch/tripwires.h"

/* A copy of so little is cheap enough not to be sampled. */
enum { CK_ALWAYS_COPIED_BYTES = 4096 };

bool ck_plans_paused(void);

void ck_plan_transfer(struct ck_transfer *transfer);
void ck_plan_lingering(struct ck_transfer *transfer);
/* `fresh` is a mapping that the host has only now been given, or NULL. */
void ck_plan_memory(struct ck_memory *root, const struct ck_mapping *fresh);
/* Before its tripwires go: forgets what they could not vouch for. */
void ck_plan_review(struct ck_memory *root);
void ck_plan_deleted(struct ck_memory *root);
/* For fine-grain SVM under a kernel. */
void ck_plan_shared(const struct ck_command *command, const struct ck_use *use);
/* Finds what the driver has around a new mapping. */
void ck_survey_mapping(struct ck_mapping *mapping);

/* Between plans.c and mapping_plans.c. */

/* Tripwires that may stand for long give way to those of commands in flight. */
enum { CK_RANK_URGENT = 0, CK_RANK_RESTING = 1, CK_RANK_REMOTE = 2 };

/* A guard needs the driver to be done, since it may pin the pages or pass them to the system. */
struct ck_tripwire_plan ck_plan_for(struct fy_region bytes, enum ck_trips trips,
                                    struct ck_span room, unsigned rank);
/* The heap block that is the storage of `root` and nothing more, with its spare pages. */
bool ck_find_storage(const struct ck_memory *root, struct ck_span held, struct ck_span *room);
/* Only the latest few live ones of a root are. */
bool ck_is_watched_mapping(const struct ck_mapping *mapping);
void ck_plan_mappings(struct ck_memory *root, const struct ck_mapping *fresh);

#endif
