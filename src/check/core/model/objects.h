/* The program's OpenCL handles, who owns them, and for a while those that it has released. */
#ifndef CK_OBJECTS_H
#define CK_OBJECTS_H

#include "check/core/model/states.h"
#include "check/core/support/memory.h"

#include <stdbool.h>
#include <stdint.h>
#include <uthash.h>

struct ck_stack;

enum ck_kind {
    CK_KIND_NONE,
    CK_KIND_CONTEXT,
    CK_KIND_QUEUE,
    CK_KIND_MEMORY,
    CK_KIND_SAMPLER,
    CK_KIND_PROGRAM,
    CK_KIND_KERNEL,
    CK_KIND_EVENT,
    CK_KIND_SVM,
    CK_KIND_COMMAND_BUFFER,
    CK_KIND_SEMAPHORE,
    CK_KIND_MAPPING,
    CK_KIND_COUNT
};

/* A call by the program. */
struct ck_where {
    const char *call;
    const struct ck_stack *stack;
};

/* How a finding names an object, even one that is gone: "buffer #2". */
struct ck_label {
    const char *noun;
    unsigned long number;
    struct ck_where created;
    size_t bytes;   /* of memory, if known */
    uint64_t flags; /* likewise */
};

struct ck_object;

struct ck_class {
    enum ck_kind kind;
    const char *noun;
    size_t bytes;                               /* of the struct, which starts with a ck_object */
    void (*died)(struct ck_object *object);     /* nothing keeps it alive any more; or NULL */
    void (*finalise)(struct ck_object *object); /* before it is freed; or NULL */
};

struct ck_object {
    const void *handle;
    const struct ck_class *class;
    struct ck_label label;
    struct ck_object *parent, *context;
    uint32_t references; /* that the program owns */
    uint32_t dependents; /* live objects and callbacks that keep it alive in the driver */
    uint32_t pointers;   /* to this struct, which ck_ref counts */
    uint32_t gated;      /* commands that name it and that a user event holds back */
    bool listed;
    bool lent;    /* the driver handed the handle back, in a query or a callback */
    bool foreign; /* its creation was not seen, so its references are not known */
    struct ck_where released;
    struct ck_state *states;
    UT_hash_handle hh;
};

/* With one reference. A NULL handle makes one that cannot be looked up, and the caller has a ck_ref
 * to it. */
CK_LOCKED void *ck_object_create(const struct ck_class *class, const void *handle,
                                 struct ck_object *parent, struct ck_where created);

/* Live or released, of any kind. */
CK_LOCKED struct ck_object *ck_object_find(const void *handle);
/* NULL unless it is alive and of that kind. */
CK_LOCKED void *ck_object_live(const void *handle, enum ck_kind kind);

static inline bool ck_object_is_alive(const struct ck_object *object)
{
    return object->references || object->dependents;
}

CK_LOCKED void ck_object_retain(struct ck_object *object);
CK_LOCKED void ck_object_release(struct ck_object *object, struct ck_where place);
void ck_object_add_dependent(struct ck_object *object);
CK_LOCKED void ck_object_remove_dependent(struct ck_object *object);
/* Its address now belongs to something else. */
CK_LOCKED void ck_object_unlist(struct ck_object *object);

CK_LOCKED void ck_object_free(struct ck_object *object);

/* These keep the struct, and not the OpenCL object. Both accept NULL, and any struct that starts
 * with a ck_object. */
CK_LOCKED static inline void *ck_ref(void *object)
{
    if (object)
        ((struct ck_object *)object)->pointers++;
    return object;
}

CK_LOCKED static inline void ck_unref(void *object)
{
    if (object && --((struct ck_object *)object)->pointers == 0)
        ck_object_free(object);
}

/* The first in order of creation; hh.next leads on. */
CK_LOCKED struct ck_object *ck_objects(void);

#endif
