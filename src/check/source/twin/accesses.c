/* The check of one access. A bad one is not branched around but sent to a room of the twin's own,
 * which costs less on every device and keeps the code in one piece for the compiler. */
#include "check/source/twin/rewriter.h"

enum { LARGEST_GLOBAL_ROOM = 1 << 20, LARGEST_OTHER_ROOM = 1024, ROOM_FOR_UNKNOWN = 256 };

static void make_room(struct kf_rewriter *r, enum kf_space space, size_t bytes, size_t alignment)
{
    size_t largest = space == KF_IN_GLOBAL ? LARGEST_GLOBAL_ROOM : LARGEST_OTHER_ROOM;
    bytes = bytes ? bytes : ROOM_FOR_UNKNOWN;
    bytes = bytes < largest ? bytes : largest;
    alignment = alignment ? alignment : CK_LOG_ALIGNMENT;
    if (bytes > r->room[space])
        r->room[space] = bytes;
    if (alignment > r->room_alignment[space])
        r->room_alignment[space] = alignment;
}

static const char *room_for(enum kf_space space, enum ck_twin_action action)
{
    static const char *const rooms[KF_SPACES] = {[KF_IN_PRIVATE] = "PRIVATE",
                                                 [KF_IN_GLOBAL] = "GLOBAL",
                                                 [KF_IN_CONSTANT] = "CONSTANT",
                                                 [KF_IN_LOCAL] = "LOCAL"};
    return space == KF_IN_GLOBAL && action == CK_TWIN_READS ? "ZERO" : rooms[space];
}

struct guard {
    const char *statements; /* that come first */
    const char *pointer;    /* an expression for _ck_a, or for a harmless one */
    struct kf_access access;
};

static struct guard guard(struct kf_rewriter *r, struct kf_operand *into,
                          const struct kf_type *type, struct ck_twin_site site,
                          const struct kf_token *anchor)
{
    const char *bytes = site.bytes ? KF_TEXT(r, "%zu", site.bytes) : "sizeof *_ck_a";
    const char *alignment =
        site.alignment ? KF_TEXT(r, "%zu", site.alignment) : "__alignof__(*_ck_a)";
    site.type = site.bytes ? NULL : kf_spell_type(&r->pool, type);
    site.bytes = site.bytes ? site.bytes : kf_bytes(type);
    site.alignment = site.alignment ? site.alignment : kf_alignment(type);
    site.is_volatile = type->qualifiers.is_volatile;
    make_room(r, into->space, site.bytes, site.alignment);
    const char *bounds = kf_bounds(r, into);
    const char *address = kf_address_text(r, into->space, "_ck_a");
    struct guard result = {kf_use(r, into->unset, CK_TWIN_ADDRESSES, anchor)};
    result.pointer = KF_TEXT(r, "_CK_GUARD(%s, %s, %s, %s, %s, %s, %s)",
                             r->in_loop_test ? "_ck_in &=" : "", bounds, address, bytes, alignment,
                             kf_add_site(r, site, anchor), room_for(into->space, site.action));
    result.access = (struct kf_access){.anchor = anchor, .site = r->twin->site_count - 1};
    if (kf_may_be_shared(r, into)) {
        result.access.how = kf_number_touch(r);
        kf_note_width(r, into->space, site.bytes, site.alignment);
    } else if (!kf_may_be_tracked(r, into)) {
        return result;
    }
    result.access.spot = KF_TEXT(r, "_ck_s%u", r->spots++);
    result.access.bounds = bounds;
    result.access.bytes = kf_word(r);
    result.statements = KF_TEXT(r, "%s %s = _ck_spot(%s, %s, %s = %s);", result.statements,
                                result.access.spot, bounds, address, result.access.bytes, bytes);
    return result;
}

static void add_statements(struct kf_rewriter *r, struct guard *guard, const char *more)
{
    guard->statements = KF_TEXT(r, "%s %s", guard->statements, more);
}

/* __auto_type forgets what an attribute said of the alignment. */
static const char *loosened(struct kf_rewriter *r, const char *pointer)
{
    return KF_TEXT(r,
                   "typedef __typeof__(*_ck_a) __attribute__((aligned(1))) _ck_loose; "
                   "(_ck_loose *)%s",
                   pointer);
}

/* A generic pointer may lead to shared memory, or to a private variable. */
static void record_load(struct kf_rewriter *r, struct guard *guard, const struct kf_operand *place,
                        enum ck_twin_action action)
{
    struct kf_access *access = &guard->access;
    access->unset = kf_word(r);
    const char *shared =
        access->how ? kf_touch_read(r, access, place, action == CK_TWIN_UPDATES) : "0";
    const char *own = kf_may_be_tracked(r, place) ? kf_load_tracked(r, place, access) : "0";
    add_statements(r, guard, KF_TEXT(r, "%s = %s | %s;", access->unset, shared, own));
}

