/* Finding a buffer's copies. A sheet is copies at one place that do not overlap, so that one bit
 * can say for any of them whether a byte is valid. A copy of the whole array fills a sheet, and a
 * grid of any number of tiles needs only a few. Called with the buffer locked. */
#ifndef FY_SHEETS_H
#define FY_SHEETS_H

#include "lib/buffer/buffer.h"

struct fy_sheet {
    struct fy_box_map map;        /* the address of the copy that has each byte, or zero */
    TAILQ_HEAD(, fy_copy) copies; /* longest unused first; never empty */
};

/* Puts the copy, which has its link and its layout, on a sheet. */
cl_int fy_sheets_add(ferry_buffer *buffer, struct fy_copy *copy);
void fy_sheets_remove(ferry_buffer *buffer, struct fy_copy *copy);
void fy_sheets_note_use(ferry_buffer *buffer, struct fy_copy *copy);
/* How many uses of other copies there have been since its latest. */
uint64_t fy_copy_age(const struct fy_copy *copy);

/* Whether a copy of the box at the link's place would take one of the last sheets. */
bool fy_sheets_are_crowded(const ferry_buffer *buffer, const ferry_link *link, struct fy_box box);

/* Every valid byte lies in a copy, and each copy where its sheet says. */
bool fy_sheets_are_valid(const ferry_buffer *buffer);

/* Takes the next sheet off a set, which is not empty. */
static inline unsigned fy_next_sheet(fy_sheet_set *set)
{
    unsigned sheet = (unsigned)__builtin_ctzll(*set);
    *set &= *set - 1;
    return sheet;
}

static inline struct fy_copy *fy_oldest_on(const ferry_buffer *buffer, unsigned sheet)
{
    return TAILQ_FIRST(&buffer->sheets[sheet]->copies);
}

/* The sheet's copy that has the box's first byte, or NULL. */
struct fy_copy *fy_copy_at(const ferry_buffer *buffer, unsigned sheet, const struct fy_box *box);

/* All copies in turn, from the host's. NULL after the last. */
struct fy_copy *fy_copy_after(const ferry_buffer *buffer, const struct fy_copy *copy);

/* Goes through the copies that meet a box. None may come or go meanwhile. */
struct fy_copy_walk {
    fy_sheet_set rest;
    struct fy_box_walk on_sheet; /* the first of the rest */
};

static inline struct fy_copy_walk fy_copy_walk_start(const ferry_buffer *buffer, struct fy_box box)
{
    return (struct fy_copy_walk){buffer->present, fy_box_walk_start(box)};
}

struct fy_copy *fy_next_copy(const ferry_buffer *buffer, struct fy_copy_walk *walk);

#endif
