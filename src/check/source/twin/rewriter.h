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
    unsigned barriers;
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

    /* What a deep twin has been found to do. */
    bool votes, cannot_vote, acquires, polls, copies, has_atomics;
    bool fences_global, has_sub_group_barriers, narrows_pointers;
    bool lets_escape, hides_private_stores;
    size_t local_widths, global_widths; /* the sizes and alignments of all touches, as one mask */
    uint64_t openers_of_writes[KF_SPACES];

    /* The function at hand. */
    struct kf_edited_unit *edited;
    struct kf_routine *routine;
    const struct kf_function *function;
    bool *has_bounds, *is_tracked; /* for each variable: whether _ck_bN and _ck_uN are needed */
    unsigned temporaries, words, spots, depth;
    uint64_t openers; /* of the expression at hand */
    bool in_loop_test;
    bool waits_later;           /* after the statement at hand */
    const char *split;          /* an expression for that of the group here */
    const char *put_off_return; /* a word that a return sets, before it goes to WORD_join */
    struct kf_loop *loop;
};

struct kf_lanes {
    const struct kf_type *of; /* NULL unless a place is only a part of that type */
    uint64_t list;            /* four bits for each */
    size_t count;
    bool is_unsure; /* it is not known which part */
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

    /* In a deep twin. */
    const char *unset; /* an expression for the origin of a value, or of a place's address */
    const struct kf_symbol *tracked; /* the private variable that a place is, or is a part of */
    size_t offset;                   /* in that, unless it has a `whole` */
    struct kf_lanes lanes;
};

/* An access that has been checked. */
struct kf_access {
    const char *spot; /* a variable with its object and offset, or NULL */
    const char *bounds, *bytes;
    const char *unset; /* of the value that it found */
    const struct kf_token *anchor;
    size_t site;
    unsigned how; /* 0 unless it is a touch */
};

#define KF_TEXT(r, ...) kf_format(&(r)->pool, __VA_ARGS__)

/* edits.c. Later wraps enclose earlier ones. */
struct kf_edit *kf_edit(struct kf_rewriter *r, const struct kf_token *token);
void kf_wrap_tokens(struct kf_rewriter *r, const struct kf_token *first,
                    const struct kf_token *last, const char *before, const char *after);
void kf_wrap(struct kf_rewriter *r, const struct kf_node *node, const char *before,
             const char *after);
/* The statements, if any, have the value in _ck_v. */
void kf_after_value(struct kf_rewriter *r, const struct kf_node *node, const char *statements);
void kf_drop(struct kf_rewriter *r, const struct kf_token *first, const struct kf_token *last);
/* The next comma, semicolon or closing bracket from `at` on that is in no bracket opened there. */
const struct kf_token *kf_separator(const struct kf_token *at);
char *kf_print_unit(const struct kf_edited_unit *edited, const char *head, const char *tail);

/* bounds.c */
bool kf_carries_bounds(const struct kf_type *type);
/* Whether a variable's bounds follow it, in _ck_bN. */
bool kf_is_followed(const struct kf_symbol *variable);
const char *kf_bounds_variable(struct kf_rewriter *r, const struct kf_symbol *variable);
/* New variables of the function at hand: for bounds, and a uint. */
const char *kf_temporary(struct kf_rewriter *r);
const char *kf_word(struct kf_rewriter *r);
const char *kf_address_text(struct kf_rewriter *r, enum kf_space space, const char *pointer);
const char *kf_bounds(struct kf_rewriter *r, struct kf_operand *operand);
/* Edits a pointer so that evaluating it sets `target` to its bounds. It must not be null. */
void kf_store_bounds(struct kf_rewriter *r, struct kf_operand *operand, const char *target);
void kf_retype(struct kf_rewriter *r, struct kf_operand *operand, const struct kf_type *type);

/* accesses.c */
struct kf_operand kf_value_of(struct kf_rewriter *r, struct kf_operand operand);
/* A write is shown to the shadow only afterwards, with its value. */
struct kf_access kf_check_place(struct kf_rewriter *r, struct kf_operand *place,
                                enum ck_twin_action action);

/* Statements, which may be none, for after a store of _ck_v. */
const char *kf_record_store(struct kf_rewriter *r, const struct kf_access *access,
                            const struct kf_operand *place, const char *unset, const char *hash);

/* What a built-in function does through a pointer. */
struct kf_builtin_access {
    struct ck_twin_site site; /* its bytes and alignment are the pointee's if they are 0 */
    const char *step;         /* that is added to the pointer first, or NULL */
    const char *step_unset, *stored_unset;
    unsigned manner;
};

/* Returns the origin of what it loads. */
const char *kf_check_pointer(struct kf_rewriter *r, struct kf_operand *pointer,
                             struct kf_builtin_access use, const struct kf_token *anchor);

/* walk.c and walk_statements.c */
struct kf_operand kf_walk(struct kf_rewriter *r, const struct kf_node *node);
struct kf_operand kf_walk_value(struct kf_rewriter *r, const struct kf_node *node);
void kf_walk_statement(struct kf_rewriter *r, const struct kf_node *node);

/* functions.c */
struct kf_operand kf_walk_call(struct kf_rewriter *r, const struct kf_node *call);
void kf_rewrite_return(struct kf_rewriter *r, const struct kf_node *jump);
void kf_rewrite_routines(struct kf_rewriter *r, const char *kernel);
struct kf_function *kf_functions_named(struct kf_edited_unit *edited, const char *text);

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
void *kf_with_room_for_one_more(void *array, size_t count, size_t bytes);