const char *kf_record_store(struct kf_rewriter *r, const struct kf_access *access,
                            const struct kf_operand *place, const char *unset, const char *hash)
{
    bool is_tracked = place->tracked || (access->spot && kf_may_be_tracked(r, place));
    return KF_TEXT(r, "%s%s", access->how ? kf_touch_write(r, access, place, unset, hash) : "",
                   is_tracked ? kf_store_tracked(r, place, access, unset) : "");
}

static void record_builtin(struct kf_rewriter *r, struct guard *guard,
                           const struct kf_operand *pointer, struct kf_builtin_access use)
{
    struct kf_access *access = &guard->access;
    struct kf_operand place = {.type = &kf_unknown_type,
                               .space = pointer->space,
                               .variable = pointer->variable,
                               .tracked = pointer->tracked};
    enum ck_twin_action action = use.site.action;
    access->how |= access->how ? use.manner : 0;
    if (action != CK_TWIN_WRITES)
        record_load(r, guard, &place, action);
    if (action == CK_TWIN_UPDATES)
        use.stored_unset = kf_either_unset(r, access->unset, use.stored_unset);
    if (action != CK_TWIN_READS)
        add_statements(r, guard, kf_record_store(r, access, &place, use.stored_unset, "0"));
}

const char *kf_check_pointer(struct kf_rewriter *r, struct kf_operand *pointer,
                             struct kf_builtin_access use, const struct kf_token *anchor)
{
    if (pointer->type->kind != KF_POINTER || pointer->type->target->kind == KF_VOID) {
        r->twin->has_unseen_accesses = true;
        return NULL;
    }
    if (!use.step && pointer->node->form == KF_E_ADDRESS &&
        pointer->node->a->form == KF_E_VARIABLE && !kf_may_be_shared(r, pointer) &&
        !pointer->tracked)
        return NULL;
    pointer->unset = kf_either_unset(r, pointer->unset, use.step_unset);
    struct guard checked = guard(r, pointer, pointer->type->target, use.site, anchor);
    if (checked.access.spot)
        record_builtin(r, &checked, pointer, use);
    kf_wrap(r, pointer->node, "({ __auto_type _ck_a = (",
            KF_TEXT(r, ")%s; %s %s; })", use.step ? use.step : "", checked.statements,
                    checked.pointer));
    return checked.access.unset;
}

static struct kf_access check_whole(struct kf_rewriter *r, struct kf_operand *place,
                                    enum ck_twin_action action)
{
    const struct kf_node *whole = place->whole;
    const struct kf_type *type = place->whole_type;
    bool is_loose = place->is_loose || type->is_loose || type->kind == KF_UNKNOWN_TYPE;
    struct guard checked =
        guard(r, place, type, (struct ck_twin_site){action, .alignment = is_loose}, place->anchor);
    if (checked.access.spot && action != CK_TWIN_WRITES)
        record_load(r, &checked, place, action);
    const char *text = KF_TEXT(r, "); %s %s; })", checked.statements,
                               is_loose ? loosened(r, checked.pointer) : checked.pointer);
    /* The pointee of a -> has no tokens of its own. */
    if (whole->form == KF_E_POINTEE)
        kf_wrap(r, whole->a, "({ __auto_type _ck_a = (", text);
    else
        kf_wrap(r, whole, "(*({ __auto_type _ck_a = &(", KF_TEXT(r, "%s)", text));
    return checked.access;
}

struct kf_access kf_check_place(struct kf_rewriter *r, struct kf_operand *place,
                                enum ck_twin_action action)
{
    struct kf_access access = {0};
    if (place->is_place && place->whole && place->whole_type->kind != KF_VOID)
        access = check_whole(r, place, action);
    if (place->is_place && place->tracked && !access.spot && action != CK_TWIN_WRITES)
        access.unset = kf_load_tracked(r, place, &access);
    return access;
}

static struct kf_operand value_of_variable(struct kf_rewriter *r, struct kf_operand value,
                                           const struct kf_symbol *variable)
{
    if (kf_is_followed(variable))
        value.bounds = kf_bounds_variable(r, variable);
    else if (value.type->kind == KF_SAMPLER && variable->initialiser &&
             kf_is_borderless_sampler(variable->initialiser))
        value.bounds = "_ck_null()";
    return value;
}

struct kf_operand kf_value_of(struct kf_rewriter *r, struct kf_operand operand)
{
    if (!operand.is_place)
        return operand;
    if (operand.type->kind == KF_ARRAY) {
        struct kf_qualifiers space = {operand.space};
        operand.type = kf_pointer_to(&r->pool, kf_qualified(&r->pool, operand.type->target, space));
        operand.is_place = false;
        kf_let_escape(r, &operand, operand.node);
        return operand;
    }
    struct kf_operand value = {operand.node, operand.type,
                               .unset = kf_check_place(r, &operand, CK_TWIN_READS).unset};
    if (value.type->kind == KF_POINTER) {
        value.space = value.type->target->qualifiers.space;
        value.origin = operand.node;
    }
    return operand.node->form == KF_E_VARIABLE ? value_of_variable(r, value, operand.node->symbol)
                                               : value;
}
