/* A library that stands where the layer does, and reports what a test tells it to. */
#ifndef TEST_REPORTER_H
#define TEST_REPORTER_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ck_stack;

/* Counts a call and a command, and returns the caller's site. */
const struct ck_stack *reporter_call(void);

/* Each reports its caller as the first site, and `earlier` as the second. */
void reporter_error(const struct ck_stack *earlier, const char *kernel);
void reporter_warning(const struct ck_stack *earlier);
void reporter_note(bool of_failure);
void reporter_error_nowhere(void);
void reporter_leak(const char *noun, unsigned count);

/* The first access to the page is reported by a handler on a small stack, and then allowed. */
void reporter_guard(void *page);
void reporter_set_limits(void);

/* A finding in a kernel, in `file` or with "" in none; and counts of what was checked inside. */
void reporter_in_kernel(const char *file);

#ifdef __cplusplus
}
#endif

#endif
