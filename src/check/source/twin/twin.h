/* A twin is a kernel rewritten, from source to source, to check each of its accesses. A deep one
 * also looks for races, divergent barriers and unset values. */
#ifndef CK_TWIN_H
#define CK_TWIN_H

#include "check/source/inputs.h"
#include "check/source/twin/log.h"
#include "check/source/twin/shadow.h"
#include "check/source/types.h"

struct ck_twin_line {
    const char *function; /* or the macro */
    const char *file, *source;
    unsigned number;
};

enum ck_twin_action {
    CK_TWIN_READS,
    CK_TWIN_WRITES,
    CK_TWIN_UPDATES,
    CK_TWIN_WAITS,
    /* The uses of a value. */
    CK_TWIN_BRANCHES,
    CK_TWIN_ADDRESSES,
    CK_TWIN_STORES,
    CK_TWIN_PRINTS,
};

struct ck_twin_site {
    enum ck_twin_action action;
    unsigned pixel_dimensions; /* 0 unless it is in an image */
    size_t bytes, alignment;   /* 0 if not known */
    const char *type;          /* or NULL; or the function that waits */
    bool is_volatile, compares_and_exchanges;
    struct ck_twin_line line;
    struct ck_twin_line macro; /* with a number if a macro spells the access */
    const struct kf_routine *routine;
};

/* What a pointer can come from. */
struct ck_twin_object {
    const char *name;
    enum kf_space space;
    int argument; /* of the kernel, or -1 for a variable, which has the rest */
    size_t bytes; /* 0 if not known */
    struct ck_twin_line declared;
    size_t granule; /* no access is to less of it */
};

/* A macro of the driver's on which the source depends. */
struct ck_macro_question {
    const char *name;
    bool wants_value;
    struct ck_macro_question *next;
};

/* All but the first have a ck_extent. */
enum ck_twin_parameter {
    CK_TWIN_PLAIN,
    CK_TWIN_BUFFER,
    CK_TWIN_LOCAL,
    CK_TWIN_IMAGE,
    CK_TWIN_SAMPLER
};

enum ck_twin_outcome {
    CK_TWIN_WRITTEN,
    CK_TWIN_HAS_QUESTIONS, /* try again with their answers */
    CK_TWIN_NOT_UNDERSTOOD,
    CK_TWIN_SHARES_VARIABLES, /* of program scope, of which it would have its own */
};

struct ck_twin_text {
    struct kf_pool pool;
    enum ck_twin_outcome outcome;
    /* A twin that is written takes these for undefined, and has no kernel if one is not. */
    struct ck_macro_question *questions;
    char **units; /* one for each that was given, for ck_twin_drop_units */
    size_t unit_count;

    size_t parameter_count;
    enum ck_twin_parameter *parameters;
    size_t global_room;
    bool looks_up; /* it follows pointers whose objects only their addresses tell */
    bool uses_sub_groups;
    bool masks_local_ids; /* with the macros _CK_LOCAL_MASK0 to 2, if the options define them */

    bool is_deep;
    bool has_unseen_accesses; /* by assembly, vendors' functions or pointers of unknown type */
    bool lacks_votes;         /* that it would need */
    bool acquires, copies;
    unsigned touch_bits, cell_bytes;

    struct ck_twin_site *sites;
    struct ck_twin_object *objects;
    size_t *touches; /* the site of each */
    size_t site_count, object_count, touch_count;
};

/* A unit that was compiled into the program. */
struct ck_twin_source {
    struct kf_inputs *inputs;
    char *driver_macros; /* directives that answer earlier questions */
};

struct ck_twin_request {
    const char *kernel;
    bool may_be_deep;
    bool replicates_tails; /* the compiler does, at each barrier under a condition */
};

enum { CK_TWIN_STACK_BYTES = 64 << 20 };

/* It needs a stack of that size. Never NULL. */
struct ck_twin_text *ck_twin_write(const struct ck_twin_source *sources, size_t count,
                                   struct ck_twin_request request);
void ck_twin_drop_units(struct ck_twin_text *twin);
void ck_twin_free(struct ck_twin_text *twin);

/* A lucky access is wrong but works: only chance aligns it, or its allocation was not declared. */
enum ck_fault_kind {
    CK_FAULT_OUTSIDE, /* or alone, at a site that waits */
    CK_FAULT_MISALIGNED,
    CK_FAULT_LUCKY,
    CK_FAULT_UNSET,
    CK_FAULT_KINDS
};
enum { CK_MOST_CALLERS = 30 };

struct ck_fault {
    enum ck_fault_kind kind;
    const struct ck_twin_site *site;              /* NULL if the number is none of the twin's */
    struct ck_twin_line callers[CK_MOST_CALLERS]; /* innermost first */
    unsigned caller_count;
};

/* Fills in a zeroed `fault`. */
void ck_twin_fault(const struct ck_twin_text *twin, uint32_t number, struct ck_fault *fault);

#endif
