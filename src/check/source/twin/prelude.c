/* What a twin starts with: the constants that rewriting found, and the checks. */
#include "base/numbers.h"
#include "check/source/twin/rewriter.h"

#include <inttypes.h>
#include <stdio.h>

static const char functions[] = {
#include "prelude.cl.inc"
};

static const char shadow_functions[] = {
#include "shadow.cl.inc"
};

static const char synchronisation_functions[] = {
#include "synchronisation.cl.inc"
};

static const char unset_functions[] = {
#include "unset.cl.inc"
};

struct constant {
    const char *name;
    size_t value;
};

static const char *define(struct kf_rewriter *r, const struct constant *constants, size_t count)
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = KF_TEXT(r, "%s#define _CK_%s %zu\n", text, constants[i].name, constants[i].value);
    return text;
}

static const char *deep_prelude(struct kf_rewriter *r)
{
    enum { GLOBAL_EPOCH_BITS = 5, SUB_EPOCH_BITS = 3 };
    struct ck_twin_text *twin = r->twin;
    twin->acquires = r->acquires && r->polls;
    twin->copies = r->copies;
    twin->touch_bits = 64 - (unsigned)__builtin_clzll(twin->touch_count | 1);
    twin->cell_bytes = (r->has_atomics ? 8 : 4) * sizeof(uint32_t);
    const struct constant constants[] = {
        {"TOUCH_BITS", twin->touch_bits},
        {"CELL_WORDS", twin->cell_bytes / sizeof(uint32_t)},
        {"GLOBAL_EPOCH_BITS", r->fences_global ? GLOBAL_EPOCH_BITS : 0},
        {"SUB_EPOCH_BITS", r->has_sub_group_barriers ? SUB_EPOCH_BITS : 0},
        {"HAS_ACQUIRES", twin->acquires},
        {"HAS_COPIES", r->copies},
        {"VOTES", r->votes && !twin->lacks_votes},
        {"RACE_SLOTS", CK_RACE_SLOTS},
        {"BY_WRITING", CK_BY_WRITING},
        {"BY_ATOMIC", CK_BY_ATOMIC},
        {"BY_NARROW_ATOMIC", CK_BY_NARROW_ATOMIC},
        {"BY_COPY", CK_BY_COPY},
        {"MANNER_BITS", CK_MANNER_BITS},
        {"UNTOUCHED", CK_UNTOUCHED},
        {"WRITTEN", CK_WRITTEN},
        {"SPOILT", CK_SPOILT},
        {"CARRIED_HERE", CK_CARRIED_HERE},
        {"IN_WATCHED_GROUPS", CK_IN_WATCHED_GROUPS},
        {"IN_EVERY_GROUP", CK_IN_EVERY_GROUP},
        {"STARTS_UNSET", CK_STARTS_UNSET},
        {"ORIGIN_OBJECT_SHIFT", CK_ORIGIN_OBJECT_SHIFT},
        {"ORIGIN_SITE_SHIFT", CK_ORIGIN_SITE_SHIFT},
        {"MASKED", CK_MASKED},
        {"CARRIED", CK_CARRIED},
        {"HIDES_STORES", twin->has_unseen_accesses || r->hides_private_stores},
        {"SPLIT_ITEM_BITS", CK_SPLIT_ITEM_BITS},
        {"UNSET", CK_FAULT_UNSET},
    };
    /* An asynchronous copy goes on through barriers. */
    const char *openers = KF_TEXT(
        r, "#define _CK_LOCAL_WRITES %" PRIu64 "ul\n#define _CK_GENERIC_WRITES %" PRIu64 "ul\n",
        r->copies ? UINT64_MAX : r->openers_of_writes[KF_IN_LOCAL],
        r->openers_of_writes[KF_IN_PRIVATE]);
    return KF_TEXT(r, "%s%s%s%s%s", define(r, constants, KF_COUNT(constants)), openers,
                   shadow_functions, synchronisation_functions, unset_functions);
}

static const char *call_macros(struct kf_rewriter *r)
{
    enum { LONGEST = sizeof "#define _CK_CALL4294967295 _ck_path + 4294967295u\n" };
    char *text = kf_alloc(&r->pool, r->call_count * LONGEST + 1);
    char *end = text;
    for (unsigned i = 0; !r->numbers_paths && i < r->call_count; i++)
        end += sprintf(end, "#define _CK_CALL%u 0u\n", i);
    for (const struct kf_routine *routine = r->kernel; routine; routine = routine->next) {
        for (const struct kf_call *call = routine->calls; call; call = call->next)
            end += sprintf(end, "#define _CK_CALL%u _ck_path + %uu\n", call->number,
                           (unsigned)call->first_path);
    }
    return text;
}

const char *kf_prelude(struct kf_rewriter *r)
{
    const size_t *room = r->room;
    const size_t *alignment = r->room_alignment;
    r->twin->global_room = fy_round_up(room[KF_IN_GLOBAL], CK_LOG_ALIGNMENT);
    for (size_t i = 0; r->uses_local_ids && i < r->twin->object_count; i++) {
        const struct ck_twin_object *object = &r->twin->objects[i];
        r->twin->masks_local_ids |= object->space == KF_IN_LOCAL && object->argument < 0;
    }
    const struct constant constants[] = {
        {"DEEP", r->twin->is_deep},
        {"HOLDS", r->lets_escape},
        {"FINDS_GLOBAL", r->finds_global},
        {"FINDS_GENERIC", r->twin->looks_up},
        {"ARGUMENTS", r->listed_arguments},
        {"HAS_BARRIERS", r->has_barriers},
        {"RAISED", r->raised_alignments},
        {"SITES", r->twin->site_count},
        {"GLOBAL_BYTES", r->twin->global_room},
        {"CONSTANT_BYTES", room[KF_IN_CONSTANT]},
        {"CONSTANT_ALIGNMENT", alignment[KF_IN_CONSTANT]},
        {"LOCAL_BYTES", room[KF_IN_LOCAL]},
        {"LOCAL_ALIGNMENT", alignment[KF_IN_LOCAL]},
        {"PRIVATE_BYTES", room[KF_IN_PRIVATE]},
        {"PRIVATE_ALIGNMENT", alignment[KF_IN_PRIVATE]},
        {"LOG_BYTES", sizeof(struct ck_log)},
        {"SLOTS", CK_LOG_SLOTS},
        {"RECORDS", CK_LOG_RECORDS},
        {"FORBIDDEN", CK_FORBIDDEN_BIT},
        {"ANY", CK_ANY_OBJECT},
        {"NULL", CK_NULL_OBJECT},
        {"FIRST_LISTED", CK_FIRST_LISTED},
        {"PIXEL_BITS", CK_PIXEL_BITS},
        {"KINDS", CK_FAULT_KINDS},
        {"MISALIGNED", CK_FAULT_MISALIGNED},
        {"LUCKY", CK_FAULT_LUCKY},
    };
    const char *text = "#define _CK_EACH_ARGUMENT(each)";
    for (unsigned i = r->listed_arguments; i-- > 0;)
        text = KF_TEXT(r, "%s each(%u)", text, i);
    return KF_TEXT(r, "%s\n%s%s%s%s", text, define(r, constants, KF_COUNT(constants)),
                   call_macros(r), functions, r->twin->is_deep ? deep_prelude(r) : "");
}
