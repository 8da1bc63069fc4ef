/* The syntax tree. Declarations are parsed once, and a function's body when it is first needed. */
#ifndef KF_SYNTAX_H
#define KF_SYNTAX_H

#include "check/source/types.h"

/* Children are named in the order a, b, c. A list is linked by `next`. */
enum kf_form {
    KF_E_NUMBER,
    KF_E_OPAQUE, /* a value of `type` that is fixed but not known */
    KF_E_VARIABLE,
    KF_E_UNARY,
    KF_E_ADDRESS,
    KF_E_POINTEE,
    KF_E_INDEX,
    KF_E_MEMBER,
    KF_E_CAST,
    KF_E_BINARY,
    KF_E_LOGICAL,
    KF_E_CHOICE,
    KF_E_ASSIGN,     /* `code` is '=', or the operator that it applies */
    KF_E_POSTFIX,    /* as KF_E_ASSIGN, but gives the old value */
    KF_E_COMMA,      /* a list; with a `type`, a vector literal */
    KF_E_CALL,       /* `name`, and a list of arguments */
    KF_E_BRACES,     /* a list of initialisers; with a `type`, a compound literal */
    KF_E_STATEMENTS, /* ({ a list }) */
    KF_E_DESIGNATED, /* `name` is the member, or NULL for an index or a longer path */

    KF_S_BLOCK,
    KF_S_DECLARE, /* `symbol`, and its initialiser if any */
    KF_S_IF,
    KF_S_LOOP, /* the test or NULL, the body, the step or NULL; `code` is KF_DO or not */
    KF_S_SWITCH,
    KF_S_CASE, /* the value, or NULL for default */
    KF_S_LABEL,
    KF_S_JUMP, /* `code` is the keyword; a result may follow */
    KF_S_ASM,  /* a list of operands */
};

struct kf_node {
    enum kf_form form;
    int code;
    const struct kf_type *type;
    union {
        struct kf_number number;
        struct kf_name *name;
        struct kf_symbol *symbol;
    };
    struct kf_node *a, *b, *c, *next;
    /* Of an expression, without its brackets, or a statement. The pointee of a -> has none. */
    const struct kf_token *first, *last;
    uint64_t openers; /* for a deep twin */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name */
#define KF_EACH_CHILD(child, node)                                                                 \
    for (int side_ = 0; side_ < 3; side_++)                                                        \
        for (const struct kf_node *child = side_ == 0   ? (node)->a                                \
                                           : side_ == 1 ? (node)->b                                \
                                                        : (node)->c;                               \
             child; child = child->next)
/* NOLINTEND(bugprone-macro-parentheses) */

/* One declaration of a function, or its definition. */
struct kf_declarator {
    struct kf_name *name;
    const struct kf_type *type;
    const struct kf_token *first, *body, *last; /* `body` is NULL without one */
    struct kf_declarator *earlier;
};

struct kf_function {
    const struct kf_type *type;
    const struct kf_token *text; /* of the body; NULL if it is only declared */
    struct kf_function *overload;
    bool is_kernel, overloadable;
    kf_doubt signature_doubt, doubt;

    bool parsed;
    struct kf_node *body;          /* NULL if it was not understood */
    struct kf_symbol **parameters; /* its first variables */
    size_t parameter_count, variable_count;
    bool tangled;     /* it has jumps that do not follow its blocks */
    bool uses_unread; /* a name from a declaration that was not understood */

    /* From the survey for a twin. */
    bool waits, has_assembly;
    unsigned result_traits;
    uint64_t entering_openers, leaving_openers;
};

struct kf_symbol {
    enum { KF_IS_TYPE, KF_IS_NUMBER, KF_IS_VARIABLE, KF_IS_STATIC, KF_IS_FUNCTION } role;
    const struct kf_type *type;
    struct kf_number number;
    struct kf_function *function;
    size_t index;               /* among the function's variables */
    bool addressed;             /* so it may change through a pointer */
    const struct kf_name *name; /* of a variable, or NULL */
    unsigned twin_object;       /* its number there, or 0 */
    unsigned traits, partings;  /* from the survey for a twin */
    const struct kf_token *declared;
    const struct kf_token *initialiser; /* or NULL */
    kf_doubt doubt;
    unsigned scope;
    struct kf_symbol **binding, *shadowed, *earlier;
};

/* The numbers that stand for the orders and scopes of atomic operations. */
enum { KF_ORDER_RELAXED = 0, KF_ORDER_ACQUIRE = 2, KF_ORDER_RELEASE = 3 };
enum { KF_SCOPE_DEVICE = 2, KF_SCOPE_ALL_DEVICES = 3 };

void kf_parse_declarations(struct kf_unit *unit);
void kf_parse_body(struct kf_unit *unit, struct kf_function *function);

#endif
