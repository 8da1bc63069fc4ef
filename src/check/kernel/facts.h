/* What a kernel does with its arguments, read from its source. Every field errs towards "not
 * known": a rule that trusts a wrong fact would blame a legal program. */
#ifndef CK_FACTS_H
#define CK_FACTS_H

#include <stdbool.h>
#include <stddef.h>

enum ck_certainty {
    CK_NEVER,
    CK_UNKNOWN,   /* the pointer goes where it cannot be followed */
    CK_SOMETIMES, /* the source has the access, under a condition that may never hold */
    CK_SURELY,    /* on every launch, granted bounds checks and loops that run at least once */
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

/* A `type` that is not known, or that depends on the driver, is "?". `by_global_id` does not say
 * that every work-item makes an access: there may be a bounds check. */
struct ck_param_facts {
    const char *name;
    const char *type; /* of the value or the pointee, typedefs resolved: "float4", "struct job" */
    enum ck_param_kind kind;
    enum ck_image_access image_access;
    enum ck_certainty reads, writes;
    enum ck_atomics atomics;
    bool plain_access;     /* some access is not an atomic operation */
    bool reads_first;      /* it surely uses what was there before the launch, as += does */
    bool by_global_id;     /* every access is to element get_global_id(0) */
    bool by_parts;         /* some access is to a member or a lane of an element */
    size_t type_bytes;     /* in the device's layout, with 8-byte pointers; 0 if not known */
    size_t type_alignment; /* that its accesses need, so a scalar's for vload4; 0 if not known */
    const char *unportable_member; /* of a value: "size_t count", if it holds such a type */
};

/* Which work-items make the accesses that are CK_SURELY. */
struct ck_items {
    enum {
        CK_SOME_ITEMS,
        CK_ALL_ITEMS,
        CK_ITEMS_BELOW_NUMBER,  /* all whose get_global_id(0) is less than `limit` */
        CK_ITEMS_BELOW_ARGUMENT /* the same, and `limit` is the index of an integer parameter */
    } which;
    size_t limit;
};

struct ck_kernel_facts {
    const char *name;
    size_t param_count;
    const struct ck_param_facts *params;
    /* Accesses through addresses that are not pointer arguments: members of by-value structs,
     * integers cast to pointers, and pointers loaded from memory. */
    struct ck_param_facts indirect;
    struct ck_items items;
    bool may_wait; /* a loop's end may depend on a volatile or atomic load, or on unseen code */
};

struct ck_program_facts;

/* `options` are those of clBuildProgram, or NULL. Never NULL. It reads included files. */
struct ck_program_facts *ck_analyse(const char *source, size_t length, const char *options);

/* NULL if the kernel was not found, or not understood. Lives as long as `program`. */
const struct ck_kernel_facts *ck_facts_of_kernel(struct ck_program_facts *program,
                                                 const char *name);
void ck_program_facts_free(struct ck_program_facts *program);

#endif
