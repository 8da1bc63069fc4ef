#define HASH_FUNCTION(key, length, hash)                                                           \
    ((hash) = (unsigned)(((uintptr_t) * (const void *const *)(key)*0x9e3779b97f4a7c15U) >> 32))
#include "check/model/objects.h"

/* Released handles that are remembered, of each kind. */
enum { TOMBSTONES = 4096 };

static struct ck_object *objects;
static struct {
    uint64_t created, buried;
    struct ck_object *tombstones[TOMBSTONES];
} kinds[CK_KIND_COUNT];

void *ck_hold(void *object)
{
    if (object)
        ((struct ck_object *)object)->holds++;
    return object;
}

void ck_drop(void *object)
{
    struct ck_object *dropped = object;
    while (dropped && --dropped->holds == 0) {
        struct ck_object *parent = dropped->parent;
        if (dropped->class->finalise)
            dropped->class->finalise(dropped);
        ck_free(dropped);
        dropped = parent;
    }
}

static void leave_table(struct ck_object *object)
{
    if (!object->listed)
        return;
    object->listed = false;
    HASH_DEL(objects, object); /* NOLINT(clang-analyzer-core.NullDereference): it is listed */
    ck_drop(object);
}

static void bury(struct ck_object *object)
{
    enum ck_kind kind = object->class->kind;
    struct ck_object **grave = &kinds[kind].tombstones[kinds[kind].buried++ % TOMBSTONES];
    struct ck_object *old = *grave;
    *grave = ck_hold(object);
    if (old && !ck_object_is_alive(old))
        leave_table(old);
    ck_drop(old);
}

static void settle(struct ck_object *object)
{
    while (object && !ck_object_is_alive(object)) {
        if (object->listed)
            bury(object);
        if (object->class->died)
            object->class->died(object);
        object = object->parent;
        if (object)
            object->dependents--;
    }
}

void ck_object_unlist(struct ck_object *object)
{
    if (object->references) {
        object->references = 0;
        settle(object);
    }
    leave_table(object);
}

void *ck_object_create(const struct ck_class *class, const void *handle, struct ck_object *parent,
                       struct ck_where created)
{
    struct ck_object *object = ck_alloc(class->bytes);
    object->handle = handle;
    object->class = class;
    object->label = (struct ck_label){class->noun, ++kinds[class->kind].created, created};
    object->references = object->holds = 1;
    if (parent && ck_object_is_alive(parent)) {
        object->parent = ck_hold(parent);
        object->context = parent->context;
        parent->dependents++;
    } else if (class->kind == CK_KIND_CONTEXT) {
        object->context = object;
    }
    if (handle) {
        struct ck_object *previous = ck_object_find(handle);
        if (previous)
            ck_object_unlist(previous);
        object->listed = true;
        HASH_ADD_PTR(objects, handle, object);
    }
    return object;
}

struct ck_object *ck_object_find(const void *handle)
{
    struct ck_object *object;
    HASH_FIND_PTR(objects, &handle, object);
    return object;
}

void *ck_object_live(const void *handle, enum ck_kind kind)
{
    struct ck_object *object = ck_object_find(handle);
    return object && object->class->kind == kind && ck_object_is_alive(object) ? object : NULL;
}

void ck_object_retain(struct ck_object *object)
{
    if (ck_object_is_alive(object))
        object->references++;
    else
        leave_table(object); /* whatever it is now, its releases cannot be judged */
}

void ck_object_release(struct ck_object *object, struct ck_where place)
{
    if (!object->references || object->foreign || --object->references)
        return;
    object->released = place;
    settle(object);
}

void ck_object_add_dependent(struct ck_object *object)
{
    /* Another thread may have released it while the command was with the driver. */
    for (bool was_alive = false; object && !was_alive; object = object->parent) {
        was_alive = ck_object_is_alive(object);
        object->dependents++;
    }
}

void ck_object_remove_dependent(struct ck_object *object)
{
    object->dependents--;
    settle(object);
}

struct ck_object *ck_objects(void)
{
    return objects;
}
