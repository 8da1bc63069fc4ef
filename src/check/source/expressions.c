/* Evaluates expressions and initialisers. */
#include "check/source/flow.h"

#include <string.h>

static struct kf_place temporary(struct kf_value value)
{
    return (struct kf_place){value.type, KF_TEMPORARY, .address = value};
}

static struct kf_place in_memory(const struct kf_type *type, kf_roots roots)
{
    return (struct kf_place){type, KF_MEMORY, .address = {&kf_unknown_type, .roots = roots}};
}

struct kf_place kf_place_of(struct kf_flow *flow, const struct kf_symbol *symbol)
{
    if (symbol->role == KF_IS_STATIC)
        return in_memory(symbol->type, KF_STATICS);
    if (symbol->addressed || symbol->type->kind == KF_ARRAY)
        return in_memory(symbol->type, KF_PRIVATE);
    return (struct kf_place){symbol->type, KF_WHOLE, &flow->frame->variables[symbol->index]};
}

static struct kf_place pointee(struct kf_flow *flow, struct kf_value pointer)
{
    if (pointer.type->kind != KF_POINTER) {
        kf_escape(flow, pointer);
        struct kf_place anywhere = in_memory(&kf_unknown_type, KF_INDIRECT);
        anywhere.address.traits = KF_BLURRED;
        return anywhere;
    }
    const struct kf_type *type = pointer.type->target;
    /* It may be an array, which would give its address away. */
    if (type->kind == KF_UNKNOWN_TYPE)
        kf_escape(flow, pointer);
    kf_need_alignment(flow, pointer.roots, kf_alignment(type));
    return (struct kf_place){type, KF_MEMORY, .address = pointer};
}

static struct kf_place part_of(struct kf_flow *flow, struct kf_place whole,
                               const struct kf_type *type, const struct kf_member *member)
{
    whole.type = kf_qualified(flow->pool, type, whole.type->qualifiers);
    whole.member = member;
    whole.address.term = KF_UNDECIDED;
    if (whole.kind == KF_MEMORY)
        flow->found.by_parts |= whole.address.roots;
    if (whole.kind == KF_WHOLE)
        whole.kind = KF_PART;
    if (whole.kind == KF_TEMPORARY)
        whole.address = (struct kf_value){whole.type, whole.address.traits & KF_OF_PARTS};
    if (whole.kind == KF_MEMORY && type->kind == KF_UNKNOWN_TYPE)
        kf_escape(flow, whole.address);
    return whole;
}

static const struct kf_member *find_member(struct kf_flow *flow, const struct kf_type *type,
                                           const struct kf_name *name)
{
    const struct kf_member *found = NULL;
    kf_descend(flow->pool);
    kf_add_doubt(&flow->doubt, type->record->doubt);
    if (type->record->is_union)
        kf_lose_contents(flow, type);
    for (const struct kf_member *m = type->record->members; m && !found; m = m->next) {
        kf_spend(flow->pool, 1);
        if (m->name == name)
            found = m;
        else if (!m->name && m->type->record)
            found = find_member(flow, m->type, name);
    }
    kf_ascend(flow->pool);
    return found;
}

static size_t lane_named(const char *name)
{
    if (!name[1])
        return strchr("rgba", name[0]) ? strcspn("rgba", name) : strcspn("xyzw", name);
    return name[1] <= '9' ? (size_t)(name[1] - '0') : (size_t)((name[1] | ' ') - 'a') + 10;
}

static struct kf_place locate_member(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_place whole = kf_locate(flow, node->a);
    const struct kf_type *type = whole.type;
    kf_term term = whole.kind == KF_WHOLE ? whole.variable->value.term : whole.address.term;
    if (type->kind == KF_VECTOR) {
        /* Several lanes keep the vector's type: only their kind matters here. */
        const char *lanes = node->name->text;
        bool one = strlen(lanes) == (lanes[0] == 's' || lanes[0] == 'S' ? 2 : 1);
        struct kf_place part = part_of(flow, whole, one ? type->target : type, NULL);
        part.address.term = one ? kf_term_lane(flow->terms, term, lane_named(lanes)) : KF_UNDECIDED;
        return part;
    }
    const struct kf_member *member = type->record ? find_member(flow, type, node->name) : NULL;
    if (type->record && !member)
        kf_give_up(flow->pool);
    struct kf_place part = part_of(flow, whole, member ? member->type : &kf_unknown_type, member);
    /* The offset of a member of an anonymous struct counts from that struct. */
    for (const struct kf_member *own = member && term ? type->record->members : NULL; own;
         own = own->next) {
        if (own == member)
            part.address.term = kf_term_member(flow->terms, term, member->offset, member->type);
    }
    return part;
}

