#include "boost/objects.h"

#include <stdlib.h>
#include <string.h>

_Atomic size_t bo_written_bytes;

static struct bo_root *roots;
static atomic_size_t root_count;

cl_mem bo_root_handle(cl_mem memory)
{
    for (cl_mem parent = memory; parent;) {
        memory = parent;
        if (!BO_QUERY(clGetMemObjectInfo, memory, CL_MEM_ASSOCIATED_MEMOBJECT, parent))
            return NULL;
    }
    return memory;
}

static struct bo_root *find(cl_mem handle)
{
    struct bo_root *root;
    HASH_FIND_PTR(roots, &handle, root);
    return root;
}

static void CL_CALLBACK forget(cl_mem handle, void *unused)
{
    (void)unused;
    pthread_mutex_lock(&bo_lock);
    struct bo_root *root = find(handle);
    if (root) {
        HASH_DEL(roots, root);
        root_count--;
        bo_written_bytes -= root->written_bytes;
        while (!LIST_EMPTY(&root->mappings))
            bo_mapping_abandon(LIST_FIRST(&root->mappings));
    }
    pthread_mutex_unlock(&bo_lock);
    free(root);
}

struct bo_root *bo_root_record(cl_mem handle)
{
    pthread_mutex_lock(&bo_lock);
    struct bo_root *root = find(handle);
    pthread_mutex_unlock(&bo_lock);
    if (root || bo_below.clSetMemObjectDestructorCallback(handle, forget, NULL) != CL_SUCCESS)
        return root;
    pthread_mutex_lock(&bo_lock);
    root = find(handle);
    if (!root && (root = calloc(1, sizeof *root))) {
        root->handle = handle;
        HASH_ADD_PTR(roots, handle, root);
        root_count += root->hh.tbl != NULL;
        if (!root->hh.tbl) {
            free(root);
            root = NULL;
        }
    }
    pthread_mutex_unlock(&bo_lock);
    return root;
}

static void mend(const struct bo_root *root, cl_mem memory, cl_mem_info name, void *value)
{
    if (name == CL_MEM_FLAGS) {
        cl_mem_flags flags;
        memcpy(&flags, value, sizeof flags);
        flags |= root->written_bytes ? CL_MEM_COPY_HOST_PTR : 0;
        memcpy(value, &flags, sizeof flags);
        return;
    }
    cl_uint count;
    memcpy(&count, value, sizeof count);
    const struct bo_mapping *mapping;
    LIST_FOREACH (mapping, &root->mappings, entry)
        count += mapping->memory == memory;
    memcpy(value, &count, sizeof count);
}

static cl_int CL_API_CALL get_info(cl_mem memory, cl_mem_info name, size_t size, void *value,
                                   size_t *size_out)
{
    cl_int status = bo_below.clGetMemObjectInfo(memory, name, size, value, size_out);
    if (status != CL_SUCCESS || !value || root_count == 0 ||
        (name != CL_MEM_FLAGS && name != CL_MEM_MAP_COUNT))
        return status;
    cl_mem handle = bo_root_handle(memory);
    pthread_mutex_lock(&bo_lock);
    const struct bo_root *root = find(handle);
    if (root)
        mend(root, memory, name, value);
    pthread_mutex_unlock(&bo_lock);
    return status;
}

void bo_hook_objects(cl_icd_dispatch *hooks)
{
    hooks->clGetMemObjectInfo = get_info;
}
