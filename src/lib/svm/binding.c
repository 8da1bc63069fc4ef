#include "lib/svm/binding.h"

#include <stdlib.h>

static pthread_rwlock_t register_lock = PTHREAD_RWLOCK_INITIALIZER;
static LIST_HEAD(, ferry_arena) live_arenas;
static atomic_size_t live_count; /* spares programs without arenas the lock */

/* Kernels that have been given a list. They are not retained, so these are only addresses. */
static pthread_mutex_t listed_lock = PTHREAD_MUTEX_INITIALIZER;
static struct fy_pointers listed;
static atomic_bool any_listed;

void fy_binding_enlist(ferry_arena *arena)
{
    pthread_rwlock_wrlock(&register_lock);
    LIST_INSERT_HEAD(&live_arenas, arena, entry);
    live_count++;
    pthread_rwlock_unlock(&register_lock);
}

void fy_binding_delist(ferry_arena *arena)
{
    pthread_rwlock_wrlock(&register_lock);
    LIST_REMOVE(arena, entry);
    live_count--;
    pthread_rwlock_unlock(&register_lock);
}

static bool names_arena(const ferry_arg *arg)
{
    return arg->kind == FERRY_ARG_ARENA_IN || arg->kind == FERRY_ARG_ARENA_INOUT;
}

static bool is_pointer(const ferry_arg *arg)
{
    return arg->kind == FERRY_ARG_POINTER || arg->kind == FERRY_ARG_DECLARE;
}

struct request {
    ferry_link *link;
    size_t arg_count;
    const ferry_arg *args;
    bool unasked;
};

static bool is_named(const struct request *request, const ferry_arena *arena)
{
    for (size_t i = 0; i < request->arg_count; i++) {
        if (names_arena(&request->args[i]) && request->args[i].object == arena)
            return true;
    }
    return false;
}

static bool is_pointed_into(const struct request *request, const ferry_arena *arena)
{
    for (size_t i = 0; i < request->arg_count; i++) {
        if (is_pointer(&request->args[i]) && fy_heap_slab_of(&arena->heap, request->args[i].object))
            return true;
    }
    return false;
}

static bool is_reachable(const ferry_link *link, const ferry_arena *arena)
{
    return arena->context == link->context && link->device->svm & fy_arena_needs(arena->kind);
}

static cl_int admit(const struct request *request, ferry_arena *arena)
{
    ferry_link *link = request->link;
    bool offsets = arena->kind == FERRY_ARENA_OFFSETS;
    if (offsets && (!request->unasked || is_pointed_into(request, arena)))
        return FY_FAIL(CL_INVALID_OPERATION,
                       "%s has offsets, not SVM: give it to ferry_launch with ferry_arena_in or "
                       "ferry_arena_inout",
                       arena->label);
    if (!offsets && !is_reachable(link, arena))
        return FY_FAIL(CL_INVALID_CONTEXT,
                       "%s is SVM that %s cannot reach; FERRY_ARENA_OFFSETS works in any context",
                       arena->label, link->label);
    if ((offsets || arena->kind == FERRY_ARENA_COARSE) && !LIST_EMPTY(&arena->holds))
        return fy_access_refuse(arena, "no kernel can be given it", LIST_FIRST(&arena->holds));
    if (offsets)
        FY_TRY(fy_slabs_cover(arena));
    FY_TRY(fy_users_add(arena, link->queue, !request->unasked));
    arena->launched = true;
    arena->bound |= !request->unasked;
    return CL_SUCCESS;
}

static cl_int gather(struct fy_binding *binding, const struct request *request, bool has_pointers)
{
    ferry_arena *arena;
    LIST_FOREACH (arena, &live_arenas, entry) {
        bool wanted = is_named(request, arena) || (request->unasked && !arena->on_request &&
                                                   is_reachable(request->link, arena));
        if (!wanted && !has_pointers)
            continue;
        FY_TRY(fy_pointers_reserve(&binding->arenas));
        pthread_mutex_lock(&arena->lock);
        if (!wanted && !is_pointed_into(request, arena)) {
            pthread_mutex_unlock(&arena->lock);
            continue;
        }
        binding->arenas.items[binding->arenas.count++] = arena;
        FY_TRY(admit(request, arena));
    }
    return CL_SUCCESS;
}

static cl_int add(struct fy_pointers *list, const void *pointer)
{
    FY_TRY(fy_pointers_reserve(list));
    list->items[list->count++] = (void *)pointer;
    return CL_SUCCESS;
}

/* System SVM needs no declaring. */
static cl_int list_slabs(const struct fy_binding *binding, struct fy_pointers *list)
{
    for (size_t i = 0; i < binding->arenas.count; i++) {
        const ferry_arena *arena = binding->arenas.items[i];
        if (arena->kind != FERRY_ARENA_COARSE && arena->kind != FERRY_ARENA_FINE)
            continue;
        for (const struct fy_slab *slab = arena->heap.slabs; slab; slab = slab->next)
            FY_TRY(add(list, slab->allocation));
    }
    return CL_SUCCESS;
}

