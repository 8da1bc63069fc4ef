/* Taking away the right to read or write whole pages. A guard fails system calls and needs a
 * signal, so it stands only where every access that it stops is a bug. */
#ifndef CK_GUARDS_H
#define CK_GUARDS_H

#include "check/core/support/bytes.h"

/* Whether the pages are ordinary memory, readable and writable, and part of no thread's stack. */
bool ck_pages_are_plain(struct fy_span pages);

/* Only on plain pages, whose protection is therefore what lifting gives back. */
bool ck_guard_raise(struct fy_span pages, bool against_loads);
void ck_guard_lift(struct fy_span pages);

static inline struct fy_span ck_pages_within(struct fy_span span)
{
    return (struct fy_span){fy_round_up(span.begin, FY_PAGE_BYTES),
                            span.end - span.end % FY_PAGE_BYTES};
}

static inline struct fy_span ck_pages_around(struct fy_span span)
{
    return (struct fy_span){span.begin - span.begin % FY_PAGE_BYTES,
                            fy_round_up(span.end, FY_PAGE_BYTES)};
}

#endif
