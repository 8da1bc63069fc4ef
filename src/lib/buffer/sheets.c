#include "lib/buffer/sheets.h"

#include <stdlib.h>

/* For places that have yet to get a copy. */
enum { SPARE_SHEETS = 8 };

static struct fy_copy *copy_of(uint64_t value)
{
    return (struct fy_copy *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr) */
}

struct fy_copy *fy_copy_at(const ferry_buffer *buffer, unsigned sheet, const struct fy_box *box)
{
    return copy_of(fy_box_map_at(&buffer->sheets[sheet]->map, box));
}

struct fy_copy *fy_copy_after(const ferry_buffer *buffer, const struct fy_copy *copy)
{
    if (TAILQ_NEXT(copy, entry))
        return TAILQ_NEXT(copy, entry);
    fy_sheet_set later = buffer->present & (~(fy_sheet_set)1 << copy->sheet);
    return later ? fy_oldest_on(buffer, fy_next_sheet(&later)) : NULL;
}

struct fy_copy *fy_next_copy(const ferry_buffer *buffer, struct fy_copy_walk *walk)
{
    struct fy_box box = walk->on_sheet.box;
    for (; walk->rest; fy_next_sheet(&walk->rest), walk->on_sheet = fy_box_walk_start(box)) {
        const struct fy_sheet *sheet = buffer->sheets[__builtin_ctzll(walk->rest)];
        for (struct fy_run run; fy_box_map_next(&sheet->map, &walk->on_sheet, &run);) {
            struct fy_copy *copy = copy_of(run.value);
            if (!copy)
                continue;
            /* Its neighbours may cut it into several runs. */
            struct fy_box common = fy_box_common(box, copy->layout.box);
            if (run.box.along[FY_Y].begin == common.along[FY_Y].begin &&
                run.box.along[FY_Z].begin == common.along[FY_Z].begin)
                return copy;
        }
    }
    return NULL;
}

static bool is_empty_in(const struct fy_sheet *sheet, struct fy_box box)
{
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(&sheet->map, &walk, &run);) {
        if (run.value)
            return false;
    }
    return true;
}

static bool covers(const struct fy_sheet *sheet, struct fy_box box)
{
    struct fy_box_walk walk = fy_box_walk_start(box);
    for (struct fy_run run; fy_box_map_next(&sheet->map, &walk, &run);) {
        if (!run.value)
            return false;
    }
    return true;
}

/* FY_MOST_SHEETS if none of the place's has room for the box. */
static unsigned sheet_with_room(const ferry_buffer *buffer, const ferry_link *link,
                                struct fy_box box)
{
    for (fy_sheet_set rest = buffer->present; rest;) {
        unsigned sheet = fy_next_sheet(&rest);
        if (fy_at_one_place(fy_oldest_on(buffer, sheet)->link, link) &&
            is_empty_in(buffer->sheets[sheet], box))
            return sheet;
    }
    return FY_MOST_SHEETS;
}

bool fy_sheets_are_crowded(const ferry_buffer *buffer, const ferry_link *link, struct fy_box box)
{
    return __builtin_popcountll(~buffer->present) <= SPARE_SHEETS &&
           sheet_with_room(buffer, link, box) == FY_MOST_SHEETS;
}

static cl_int open_sheet(ferry_buffer *buffer, unsigned *index)
{
    if (~buffer->present == 0)
        return FY_FAIL(CL_OUT_OF_RESOURCES,
                       "it has the most overlapping copies on devices that it can, %d",
                       FY_MOST_SHEETS - 1);
    struct fy_sheet *sheet = malloc(sizeof *sheet);
    if (!sheet || fy_box_map_init(&sheet->map, buffer->coherence.whole, 0) != CL_SUCCESS) {
        free(sheet);
        return FY_OUT_OF_MEMORY();
    }
    TAILQ_INIT(&sheet->copies);
    *index = (unsigned)__builtin_ctzll(~buffer->present);
    buffer->sheets[*index] = sheet;
    buffer->present |= fy_only(*index);
    return CL_SUCCESS;
}

