/* A launch in words: "global size 1024, local size 64, n = 1000". */
#include "check/detect/twin/twins.h"

#include <inttypes.h>

static void add_sizes(struct ck_text *text, const char *title, const size_t *sizes, size_t count)
{
    ck_text_print(text, "%s %zu", title, sizes[0]);
    for (size_t i = 1; i < count && i < CK_DIMENSIONS; i++)
        ck_text_print(text, " x %zu", sizes[i]);
}

static void add_scalar(struct ck_text *text, const struct ck_given *given)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } value = {0};
    size_t size = given->argument.size;
    if (given->argument.kind != CK_ARGUMENT_VALUE || !given->name || !given->type ||
        size > sizeof value || !size)
        return;
    memcpy(&value, given->argument.value, size);
    size_t unused = 8 * (sizeof value - size);
    if (kf_listed(given->type, "char short int long enum*"))
        ck_text_print(text, ", %s = %" PRId64, given->name,
                      (int64_t)(value.bits << unused) >> unused);
    else if (kf_listed(given->type, "uchar ushort uint ulong"))
        ck_text_print(text, ", %s = %" PRIu64, given->name, value.bits);
    else if (kf_listed(given->type, "float double"))
        ck_text_print(text, ", %s = %g", given->name,
                      size == sizeof(float) ? value.single : value.real);
}

void ck_describe_sizes_and_scalars(const struct ck_checked_launch *launch, struct ck_text *text)
{
    const struct ck_ndrange *range = &launch->range;
    add_sizes(text, "global size", range->global, range->dimensions);
    if (range->offset[0] || range->offset[1] || range->offset[2])
        add_sizes(text, ", offset", range->offset, range->dimensions);
    if (range->local[0])
        add_sizes(text, ", local size", range->local, range->dimensions);
    for (size_t i = 0; i < launch->twin->text->parameter_count; i++)
        add_scalar(text, &launch->given[i]);
}
