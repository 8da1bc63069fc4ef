/* The types of OpenCL C, and their layout on a device with 8-byte pointers. */
#ifndef KF_TYPES_H
#define KF_TYPES_H

#include "check/source/facts.h"
#include "check/source/numbers.h"

enum kf_kind {
    KF_UNKNOWN_TYPE,
    KF_VOID,
    KF_BOOL,
    KF_INTEGER,
    KF_REAL,
    KF_VECTOR,
    KF_POINTER,
    KF_ARRAY,
    KF_RECORD,
    KF_FUNCTION,
    KF_IMAGE,
    KF_SAMPLER,
    KF_OPAQUE, /* pipes, queues and events */
};

enum kf_space { KF_IN_PRIVATE, KF_IN_GLOBAL, KF_IN_CONSTANT, KF_IN_LOCAL };

struct kf_qualifiers {
    enum kf_space space;
    enum ck_image_access access;
    bool is_const, is_volatile;
};

struct kf_type {
    enum kf_kind kind;
    const char *name;
    size_t bytes, alignment; /* 0 if not known; a record's own are in `record` */
    bool is_unsigned;
    bool unportable; /* its size may differ between host and device */
    struct kf_qualifiers qualifiers;
    const struct kf_type *target; /* the pointee, the element or the result */
    struct kf_record *record;
    struct kf_member *parameters;
    const struct kf_token *parameters_end; /* the closing bracket */
    bool is_loose;                         /* an attribute may have lowered its alignment */
};

/* Also a parameter of a function. */
struct kf_member {
    struct kf_name *name; /* may be NULL */
    const struct kf_type *type;
    size_t alignment; /* that an attribute asks for */
    bool packed;
    size_t offset;
    struct kf_member *next;
};

struct kf_record {
    const char *name;
    struct kf_member *members;
    size_t bytes, alignment;
    const struct kf_member *unportable;
    bool is_union, complete, has_pointers;
    bool is_packed; /* some member may lie where its own type could not */
    kf_doubt doubt;
};

extern const struct kf_type kf_unknown_type, kf_int_type, kf_size_type, kf_float_type;

/* NULL if `name` is not that of a built-in type. */
const struct kf_type *kf_builtin_type(struct kf_pool *pool, const char *name);
const struct kf_type *kf_type_of_number(struct kf_number number);

struct kf_type *kf_copy_type(struct kf_pool *pool, const struct kf_type *type);
const struct kf_type *kf_qualified(struct kf_pool *pool, const struct kf_type *type,
                                   struct kf_qualifiers qualifiers);
const struct kf_type *kf_pointer_to(struct kf_pool *pool, const struct kf_type *target);
const struct kf_type *kf_array_of(struct kf_pool *pool, const struct kf_type *element,
                                  int64_t count);

/* Completes a record. With `known` false it gets no size. */
void kf_lay_out(struct kf_record *record, bool packed, size_t alignment, bool known);

size_t kf_bytes(const struct kf_type *type);
size_t kf_alignment(const struct kf_type *type);
const struct kf_type *kf_innermost(const struct kf_type *type); /* the element of any array */
bool kf_has_pointers(const struct kf_type *type);
bool kf_same_type(const struct kf_type *a, const struct kf_type *b);
const char *kf_spell_type(struct kf_pool *pool, const struct kf_type *type);

#endif