static void close_if_empty(ferry_buffer *buffer, unsigned index)
{
    struct fy_sheet *sheet = buffer->sheets[index];
    if (!TAILQ_EMPTY(&sheet->copies))
        return;
    buffer->present &= ~fy_only(index);
    fy_box_map_finish(&sheet->map);
    free(sheet);
}

cl_int fy_sheets_add(ferry_buffer *buffer, struct fy_copy *copy)
{
    copy->sheet = sheet_with_room(buffer, copy->link, copy->layout.box);
    if (copy->sheet == FY_MOST_SHEETS)
        FY_TRY(open_sheet(buffer, &copy->sheet));
    struct fy_sheet *sheet = buffer->sheets[copy->sheet];
    cl_int status = fy_box_map_set(&sheet->map, copy->layout.box, (uintptr_t)copy);
    if (status == CL_SUCCESS)
        TAILQ_INSERT_TAIL(&sheet->copies, copy, entry);
    close_if_empty(buffer, copy->sheet);
    return status;
}

void fy_sheets_remove(ferry_buffer *buffer, struct fy_copy *copy)
{
    struct fy_sheet *sheet = buffer->sheets[copy->sheet];
    fy_box_map_set(&sheet->map, copy->layout.box, 0);
    TAILQ_REMOVE(&sheet->copies, copy, entry);
    close_if_empty(buffer, copy->sheet);
}

/* Orders copies across buffers. A lost increment only blurs that order. */
static _Atomic uint64_t use_clock;

uint64_t fy_copy_age(const struct fy_copy *copy)
{
    return fy_max(atomic_load_explicit(&use_clock, memory_order_relaxed), copy->last_used) -
           copy->last_used;
}

void fy_sheets_note_use(ferry_buffer *buffer, struct fy_copy *copy)
{
    copy->last_used = atomic_load_explicit(&use_clock, memory_order_relaxed) + 1;
    atomic_store_explicit(&use_clock, copy->last_used, memory_order_relaxed);
    if (!TAILQ_NEXT(copy, entry))
        return;
    struct fy_sheet *sheet = buffer->sheets[copy->sheet];
    TAILQ_REMOVE(&sheet->copies, copy, entry);
    TAILQ_INSERT_TAIL(&sheet->copies, copy, entry);
}

static bool sheet_is_valid(const ferry_buffer *buffer, unsigned index)
{
    const struct fy_sheet *sheet = buffer->sheets[index];
    const struct fy_coherence *coherence = &buffer->coherence;
    bool valid = fy_box_map_is_valid(&sheet->map, coherence->whole);
    size_t unseen_bytes = 0;
    const struct fy_copy *copy;
    TAILQ_FOREACH (copy, &sheet->copies, entry) {
        valid &=
            copy->sheet == index && fy_at_one_place(copy->link, fy_oldest_on(buffer, index)->link);
        unseen_bytes += fy_box_bytes(copy->layout.box);
    }
    struct fy_run run;
    struct fy_box_walk walk = fy_box_walk_start(coherence->whole);
    while (valid && fy_box_map_next(&sheet->map, &walk, &run)) {
        valid = !run.value || fy_box_holds(copy_of(run.value)->layout.box, run.box);
        unseen_bytes -= run.value ? fy_box_bytes(run.box) : 0;
    }
    walk = fy_box_walk_start(coherence->whole);
    while (valid && fy_box_map_next(&coherence->valid, &walk, &run))
        valid = !(run.value & fy_only(index)) || covers(sheet, run.box);
    return valid && unseen_bytes == 0;
}

bool fy_sheets_are_valid(const ferry_buffer *buffer)
{
    bool valid = true;
    for (fy_sheet_set rest = buffer->present; rest && valid;)
        valid = sheet_is_valid(buffer, fy_next_sheet(&rest));
    return valid;
}
