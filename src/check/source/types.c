#include "check/source/types.h"

#include <stdlib.h>
#include <string.h>

#define LARGEST_BYTES ((size_t)1 << 40)

const struct kf_type kf_unknown_type = {KF_UNKNOWN_TYPE, "?"};
const struct kf_type kf_int_type = {KF_INTEGER, "int", 4, 4};
const struct kf_type kf_size_type = {KF_INTEGER, "size_t", 8, 8, true, true};
const struct kf_type kf_float_type = {KF_REAL, "float", 4, 4};
static const struct kf_type uint_type = {KF_INTEGER, "uint", 4, 4, true};
static const struct kf_type long_type = {KF_INTEGER, "long", 8, 8};
static const struct kf_type ulong_type = {KF_INTEGER, "ulong", 8, 8, true};

static const struct {
    const char *names;
    struct kf_type type;
} builtins[] = {
    {"char", {KF_INTEGER, .bytes = 1}},
    {"uchar", {KF_INTEGER, .bytes = 1, .is_unsigned = true}},
    {"short", {KF_INTEGER, .bytes = 2}},
    {"ushort", {KF_INTEGER, .bytes = 2, .is_unsigned = true}},
    {"int atomic_int atomic_flag memory_order memory_scope", {KF_INTEGER, .bytes = 4}},
    {"uint atomic_uint cl_mem_fence_flags", {KF_INTEGER, .bytes = 4, .is_unsigned = true}},
    {"long atomic_long", {KF_INTEGER, .bytes = 8}},
    {"ulong atomic_ulong", {KF_INTEGER, .bytes = 8, .is_unsigned = true}},
    {"half atomic_half", {KF_REAL, .bytes = 2}},
    {"float atomic_float", {KF_REAL, .bytes = 4}},
    {"double atomic_double", {KF_REAL, .bytes = 8}},
    {"size_t uintptr_t atomic_size_t atomic_uintptr_t",
     {KF_INTEGER, .bytes = 8, .is_unsigned = true, .unportable = true}},
    {"ptrdiff_t intptr_t atomic_ptrdiff_t atomic_intptr_t",
     {KF_INTEGER, .bytes = 8, .unportable = true}},
    {"bool _Bool", {KF_BOOL, .bytes = 1, .unportable = true}},
    {"void", {KF_VOID}},
    {"image1d_t image1d_array_t image1d_buffer_t image2d_t image2d_array_t image2d_depth_t "
     "image2d_array_depth_t image2d_msaa_t image2d_array_msaa_t image2d_msaa_depth_t "
     "image2d_array_msaa_depth_t image3d_t",
     {KF_IMAGE}},
    {"sampler_t", {KF_SAMPLER}},
    {"event_t queue_t clk_event_t ndrange_t reserve_id_t", {KF_OPAQUE}},
};

struct kf_type *kf_copy_type(struct kf_pool *pool, const struct kf_type *type)
{
    struct kf_type *copy = KF_NEW(pool, struct kf_type);
    *copy = *type;
    return copy;
}

static const struct kf_type *vector_type(struct kf_pool *pool, const char *name)
{
    size_t letters = strcspn(name, "0123456789");
    if (!kf_listed(name + letters, "2 3 4 8 16"))
        return NULL;
    const char *scalar = kf_text(pool, name, letters);
    if (!kf_listed(scalar, "char uchar short ushort int uint long ulong half float double"))
        return NULL;
    const struct kf_type *element = kf_builtin_type(pool, scalar);
    size_t lanes = strtoul(name + letters, NULL, 10);
    size_t bytes = element->bytes * (lanes == 3 ? 4 : lanes);
    return kf_copy_type(pool, &(struct kf_type){KF_VECTOR, name, bytes, bytes, .target = element});
}

const struct kf_type *kf_builtin_type(struct kf_pool *pool, const char *name)
{
    for (size_t i = 0; i < KF_COUNT(builtins); i++) {
        if (kf_listed(name, builtins[i].names)) {
            struct kf_type *type = kf_copy_type(pool, &builtins[i].type);
            type->name = name;
            type->alignment = type->bytes;
            return type;
        }
    }
    return vector_type(pool, name);
}

const struct kf_type *kf_type_of_number(struct kf_number number)
{
    if (number.is_long)
        return number.is_unsigned ? &ulong_type : &long_type;
    return number.is_unsigned ? &uint_type : &kf_int_type;
}

