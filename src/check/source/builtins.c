/* The built-in functions of OpenCL C. A pointer given to any other escapes. */
#include "check/source/flow.h"

#include <string.h>

struct call {
    struct kf_flow *flow;
    const char *name;
    const struct kf_value *arguments;
    size_t count;
    uint32_t traits; /* what the arguments depend on */
};

struct kf_builtin {
    const char *names;
    struct kf_value (*handle)(const struct call *call, unsigned access);
    unsigned access;
};

static struct kf_value argument(const struct call *call, size_t i)
{
    return i < call->count ? call->arguments[i] : kf_data(&kf_unknown_type);
}

static struct kf_value data(const struct call *call)
{
    return (struct kf_value){&kf_unknown_type, call->traits};
}

static void access_element(const struct call *call, struct kf_value pointer, unsigned access)
{
    if (pointer.type->kind == KF_POINTER) {
        kf_need_alignment(call->flow, pointer.roots, kf_alignment(pointer.type->target));
        if (pointer.roots & KF_PRIVATE)
            kf_lose_contents(call->flow, pointer.type->target);
    }
    kf_access(call->flow, pointer, access);
}

static void access_range(const struct call *call, struct kf_value pointer, unsigned access)
{
    pointer.traits &= KF_OF_PARTS;
    access_element(call, pointer, access);
}

static struct kf_value no_access(const struct call *call, unsigned access)
{
    (void)access;
    return data(call);
}

static kf_term term(const struct call *call, size_t i)
{
    return kf_term_of(call->flow, argument(call, i));
}

static struct kf_value in_dimension(const struct call *call, unsigned query)
{
    struct kf_value dimension = argument(call, 0);
    if (!(dimension.traits & KF_KNOWN))
        return kf_data(&kf_size_type);
    return (struct kf_value){&kf_size_type,
                             query == KF_GLOBAL_ID_OF && !dimension.number ? KF_GLOBAL_ID : 0,
                             kf_term_query(call->flow->terms, query, dimension.number)};
}

static struct kf_value answer(const struct call *call, unsigned query, const char *type_name)
{
    struct kf_value value = {&kf_size_type, .term = kf_term_query(call->flow->terms, query, 0)};
    return kf_convert(call->flow, value, kf_builtin_type(call->flow->pool, type_name));
}

static struct kf_value size_query(const struct call *call, unsigned query)
{
    return answer(call, query, "size_t");
}

static struct kf_value uint_query(const struct call *call, unsigned query)
{
    return answer(call, query, "uint");
}

static struct kf_value int_query(const struct call *call, unsigned query)
{
    return answer(call, query, "int");
}

/* Integer functions that indices and bounds are computed with: `code`, and then its sequel. */
static struct kf_value arithmetic(const struct call *call, unsigned code)
{
    struct kf_terms *terms = call->flow->terms;
    const struct kf_type *type = argument(call, 0).type;
    bool is_number = type->kind == KF_INTEGER || type->kind == KF_VECTOR;
    kf_term result = kf_term_binary(terms, (int)code, term(call, 0), term(call, 1));
    if (call->count == 3)
        result = kf_term_binary(terms, code == '*' ? '+' : KF_LEAST, result, term(call, 2));
    return (struct kf_value){is_number ? type : &kf_unknown_type, call->traits, result};
}

static struct kf_value conversion(const struct call *call, unsigned access)
{
    (void)access;
    struct kf_pool *pool = call->flow->pool;
    const struct kf_type *type = kf_builtin_type(pool, call->name + strlen("convert_"));
    if (!type)
        return data(call);
    return (struct kf_value){type, call->traits,
                             kf_term_convert(call->flow->terms, term(call, 0), type)};
}

static struct kf_value signs(const struct call *call, unsigned code)
{
    return (struct kf_value){&kf_int_type, call->traits,
                             kf_term_signs(call->flow->terms, (int)code, term(call, 0))};
}

static struct kf_value expectation(const struct call *call, unsigned access)
{
    (void)access;
    return kf_convert(call->flow, argument(call, 0), kf_builtin_type(call->flow->pool, "long"));
}

static struct kf_value same_pointer(const struct call *call, unsigned access)
{
    (void)access;
    return argument(call, 0);
}

static struct kf_value through_last(const struct call *call, unsigned access)
{
    access_element(call, argument(call, call->count - 1), access);
    return data(call);
}

