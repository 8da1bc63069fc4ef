/* What the driver may be doing to host memory right now, whatever the program has waited for. */
#ifndef CK_TRAFFIC_H
#define CK_TRAFFIC_H

#include "check/detect/host/claims.h"

enum ck_traffic { CK_CALM, CK_DRIVER_READS, CK_DRIVER_WRITES };

/* Apart from what it does for `own`, which may be NULL. */
CK_LOCKED enum ck_traffic ck_traffic_on(struct fy_span span, const struct ck_enqueue *own);

#endif