const struct kf_type *kf_qualified(struct kf_pool *pool, const struct kf_type *type,
                                   struct kf_qualifiers qualifiers)
{
    if (!qualifiers.space && !qualifiers.access && !qualifiers.is_const && !qualifiers.is_volatile)
        return type;
    struct kf_type *copy = kf_copy_type(pool, type);
    if (qualifiers.space)
        copy->qualifiers.space = qualifiers.space;
    if (qualifiers.access)
        copy->qualifiers.access = qualifiers.access;
    copy->qualifiers.is_const |= qualifiers.is_const;
    copy->qualifiers.is_volatile |= qualifiers.is_volatile;
    return copy;
}

const struct kf_type *kf_pointer_to(struct kf_pool *pool, const struct kf_type *target)
{
    return kf_copy_type(pool, &(struct kf_type){KF_POINTER, NULL, 8, 8, .target = target});
}

const struct kf_type *kf_array_of(struct kf_pool *pool, const struct kf_type *element,
                                  int64_t count)
{
    unsigned dimensions = 0;
    for (const struct kf_type *inner = element; inner->kind == KF_ARRAY; inner = inner->target)
        if (++dimensions > 16)
            kf_give_up(pool);
    size_t bytes = kf_bytes(element);
    bytes = bytes && (size_t)count <= LARGEST_BYTES / bytes ? bytes * (size_t)count : 0;
    return kf_copy_type(pool,
                        &(struct kf_type){KF_ARRAY, NULL, bytes, kf_alignment(element),
                                          .qualifiers = element->qualifiers, .target = element});
}

static size_t round_up(size_t bytes, size_t alignment)
{
    return (bytes + alignment - 1) / alignment * alignment;
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

void kf_lay_out(struct kf_record *record, bool packed, size_t alignment, bool known)
{
    size_t bytes = 0;
    alignment = larger(alignment, 1);
    for (struct kf_member *member = record->members; member; member = member->next) {
        const struct kf_type *type = member->type;
        const struct kf_type *element = kf_innermost(type);
        size_t own = packed || member->packed ? 1 : kf_alignment(type);
        own = larger(larger(own, member->alignment), 1);
        alignment = larger(alignment, own);
        record->is_packed |= packed || member->packed;
        member->offset = record->is_union ? 0 : round_up(bytes, own);
        bytes = larger(bytes, member->offset + kf_bytes(type));
        known &= kf_bytes(type) && kf_alignment(type) && bytes <= LARGEST_BYTES;
        record->has_pointers |= kf_has_pointers(type);
        if (!record->unportable && element->unportable)
            record->unportable = member;
        if (!record->unportable && element->record)
            record->unportable = element->record->unportable;
    }
    record->bytes = known ? round_up(bytes, alignment) : 0;
    record->alignment = known ? alignment : 0;
    record->complete = true;
}

size_t kf_bytes(const struct kf_type *type)
{
    return type->record ? type->record->bytes : type->bytes;
}

size_t kf_alignment(const struct kf_type *type)
{
    return type->record && !type->alignment ? type->record->alignment : type->alignment;
}

const struct kf_type *kf_innermost(const struct kf_type *type)
{
    while (type->kind == KF_ARRAY)
        type = type->target;
    return type;
}

bool kf_has_pointers(const struct kf_type *type)
{
    type = kf_innermost(type);
    return type->kind == KF_POINTER || (type->record && type->record->has_pointers);
}

bool kf_same_type(const struct kf_type *a, const struct kf_type *b)
{
    for (int depth = 0; depth < 16 && a->kind == b->kind && a->kind != KF_UNKNOWN_TYPE; depth++) {
        if (a->record)
            return a->record == b->record;
        if (a->name)
            return strcmp(a->name, b->name) == 0;
        a = a->target;
        b = b->target;
    }
    return false;
}

const char *kf_spell_type(struct kf_pool *pool, const struct kf_type *type)
{
    const char *suffix = "";
    for (int depth = 0; depth < 16 && !type->name && !type->record; depth++) {
        size_t element = kf_bytes(type->target);
        if (type->kind == KF_ARRAY && element && type->bytes)
            suffix = kf_format(pool, "%s[%zu]", suffix, type->bytes / element);
        else
            suffix = kf_format(pool, type->kind == KF_ARRAY ? "%s[]" : " *%s", suffix);
        type = type->target;
    }
    const char *name = type->record ? type->record->name : type->name;
    return kf_format(pool, "%s%s", name ? name : "struct", suffix);
}
