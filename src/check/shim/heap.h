#ifndef CK_SHIM_HEAP_H
#define CK_SHIM_HEAP_H

#include "check/shim/shadow.h"

/* The first call tries the program's malloc and free. */
bool ck_heap_is_seen(void);
bool ck_heap_find(uintptr_t address, struct ck_block *block);

/* Ends a block's record, before the allocator gets it back. Tells the listener if it is marked. */
struct ck_record ck_heap_forget(void *pointer, enum ck_loss how);

/* The allocator has told the program that it may use `size` bytes. Returns the size to pass on. */
size_t ck_heap_widen(const void *pointer, size_t size);

#endif
