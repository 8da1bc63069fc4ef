#include "base/box_map.h"

#include "base/error.h"

#include <bsd/sys/tree.h>
#include <stdlib.h>

struct fy_band {
    struct fy_span span;
    uint64_t value;        /* along the bytes of a row */
    struct fy_bands inner; /* along the other axes */
    RB_ENTRY(fy_band) entry;
};

static int compare(const struct fy_band *a, const struct fy_band *b)
{
    return (a->span.begin > b->span.begin) - (a->span.begin < b->span.begin);
}

/* NOLINTBEGIN(misc-no-recursion,clang-analyzer-unix.Malloc): there are three axes, and the
 * analyser loses track of nodes in the tree. */
RB_GENERATE_INTERNAL(fy_bands, fy_band, entry, compare, __attribute__((unused)) static)

static struct fy_band *containing(const struct fy_bands *bands, size_t position)
{
    struct fy_band *band = RB_ROOT(bands);
    while (position < band->span.begin || position >= band->span.end)
        band = position < band->span.begin ? RB_LEFT(band, entry) : RB_RIGHT(band, entry);
    return band;
}

static struct fy_band *first_of(const struct fy_bands *bands)
{
    return RB_MIN(fy_bands, (struct fy_bands *)bands);
}

static struct fy_band *after(const struct fy_band *band)
{
    return RB_NEXT(fy_bands, NULL, (struct fy_band *)band);
}

static void free_bands(struct fy_bands *bands)
{
    for (struct fy_band *band = RB_ROOT(bands), *next; band; band = next) {
        /* Rotates left children up until the tree is a list. */
        next = RB_LEFT(band, entry);
        if (next) {
            RB_LEFT(band, entry) = RB_RIGHT(next, entry);
            RB_RIGHT(next, entry) = band;
        } else {
            next = RB_RIGHT(band, entry);
            free_bands(&band->inner);
            free(band);
        }
    }
    RB_INIT(bands);
}

/* Adds a band with the contents of `model`. */
static cl_int insert_like(struct fy_bands *bands, struct fy_span span, const struct fy_band *model)
{
    struct fy_band *band = malloc(sizeof *band);
    if (!band)
        return FY_OUT_OF_MEMORY();
    *band = (struct fy_band){span, model->value};
    for (const struct fy_band *inner = first_of(&model->inner); inner; inner = after(inner)) {
        if (insert_like(&band->inner, inner->span, inner) != CL_SUCCESS) {
            free_bands(&band->inner);
            free(band);
            return CL_OUT_OF_HOST_MEMORY;
        }
    }
    RB_INSERT(fy_bands, bands, band);
    return CL_SUCCESS;
}

static bool are_alike(const struct fy_band *a, const struct fy_band *b)
{
    if (a->value != b->value)
        return false;
    /* Both cover the same span, so they end together. */
    for (a = first_of(&a->inner), b = first_of(&b->inner); a && b; a = after(a), b = after(b)) {
        if (a->span.end != b->span.end || !are_alike(a, b))
            return false;
    }
    return true;
}

static cl_int split(struct fy_bands *bands, struct fy_band *band, size_t position)
{
    if (position <= band->span.begin || position >= band->span.end)
        return CL_SUCCESS;
    FY_TRY(insert_like(bands, (struct fy_span){position, band->span.end}, band));
    band->span.end = position;
    return CL_SUCCESS;
}

/* Makes the faces of the box ends of bands, which changes no value. */
static cl_int cut(struct fy_bands *bands, unsigned axis, const struct fy_box *box)
{
    struct fy_span span = box->along[axis];
    FY_TRY(split(bands, containing(bands, span.end - 1), span.end));
    FY_TRY(split(bands, containing(bands, span.begin), span.begin));
    for (struct fy_band *band = containing(bands, span.begin);
         axis > FY_X && band && band->span.begin < span.end; band = after(band))
        FY_TRY(cut(&band->inner, axis - 1, box));
    return CL_SUCCESS;
}

/* Joins neighbours that are alike from `band` on, up to the first that ends past `end`. */
static void merge(struct fy_bands *bands, struct fy_band *band, size_t end)
{
    for (struct fy_band *next; band->span.end <= end && (next = after(band));) {
        if (!are_alike(band, next)) {
            band = next;
            continue;
        }
        band->span.end = next->span.end;
        RB_REMOVE(fy_bands, bands, next);
        free_bands(&next->inner);
        free(next);
    }
}

