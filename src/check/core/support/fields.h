/* Bytes as a row of fields, each after its size. */
#ifndef CK_FIELDS_H
#define CK_FIELDS_H

#include "check/core/support/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct ck_field {
    const char *bytes; /* NULL if there is no such field; not terminated, and not aligned */
    size_t size;
};

/* All zero is empty. `bytes` is for ck_free. */
struct ck_row {
    char *bytes;
    size_t size, capacity;
};

static inline void ck_row_add(struct ck_row *row, const void *bytes, size_t size)
{
    uint64_t head = size;
    size_t end = row->size + sizeof head + size;
    if (!row->bytes || end > row->capacity) {
        row->capacity = end + end / 2;
        row->bytes = ck_resize(row->bytes, row->capacity);
    }
    memcpy(row->bytes + row->size, &head, sizeof head);
    if (size)
        memcpy(row->bytes + end - size, bytes, size);
    row->size = end;
}

/* Takes the first field off a row. */
static inline struct ck_field ck_field_take(struct ck_field *rest)
{
    uint64_t size;
    if (rest->size < sizeof size)
        return (struct ck_field){0};
    memcpy(&size, rest->bytes, sizeof size);
    if (size > rest->size - sizeof size)
        return (struct ck_field){0};
    struct ck_field field = {rest->bytes + sizeof size, size};
    *rest = (struct ck_field){field.bytes + size, rest->size - sizeof size - size};
    return field;
}

#endif