static struct kf_value vector_access(const struct call *call, unsigned access)
{
    struct kf_value pointer = argument(call, call->count - 1);
    access_range(call, pointer, access);
    struct kf_value value = data(call);
    if (pointer.type->kind == KF_POINTER && pointer.type->target->qualifiers.is_volatile)
        value.traits |= KF_POLLED;
    return value;
}

static struct kf_value through_first(const struct call *call, unsigned access)
{
    access_range(call, argument(call, 0), access);
    return data(call);
}

static struct kf_value group_copy(const struct call *call, unsigned access)
{
    (void)access;
    /* The 2D and 3D copies put an offset after each pointer. */
    access_range(call, argument(call, strpbrk(call->name, "23") ? 2 : 1), KF_READ);
    access_range(call, argument(call, 0), KF_WRITE);
    return data(call);
}

static enum ck_atomics strength(const struct kf_value *orders, size_t order_count,
                                struct kf_value scope)
{
    if (!(scope.traits & KF_KNOWN))
        return CK_ATOMICS_UNKNOWN;
    if (scope.number != KF_SCOPE_ALL_DEVICES)
        return CK_ATOMICS_NARROW;
    enum ck_atomics result = CK_ATOMICS_RELAXED;
    for (size_t i = 0; i < order_count; i++) {
        if (!(orders[i].traits & KF_KNOWN))
            result = CK_ATOMICS_UNKNOWN;
        else if (orders[i].number != KF_ORDER_RELAXED)
            return CK_ATOMICS_SHARED;
    }
    return result;
}

static struct kf_value fence(const struct call *call, unsigned order_count)
{
    enum ck_atomics found = CK_ATOMICS_NONE;
    if (call->count == 2 + order_count)
        found = strength(call->arguments + 1, order_count, argument(call, 1 + order_count));
    if (found == CK_ATOMICS_RELAXED && !order_count)
        found = CK_ATOMICS_SHARED; /* a barrier releases and acquires */
    if (found >= CK_ATOMICS_UNKNOWN && found > call->flow->found.fence)
        call->flow->found.fence = found;
    return data(call);
}

/* `operands` counts the arguments before the orders. Without a scope, it is the device's. */
static struct kf_value atomic(const struct call *call, size_t operands, size_t order_count)
{
    enum ck_atomics found = CK_ATOMICS_NARROW;
    if (call->count == operands + order_count + 1 && strstr(call->name, "_explicit"))
        found = strength(call->arguments + operands, order_count, argument(call, call->count - 1));
    struct kf_value pointer = argument(call, 0);
    for (kf_roots roots = pointer.roots; roots; roots &= roots - 1) {
        enum ck_atomics *strongest = &call->flow->found.atomics[__builtin_ctzll(roots)];
        *strongest = found > *strongest ? found : *strongest;
    }
    struct kf_value value = data(call);
    if (pointer.type->kind != KF_POINTER || pointer.type->target->qualifiers.space != KF_IN_LOCAL)
        value.traits |= KF_POLLED;
    return value;
}

static struct kf_value atomic_unary(const struct call *call, unsigned access)
{
    access_element(call, argument(call, 0), access | KF_ATOMIC);
    return atomic(call, 1, 1);
}

static struct kf_value atomic_binary(const struct call *call, unsigned access)
{
    access_element(call, argument(call, 0), access | KF_ATOMIC);
    return atomic(call, 2, 1);
}

/* It is often used as a store, with the old value dropped. */
static struct kf_value atomic_exchange(const struct call *call, unsigned access)
{
    access_element(call, argument(call, 0), KF_READ | KF_PERHAPS | KF_ATOMIC);
    return atomic_binary(call, access);
}

static struct kf_value atomic_compare(const struct call *call, unsigned access)
{
    access_element(call, argument(call, 0), access | KF_ATOMIC);
    access_element(call, argument(call, 0), KF_WRITE | KF_UPDATES | KF_PERHAPS | KF_ATOMIC);
    if (argument(call, 1).type->kind == KF_POINTER) {
        access_element(call, argument(call, 1), access);
        access_element(call, argument(call, 1), KF_WRITE | KF_UPDATES | KF_PERHAPS);
    }
    return atomic(call, 3, 2);
}

