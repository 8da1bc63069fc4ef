/* Findings, on their way from the rules to the user. */
#ifndef CK_REPORT_H
#define CK_REPORT_H

#include "check/catalogue/ids.h"
#include "check/report/stack.h"

#include <stdatomic.h>
#include <stddef.h>

enum ck_severity { CK_NOTE, CK_WARNING, CK_ERROR };

enum { CK_MAX_SITES = 8 };

struct ck_site {
    const char *role;             /* "host read", "enqueued", "created" */
    const struct ck_stack *stack; /* a site with none is left out */
    const char *detail;           /* "clEnqueueReadBuffer, non-blocking, queue #1", or NULL */
};

/* In `fix`, "@0" to "@7" stand for the places of the sites, such as "app.c:41". */
struct ck_finding {
    enum ck_rule rule;
    enum ck_severity severity;
    const char *message, *fix;
    const char *kernels[2]; /* names that a suppression can match, or NULL */
    struct ck_site sites[CK_MAX_SITES];
    const char *leaked; /* of a leak: the type of object */
    uint64_t repeats;   /* further occurrences that it stands for */
};

/* It is printed and stored when this returns. One with the rule, severity and first two stacks of
 * an earlier one is only counted. For any thread, and for handlers of synchronous signals. */
void ck_report(const struct ck_finding *finding);

/* Prints a line about the checker itself, where findings go. */
void ck_report_problem(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Why a detector was off. */
enum ck_limit {
    CK_WATCHING_DISABLED = 1 << 0,   /* by option */
    CK_NO_SHIM = 1 << 1,             /* a plain layer: no host accesses, frees or sizes */
    CK_HEAP_UNSEEN = 1 << 2,         /* the executable has its own malloc: no frees or heap sizes */
    CK_WATCHPOINTS_REFUSED = 1 << 3, /* no loads from memory that shares its pages */
    CK_UNDER_DEBUGGER = 1 << 4,      /* no page guards and no watchpoints */
    CK_ORDER_INCOMPLETE = 1 << 5,    /* an extension that enqueues or waits is not modelled */
    CK_HISTORY_DROPPED = 1 << 6,     /* so many commands were pending that old ones were dropped */
    CK_GUARDS_UNSAFE = 1 << 7,       /* a driver may not survive a change of page protection */
    CK_ARGUMENTS_INCOMPLETE = 1 << 8, /* an extension that sets arguments is not modelled */
    CK_PROCESSES_UNFOLLOWED = 1 << 9, /* only the launcher sets it */
};

/* Why the accesses inside a kernel were not checked. */
enum ck_unchecked {
    CK_UNCHECKED_BY_OPTION,
    CK_UNCHECKED_NO_SOURCE,
    CK_UNCHECKED_NOT_UNDERSTOOD,
    CK_UNCHECKED_SHARES_VARIABLES, /* of program scope, which a twin would have its own copy of */
    CK_UNCHECKED_COMPILER,         /* lacks what twins need, or refused the twin */
    CK_UNCHECKED_SLOW_BUILD,
    CK_UNCHECKED_LAUNCH_REFUSED,
    CK_UNCHECKED_ARGUMENTS, /* cannot be set again */
    CK_UNCHECKED_RECORDED,  /* in a command buffer */
    CK_UNCHECKED_BUSY, /* preparing it could have hung beside a kernel that waits for the host */
    CK_UNCHECKED_UNFINISHED, /* its result was never read */
    CK_UNCHECKED_REASONS
};

/* For the closing line. It survives a crash or a kill. */
struct ck_tally {
    _Atomic uint64_t calls, commands;
    _Atomic uint64_t watchable, watched; /* chances to watch host memory, and those taken */
    _Atomic uint32_t limits;             /* of enum ck_limit */
    _Atomic uint64_t launches, launches_checked, launches_in_part;
    _Atomic uint64_t kernels_checked, kernels_unchecked[CK_UNCHECKED_REASONS];
};

/* Valid after ck_report_open. The child of a fork gets a new one at the same address. */
extern struct ck_tally *ck_tally;

void ck_report_open(void);
/* Prints the closing line, unless the launcher will. */
void ck_report_close(void);

/* For the pytest plug-in. Gives the text of this process's errors and warnings since the last call,
 * repeats included, and returns how many are errors. */
__attribute__((visibility("default"))) int clferry_take_news(char *text, size_t size);

#endif
