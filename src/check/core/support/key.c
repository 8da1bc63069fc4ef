#include "check/core/support/key.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void ck_key_add(struct ck_key *key, const void *bytes, size_t size)
{
    XXH128_hash_t part = XXH3_128bits(size ? bytes : "", size);
    const uint64_t chain[] = {key->low, key->high, part.low64, part.high64, size};
    XXH128_hash_t whole = XXH3_128bits(chain, sizeof chain);
    *key = (struct ck_key){whole.low64, whole.high64};
}