static struct kf_place locate_element(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_place base = kf_locate(flow, node->a);
    struct kf_value index = kf_evaluate(flow, node->b);
    if (base.type->kind == KF_VECTOR)
        return part_of(flow, base, base.type->target, NULL);
    struct kf_value pointer = kf_binary(flow, '+', kf_load(flow, &base), index);
    struct kf_place element = pointee(flow, pointer);
    /* An array within an element lies within that element. */
    if (base.type->kind == KF_ARRAY && base.kind == KF_MEMORY) {
        element.address.traits |= base.address.traits & KF_AT_ID;
        element.address.type = base.address.type;
    }
    return element;
}

static struct kf_place locate(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_place literal;
    switch (node->form) {
    case KF_E_VARIABLE:
        return kf_place_of(flow, node->symbol);
    case KF_E_POINTEE:
        return pointee(flow, kf_evaluate(flow, node->a));
    case KF_E_INDEX:
        return locate_element(flow, node);
    case KF_E_MEMBER:
        return locate_member(flow, node);
    case KF_E_BRACES:
        literal = in_memory(node->type ? node->type : &kf_unknown_type, KF_PRIVATE);
        kf_initialise(flow, &literal, node);
        return literal;
    default:
        return temporary(kf_evaluate(flow, node));
    }
}

struct kf_place kf_locate(struct kf_flow *flow, const struct kf_node *node)
{
    kf_descend(flow->pool);
    struct kf_place place = locate(flow, node);
    kf_ascend(flow->pool);
    return place;
}

/* Returns false if the braces do not follow the type, so that later elements cannot be placed. */
static bool initialise_from(struct kf_flow *flow, const struct kf_place *place,
                            const struct kf_node *node)
{
    struct kf_value value = kf_evaluate(flow, node);
    const struct kf_type *type = place->type;
    bool fits = type->kind != KF_ARRAY && type->record == value.type->record;
    if (!fits) {
        kf_lose_contents(flow, type);
        type = &kf_unknown_type;
    }
    kf_store(flow, place, kf_convert(flow, value, type), KF_WRITE);
    return fits;
}

static void initialise_parts(struct kf_flow *flow, const struct kf_place *place,
                             const struct kf_node *element)
{
    const struct kf_type *type = place->type;
    const struct kf_member *member = type->record ? type->record->members : NULL;
    for (; element; element = element->next) {
        const struct kf_node *value = element->form == KF_E_DESIGNATED ? element->a : element;
        if (value != element && type->record)
            member = element->name ? find_member(flow, type, element->name) : NULL;
        struct kf_place part = part_of(flow, *place, &kf_int_type, NULL);
        if (member)
            part = part_of(flow, *place, member->type, member);
        else if (type->kind == KF_ARRAY)
            part = part_of(flow, *place, type->target, place->member);
        else if (type->record)
            kf_lose_contents(flow, type);
        else
            part.type = type;
        if (value->form == KF_E_BRACES && !value->type)
            kf_initialise(flow, &part, value);
        else if (!initialise_from(flow, &part, value))
            member = NULL;
        member = member ? member->next : NULL;
    }
}

void kf_initialise(struct kf_flow *flow, const struct kf_place *place, const struct kf_node *node)
{
    kf_descend(flow->pool);
    if (node->form != KF_E_BRACES || (node->type && node->type != place->type))
        initialise_from(flow, place, node);
    else if (place->type->kind == KF_POINTER && node->a)
        kf_initialise(flow, place, node->a);
    else
        initialise_parts(flow, place, node->a);
    kf_ascend(flow->pool);
}

static struct kf_value assign(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_value value = kf_evaluate(flow, node->b);
    struct kf_place place = kf_locate(flow, node->a);
    struct kf_value old = value;
    if (node->code != '=') {
        old = kf_load(flow, &place);
        value = kf_binary(flow, node->code, old, value);
    }
    value = kf_convert(flow, value, place.type);
    kf_store(flow, &place, value, node->code == '=' ? KF_WRITE : KF_WRITE | KF_UPDATES);
    return node->form == KF_E_POSTFIX ? old : value;
}

static struct kf_value logical(struct kf_flow *flow, const struct kf_node *node)
{
    bool is_and = node->code == KF_AND;
    struct kf_value left = kf_evaluate(flow, node->a);
    struct kf_value values[2];
    kf_branch(flow, left,
              (const struct kf_node *[]){is_and ? node->b : NULL, is_and ? NULL : node->b}, values);
    struct kf_value right = values[!is_and];
    if (right.traits & KF_UNSET || (right.traits & KF_KNOWN && !right.number == is_and))
        return kf_known((struct kf_number){!is_and});
    return kf_binary(flow, node->code, left, right);
}