static cl_int list_own_pointers(const struct fy_binding *binding, const struct request *request,
                                struct fy_pointers *list)
{
    for (size_t i = 0; i < request->arg_count; i++) {
        const ferry_arg *arg = &request->args[i];
        bool found = names_arena(arg) ? false : arg->kind != FERRY_ARG_DECLARE || !arg->object;
        for (size_t a = 0; a < binding->arenas.count && !found; a++) {
            const ferry_arena *arena = binding->arenas.items[a];
            found = names_arena(arg) ? arena == arg->object
                                     : fy_heap_slab_of(&arena->heap, arg->object) != NULL;
        }
        if (!found && names_arena(arg))
            return FY_FAIL(CL_INVALID_VALUE, "argument %zu: %p is not a live arena", i,
                           arg->object);
        if (!found)
            FY_TRY(add(list, arg->object));
    }
    return CL_SUCCESS;
}

/* NVIDIA 580 crashes on a list that names freed memory, so the old one must go even if there is no
 * new one. Older drivers refuse an empty list. */
static cl_int list_nothing(ferry_link *link, struct fy_pointers *list)
{
    pthread_mutex_lock(&link->lock);
    if (!link->empty_svm)
        link->empty_svm = fy_svm_alloc(link->cl, &link->quirks, link->context, 0, 1);
    const void *pointer = link->empty_svm;
    pthread_mutex_unlock(&link->lock);
    return pointer ? add(list, pointer)
                   : FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE, "%s has no SVM left", link->label);
}

static cl_int declare(ferry_link *link, cl_kernel kernel, struct fy_pointers *list)
{
    pthread_mutex_lock(&listed_lock);
    size_t index = 0;
    while (index < listed.count && listed.items[index] != kernel)
        index++;
    bool had_list = index < listed.count;
    cl_int status = !had_list && list->count > 0 ? add(&listed, kernel) : CL_SUCCESS;
    any_listed = listed.count > 0;
    pthread_mutex_unlock(&listed_lock);
    FY_TRY(status);
    if (had_list && list->count == 0 && link->device->svm)
        FY_TRY(list_nothing(link, list));
    if (list->count == 0)
        return CL_SUCCESS;
    return FY_CALL(link->cl, clSetKernelExecInfo, kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                   list->count * sizeof(void *), list->items);
}

cl_int fy_binding_open(struct fy_binding *binding, ferry_link *link, cl_kernel kernel,
                       size_t arg_count, const ferry_arg *args, bool unasked)
{
    bool has_pointers = false;
    bool has_arenas = false;
    for (size_t i = 0; i < arg_count; i++) {
        has_pointers |= is_pointer(&args[i]);
        has_arenas |= names_arena(&args[i]);
    }
    if (!has_pointers && !has_arenas && live_count == 0 && !any_listed)
        return CL_SUCCESS;
    if (has_pointers && !link->device->svm)
        return FY_FAIL(CL_INVALID_OPERATION, "%s has no SVM, so its kernels take no pointers",
                       link->label);

    const struct request request = {link, arg_count, args, unasked};
    pthread_rwlock_rdlock(&register_lock);
    cl_int status = gather(binding, &request, has_pointers);
    pthread_rwlock_unlock(&register_lock);

    struct fy_pointers list = {0};
    if (status == CL_SUCCESS)
        status = list_slabs(binding, &list);
    if (status == CL_SUCCESS)
        status = list_own_pointers(binding, &request, &list);
    if (status == CL_SUCCESS)
        status = declare(link, kernel, &list);
    free(list.items);
    return status;
}

void fy_binding_close(struct fy_binding *binding)
{
    for (size_t i = 0; i < binding->arenas.count; i++)
        pthread_mutex_unlock(&((ferry_arena *)binding->arenas.items[i])->lock);
    free(binding->arenas.items);
}

cl_int ferry_arena_bind(ferry_link *link, cl_kernel kernel, cl_uint arena_count,
                        ferry_arena *const *arenas, cl_uint pointer_count, void *const *pointers)
{
    FY_TRY(fy_check_link(link));
    if (!kernel)
        return FY_FAIL(CL_INVALID_KERNEL, "the kernel is NULL");
    if ((arena_count && !arenas) || (pointer_count && !pointers))
        return FY_FAIL(CL_INVALID_VALUE, "a list of %u is NULL",
                       arena_count && !arenas ? arena_count : pointer_count);
    size_t count = (size_t)arena_count + pointer_count;
    ferry_arg *args = calloc(count + 1, sizeof *args);
    if (!args)
        return FY_OUT_OF_MEMORY();
    for (size_t i = 0; i < arena_count; i++)
        args[i] = ferry_arena_inout(arenas[i]);
    for (size_t i = 0; i < pointer_count; i++)
        args[arena_count + i] = ferry_declare(pointers[i]);
    struct fy_binding binding = {0};
    cl_int status = fy_binding_open(&binding, link, kernel, count, args, false);
    fy_binding_close(&binding);
    free(args);
    return status;
}
