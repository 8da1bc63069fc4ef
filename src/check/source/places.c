/* Loads and stores, the accesses that they make, and pointers that are kept in memory. */
#include "check/source/flow.h"

struct kf_cell {
    const struct kf_member *member; /* NULL for the cell that all the rest share */
    kf_roots roots;
    bool lost; /* it is also accessed in ways that are not followed */
    UT_hash_handle hh;
};

static bool is_single(kf_roots roots)
{
    return !(roots & (roots - 1));
}

void kf_access(struct kf_flow *flow, struct kf_value pointer, unsigned access)
{
    struct kf_findings *found = &flow->found;
    kf_roots roots = pointer.roots;
    bool blurred = pointer.traits & KF_BLURRED;
    if (blurred && access & KF_READ)
        found->unknown_reads |= roots;
    if (blurred && access & KF_WRITE)
        found->unknown_writes |= roots;
    kf_term when = is_single(roots) && !(access & KF_PERHAPS) ? KF_TRUE : KF_UNDECIDED;
    for (kf_roots rest = blurred ? 0 : roots & ~(KF_STATICS | KF_PRIVATE); rest; rest &= rest - 1) {
        unsigned bit = (unsigned)__builtin_ctzll(rest);
        if (access & KF_READ)
            kf_add_access(flow, bit, CK_READING, when);
        if (access & KF_READ && !(found->stores >> bit & 1))
            kf_add_access(flow, bit, CK_READING_FIRST, when);
        if (access & KF_WRITE)
            kf_add_access(flow, bit, CK_WRITING, when);
    }
    if (access & KF_WRITE && !(access & KF_UPDATES))
        found->stores |= roots;
    if (!(access & KF_ATOMIC))
        found->plain |= roots;
    if (!(pointer.traits & KF_AT_ID))
        found->not_by_id |= roots;
    if (!(pointer.traits & KF_SHIFTED))
        found->not_shifted |= roots;
}

void kf_need_alignment(struct kf_flow *flow, kf_roots roots, size_t alignment)
{
    for (; roots; roots &= roots - 1) {
        size_t *needed = &flow->found.alignments[__builtin_ctzll(roots)];
        if (*needed < alignment)
            *needed = alignment;
    }
}

static void lose_roots(struct kf_flow *flow, kf_roots roots)
{
    flow->found.escaped |= roots;
    kf_access(flow, (struct kf_value){&kf_unknown_type, KF_BLURRED, .roots = roots},
              KF_READ | KF_WRITE);
}

static struct kf_cell *cell_of(struct kf_flow *flow, const struct kf_member *member)
{
    struct kf_cell *cell = NULL;
    HASH_FIND_PTR(flow->cells, &member, cell);
    if (!cell) {
        cell = KF_NEW(flow->pool, struct kf_cell);
        cell->member = member;
        HASH_ADD_PTR(flow->cells, member, cell);
    }
    cell->lost |= flow->all_lost;
    return cell;
}

void kf_free_cells(struct kf_flow *flow)
{
    HASH_CLEAR(hh, flow->cells);
}

static void add_to_cell(struct kf_flow *flow, struct kf_cell *cell, kf_roots roots, bool lost)
{
    flow->cells_changed |= (roots & ~cell->roots) || lost > cell->lost;
    cell->roots |= roots;
    cell->lost |= lost;
    if (cell->lost)
        lose_roots(flow, cell->roots & ~KF_INDIRECT);
    /* Through a lost pointer to private memory, any other may be reached. */
    if (cell->lost && cell->roots & KF_PRIVATE && !flow->all_lost)
        flow->all_lost = flow->cells_changed = true;
}

static void add_to_cells(struct kf_flow *flow, const struct kf_type *type,
                         const struct kf_member *member, kf_roots roots, bool lost)
{
    if (!kf_has_pointers(type))
        return;
    type = kf_innermost(type);
    kf_descend(flow->pool);
    if (type->record)
        for (member = type->record->members; member; member = member->next)
            add_to_cells(flow, member->type, member, roots, lost);
    else
        add_to_cell(flow, cell_of(flow, member), roots, lost);
    kf_ascend(flow->pool);
}

void kf_lose_contents(struct kf_flow *flow, const struct kf_type *type)
{
    add_to_cells(flow, type, NULL, 0, true);
}

void kf_fill_from_outside(struct kf_flow *flow, const struct kf_type *type)
{
    add_to_cells(flow, type, NULL, KF_INDIRECT, false);
}

void kf_escape(struct kf_flow *flow, struct kf_value value)
{
    lose_roots(flow, value.roots);
    if (value.type->record)
        kf_lose_contents(flow, value.type);
    else if (value.type->kind == KF_POINTER && value.roots & KF_PRIVATE)
        kf_lose_contents(flow, value.type->target);
}