/* survey.c. The first is false for a kernel that is too large to go deep. */
enum { KF_VARIES = 1, KF_MAY_BE_UNSET = 2 };
bool kf_survey(struct kf_rewriter *r, const char *kernel);
unsigned kf_traits(const struct kf_rewriter *r, const struct kf_node *node);
bool kf_is_collective(const char *name);
bool kf_waits(const struct kf_rewriter *r, const struct kf_node *node);
/* A call by which it waits whatever happens, or NULL. */
const struct kf_node *kf_sure_wait(struct kf_rewriter *r, const struct kf_node *node);
struct kf_function *kf_next_callee(const struct kf_rewriter *r, const char *name, size_t *unit,
                                   const struct kf_function *previous);

#define KF_EACH_CALLEE(function, r, name)                                                          \
    for (size_t unit = 0; !unit;)                                                                  \
        for (struct kf_function * (function) = NULL;                                               \
             ((function) = kf_next_callee(r, name, &unit, function));)

/* openers.c. The functions are all that the kernel can reach. */
void kf_find_openers(struct kf_rewriter *r, const char *kernel, struct kf_function **functions,
                     size_t count);
uint64_t kf_openers_of(const struct kf_function *function, const struct kf_node *node);

/* votes.c. These walk what follows a test that has been walked. */
void kf_walk_branches(struct kf_rewriter *r, const struct kf_node *node);
void kf_walk_loop_body(struct kf_rewriter *r, const struct kf_node *node); /* or a switch's */
void kf_walk_block(struct kf_rewriter *r, const struct kf_node *first);
void kf_rewrite_break(struct kf_rewriter *r, const struct kf_node *jump);
void kf_note_conditional(struct kf_rewriter *r, const struct kf_node *node); /* ?:, && or || */
void kf_decide_on_votes(struct kf_rewriter *r, bool replicates_tails);

/* synchronisation.c. The first returns whether the call is a barrier or a fence. */
bool kf_synchronise(struct kf_rewriter *r, const struct kf_node *call);
bool kf_is_local_barrier(const struct kf_node *call);
unsigned kf_manner_of_atomic(const struct kf_node *call);
void kf_order_by_atomic(struct kf_rewriter *r, const struct kf_node *call,
                        enum ck_twin_action action);
/* An expression that reports the call if the group is split, and says so. */
const char *kf_is_alone(struct kf_rewriter *r, const struct kf_node *call, const char *split);

/* lanes.c */
struct kf_run {
    size_t offset, bytes;
};

void kf_select_lanes(struct kf_operand *place, const struct kf_node *selection);
/* The first bytes of a place that adjoin, from an offset on; none after the last. */
struct kf_run kf_next_run(const struct kf_operand *place, size_t from);

/* touches.c. A read gives an origin, and a write statements. */
bool kf_may_be_shared(const struct kf_rewriter *r, const struct kf_operand *into);
void kf_note_width(struct kf_rewriter *r, enum kf_space space, size_t bytes, size_t alignment);
unsigned kf_number_touch(struct kf_rewriter *r); /* for the latest site */
const char *kf_touch_read(struct kf_rewriter *r, const struct kf_access *access,
                          const struct kf_operand *place, bool will_write);
const char *kf_touch_write(struct kf_rewriter *r, const struct kf_access *access,
                           const struct kf_operand *place, const char *unset, const char *hash);
const char *kf_hash_of_stored(const struct kf_operand *place);
size_t kf_narrowest_part(const struct kf_type *type);
void kf_choose_granules(struct kf_rewriter *r);

/* unset.c. An origin is an expression that holds once its value is evaluated, or NULL for none. */
const char *kf_either_unset(struct kf_rewriter *r, const char *a, const char *b);
const char *kf_both_unset(struct kf_rewriter *r, const char *a, const char *b);
const char *kf_computed_unset(struct kf_rewriter *r, const struct kf_node *node, const char *a,
                              const char *b);
/* That of whichever side `node` evaluates. `b` may be NULL. */
const char *kf_chosen_unset(struct kf_rewriter *r, const struct kf_node *node,
                            const struct kf_operand *a, const struct kf_operand *b);
/* A statement that reports it, or "". */
const char *kf_use(struct kf_rewriter *r, const char *unset, enum ck_twin_action action,
                   const struct kf_token *anchor);
void kf_use_value(struct kf_rewriter *r, const struct kf_operand *value,
                  enum ck_twin_action action);
bool kf_is_tracked(const struct kf_rewriter *r, const struct kf_symbol *variable);
const char *kf_load_tracked(struct kf_rewriter *r, const struct kf_operand *place,
                            const struct kf_access *access);
const char *kf_store_tracked(struct kf_rewriter *r, const struct kf_operand *place,
                             const struct kf_access *access, const char *unset); /* a statement */
/* Whether a place is in a tracked variable, or may be. */
bool kf_may_be_tracked(const struct kf_rewriter *r, const struct kf_operand *place);
void kf_let_escape(struct kf_rewriter *r, const struct kf_operand *place,
                   const struct kf_node *address);
const char *kf_with_holder(struct kf_rewriter *r, const struct kf_symbol *variable,
                           const char *bounds);
const char *kf_start_tracking(struct kf_rewriter *r, const struct kf_symbol *variable,
                              const char *unset); /* an expression */
void kf_declare_tracked(struct kf_rewriter *r, const struct kf_node *node, const char *unset);

/* prelude.c */
const char *kf_prelude(struct kf_rewriter *r);

#endif
