#include "check/report/table.h"

#include "base/numbers.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

struct ck_table_row {
    struct ck_table_row *next;
    uint64_t hash;
    void *value;
};

static alignas(max_align_t) char pool[24 * FY_MIB];
static atomic_size_t spent;

void *ck_keep(size_t bytes)
{
    bytes = fy_round_up(bytes, alignof(max_align_t));
    size_t offset = atomic_fetch_add(&spent, bytes);
    return fy_fits(offset, bytes, sizeof pool) ? pool + offset : NULL;
}

bool ck_pool_is_half_spent(void)
{
    return spent > sizeof pool / 2;
}

uint64_t ck_hash(uint64_t seed, const void *bytes, size_t size)
{
    return XXH64(bytes, size, seed);
}

uint64_t ck_hash_text(uint64_t seed, const char *text)
{
    return ck_hash(seed, text, strlen(text));
}

static void *find_from(const struct ck_table_row *row, uint64_t hash)
{
    while (row && row->hash != hash)
        row = row->next;
    return row ? row->value : NULL;
}

void *ck_table_find(const struct ck_table *table, uint64_t hash)
{
    return find_from(table->buckets[hash % CK_TABLE_BUCKETS], hash);
}

void *ck_table_add(struct ck_table *table, uint64_t hash, void *value)
{
    struct ck_table_row *_Atomic *bucket = &table->buckets[hash % CK_TABLE_BUCKETS];
    struct ck_table_row *row = ck_keep(sizeof *row);
    if (!row)
        return value;
    *row = (struct ck_table_row){*bucket, hash, value};
    do {
        void *earlier = find_from(row->next, hash);
        if (earlier)
            return earlier;
    } while (!atomic_compare_exchange_weak(bucket, &row->next, row));
    return value;
}