enum { CHANGES = KF_READ | KF_WRITE | KF_UPDATES };

/* The first that matches applies. */
static const struct kf_builtin builtins[] = {
    {"get_global_id", in_dimension, KF_GLOBAL_ID_OF},
    {"get_local_id", in_dimension, KF_LOCAL_ID_OF},
    {"get_group_id", in_dimension, KF_GROUP_ID_OF},
    {"get_global_size", in_dimension, KF_GLOBAL_SIZE_OF},
    {"get_local_size get_enqueued_local_size", in_dimension, KF_LOCAL_SIZE_OF},
    {"get_num_groups", in_dimension, KF_GROUPS_OF},
    {"get_global_offset", in_dimension, KF_OFFSET_OF},
    {"get_work_dim", uint_query, KF_DIMENSIONS},
    {"get_global_linear_id get_local_linear_id", size_query, KF_OTHER_ID},
    {"get_sub_group_id get_sub_group_local_id", uint_query, KF_OTHER_ID},
    {"get_sub_group_size get_max_sub_group_size get_num_sub_groups", uint_query, KF_OTHER_SIZE},
    {"get_image_width get_image_height", int_query, KF_OTHER_SIZE},
    {"get_image_*", no_access},
    {"min", arithmetic, KF_LEAST},
    {"max clamp", arithmetic, KF_GREATEST},
    {"mul24 mad24", arithmetic, '*'},
    {"convert_int* convert_uint* convert_long* convert_ulong*", conversion},
    {"any", signs, KF_OR},
    {"all", signs, KF_AND},
    {"__builtin_expect", expectation},
    {"to_global to_local to_private __builtin_assume_aligned", same_pointer},
    {"vload*", vector_access, KF_READ},
    {"vstore*", vector_access, KF_WRITE},
    {"fract modf sincos frexp remquo lgamma_r", through_last, KF_WRITE},
    {"read_image* intel_sub_group_block_read*", through_first, KF_READ},
    {"write_image* intel_sub_group_block_write* atomic_init", through_first, KF_WRITE},
    {"async_work_group_copy* async_work_group_strided_copy", group_copy},
    {"prefetch printf get_fence wait_group_events", no_access},
    {"atomic_work_item_fence", fence, 1},
    {"work_group_barrier sub_group_barrier", fence, 0},
    {"atomic_load*", atomic_unary, KF_READ},
    {"atomic_flag_clear*", atomic_unary, KF_WRITE},
    {"atomic_inc atomic_dec atom_inc atom_dec atomic_flag_test_and_set*", atomic_unary, CHANGES},
    {"atomic_store*", atomic_binary, KF_WRITE},
    {"atomic_xchg atom_xchg atomic_exchange*", atomic_exchange, KF_WRITE},
    {"atomic_cmpxchg atom_cmpxchg atomic_compare_exchange_*", atomic_compare, KF_READ},
    {"atomic_fetch_* atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor "
     "atom_add atom_sub atom_min atom_max atom_and atom_or atom_xor",
     atomic_binary, CHANGES},
};

static const struct kf_builtin *find_builtin(struct kf_name *name)
{
    static const struct kf_builtin none;
    for (size_t i = 0; i < KF_COUNT(builtins) && !name->builtin; i++)
        if (kf_listed(name->text, builtins[i].names))
            name->builtin = &builtins[i];
    if (!name->builtin)
        name->builtin = &none;
    return name->builtin;
}

struct kf_value kf_call_builtin(struct kf_flow *flow, struct kf_name *name,
                                const struct kf_value *arguments, size_t count)
{
    struct call call = {flow, name->text, arguments, count};
    for (size_t i = 0; i < count; i++)
        call.traits |= arguments[i].traits & KF_POLLED;
    const struct kf_builtin *builtin = find_builtin(name);
    if (builtin->handle)
        return builtin->handle(&call, builtin->access);
    for (size_t i = 0; i < count; i++) {
        kf_escape(flow, arguments[i]);
        /* It may be the program's own, in text that was hidden or not understood. */
        if (arguments[i].roots || arguments[i].type->record) {
            kf_add_doubt(&flow->doubt, flow->unit->unnamed_doubt);
            kf_escape(flow, (struct kf_value){&kf_unknown_type, .roots = KF_INDIRECT});
        }
    }
    return data(&call);
}
