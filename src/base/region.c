#include "base/region.h"

#include "base/numbers.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

static bool add_product(size_t *sum, size_t a, size_t b)
{
    size_t product;
    return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(*sum, product, sum);
}

static void merge_dimensions(struct fy_region *region)
{
    if (region->height == 1) {
        region->height = region->depth;
        region->row_pitch = region->slice_pitch;
        region->depth = 1;
    } else if (region->slice_pitch == region->height * region->row_pitch) {
        region->height *= region->depth;
        region->depth = 1;
    }
    if (region->row_pitch == region->width) {
        region->width *= region->height;
        region->height = region->depth;
        region->row_pitch = region->slice_pitch;
        region->depth = 1;
    }
}

/* False if an address would overflow. */
static bool region_from_rect(const size_t origin[3], const size_t extent[3], size_t row_pitch,
                             size_t slice_pitch, struct fy_region *out)
{
    if (slice_pitch == 0 && __builtin_mul_overflow(extent[1], row_pitch, &slice_pitch))
        return false;
    size_t offset = origin[0];
    if (!add_product(&offset, origin[1], row_pitch) ||
        !add_product(&offset, origin[2], slice_pitch))
        return false;
    size_t end = offset;
    if (!add_product(&end, extent[0], 1) || !add_product(&end, extent[1] - 1, row_pitch) ||
        !add_product(&end, extent[2] - 1, slice_pitch))
        return false;
    *out = (struct fy_region){offset, extent[0], extent[1], extent[2], row_pitch, slice_pitch};
    merge_dimensions(out);
    return true;
}

enum fy_rect_verdict fy_region_check_rect(const size_t origin[3], const size_t extent[3],
                                          size_t row_pitch, size_t slice_pitch,
                                          struct fy_region *out)
{
    if (!origin || !extent || extent[0] == 0 || extent[1] == 0 || extent[2] == 0)
        return FY_RECT_EMPTY;
    if (row_pitch == 0)
        row_pitch = extent[0];
    if (row_pitch < extent[0])
        return FY_RECT_SHORT_ROW_PITCH;
    bool is_short = slice_pitch != 0 && slice_pitch / row_pitch < extent[1];
    bool is_uneven = slice_pitch % row_pitch != 0;
    if (is_short && is_uneven)
        return FY_RECT_SHORT_SLICE_PITCH;
    if (!region_from_rect(origin, extent, row_pitch, slice_pitch, out))
        return FY_RECT_OVERFLOW;
    if (is_short && extent[2] > 1)
        return FY_RECT_DISPUTED_OVERLAP;
    return is_short || is_uneven ? FY_RECT_DISPUTED : FY_RECT_VALID;
}

struct fy_region fy_region_box(const struct fy_region *region, size_t position, size_t limit)
{
    size_t x = position % region->width;
    size_t y = position / region->width % region->height;
    size_t z = position / region->width / region->height;
    struct fy_region box = *region;
    box.offset += z * region->slice_pitch + y * region->row_pitch + x;

    size_t rows = limit / region->width;
    if (x > 0 || rows == 0)
        return fy_region_linear(box.offset, fy_min(limit, region->width - x));
    if (y > 0 || rows < region->height) {
        box.height = fy_min(rows, region->height - y);
        box.depth = 1;
    } else {
        box.depth = fy_min(rows / region->height, region->depth - z);
    }
    return box;
}

/* memcpy does this only for sizes far above the pieces that each of our threads copies. */
static void copy_bypassing_cache(char *to, const char *from, size_t bytes)
{
#ifdef __SSE2__
    enum { LINE = 64, PREFETCH_DISTANCE = 2048 };
    size_t head = fy_min(-(uintptr_t)to % LINE, bytes);
    memcpy(to, from, head);
    for (to += head, from += head, bytes -= head; bytes >= LINE; bytes -= LINE) {
        if (bytes > PREFETCH_DISTANCE)
            __builtin_prefetch(from + PREFETCH_DISTANCE, 0, 2);
        for (size_t i = 0; i < LINE / sizeof(__m128i); i++)
            _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
        to += LINE;
        from += LINE;
    }
    _mm_sfence();
#endif
    memcpy(to, from, bytes);
}

void fy_region_copy(struct fy_cursor to, struct fy_cursor from, size_t bytes, bool bypass_cache)
{
    while (bytes > 0) {
        struct fy_region to_box = fy_region_box(&to.region, to.position, bytes);
        struct fy_region from_box = fy_region_box(&from.region, from.position, bytes);
        size_t run = fy_min(to_box.width, from_box.width);
        if (bypass_cache && run >= FY_PAGE_BYTES)
            copy_bypassing_cache(to.base + to_box.offset, from.base + from_box.offset, run);
        else
            memcpy(to.base + to_box.offset, from.base + from_box.offset, run);
        to.position += run;
        from.position += run;
        bytes -= run;
    }
}
