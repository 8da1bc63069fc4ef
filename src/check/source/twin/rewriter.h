/* What the parts of the rewriter share. It walks the syntax of each function that the kernel can
 * reach, inner nodes first, and edits the tokens around them. The driver's compiler finds the
 * types, through __auto_type, so ours need only tell pointers and arrays from the rest. */
#ifndef KF_REWRITER_H
#define KF_REWRITER_H

#include "check/source/syntax.h"
#include "check/source/twin/twin.h"

enum { KF_SPACES = KF_IN_LOCAL + 1 };

struct kf_edit {
    const char *before, *instead, *after;
};

struct kf_edited_unit {
    struct kf_unit unit;
    struct kf_inputs *inputs;
    struct kf_edit *edits; /* one for each token */
};

/* All functions of one name. Each way to reach it from the kernel has a number, its path. */
struct kf_routine {
    const char *name;
    struct kf_call *calls; /* of it */
    uint64_t path_count;
    bool is_being_counted;
    struct kf_routine *next;
};

struct kf_call {
    struct kf_routine *caller;
    struct ck_twin_line line;
    unsigned number;
    uint64_t first_path, path_count; /* those of the callee that end with this call */
    struct kf_call *next;
};

struct kf_rewriter {
    struct kf_pool pool;
    struct ck_twin_text *twin;
    struct kf_edited_unit *units;
    size_t unit_count;
    bool finds_global;         /* it looks up an address that is global whatever the dialect */
    struct kf_routine *kernel; /* the first of a list */
    unsigned call_count, listed_arguments;
    bool numbers_paths;
    size_t room[KF_SPACES], room_alignment[KF_SPACES];
    bool uses_local_ids, has_barriers;
    unsigned raised_alignments; /* those that some conversion gives a pointer which lacked them */

    /* The function at hand. */
    struct kf_edited_unit *edited;
    struct kf_routine *routine;
    const struct kf_function *function;
    bool *has_bounds; /* for each variable: whether _ck_bN is needed */
    unsigned temporaries, depth;
    bool in_loop_test;
};

/* An expression: a place that has yet to be read or written, or a value. */
struct kf_operand {
    const struct kf_node *node;
    const struct kf_type *type;
    bool is_place;
    bool is_null;
    bool is_loose; /* a place that need not be aligned as its type is */

    /* The object in which a place lies, or into which a pointer points. */
    enum kf_space space;
    const char *bounds;               /* an expression that holds once the node is evaluated */
    const struct kf_symbol *variable; /* or the object is this, */
    const struct kf_node *origin;     /* or only the value of this pointer tells */

    /* Of a place that may lie outside its object: all of it, with the lanes not selected. */
    const struct kf_node *whole;
    const struct kf_type *whole_type;
    const struct kf_token *anchor; /* whose line is the access's */
};

#define KF_TEXT(r, ...) kf_format(&(r)->pool, __VA_ARGS__)

/* edits.c. Later wraps enclose earlier ones. */
struct kf_edit *kf_edit(struct kf_rewriter *r, const struct kf_token *token);
void kf_wrap_tokens(struct kf_rewriter *r, const struct kf_token *first,
                    const struct kf_token *last, const char *before, const char *after);
void kf_wrap(struct kf_rewriter *r, const struct kf_node *node, const char *before,
             const char *after);
void kf_drop(struct kf_rewriter *r, const struct kf_token *first, const struct kf_token *last);
/* The next comma, semicolon or closing bracket from `at` on that is in no bracket opened there. */
const struct kf_token *kf_separator(const struct kf_token *at);
char *kf_print_unit(const struct kf_edited_unit *edited, const char *head, const char *tail);

/* bounds.c */
bool kf_carries_bounds(const struct kf_type *type);
/* Whether a variable's bounds follow it, in _ck_bN. */
bool kf_is_followed(const struct kf_symbol *variable);
const char *kf_bounds_variable(struct kf_rewriter *r, const struct kf_symbol *variable);
const char *kf_temporary(struct kf_rewriter *r);
const char *kf_address_text(struct kf_rewriter *r, enum kf_space space, const char *pointer);
const char *kf_bounds(struct kf_rewriter *r, struct kf_operand *operand);
/* Edits a pointer so that evaluating it sets `target` to its bounds. It must not be null. */
void kf_store_bounds(struct kf_rewriter *r, struct kf_operand *operand, const char *target);
void kf_retype(struct kf_rewriter *r, struct kf_operand *operand, const struct kf_type *type);

/* accesses.c */
struct kf_operand kf_value_of(struct kf_rewriter *r, struct kf_operand operand);
void kf_check_place(struct kf_rewriter *r, struct kf_operand *place, enum ck_twin_action action);
/* `step` is added to the pointer first, or "". The site's bytes and alignment are those checked,
 * or the pointee's if they are 0. */
void kf_check_pointer(struct kf_rewriter *r, struct kf_operand *pointer, const char *step,
                      struct ck_twin_site site, const struct kf_token *anchor);

/* walk.c */
struct kf_operand kf_walk(struct kf_rewriter *r, const struct kf_node *node);
struct kf_operand kf_walk_value(struct kf_rewriter *r, const struct kf_node *node);
void kf_walk_statement(struct kf_rewriter *r, const struct kf_node *node);

/* functions.c */
struct kf_operand kf_walk_call(struct kf_rewriter *r, const struct kf_node *call);
void kf_rewrite_return(struct kf_rewriter *r, const struct kf_node *jump);
void kf_rewrite_routines(struct kf_rewriter *r, const char *kernel);

/* builtins.c and images.c */
struct kf_operand kf_check_builtin(struct kf_rewriter *r, const struct kf_node *call,
                                   struct kf_operand *arguments, size_t count);
void kf_check_image_call(struct kf_rewriter *r, const struct kf_node *call,
                         struct kf_operand *arguments, size_t count);
bool kf_is_borderless_sampler(const struct kf_token *first);

/* sites.c. The first returns an expression for the site's number on the present path. */
const char *kf_add_site(struct kf_rewriter *r, struct ck_twin_site site,
                        const struct kf_token *anchor);
unsigned kf_add_object(struct kf_rewriter *r, const struct kf_symbol *variable, enum kf_space space,
                       int argument);
struct ck_twin_line kf_twin_line(struct kf_rewriter *r, uint32_t position, const char *function);
void kf_number_paths(struct kf_rewriter *r);

/* prelude.c */
const char *kf_prelude(struct kf_rewriter *r);

#endif
