/* What the driver may be doing to host memory right now, whatever the program has waited for. */
#ifndef CK_TRAFFIC_H
#define CK_TRAFFIC_H

#include "check/watch/watch.h"

/* Commands that other threads have handed to the driver, and that the model does not hold yet. */
extern LIST_HEAD(ck_steps, ck_step) ck_steps_in_progress;

enum ck_traffic { CK_CALM, CK_DRIVER_READS, CK_DRIVER_WRITES };

enum ck_traffic ck_traffic_on(struct ck_span span);
/* Whether no command can be touching this memory. */
bool ck_is_calm(struct ck_span span);
bool ck_is_busy(const struct ck_memory *root);

#endif
