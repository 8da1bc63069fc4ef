/* Buffers, images and SVM allocations, and the commands that may still be using each. */
#ifndef CK_MODEL_MEMORY_H
#define CK_MODEL_MEMORY_H

#include "check/core/model/queues.h"
#include "check/core/support/bytes.h"
#include "check/core/support/ranges.h"
#include "check/source/facts.h"
#include "layer/calls.h"

enum { CK_MAX_HISTORY = 128 };

enum ck_memory_type {
    CK_BUFFER,
    CK_SUB_BUFFER,
    CK_IMAGE,
    CK_SVM,
    CK_OPAQUE, /* pipes, mipmaps, and what is shared with other interfaces: uses are not judged */
};

/* Intel's unified shared memory. */
enum ck_usm { CK_NOT_USM, CK_USM_HOST, CK_USM_DEVICE, CK_USM_SHARED, CK_USM_KINDS };

/* What history keeps of an object. Offsets count from the start of its root. */
struct ck_view {
    struct ck_label label;
    struct fy_span extent;
    enum ck_memory_type type;
};

enum ck_precision {
    CK_EXACTLY,
    CK_AT_MOST,   /* a kernel's elements by global id, less any that a bounds check leaves out */
    CK_SOMEWHERE, /* anywhere in the object */
};

/* An access in a kernel's source. */
struct ck_kernel_access {
    const struct ck_stack *stack; /* NULL if it is not known */
    bool is_one_of_many;
};

/* One command's use of one object. */
struct ck_use {
    struct ck_memory *memory; /* NULL in history */
    struct ck_view view;
    struct fy_region bytes;
    size_t pointed_at; /* where a kernel's pointer starts */
    enum ck_precision precision;
    /* With CK_AT_MOST, if it is known which elements are used: all of these bytes. */
    bool is_counted;
    struct fy_span counted;
    enum ck_certainty reads, writes;
    enum ck_atomics atomics;
    bool is_aimed; /* the launch tells its kernel where in the object to work */
    bool reads_first;
    bool may_wait;
    bool plain_access;      /* beside its atomic operations */
    bool from_own_host_ptr; /* a transfer between a USE_HOST_PTR object and its own storage */
    bool broke_flags;       /* and that has been reported */
    int argument;           /* of a kernel, or -1 */
    const char *argument_name;
    struct ck_kernel_access read, write;
    struct ck_gaps *left_unset; /* by a launch that was seen to write; NULL in history */
};

struct ck_past {
    struct ck_origin origin;
    struct ck_use use;
    bool is_of_deleted; /* a sub-buffer or an image whose destructor has been called */
};

struct ck_image_layout {
    size_t pixel, alignment, row_pitch, slice_pitch;
    size_t size[3];
    size_t channel_bytes; /* of a whole pixel, if that is packed */
    char channel_kind;    /* 'i', 'u' or 'f' */
    bool is_1d_array;
};

TAILQ_HEAD(ck_mapping_list, ck_mapping);

/* The mappings of one root. */
struct ck_mappings {
    struct ck_mapping_list live, unmapped; /* each in order of its calls */
    size_t live_count;
    struct fy_span addresses;    /* takes in those of all live ones */
    struct ck_ranges by_view[2]; /* live ones by their objects' extents: for reading, for writing */
    struct ck_ranges written;    /* live ones for writing, by their bytes */
    struct ck_origin *pending;   /* maps and unmaps */
    unsigned pending_count;
};

struct ck_memory {
    struct ck_object object;
    struct ck_view view;
    cl_mem_flags flags;
    struct ck_image_layout image;
    struct ck_memory *root;    /* whose bytes these are; itself if it has no parent */
    struct ck_memory *wrapper; /* the one of its family that has CL_MEM_USE_HOST_PTR, or NULL */
    uintptr_t host;            /* the address of the root's first byte, or 0 */
    bool destructors_are_late;

    /* The rest is of a root. */
    struct ck_svm *svm;
    bool has_device_address;
    unsigned long commands;  /* that have named it */
    const void *last_device; /* of the last of those */
    unsigned long writes;    /* uses that may have written it */
    struct ck_past *history;
    unsigned history_count, history_capacity;
    struct ck_mappings mappings;
    uint32_t gated_uses;       /* by commands that a user event holds back */
    struct ck_spans defined;   /* bytes that may have been given a value */
    struct ck_gaps *gaps;      /* those among them that were seen to get none; or NULL */
    struct ck_where discarded; /* the migration that last made its contents undefined */
    struct ck_reminder idle;   /* once it is dead, to let its history go */
};

/* `parent` is a context, or the memory that it lies in from `extent.begin`. */
CK_LOCKED struct ck_memory *ck_memory_create(enum ck_memory_type type, const void *handle,
                                             struct ck_object *parent, struct fy_span extent,
                                             cl_mem_flags flags, struct ck_where created);

/* NULL for a handle whose uses cannot be judged. */
CK_LOCKED struct ck_memory *ck_memory_find(cl_mem handle);

struct ck_use ck_use_of(struct ck_memory *memory, struct fy_region bytes, enum ck_certainty reads,
                        enum ck_certainty writes);

static inline enum ck_certainty ck_use_touches(const struct ck_use *use)
{
    return use->reads > use->writes ? use->reads : use->writes;
}

/* Whether no particular byte is known to be among those that it uses. */
static inline bool ck_use_is_vague(const struct ck_use *use)
{
    return use->precision != CK_EXACTLY && !use->is_counted;
}

/* Its bytes, less those that a bounds check is known to leave out. */
static inline struct fy_region ck_use_core(const struct ck_use *use)
{
    return use->is_counted ? ck_region_of(use->counted) : use->bytes;
}

/* Adds a use by a command whose clock is `clock`, and drops the history that it stands for. */
CK_LOCKED void ck_memory_record(const struct ck_use *use, const struct ck_origin *origin,
                                const struct ck_clock *clock);

/* The last command on a root that the program has not seen end; NULL if there is none. */
CK_LOCKED const struct ck_origin *ck_memory_pending(const struct ck_memory *root,
                                                    enum ck_evidence evidence);

/* The driver has deleted it, so its commands have ended. */
CK_LOCKED void ck_memory_deleted(struct ck_memory *memory);

#endif