/* Without a `change` it only takes back the cuts. */
static void change_and_merge(struct fy_bands *bands, unsigned axis, const struct fy_box *box,
                             fy_box_change change, const void *argument)
{
    struct fy_span span = box->along[axis];
    struct fy_band *first = containing(bands, span.begin);
    for (struct fy_band *band = first; band && band->span.begin < span.end; band = after(band)) {
        if (axis > FY_X)
            change_and_merge(&band->inner, axis - 1, box, change, argument);
        else if (change)
            band->value = change(band->value, argument);
    }
    struct fy_band *before = RB_PREV(fy_bands, bands, first);
    merge(bands, before ? before : first, span.end);
}

static bool are_valid(const struct fy_bands *bands, unsigned axis, const struct fy_box *whole)
{
    size_t position = whole->along[axis].begin;
    const struct fy_band *previous = NULL;
    for (const struct fy_band *band = first_of(bands); band; previous = band, band = after(band)) {
        if (band->span.begin != position || fy_span_is_empty(band->span) ||
            (axis > FY_X && !are_valid(&band->inner, axis - 1, whole)) ||
            (previous && are_alike(previous, band)))
            return false;
        position = band->span.end;
    }
    return position == whole->along[axis].end;
}
/* NOLINTEND(misc-no-recursion,clang-analyzer-unix.Malloc) */

cl_int fy_box_map_init(struct fy_box_map *map, struct fy_box whole, uint64_t value)
{
    *map = (struct fy_box_map){.top_axis = FY_Z};
    while (map->top_axis > FY_X && fy_box_extent(whole, map->top_axis) == 1)
        map->top_axis--;
    struct fy_band models[FY_AXES] = {{whole.along[FY_X], value}};
    for (unsigned axis = FY_Y; axis < FY_AXES; axis++)
        models[axis] = (struct fy_band){whole.along[axis], .inner = {&models[axis - 1]}};
    return insert_like(&map->bands, whole.along[map->top_axis], &models[map->top_axis]);
}

void fy_box_map_finish(struct fy_box_map *map)
{
    free_bands(&map->bands);
}

bool fy_box_map_is_valid(const struct fy_box_map *map, struct fy_box whole)
{
    return are_valid(&map->bands, map->top_axis, &whole);
}

uint64_t fy_box_map_at(const struct fy_box_map *map, const struct fy_box *box)
{
    const struct fy_bands *bands = &map->bands;
    for (unsigned axis = map->top_axis; axis > FY_X; axis--)
        bands = &containing(bands, box->along[axis].begin)->inner;
    return containing(bands, box->along[FY_X].begin)->value;
}

uint64_t fy_box_map_throughout(const struct fy_box_map *map, const struct fy_box *box)
{
    const struct fy_bands *bands = &map->bands;
    for (unsigned axis = map->top_axis;; axis--) {
        const struct fy_band *band = containing(bands, box->along[axis].begin);
        if (band->span.end < box->along[axis].end)
            return 0;
        if (axis == FY_X)
            return band->value;
        bands = &band->inner;
    }
}

bool fy_box_map_next(const struct fy_box_map *map, struct fy_box_walk *walk, struct fy_run *run)
{
    const struct fy_span *along = walk->box.along;
    if (walk->at[FY_Z] >= along[FY_Z].end)
        return false;
    *run = (struct fy_run){walk->box};
    const struct fy_bands *bands = &map->bands;
    for (unsigned axis = map->top_axis + 1; axis-- > 0;) {
        const struct fy_band *band = containing(bands, walk->at[axis]);
        run->box.along[axis] =
            (struct fy_span){walk->at[axis], fy_min(band->span.end, along[axis].end)};
        run->value = band->value;
        bands = &band->inner;
    }
    unsigned axis = FY_X;
    for (; axis < FY_Z && run->box.along[axis].end == along[axis].end; axis++)
        walk->at[axis] = along[axis].begin;
    walk->at[axis] = run->box.along[axis].end;
    return true;
}

cl_int fy_box_map_update(struct fy_box_map *map, struct fy_box box, fy_box_change change,
                         const void *argument)
{
    cl_int status = cut(&map->bands, map->top_axis, &box);
    change_and_merge(&map->bands, map->top_axis, &box, status == CL_SUCCESS ? change : NULL,
                     argument);
    return status;
}

static uint64_t replace(uint64_t value, const void *replacement)
{
    (void)value;
    return *(const uint64_t *)replacement;
}

cl_int fy_box_map_set(struct fy_box_map *map, struct fy_box box, uint64_t value)
{
    return fy_box_map_update(map, box, replace, &value);
}
