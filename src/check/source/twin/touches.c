/* A touch is an access to memory that work-items may share. A deep twin shows each to the shadow.
 */
#include "check/source/twin/rewriter.h"

#include <inttypes.h>
#include <string.h>

bool kf_may_be_shared(const struct kf_rewriter *r, const struct kf_operand *into)
{
    const struct kf_symbol *variable = into->variable;
    return r->twin->is_deep && (!variable || variable->type->qualifiers.space == KF_IN_LOCAL);
}

void kf_note_width(struct kf_rewriter *r, enum kf_space space, size_t bytes, size_t alignment)
{
    size_t widths = (bytes ? bytes : 1) | (alignment ? alignment : 1);
    if (space == KF_IN_LOCAL || space == KF_IN_PRIVATE)
        r->local_widths |= widths;
    if (space != KF_IN_LOCAL)
        r->global_widths |= widths;
}

unsigned kf_number_touch(struct kf_rewriter *r)
{
    struct ck_twin_text *twin = r->twin;
    twin->touches = kf_with_room_for_one_more(twin->touches, twin->touch_count, sizeof(size_t));
    twin->touches[twin->touch_count++] = twin->site_count - 1;
    return (unsigned)twin->touch_count << CK_MANNER_BITS;
}

/* A call up to its spot. */
static const char *call_for(struct kf_rewriter *r, const struct kf_access *access,
                            enum kf_space space, bool reads)
{
    if (reads && space == KF_IN_LOCAL)
        return KF_TEXT(r, "_ck_touch_local(_ck, %s,", access->bounds);
    if (reads && space == KF_IN_GLOBAL)
        return KF_TEXT(r, "_ck_touch_input(_ck, %s,", access->bounds);
    return space == KF_IN_PRIVATE ? "_ck_touch_generic(_ck," : "_ck_touch(_ck,";
}

/* A call for each run of lanes, as an expression that is 0 unless none of them had a value. */
static const char *touch(struct kf_rewriter *r, const struct kf_access *access,
                         const struct kf_operand *place, const char *function, const char *how,
                         const char *hash)
{
    const char *text = NULL;
    struct kf_run run = kf_next_run(place, 0);
    do {
        bool has_lanes = place->lanes.of && !place->lanes.is_unsure;
        if (has_lanes)
            kf_note_width(r, place->space, run.bytes, run.offset | run.bytes);
        const char *call = KF_TEXT(
            r, "%s %s, %zu, %s, %uu%s%s, _CK_SITE(%zu), %s)", function, access->spot, run.offset,
            has_lanes ? KF_TEXT(r, "%zu", run.bytes) : access->bytes, access->how, how,
            place->lanes.is_unsure ? " | _CK_ONLY_MARKS" : "", access->site, hash);
        text = text ? KF_TEXT(r, "_ck_both_unset(%s, %s)", text, call) : call;
        run = has_lanes ? kf_next_run(place, run.offset + run.bytes) : (struct kf_run){0};
    } while (run.bytes);
    return text;
}

const char *kf_touch_read(struct kf_rewriter *r, const struct kf_access *access,
                          const struct kf_operand *place, bool will_write)
{
    const char *how = will_write ? " | _CK_ONLY_MARKS" : "";
    if (!will_write && place->space == KF_IN_LOCAL)
        how = KF_TEXT(r, " | _CK_UNLESS_WRITTEN(%" PRIu64 "ul)", r->openers);
    return KF_TEXT(r, "_ck_loaded(%s, %s, %zuu)",
                   touch(r, access, place, call_for(r, access, place->space, true), how, "0"),
                   access->spot, access->site);
}

/* Bytes that are only carried from one buffer to another may be padding. */
const char *kf_touch_write(struct kf_rewriter *r, const struct kf_access *access,
                           const struct kf_operand *place, const char *unset, const char *hash)
{
    const char *how = " | _CK_BY_WRITING";
    const char *use = "";
    if (unset && place->space == KF_IN_GLOBAL)
        use = kf_use(r, KF_TEXT(r, "(%s & _CK_CARRIED ? 0 : %s)", unset, unset), CK_TWIN_STORES,
                     access->anchor);
    if (unset && !place->lanes.is_unsure)
        how = KF_TEXT(r, "%s | _CK_STORES(%s)", how, unset);
    r->openers_of_writes[place->space] |= r->openers;
    return KF_TEXT(r, "%s (void)%s;", use,
                   touch(r, access, place, call_for(r, access, place->space, false), how, hash));
}

const char *kf_hash_of_stored(const struct kf_operand *place)
{
    const struct kf_lanes *lanes = &place->lanes;
    const struct kf_type *type = lanes->of && lanes->count == 1 ? lanes->of->target : place->type;
    if (lanes->is_unsure || (type->kind == KF_VECTOR && strchr(type->name, '3')))
        return "0";
    if (type->kind == KF_INTEGER || type->kind == KF_BOOL)
        return "_ck_hash(_ck_v, 0)";
    switch (type->kind == KF_REAL || type->kind == KF_VECTOR ? type->bytes : 0) {
    case sizeof(uint32_t):
        return "_ck_hash(as_uint(_ck_v), 0)";
    case sizeof(uint64_t):
        return "_ck_hash(as_ulong(_ck_v), 0)";
    case 2 * sizeof(uint64_t):
        return "_ck_hash(as_ulong2(_ck_v).x, as_ulong2(_ck_v).y)";
    default:
        return "0";
    }
}

/* The narrowest part of it that code could access without a cast. */
size_t kf_narrowest_part(const struct kf_type *type)
{
    type = kf_innermost(type);
    if (type->kind == KF_VECTOR)
        type = type->target;
    if (!type->record)
        return type->bytes && !type->is_loose ? type->bytes : 1;
    size_t narrowest = type->record->is_packed ? 1 : CK_LARGEST_GRANULE;
    for (const struct kf_member *member = type->record->members; member; member = member->next) {
        size_t part = kf_narrowest_part(member->type);
        narrowest = part < narrowest ? part : narrowest;
    }
    return narrowest;
}

void kf_choose_granules(struct kf_rewriter *r)
{
    struct ck_twin_text *twin = r->twin;
    for (struct ck_twin_object *at = twin->objects; at < twin->objects + twin->object_count; at++) {
        size_t widths = at->space == KF_IN_LOCAL ? r->local_widths : r->global_widths;
        size_t narrowest = (size_t)1 << __builtin_ctzll(widths | CK_LARGEST_GRANULE);
        if (r->narrows_pointers || narrowest > at->granule)
            at->granule = narrowest;
    }
}
