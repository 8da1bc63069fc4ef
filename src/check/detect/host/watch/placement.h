/* Which tripwires each claim calls for. */
#ifndef CK_PLACEMENT_H
#define CK_PLACEMENT_H

#include "check/detect/host/listener.h"
#include "check/detect/host/watch/traffic.h"
#include "check/detect/host/watch/tripwires.h"

/* A copy of so little is cheap enough not to be sampled. */
enum { CK_ALWAYS_COPIED_BYTES = 4096 };

/* The host may learn of progress in ways that are not seen until `moment` ends. */
CK_LOCKED void ck_pause_watching(struct ck_moment moment);
CK_LOCKED bool ck_watching_is_paused(void);

CK_LOCKED void ck_watch_transfer(struct ck_transfer *transfer);
/* For one that failed or was only polled. */
CK_LOCKED void ck_watch_lingering(struct ck_transfer *transfer);
/* Replaces its tripwires. `fresh` is a mapping that the host has only now been given, or NULL. */
CK_LOCKED void ck_watch_root(struct ck_memory *root, const struct ck_mapping *fresh);
/* For memory that has just been created, or put in quarantine. */
CK_LOCKED void ck_watch_new_memory(struct ck_memory *root);
CK_LOCKED void ck_watch_deleted(struct ck_memory *root);
/* For fine-grain SVM under a kernel. */
CK_LOCKED void ck_watch_shared(const struct ck_command *command, const struct ck_use *use);

/* Before its tripwires go: forgets what they could not vouch for. */
CK_LOCKED void ck_review_root(struct ck_memory *root);
CK_LOCKED void ck_stop_watching(struct ck_memory *root);
/* Before a call that may reuse the driver's own memory. */
CK_LOCKED void ck_return_borrowed(void);

/* What watching so many bytes costs, in bytes copied. */
size_t ck_cost_of_watching(size_t bytes, bool may_be_guarded);

/* Only the latest few live ones of a root are watched. */
bool ck_is_recent_mapping(const struct ck_mapping *mapping);
/* The heap block that is the storage of `root` and nothing more, with its spare pages. */
bool ck_find_storage(const struct ck_memory *root, struct fy_span inside, struct fy_span *room);

/* Among the files that place tripwires. */

/* Tripwires that may stand for long give way to those of commands in flight. */
enum { CK_RANK_URGENT = 0, CK_RANK_RESTING = 1, CK_RANK_REMOTE = 2 };

/* A guard needs the driver to be done, since it may pin the pages or pass them to the system. */
CK_LOCKED struct ck_tripwire_spec ck_spec_for(struct fy_region bytes, enum ck_trips trips,
                                              struct fy_span room, unsigned rank);
/* For bytes that the program may load once it has stored to them. */
struct ck_tripwire_spec ck_spec_for_undefined(struct fy_span bytes, unsigned rank);
CK_LOCKED void ck_watch_mappings(struct ck_memory *root, const struct ck_mapping *fresh);

#endif