static struct kf_value choice(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_value test = kf_evaluate(flow, node->a);
    struct kf_value values[2];
    kf_branch(flow, test, (const struct kf_node *[]){node->b, node->c}, values);
    if ((values[0].traits | values[1].traits) & KF_UNSET)
        return kf_join(values[0], values[1]);
    bool second_leads = values[1].type->kind == KF_POINTER ? values[0].type->kind != KF_POINTER
                                                           : values[0].type->kind == KF_INTEGER;
    const struct kf_type *type = values[second_leads].type;
    /* Integers are left as they are, since the wider type is not known. */
    for (int arm = 0; arm < 2 && type->kind != KF_INTEGER; arm++)
        values[arm] = kf_convert(flow, values[arm], type);
    struct kf_value value = kf_join(values[0], values[1]);
    value.traits |= kf_control(test);
    if (!(value.traits & KF_KNOWN))
        value.term = kf_term_choice(flow->terms, kf_term_of(flow, test),
                                    kf_term_of(flow, values[0]), kf_term_of(flow, values[1]));
    return value;
}

static struct kf_value sequence(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_value value = kf_data(&kf_unknown_type);
    uint32_t traits = 0;
    kf_term lanes[KF_MOST_LANES];
    size_t count = 0;
    for (const struct kf_node *item = node->a; item; item = item->next, count++) {
        value = kf_evaluate(flow, item);
        if (!node->type)
            continue;
        traits |= kf_convert(flow, value, node->type).traits & KF_DEPENDENCES;
        if (count < KF_MOST_LANES)
            lanes[count] = kf_term_of(flow, value);
    }
    if (!node->type)
        return value;
    return (struct kf_value){node->type, traits,
                             kf_term_vector(flow->terms, node->type, lanes, count)};
}

static struct kf_value statements(struct kf_flow *flow, const struct kf_node *node)
{
    for (const struct kf_node *item = node->a; item; item = item->next) {
        if (!item->next && item->form < KF_S_BLOCK)
            return kf_evaluate(flow, item);
        kf_execute(flow, item);
    }
    return kf_data(&kf_unknown_type);
}

static struct kf_value binary(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_value left = kf_evaluate(flow, node->a);
    return kf_binary(flow, node->code, left, kf_evaluate(flow, node->b));
}

static struct kf_value from_place(struct kf_flow *flow, const struct kf_node *node)
{
    struct kf_place place = kf_locate(flow, node->form == KF_E_ADDRESS ? node->a : node);
    if (node->form != KF_E_ADDRESS)
        return kf_load(flow, &place);
    /* From a part of an element, a whole element's worth would reach into the next. */
    if (place.kind == KF_MEMORY && place.address.type->kind == KF_POINTER &&
        place.address.type->target != place.type)
        place.address.traits &= KF_OF_PARTS;
    return kf_address(flow, &place);
}

static struct kf_value evaluate(struct kf_flow *flow, const struct kf_node *node)
{
    switch (node->form) {
    case KF_E_NUMBER:
        return kf_known(node->number);
    case KF_E_OPAQUE:
        return (struct kf_value){node->type,
                                 .roots = node->type->kind == KF_POINTER ? KF_STATICS : 0};
    case KF_E_UNARY:
        return kf_unary(flow, node->code, kf_evaluate(flow, node->a));
    case KF_E_CAST:
        return kf_convert(flow, kf_evaluate(flow, node->a), node->type);
    case KF_E_BINARY:
        return binary(flow, node);
    case KF_E_LOGICAL:
        return logical(flow, node);
    case KF_E_CHOICE:
        return choice(flow, node);
    case KF_E_ASSIGN:
    case KF_E_POSTFIX:
        return assign(flow, node);
    case KF_E_COMMA:
        return sequence(flow, node);
    case KF_E_STATEMENTS:
        return statements(flow, node);
    case KF_E_CALL:
        return kf_call(flow, node);
    case KF_E_VARIABLE:
    case KF_E_ADDRESS:
    case KF_E_POINTEE:
    case KF_E_INDEX:
    case KF_E_MEMBER:
    case KF_E_BRACES:
        return from_place(flow, node);
    default:
        kf_give_up(flow->pool);
    }
}

struct kf_value kf_evaluate(struct kf_flow *flow, const struct kf_node *node)
{
    kf_descend(flow->pool);
    uint32_t outer = flow->position;
    flow->position = node->first ? node->first->used : outer;
    struct kf_value value = evaluate(flow, node);
    flow->position = outer;
    kf_ascend(flow->pool);
    return value;
}
