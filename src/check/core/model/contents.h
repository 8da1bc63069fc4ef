/* Which bytes of a root have a value. Where it is not known, they count as having one. */
#ifndef CK_CONTENTS_H
#define CK_CONTENTS_H

#include "check/core/model/command.h"

enum { CK_MAX_GAPS = 1 << 14 };

/* Disjoint spans in order. */
struct ck_gaps {
    size_t count;
    struct fy_span at[];
};

/* `span` lies after the others. Past the limit it is left out. */
void ck_gaps_append(struct ck_gaps **gaps, struct fy_span span);

/* False for memory that the host may write at any time. */
bool ck_can_be_unset(const struct ck_memory *root);
/* The first run of `span` that has no value; empty if there is none. */
struct fy_span ck_first_unset(const struct ck_memory *root, struct fy_span span);
void ck_mark_set(struct ck_memory *root, struct fy_span span);
/* For a use that may write. */
void ck_update_contents(const struct ck_command *command, const struct ck_use *use);

#endif
