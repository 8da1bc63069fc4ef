/* Runs a kernel on abstract values, to see what becomes of its pointer arguments.
 *
 * A root is where a pointer may have come from: one bit for each pointer or image argument, and a
 * few for all other memory. A value holds the set of its roots. An access is noted for each of them
 * with the condition of the path to it, which is never true if there are several.
 *
 * Variables are followed in order. Pointers in private structs and arrays are not: each member of
 * a struct type is one cell for the whole kernel, and all other pointers in memory share another.
 * The kernel is run again until the cells are stable. */
#ifndef KF_FLOW_H
#define KF_FLOW_H

#include "check/source/syntax.h"
#include "check/source/terms.h"

typedef uint64_t kf_roots;
enum { KF_MOST_ROOTS = 61, KF_INDIRECT_BIT = 61 };
#define KF_INDIRECT ((kf_roots)1 << KF_INDIRECT_BIT)
#define KF_STATICS ((kf_roots)1 << 62)
#define KF_PRIVATE ((kf_roots)1 << 63) /* and variables in local memory */

enum kf_trait {
    /* What a value may depend on. Where values meet, these add up. */
    KF_POLLED = 1 << 0,  /* a volatile or atomic load */
    KF_BLURRED = 1 << 1, /* some of its roots may come from merging cells */
    KF_DEPENDENCES = KF_POLLED | KF_BLURRED,

    /* What it surely is. Where values meet, only the common ones remain. */
    KF_KNOWN = 1 << 2,     /* `number` holds it */
    KF_GLOBAL_ID = 1 << 3, /* get_global_id(0) */
    KF_AT_START = 1 << 4,  /* a pointer argument as it was given */
    KF_AT_ID = 1 << 5,     /* that plus get_global_id(0) */
    KF_UNSET = 1 << 6,
    KF_SHIFTED = 1 << 7, /* a value argument, or a sum with one */

    KF_OF_PARTS = KF_DEPENDENCES | KF_SHIFTED, /* what a part has of the whole */
};

/* Has no padding, since it is hashed. */
struct kf_value {
    const struct kf_type *type;
    uint32_t traits;
    kf_term term; /* undecided with KF_KNOWN, which says more */
    kf_roots roots;
    int64_t number;
};

struct kf_variable {
    struct kf_value value;
    unsigned region;          /* the innermost that has set it */
    struct kf_change *change; /* of that region, unless it was declared there */
};

/* What an expression designates: a variable, memory at `address`, or just the value `address`.
 * For a part of a variable, `address` has only the term of that part. */
struct kf_place {
    const struct kf_type *type;
    enum { KF_TEMPORARY, KF_WHOLE, KF_PART, KF_MEMORY } kind;
    struct kf_variable *variable;
    struct kf_value address;
    const struct kf_member *member; /* whose cell holds it, if it is a pointer */
};

/* An access in the source, or a call that leads to one. */
struct kf_spot {
    const struct kf_function *function;
    uint32_t position;
    const struct kf_spot *callee;
};

/* The access that stands for all of one kind to one root. */
struct kf_example {
    const struct kf_spot *spot;
    bool is_one_of_many; /* their condition may hold without its own */
};

/* A list: under what conditions each root is accessed. */
struct kf_accesses {
    unsigned bit;
    kf_term when[CK_ACCESS_KINDS];
    struct kf_example examples[CK_ACCESS_KINDS];
    struct kf_accesses *next;
};

/* Its conditions count from the start of the enclosing branch, loop or function. */
struct kf_path {
    kf_term reach; /* of the code at hand */
    struct kf_accesses *accesses;
};

/* Counts of the jumps seen that have not landed yet. */
struct kf_jumps {
    unsigned breaks, continues, returns;
    uint32_t control; /* of the tests that they are under */
};

struct kf_frame {
    const struct kf_function *function;
    struct kf_variable *variables;
    struct kf_value result;
    struct kf_jumps jumps;
    struct kf_change *changes;
    unsigned region, loops;
    bool polled;    /* whether this code runs depends on a polled value */
    bool unsettled; /* a variable of a tangled function has changed */
};

enum kf_access { KF_READ = 1, KF_WRITE = 2, KF_PERHAPS = 4, KF_UPDATES = 8, KF_ATOMIC = 16 };

/* What one run of the kernel has found. */
struct kf_findings {
    kf_roots unknown_reads, unknown_writes;
    kf_roots stores; /* writes that may replace contents unread */
    kf_roots not_by_id, not_shifted, by_parts, escaped, plain;
    size_t alignments[64];
    enum ck_atomics atomics[64];
    enum ck_atomics fence;
    bool may_wait, recurs;
};

