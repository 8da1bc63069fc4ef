/* The kernel's reports of pages that are unmapped, moved or discarded, from a userfaultfd. No page
 * is ever protected, so the program takes no fault. The descriptor is not in the program's table.
 */
#ifndef BO_PAGES_H
#define BO_PAGES_H

#include "base/span.h"

/* Called on a thread that must never wait for the program. `before` is called before the system
 * call that caused a report can return, then `lost` with each range, and then `after`. */
struct bo_page_listener {
    void (*before)(void);
    void (*lost)(struct fy_span range);
    void (*after)(void);
};

/* One call at a time, always with the same listener. False unless the range is private, anonymous
 * and writable: a file's pages can change with no report. */
bool bo_pages_watch(const struct bo_page_listener *listener, struct fy_span range);

#endif
