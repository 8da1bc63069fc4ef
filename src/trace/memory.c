/* How many bytes the program's objects take, and how many its mappings have. */
#include "trace/trace.h"

struct object {
    const void *handle;
    size_t bytes, references;
    struct object *parent;
    UT_hash_handle hh;
};

static struct object *objects, *mappings;
static uint64_t total_bytes;

void tr_memory_forget(void)
{
    objects = mappings = NULL;
    total_bytes = 0;
}

static struct object *find(struct object *table, const void *handle)
{
    struct object *object;
    HASH_FIND_PTR(table, &handle, object);
    return object;
}

static void record_total(uint64_t bytes)
{
    struct tr_memory memory = {.time_ns = fy_now_ns(), .bytes = bytes};
    if (bytes != total_bytes)
        tr_write(TR_MEMORY, &memory.record, sizeof memory);
    total_bytes = bytes;
}

void tr_object_created(const void *handle, size_t bytes, const void *parent)
{
    pthread_mutex_lock(&tr_lock);
    if (handle && !find(objects, handle)) {
        struct object *object = CK_NEW(struct object);
        *object = (struct object){handle, bytes, 1, find(objects, parent)};
        HASH_ADD_PTR(objects, handle, object);
        if (object->parent)
            object->parent->references++;
        else
            record_total(total_bytes + bytes);
    }
    pthread_mutex_unlock(&tr_lock);
}

void tr_image_created(cl_mem image, cl_mem parent)
{
    size_t bytes = 0;
    if (image && tr_below.clGetMemObjectInfo(image, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) == 0)
        tr_object_created(image, bytes, parent);
}

void tr_object_retained(const void *handle)
{
    pthread_mutex_lock(&tr_lock);
    struct object *object = find(objects, handle);
    if (object)
        object->references++;
    pthread_mutex_unlock(&tr_lock);
}

void tr_object_released(const void *handle)
{
    pthread_mutex_lock(&tr_lock);
    for (struct object *object = find(objects, handle), *parent;
         objects && object && --object->references == 0; object = parent) {
        parent = object->parent;
        if (!parent)
            record_total(total_bytes - object->bytes);
        HASH_DEL(objects, object);
        ck_free(object);
    }
    pthread_mutex_unlock(&tr_lock);
}

size_t tr_object_bytes(const void *handle)
{
    pthread_mutex_lock(&tr_lock);
    const struct object *object = find(objects, handle);
    size_t bytes = object ? object->bytes : 0;
    pthread_mutex_unlock(&tr_lock);
    return bytes;
}

size_t tr_image_bytes(cl_mem image, const size_t *region)
{
    size_t element = 0;
    tr_below.clGetImageInfo(image, CL_IMAGE_ELEMENT_SIZE, sizeof element, &element, NULL);
    return element * region[0] * region[1] * region[2];
}

void tr_mapped(const void *pointer, size_t bytes)
{
    pthread_mutex_lock(&tr_lock);
    struct object *mapping = find(mappings, pointer);
    if (!mapping) {
        mapping = ck_copy(&(struct object){pointer}, sizeof *mapping);
        HASH_ADD_PTR(mappings, handle, mapping);
    }
    mapping->bytes = bytes;
    mapping->references++;
    pthread_mutex_unlock(&tr_lock);
}

size_t tr_unmapped(const void *pointer)
{
    pthread_mutex_lock(&tr_lock);
    struct object *mapping = find(mappings, pointer);
    size_t bytes = mapping ? mapping->bytes : 0;
    if (mapping && --mapping->references == 0) {
        HASH_DEL(mappings, mapping);
        ck_free(mapping);
    }
    pthread_mutex_unlock(&tr_lock);
    return bytes;
}
