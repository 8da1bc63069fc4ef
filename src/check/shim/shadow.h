/* The exact size of every heap block, kept outside the blocks. Lock-free and safe in a signal
 * handler. Only a block's owner adds and removes it; any thread may find and mark it. */
#ifndef CK_SHIM_SHADOW_H
#define CK_SHIM_SHADOW_H

#include "check/shim/shim.h"

enum { CK_MARKED = 1, CK_OWN_PAGES = 2 };

struct ck_record {
    size_t size; /* zero: there is none */
    unsigned flags;
};

/* False for a block that is empty, not aligned to 8, or of 512 GiB or more, and without memory. */
bool ck_shadow_add(uintptr_t begin, struct ck_record record);

/* These take the block's first address. */
struct ck_record ck_shadow_get(uintptr_t begin);
struct ck_record ck_shadow_remove(uintptr_t begin);

/* Removes the block unless it is marked. The common case of free, in one search. */
struct ck_record ck_shadow_remove_unmarked(uintptr_t begin);

/* Takes any address inside the block. */
bool ck_shadow_find(uintptr_t address, struct ck_block *block);
void ck_shadow_mark(const struct ck_block *block);

#endif
