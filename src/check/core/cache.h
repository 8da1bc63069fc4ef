/* What the checker keeps from run to run, in the user's cache directory.
 *
 * An entry is bytes under a kind and a key. Any entry may be gone at any time, but none is ever
 * partial, damaged or another user's. For any thread; these wait for the disk, so not under the
 * lock. */
#ifndef CK_CACHE_H
#define CK_CACHE_H

#include "check/core/support/key.h"

/* Past either, the entries that were used least recently go. */
enum { CK_CACHE_BYTES = 512 << 20, CK_CACHE_ENTRIES = 8192 };
enum { CK_CACHE_LARGEST_ENTRY = CK_CACHE_BYTES / 4 };

/* `kind` is a short word. Returns NULL, or `size` bytes and a zero, for ck_free. */
void *ck_cache_load(const char *kind, const struct ck_key *key, size_t *size);
/* Replaces an earlier entry. It fails in silence. */
void ck_cache_store(const char *kind, const struct ck_key *key, const void *bytes, size_t size);

#endif
