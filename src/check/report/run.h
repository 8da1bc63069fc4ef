/* The run of `clferry check` that this process belongs to, if there is one. */
#ifndef CK_RUN_H
#define CK_RUN_H

#include "check/report/journal.h"

/* Once, before the rest. A process whose environment has lost the run asks its ancestors. */
void ck_run_find(void);
bool ck_run_has_launcher(void);

/* From the environment, or else as the launcher had set it. NULL if neither has it. */
const char *ck_run_variable(const char *name);

/* Sends the launcher the head of the journal, and `entry` unless that is NULL. */
bool ck_run_send(const struct ck_journal *journal, const struct ck_entry *entry);

#endif
