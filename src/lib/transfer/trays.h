/* Trays: pinned memory that is lent for one transfer or one mapping, and then used again. Unlike a
 * ring, a tray may go back while a command still uses it, and may outlive the link that made it. */
#ifndef FY_TRAYS_H
#define FY_TRAYS_H

#include "lib/transfer/driver.h"
#include "lib/transfer/pinning.h"

#include <sys/queue.h>

struct fy_tray {
    const struct fy_driver *cl;
    cl_command_queue side_queue; /* retained, to unpin it */
    struct fy_pinned memory;
    cl_event last_use; /* or NULL */
    LIST_ENTRY(fy_tray) entry;
};

struct fy_tray_pool {
    pthread_mutex_t lock;
    LIST_HEAD(, fy_tray) idle; /* the latest first */
    _Atomic size_t idle_bytes;
};

void fy_tray_pool_init(struct fy_tray_pool *pool);
void fy_tray_pool_finish(ferry_link *link);
void fy_tray_pool_trim(ferry_link *link);

/* An idle tray that no command uses, or NULL. If the borrower's first use is a command of an
 * in-order queue, given as `behind`, then earlier commands of that queue do not count. */
struct fy_tray *fy_tray_reuse(ferry_link *link, size_t bytes, cl_command_queue behind);

/* Blocks. NULL if the driver refuses, or the process's trays would pass the link's pinned budget.
 */
struct fy_tray *fy_tray_pin(ferry_link *link, size_t bytes);

/* Retains the event, of a command that comes after the earlier uses. */
void fy_tray_note_use(struct fy_tray *tray, cl_event event);

/* To any link of the tray's context. */
void fy_tray_return(ferry_link *link, struct fy_tray *tray);

/* Never waits: the memory goes once its last use has ended. */
void fy_tray_destroy(struct fy_tray *tray);

#endif
