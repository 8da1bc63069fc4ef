/* Hashes that are wide enough to stand for their bytes. */
#ifndef CK_KEY_H
#define CK_KEY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A hash of a list of parts. All zero is the empty list. */
struct ck_key {
    uint64_t low, high;
};

void ck_key_add(struct ck_key *key, const void *bytes, size_t size);

static inline bool ck_keys_equal(struct ck_key a, struct ck_key b)
{
    return a.low == b.low && a.high == b.high;
}

#endif
