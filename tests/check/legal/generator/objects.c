#include "generator.h"

struct object *random_object(void)
{
    return &NOW->objects[below(NOW->object_count)];
}

bool is_svm(const struct object *object)
{
    return object->kind == COARSE_SVM || object->kind == FINE_SVM;
}

void mark_stale(struct object *object, struct rows rows, bool stale)
{
    for (size_t row = 0; object->stale && row < rows.count; row++)
        memset(object->stale + rows.offset + row * rows.pitch, stale, rows.size);
}

static struct object *add_object(enum object_kind kind)
{
    struct object *object = &NOW->objects[NOW->object_count++];
    object->kind = kind;
    object->size = random_size();
    object->expected = NOT_NULL(malloc(object->size));
    randomise(object->expected, object->size);
    trace("object %d is of kind %d, with %zu bytes", NOW->object_count - 1, kind, object->size);
    return object;
}

static void CL_CALLBACK on_deletion(cl_mem mem, void *deleted)
{
    (void)mem;
    sem_post(deleted);
}

static void wrap_storage(struct object *object)
{
    struct rows rows = {0, object->size, 1, object->size};
    const struct block *block = new_block(STORAGE, &rows);
    object->host = memcpy(block->region.bytes + rows.offset, object->expected, object->size);
    object->stale = NOT_NULL(calloc(object->size, sizeof *object->stale));
    object->mem = BUFFER(CL_MEM_USE_HOST_PTR, object->size, object->host);
    object->awaits_deletion = one_in(2) && !driver.deletes_late;
    if (!object->awaits_deletion)
        return;
    OK(sem_init(&object->deleted, 0, 0));
    OK(clSetMemObjectDestructorCallback(object->mem, on_deletion, &object->deleted));
}

/* Disjoint siblings, whose commands need no order between them. */
static void add_sub_buffers(void)
{
    struct object *parts[] = {add_object(SUB_BUFFER), add_object(SUB_BUFFER)};
    size_t origins[] = {PAGE * below(2), 0};
    origins[1] = (origins[0] + parts[0]->size + PAGE - 1) / PAGE * PAGE;
    for (int i = 0; i < 2; i++)
        memcpy(me->scratch + origins[i], parts[i]->expected, parts[i]->size);
    NOW->parent = BUFFER(CL_MEM_COPY_HOST_PTR, origins[1] + parts[1]->size, me->scratch);
    for (int i = 0; i < 2; i++)
        parts[i]->mem =
            NOT_NULL(clCreateSubBuffer(NOW->parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                       &(cl_buffer_region){origins[i], parts[i]->size}, NULL));
}

static void lock_svm(int (*change)(pthread_mutex_t *))
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (driver.refuses_concurrent_svm)
        OK(change(&lock));
}

static uint8_t *new_svm(enum object_kind kind, size_t size)
{
    lock_svm(pthread_mutex_lock);
    uint8_t *bytes = SVM(kind == FINE_SVM ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0, size);
    lock_svm(pthread_mutex_unlock);
    return bytes;
}

static void free_svm(uint8_t *bytes)
{
    lock_svm(pthread_mutex_lock);
    clSVMFree(ctx, bytes);
    lock_svm(pthread_mutex_unlock);
}

static void create_object(enum object_kind kind)
{
    struct object *object = add_object(kind);
    if (kind == WRAPPED) {
        wrap_storage(object);
    } else if (kind == PLAIN && !one_in(3)) {
        object->mem = BUFFER(CL_MEM_COPY_HOST_PTR | (one_in(2) ? CL_MEM_ALLOC_HOST_PTR : 0),
                             object->size, object->expected);
    } else {
        if (kind == PLAIN)
            object->mem = BUFFER(CL_MEM_READ_WRITE, object->size, NULL);
        else
            object->host = new_svm(kind, object->size);
        write_rows(object, (struct rows){0, object->size, 1, object->size});
    }
}

void create_objects(void)
{
    static const enum object_kind kinds[] = {PLAIN, PLAIN, WRAPPED, WRAPPED, COARSE_SVM, FINE_SVM};
    if (one_in(4))
        add_sub_buffers();
    for (int count = 1 + (int)below(MAX_OBJECTS); NOW->object_count < count;) {
        enum object_kind kind = kinds[below(sizeof kinds / sizeof *kinds)];
        if ((kind != COARSE_SVM || driver.coarse_svm) && (kind != FINE_SVM || driver.fine_svm))
            create_object(kind);
    }
}

void release_objects(void)
{
    struct object *end = NOW->objects + NOW->object_count;
    forget_arguments();
    begin_releases();
    if (NOW->parent)
        OK(clReleaseMemObject(NOW->parent));
    for (struct object *each = NOW->objects; each < end; each++) {
        if (is_svm(each))
            free_svm(each->host);
        else
            OK(clReleaseMemObject(each->mem));
    }
    end_releases();
    for (struct object *each = NOW->objects; each < end; each++) {
        if (each->awaits_deletion)
            take(&each->deleted, "a destructor callback");
        free(each->expected);
        free(each->stale);
    }
}