struct kf_flow {
    struct kf_unit *unit;
    const struct kf_inputs *inputs;
    struct kf_pool *pool;
    struct kf_terms *terms;
    struct kf_frame *frame;
    struct kf_path path;
    uint32_t position; /* of the expression at hand */
    const struct kf_spot *last_spot;
    struct kf_findings found;
    struct kf_summary *summaries;
    struct kf_cell *cells;
    bool polled_in_memory, all_lost;
    bool cells_changed;
    kf_doubt doubt;
};

/* values.c */
struct kf_value kf_data(const struct kf_type *type);
struct kf_value kf_known(struct kf_number number);
struct kf_value kf_join(struct kf_value a, struct kf_value b);
struct kf_value kf_convert(struct kf_flow *flow, struct kf_value value, const struct kf_type *type);
uint32_t kf_control(struct kf_value test); /* what the values that it chooses come to depend on */
kf_term kf_term_of(struct kf_flow *flow, struct kf_value value);
struct kf_value kf_unary(struct kf_flow *flow, int code, struct kf_value operand);
struct kf_value kf_binary(struct kf_flow *flow, int code, struct kf_value a, struct kf_value b);

/* variables.c. A region is code that may be skipped, repeated or left early. */
void kf_set(struct kf_flow *flow, struct kf_variable *variable, struct kf_value value);
void kf_enter_region(struct kf_flow *flow);

/* Returns whether it gave an outer variable a new value, which then depends on `control`. `ran` is
 * the condition of a region that runs to its end or not at all, and undecided for any other. */
bool kf_leave_region(struct kf_flow *flow, uint32_t control, kf_term ran);

/* paths.c */
void kf_add_access(struct kf_flow *flow, unsigned bit, enum ck_access_kind kind, kf_term when);
void kf_add_accesses(struct kf_flow *flow, const struct kf_accesses *accesses, kf_term when);
/* Those of a function that is called here. */
void kf_add_callee(struct kf_flow *flow, const struct kf_accesses *accesses);
struct kf_accesses *kf_either_accesses(struct kf_flow *flow, kf_term test,
                                       const struct kf_accesses *yes, const struct kf_accesses *no);
/* For code that may run after any store so far. */
void kf_forget_first_reads(struct kf_flow *flow, struct kf_accesses *accesses);
kf_term kf_condition_of(const struct kf_accesses *accesses, unsigned bit, enum ck_access_kind kind);
struct kf_example kf_example_of(const struct kf_accesses *accesses, unsigned bit,
                                enum ck_access_kind kind);

/* places.c */
void kf_access(struct kf_flow *flow, struct kf_value pointer, unsigned access);
void kf_need_alignment(struct kf_flow *flow, kf_roots roots, size_t alignment);
void kf_escape(struct kf_flow *flow, struct kf_value value);
void kf_lose_contents(struct kf_flow *flow, const struct kf_type *type);
void kf_fill_from_outside(struct kf_flow *flow, const struct kf_type *type);
struct kf_value kf_address(struct kf_flow *flow, const struct kf_place *place);
struct kf_value kf_load(struct kf_flow *flow, const struct kf_place *place);
void kf_store(struct kf_flow *flow, const struct kf_place *place, struct kf_value value,
              unsigned access);
void kf_free_cells(struct kf_flow *flow);

/* expressions.c */
struct kf_place kf_locate(struct kf_flow *flow, const struct kf_node *node);
struct kf_place kf_place_of(struct kf_flow *flow, const struct kf_symbol *symbol);
struct kf_value kf_evaluate(struct kf_flow *flow, const struct kf_node *node);
void kf_initialise(struct kf_flow *flow, const struct kf_place *place, const struct kf_node *node);

/* statements.c */
void kf_execute(struct kf_flow *flow, const struct kf_node *node);

/* Runs whichever of two statements or expressions `test` may choose. Either may be NULL. */
void kf_branch(struct kf_flow *flow, struct kf_value test, const struct kf_node *const arms[2],
               struct kf_value values[2]);

/* calls.c */
struct kf_value kf_call(struct kf_flow *flow, const struct kf_node *call);
struct kf_value kf_run(struct kf_flow *flow, struct kf_function *function,
                       const struct kf_value *arguments);
void kf_free_summaries(struct kf_flow *flow);

/* builtins.c */
struct kf_value kf_call_builtin(struct kf_flow *flow, struct kf_name *name,
                                const struct kf_value *arguments, size_t count);

#endif
