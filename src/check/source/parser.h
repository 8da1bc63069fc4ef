/* What the parts of the parser share. */
#ifndef KF_PARSER_H
#define KF_PARSER_H

#include "check/source/syntax.h"

struct kf_parser {
    struct kf_unit *unit;
    struct kf_pool *pool;
    const struct kf_token *at;
    struct kf_function *function; /* NULL at file scope */
    struct kf_symbol *newest;     /* of those in block scopes */
    unsigned scope;
    const struct kf_token *declaration; /* where the one at file scope began */
    kf_doubt doubt;                     /* of all that was read or looked up */
};

struct kf_attributes {
    size_t alignment;
    bool packed, overloadable;
    bool strange; /* one changes the layout in a way that is not followed */
};

struct kf_declaration {
    const struct kf_type *type;
    struct kf_name *name;
    struct kf_attributes attributes;
    bool is_typedef, is_kernel, is_static;
};

static inline int kf_peek(const struct kf_parser *p)
{
    return kf_code(*p->at);
}

struct kf_name *kf_advance(struct kf_parser *p);
bool kf_accept(struct kf_parser *p, int code);
struct kf_name *kf_expect(struct kf_parser *p, int code);
void kf_skip_brackets(struct kf_parser *p);

struct kf_symbol *kf_bind(struct kf_parser *p, struct kf_symbol **binding, int role,
                          const struct kf_type *type);
struct kf_symbol *kf_look_up(struct kf_parser *p, struct kf_name *name);
void kf_leave_scope(struct kf_parser *p);
void kf_declare_type(struct kf_parser *p, const struct kf_declaration *declaration);

bool kf_starts_type(struct kf_parser *p, const struct kf_token *at);
void kf_parse_attributes(struct kf_parser *p, struct kf_attributes *attributes);
struct kf_declaration kf_parse_specifiers(struct kf_parser *p);
struct kf_declaration kf_parse_declarator(struct kf_parser *p, struct kf_declaration specifiers);

struct kf_node *kf_node(struct kf_parser *p, enum kf_form form, struct kf_node *a);
struct kf_node *kf_parse_expression(struct kf_parser *p);
struct kf_node *kf_parse_assignment(struct kf_parser *p);
struct kf_node *kf_parse_initialiser(struct kf_parser *p);
struct kf_node *kf_cast(struct kf_parser *p, const struct kf_type *type, struct kf_node *operand);
void kf_mark_addressed(const struct kf_node *node);

struct kf_node *kf_parse_block(struct kf_parser *p, bool of_switch);

#endif