struct kf_value kf_address(struct kf_flow *flow, const struct kf_place *place)
{
    struct kf_value address = {.roots = KF_PRIVATE};
    if (place->kind == KF_MEMORY)
        address = place->address;
    else if (place->variable)
        kf_set(flow, place->variable, kf_join(place->variable->value, kf_data(place->type)));
    /* A pointer to a member does not tell which member, so the member joins the shared cell. */
    if (place->member && address.roots & KF_PRIVATE &&
        kf_innermost(place->type)->kind == KF_POINTER) {
        struct kf_cell *own = cell_of(flow, place->member);
        struct kf_cell *shared = cell_of(flow, NULL);
        add_to_cell(flow, own, shared->roots, shared->lost);
        add_to_cell(flow, shared, own->roots, own->lost);
    }
    address.type = kf_pointer_to(flow->pool, place->type);
    return address;
}

static kf_roots home_of(const struct kf_place *place)
{
    return place->kind == KF_MEMORY ? place->address.roots : KF_PRIVATE;
}

static struct kf_value load_pointer(struct kf_flow *flow, const struct kf_place *place,
                                    struct kf_value value)
{
    kf_roots home = home_of(place);
    if (home & KF_PRIVATE) {
        const struct kf_cell *cell = cell_of(flow, place->member);
        value.roots = cell->roots | (cell->lost ? KF_INDIRECT : 0);
        value.traits |= cell->lost || !is_single(value.roots) ? KF_BLURRED : 0;
    }
    if (home & ~KF_PRIVATE)
        value.roots |= KF_INDIRECT;
    if (home & KF_STATICS)
        value.traits |= KF_BLURRED;
    return value;
}

static struct kf_value load_memory(struct kf_flow *flow, const struct kf_place *place)
{
    struct kf_value value = kf_data(place->type);
    const struct kf_qualifiers *qualifiers = &place->type->qualifiers;
    kf_roots home = place->address.roots;
    kf_access(flow, place->address, KF_READ);
    value.traits |= place->address.traits & (KF_POLLED | KF_BLURRED);
    if ((home & ~KF_PRIVATE && qualifiers->is_volatile && qualifiers->space != KF_IN_LOCAL) ||
        (home & KF_PRIVATE && flow->polled_in_memory))
        value.traits |= KF_POLLED;
    if (home & ~KF_PRIVATE && place->type->record)
        kf_fill_from_outside(flow, place->type);
    return value;
}

struct kf_value kf_load(struct kf_flow *flow, const struct kf_place *place)
{
    const struct kf_type *type = place->type;
    if (type->kind == KF_ARRAY) {
        struct kf_place element = *place;
        element.type = kf_qualified(flow->pool, type->target, type->qualifiers);
        element.address.traits &= KF_OF_PARTS;
        return kf_address(flow, &element);
    }
    if (place->kind == KF_TEMPORARY && !place->member)
        return place->address;
    struct kf_value value = place->variable ? place->variable->value : place->address;
    if (place->kind == KF_MEMORY)
        value = load_memory(flow, place);
    else if (value.traits & KF_UNSET)
        value = kf_data(type);
    else if (place->kind != KF_WHOLE)
        value = (struct kf_value){type, value.traits & KF_OF_PARTS, place->address.term};
    if (type->kind == KF_POINTER && place->kind != KF_WHOLE)
        return load_pointer(flow, place, value);
    value.type = type;
    return value;
}

void kf_store(struct kf_flow *flow, const struct kf_place *place, struct kf_value value,
              unsigned access)
{
    kf_roots home = home_of(place);
    if (flow->frame->polled)
        value.traits |= KF_POLLED;
    if (place->kind == KF_WHOLE) {
        kf_set(flow, place->variable, value);
        return;
    }
    /* Whoever loads it from there gets an indirect pointer, so only other roots are lost. */
    if (home & ~KF_PRIVATE || value.type->kind == KF_IMAGE)
        kf_escape(flow, (struct kf_value){value.type, .roots = value.roots & ~KF_INDIRECT});
    if (home & KF_PRIVATE && place->type->kind == KF_POINTER)
        add_to_cell(flow, cell_of(flow, place->member), value.roots, false);
    if (place->kind == KF_PART) {
        struct kf_value part = {place->variable->value.type, value.traits & KF_DEPENDENCES};
        kf_set(flow, place->variable, kf_join(place->variable->value, part));
    } else if (place->kind == KF_MEMORY) {
        kf_access(flow, place->address, access);
    }
    if (home & KF_PRIVATE && place->kind == KF_MEMORY && value.traits & KF_POLLED &&
        !flow->polled_in_memory)
        flow->polled_in_memory = flow->cells_changed = true;
}
