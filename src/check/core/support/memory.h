/* The checker's own memory. It bypasses the program's allocator, whose lock the interrupted code
 * may hold when a signal handler runs. A checker that has lost part of its model would invent
 * findings, so running out ends the process with a message. */
#ifndef CK_MEMORY_H
#define CK_MEMORY_H

#include <stddef.h>

void *ck_alloc(size_t bytes) __attribute__((malloc, returns_nonnull)); /* zeroed */
void *ck_resize(void *block, size_t bytes) __attribute__((returns_nonnull));
void ck_free(void *block);

void *ck_copy(const void *from, size_t bytes) __attribute__((malloc, returns_nonnull));
char *ck_copy_text(const char *text) __attribute__((malloc, returns_nonnull));

#define CK_NEW(type) ((type *)ck_alloc(sizeof(type)))

/* For uthash.h, which must be included after this file. */
#define uthash_malloc(bytes) ck_alloc(bytes)
#define uthash_free(block, bytes) ck_free(block)

#endif
