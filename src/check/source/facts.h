/* What a kernel does with its arguments, read from its source. Every field errs towards "not
 * known": a rule that trusts a wrong fact would blame a legal program. */
#ifndef CK_FACTS_H
#define CK_FACTS_H

#include "check/core/support/fields.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum ck_certainty {
    CK_NEVER,
    CK_UNKNOWN,   /* the pointer goes where it cannot be followed */
    CK_SOMETIMES, /* the source has the access, under a condition that may not hold */
    CK_SURELY,    /* some work-item makes it, if its loops end */
};

enum ck_param_kind {
    CK_PARAM_UNKNOWN,
    CK_PARAM_VALUE,
    CK_PARAM_POINTER, /* global or constant */
    CK_PARAM_LOCAL,
    CK_PARAM_IMAGE,
    CK_PARAM_SAMPLER,
    CK_PARAM_OTHER, /* pipes and device queues */
};

enum ck_image_access { CK_IMAGE_NONE, CK_IMAGE_READ, CK_IMAGE_WRITE, CK_IMAGE_READ_WRITE };

/* The strongest atomic operation through a pointer, as the host would see it. */
enum ck_atomics {
    CK_ATOMICS_NONE,
    CK_ATOMICS_NARROW,  /* device scope or less: the default, and all of OpenCL 1.x */
    CK_ATOMICS_RELAXED, /* all-devices scope, but relaxed, and the kernel has no such fence */
    CK_ATOMICS_UNKNOWN,
    CK_ATOMICS_SHARED, /* all-devices scope, with release or acquire order or fences */
};

enum ck_access_kind {
    CK_READING,
    CK_WRITING,
    CK_READING_FIRST, /* using what was there before the launch, as += does */
    CK_ACCESS_KINDS
};

struct ck_source_line {
    const char *function, *file, *text; /* `file` is NULL in the program's own source */
    unsigned number;
};

/* Where the source has an access, and the calls that lead there, innermost first. */
struct ck_source_place {
    const struct ck_source_line *lines;
    unsigned count;      /* 0 if it is not known */
    bool is_one_of_many; /* a launch may make another such access, and not this one */
};

/* A `type` that is not known, or that depends on the driver, is "?". `by_global_id` does not say
 * that every work-item makes an access: there may be a bounds check. */
struct ck_param_facts {
    const char *name;
    const char *type; /* of the value or the pointee, typedefs resolved: "float4", "struct job" */
    enum ck_param_kind kind;
    enum ck_image_access image_access;
    enum ck_certainty reads, writes; /* in every launch; ck_access_in_launch knows more of one */
    uint32_t when[CK_ACCESS_KINDS];  /* the condition of each, among the kernel's terms */
    struct ck_source_place where[CK_ACCESS_KINDS];
    bool reads_unseen, writes_unseen; /* CK_UNKNOWN is the least that a launch can make of it */
    bool is_tested;                   /* of a value: some condition depends on it */
    enum ck_atomics atomics;
    bool plain_access;     /* some access is not an atomic operation */
    bool by_global_id;     /* every access is to element get_global_id(0) */
    bool is_shifted;       /* every access is at an index to which a value argument is added */
    bool by_parts;         /* some access is to a member or a lane of an element */
    size_t type_bytes;     /* in the device's layout, with 8-byte pointers; 0 if not known */
    size_t type_alignment; /* that its accesses need, so a scalar's for vload4; 0 if not known */
    const char *unportable_member; /* of a value: "size_t count", if it holds such a type */
};

struct ck_term;

struct ck_kernel_facts {
    const char *name;
    size_t param_count;
    const struct ck_param_facts *params;
    /* Accesses through addresses that are not pointer arguments: members of by-value structs,
     * integers cast to pointers, and pointers loaded from memory. */
    struct ck_param_facts indirect;
    const struct ck_term *terms;
    size_t term_count;
    bool may_wait; /* a loop's end may depend on a volatile or atomic load, or on unseen code */
};

struct ck_program_facts;

/* `options` are those of clBuildProgram, or NULL. Never NULL. It reads included files. */
struct ck_program_facts *ck_analyse(const char *source, size_t length, const char *options);

/* One that is embedded by clCompileProgram. */
struct ck_header {
    const char *name;
    struct ck_field text;
};

struct ck_program_facts *ck_analyse_with_headers(struct ck_field source, const char *options,
                                                 const struct ck_header *headers, size_t count);

/* Adds all that was read to a row, from which the second gives the same facts without the disk, or
 * NULL if it is damaged. */
void ck_save_inputs(const struct ck_program_facts *program, struct ck_row *row);
struct ck_program_facts *ck_analyse_saved(struct ck_field saved);
const char *ck_options_of(const struct ck_program_facts *program);

/* NULL if the kernel was not found, or not understood. Lives as long as `program`. */
const struct ck_kernel_facts *ck_facts_of_kernel(struct ck_program_facts *program,
                                                 const char *name);
/* What it read. This never changes, and needs no lock. */
struct kf_inputs *ck_inputs_of(struct ck_program_facts *program);
void ck_program_facts_free(struct ck_program_facts *program);

/* A copy that outlives the program, for ck_free. */
struct ck_term *ck_copy_terms(const struct ck_kernel_facts *facts);

enum { CK_DIMENSIONS = 3 };

/* The work-items of a launch. Each dimension that it does not have is 1 long. */
struct ck_ndrange {
    size_t dimensions;
    size_t offset[CK_DIMENSIONS], global[CK_DIMENSIONS];
    size_t local[CK_DIMENSIONS]; /* 0 where the driver chooses */
};

struct ck_launch_values {
    const struct ck_ndrange *range;
    /* The bytes of an argument, or NULL unless it is a value of that size. */
    const void *(*argument)(const void *context, size_t index, size_t size);
    const void *context;
};

/* What one launch does through one pointer. */
struct ck_access {
    enum ck_certainty reads, writes;
    bool reads_first; /* surely */
    /* With by_global_id: no bounds check leaves out an id from `first_id` up to `end_id`, and each
     * of them makes the accesses that are sure. They are equal if no such ids are known. */
    size_t first_id, end_id;
};

/* `terms` may be NULL, for a kernel without source. It does not allocate. */
struct ck_access ck_access_in_launch(const struct ck_term *terms,
                                     const struct ck_param_facts *param,
                                     const struct ck_launch_values *launch);

#endif
