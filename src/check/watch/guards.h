/* Taking away the right to read or write whole pages. */
#ifndef CK_GUARDS_H
#define CK_GUARDS_H

#include "check/support/bytes.h"

/* Whether the pages are ordinary memory, readable and writable, and part of no thread's stack. */
bool ck_guard_is_possible(struct ck_span pages);
/* The program has set their protection itself, so it is no longer known. */
void ck_guard_rule_out(struct ck_span pages);

bool ck_guard_raise(struct ck_span pages, bool against_loads);
void ck_guard_lift(struct ck_span pages);

static inline struct ck_span ck_pages_within(struct ck_span span)
{
    return (struct ck_span){fy_round_up(span.begin, FY_PAGE_BYTES),
                            span.end - span.end % FY_PAGE_BYTES};
}

static inline struct ck_span ck_pages_around(struct ck_span span)
{
    return (struct ck_span){span.begin - span.begin % FY_PAGE_BYTES,
                            fy_round_up(span.end, FY_PAGE_BYTES)};
}

#endif
