/* Memory and maps that last as long as the process. They take no lock and call no allocator, so
 * they work in a signal handler and in the child of a fork. */
#ifndef CK_TABLE_H
#define CK_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Zeroed, or NULL once the fixed pool is spent. */
void *ck_keep(size_t bytes);
bool ck_pool_is_half_spent(void);

uint64_t ck_hash(uint64_t seed, const void *bytes, size_t size);
uint64_t ck_hash_text(uint64_t seed, const char *text);

enum { CK_TABLE_BUCKETS = 1 << 14 };

/* From a hash, which stands for its whole key, to a pointer. All zero is empty. */
struct ck_table {
    struct ck_table_row *_Atomic buckets[CK_TABLE_BUCKETS];
};

void *ck_table_find(const struct ck_table *table, uint64_t hash);
/* Returns `value`, or the value of another thread that came first. */
void *ck_table_add(struct ck_table *table, uint64_t hash, void *value);

#endif
