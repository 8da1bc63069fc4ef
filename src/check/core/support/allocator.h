/* Blocks from mmap. It takes no lock, so it works in a signal handler, inside the program's malloc,
 * and in the child of a fork. memory.h is the way to use it. */
#ifndef CK_ALLOCATOR_H
#define CK_ALLOCATOR_H

#include <stddef.h>

/* Aligned as malloc's are. NULL if the system has no more. */
void *ck_allocator_take(size_t bytes);
void ck_allocator_give(void *block);
/* At least what was asked for. */
size_t ck_allocator_capacity(const void *block);

#endif
