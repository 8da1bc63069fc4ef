#define HASH_FUNCTION(key, length, hash)                                                           \
    ((hash) = (unsigned)(((uintptr_t) * (const void *const *)(key)*0x9e3779b97f4a7c15U) >> 32))
#include "check/core/model/objects.h"

/* Released handles that are remembered, of each kind. */
enum { TOMBSTONES = 4096, RECENT_BITS = 6 };

static CK_GUARDED struct ck_object *objects;
/* A loop names the same few again and again. */
static CK_GUARDED struct ck_object *recent[1 << RECENT_BITS];
static struct {
    uint64_t created, buried;
    struct ck_object *tombstones[TOMBSTONES];
} kinds[CK_KIND_COUNT];

void ck_object_free(struct ck_object *object)
{
    do {
        struct ck_object *parent = object->parent;
        ck_states_free(&object->states);
        if (object->class->finalise)
            object->class->finalise(object);
        ck_free(object);
        object = parent;
    } while (object && --object->pointers == 0);
}

CK_LOCKED static struct ck_object **recent_place(const void *handle)
{
    unsigned hash;
    HASH_FUNCTION(&handle, sizeof handle, hash);
    return &recent[hash >> (32 - RECENT_BITS)];
}

CK_LOCKED static void leave_table(struct ck_object *object)
{
    if (!object->listed)
        return;
    object->listed = false;
    if (*recent_place(object->handle) == object)
        *recent_place(object->handle) = NULL;
    HASH_DEL(objects, object); /* NOLINT(clang-analyzer-core.NullDereference): it is listed */
    ck_unref(object);
}

CK_LOCKED static void bury(struct ck_object *object)
{
    enum ck_kind kind = object->class->kind;
    struct ck_object **grave = &kinds[kind].tombstones[kinds[kind].buried++ % TOMBSTONES];
    struct ck_object *old = *grave;
    *grave = ck_ref(object);
    if (old && !ck_object_is_alive(old))
        leave_table(old);
    ck_unref(old);
}

CK_LOCKED static void spread_death(struct ck_object *object)
{
    while (object && !ck_object_is_alive(object)) {
        if (object->listed)
            bury(object);
        ck_states_tell_death(object->states);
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
        spread_death(object);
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
    object->references = object->pointers = 1;
    if (parent && ck_object_is_alive(parent)) {
        object->parent = ck_ref(parent);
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

CK_LOCKED __attribute__((noinline)) static struct ck_object *look_up(const void *handle)
{
    struct ck_object *object;
    HASH_FIND_PTR(objects, &handle, object);
    if (object)
        *recent_place(handle) = object;
    return object;
}

struct ck_object *ck_object_find(const void *handle)
{
    struct ck_object *object = *recent_place(handle);
    return object && object->handle == handle ? object : look_up(handle);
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
    spread_death(object);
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
    spread_death(object);
}

struct ck_object *ck_objects(void)
{
    return objects;
}
