/* Reading the program's memory, which may be poisoned by a sanitizer or gone altogether. */
#ifndef CK_PEEK_H
#define CK_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* False if it faulted and ck_peek_abandon was called. */
bool ck_peek(void *to, uintptr_t from, size_t bytes);

bool ck_is_peeking(void);
/* For a SIGSEGV handler: if the thread is in ck_peek, makes that fail and returns true. */
bool ck_peek_abandon(void *context);

#endif
