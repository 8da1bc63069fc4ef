/* The lanes of a vector that a place selects. */
#include "check/source/twin/rewriter.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LANES = 16 };

static unsigned lane_at(const struct kf_lanes *lanes, size_t position)
{
    return lanes->list >> (4 * position) & (MOST_LANES - 1);
}

static void add_lane(struct kf_lanes *to, const struct kf_lanes *from, size_t position)
{
    to->is_unsure |= position >= from->count || to->count == MOST_LANES;
    if (!to->is_unsure)
        to->list |= (uint64_t)lane_at(from, position) << (4 * to->count++);
}

static void add_named(struct kf_lanes *to, const struct kf_lanes *from, const char *name)
{
    size_t half = (from->count + 1) / 2;
    if (kf_listed(name, "lo hi even odd")) {
        bool alternates = name[0] == 'e' || name[0] == 'o';
        size_t first = name[0] == 'h' ? half : name[0] == 'o';
        for (size_t i = 0; i < half; i++)
            add_lane(to, from, first + (alternates ? 2 * i : i));
        return;
    }
    bool is_numbered = tolower(*name) == 's';
    const char *letters = is_numbered             ? "0123456789abcdef"
                          : strchr("xyzw", *name) ? "xyzw"
                                                  : "rgba";
    for (name += is_numbered; *name; name++)
        add_lane(to, from, strchrnul(letters, tolower(*name)) - letters);
}

void kf_select_lanes(struct kf_operand *place, const struct kf_node *selection)
{
    struct kf_lanes from = place->lanes;
    if (!from.of && place->type->kind == KF_VECTOR) {
        const char *name = place->type->name;
        from = (struct kf_lanes){place->type, UINT64_C(0xfedcba9876543210),
                                 strtoul(name + strcspn(name, "0123456789"), NULL, 10)};
    }
    struct kf_lanes *to = &place->lanes;
    *to = (struct kf_lanes){from.of ? from.of : place->type, .is_unsure = from.is_unsure};
    if (selection->form == KF_E_MEMBER)
        add_named(to, &from, selection->name->text);
    else
        add_lane(to, &from,
                 selection->b->form == KF_E_NUMBER ? (size_t)selection->b->number.value : SIZE_MAX);
}

struct kf_run kf_next_run(const struct kf_operand *place, size_t from)
{
    const struct kf_lanes *lanes = &place->lanes;
    if (!lanes->of || lanes->is_unsure)
        return (struct kf_run){0, from ? 0 : kf_bytes(lanes->of ? lanes->of : place->type)};
    size_t element = kf_bytes(lanes->of->target);
    uint32_t selected = 0;
    for (size_t i = 0; i < lanes->count; i++)
        selected |= 1U << lane_at(lanes, i);
    selected &= ~0U << (from / element);
    if (!selected)
        return (struct kf_run){0, 0};
    size_t first = __builtin_ctz(selected);
    return (struct kf_run){first * element, __builtin_ctz(~(selected >> first)) * element};
}
