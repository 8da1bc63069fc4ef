/* A loader may start its drivers, and they their threads, before any layer is called. A preloaded
 * library that must know exports this function, which is called before and after. */
#ifndef FY_START_NOTICE_H
#define FY_START_NOTICE_H

#include <stdbool.h>

#define FY_START_NOTICE_SYMBOL "clferry_loader_starting"

typedef void fy_start_notice(bool starting);

#endif
