/* What can be learnt of a kernel, from its program's source or else from the driver. */
#include "check/intercept/kernels.h"

#include "check/core/support/names.h"
#include "check/core/support/own_stack.h"

#include <pthread.h>

/* Reading source is slow, so it has a lock of its own, which is taken before the model's. It covers
 * the facts of all live programs. */
static pthread_mutex_t reading = PTHREAD_MUTEX_INITIALIZER;

struct search {
    struct ck_unit *const *units;
    unsigned unit_count;
    const char *name;
    const struct ck_kernel_facts *facts;
};

static void search_sources(void *data)
{
    struct search *search = data;
    for (unsigned i = 0; !search->facts && i < search->unit_count; i++) {
        if (search->units[i]->facts)
            search->facts = ck_facts_of_kernel(search->units[i]->facts, search->name);
    }
}

static struct ck_kernel_access access_at(const struct ck_source_place *place)
{
    enum { MOST_FRAMES = 16 };
    struct ck_kernel_frame frames[MOST_FRAMES];
    unsigned count = (unsigned)fy_min(place->count, MOST_FRAMES);
    for (unsigned i = 0; i < count; i++) {
        const struct ck_source_line *line = &place->lines[i];
        frames[i] = (struct ck_kernel_frame){line->function, line->file, line->text, line->number};
    }
    return (struct ck_kernel_access){count ? ck_stack_in_kernel(frames, count) : NULL,
                                     place->is_one_of_many};
}

static void locate_accesses(struct ck_signature *signature, const struct ck_kernel_facts *facts)
{
    for (size_t i = 0; i <= facts->param_count; i++) {
        const struct ck_param_facts *param =
            i < facts->param_count ? &facts->params[i] : &facts->indirect;
        for (size_t kind = 0; kind < CK_ACCESS_KINDS; kind++)
            signature->where[i][kind] = access_at(&param->where[kind]);
    }
}

static bool query_argument(cl_kernel kernel, cl_uint index, cl_kernel_arg_info name, size_t size,
                           void *value)
{
    return ck_driver.clGetKernelArgInfo(kernel, index, name, size, value, NULL) == CL_SUCCESS;
}

static void ask_driver(cl_kernel kernel, cl_uint index, struct ck_param_facts *param)
{
    cl_kernel_arg_address_qualifier space;
    cl_kernel_arg_access_qualifier access = CL_KERNEL_ARG_ACCESS_NONE;
    cl_kernel_arg_type_qualifier qualifiers = 0;
    char name[128] = "";
    char type[128] = "";
    if (!query_argument(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space))
        return;
    query_argument(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access, &access);
    query_argument(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifiers, &qualifiers);
    query_argument(kernel, index, CL_KERNEL_ARG_NAME, sizeof name - 1, name);
    query_argument(kernel, index, CL_KERNEL_ARG_TYPE_NAME, sizeof type - 1, type);
    type[strcspn(type, "*")] = '\0';
    ck_lock();
    param->name = *name ? ck_name(name) : NULL;
    param->type = *type ? ck_name(type) : NULL;
    if (strncmp(type, "image", strlen("image")) == 0 && access != CL_KERNEL_ARG_ACCESS_NONE) {
        param->kind = CK_PARAM_IMAGE;
        param->image_access = CK_IMAGE_READ + (access - CL_KERNEL_ARG_ACCESS_READ_ONLY);
        param->reads = access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? CK_NEVER : CK_UNKNOWN;
        param->writes = access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY  ? CK_SOMETIMES
                        : access == CL_KERNEL_ARG_ACCESS_READ_ONLY ? CK_NEVER
                                                                   : CK_UNKNOWN;
    } else if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST)) {
        param->writes = CK_NEVER;
    }
    ck_unlock();
}

/* The caller is a dependent of the program, so that its facts stay. */
static struct ck_signature *find_or_create(struct ck_program *program, cl_kernel kernel,
                                           const char *name)
{
    ck_lock();
    struct ck_signature *signature = ck_signature_find(program, name);
    struct search search = {program->inputs, program->input_count, name};
    ck_unlock();
    if (signature)
        return signature;
    cl_uint count = 0;
    ck_driver.clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    pthread_mutex_lock(&reading);
    ck_on_own_stack(search_sources, &search);
    bool is_known = search.facts && search.facts->param_count == count;
    ck_lock();
    signature = is_known ? ck_signature_from_source(program, search.facts)
                         : ck_signature_create(program, name, count);
    if (is_known)
        locate_accesses(signature, search.facts);
    ck_unlock();
    pthread_mutex_unlock(&reading);
    for (cl_uint i = 0; !is_known && i < count; i++)
        ask_driver(kernel, i, &signature->params[i]);
    return signature;
}

struct ck_signature *ck_signature_of(cl_kernel kernel, cl_program handle)
{
    ck_lock();
    struct ck_program *program = ck_object_live(handle, CK_KIND_PROGRAM);
    if (program)
        ck_object_add_dependent(&program->object);
    ck_unlock();
    if (!program)
        return NULL;
    size_t length = 0;
    ck_driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 0, NULL, &length);
    char *name = ck_alloc(length + 1);
    ck_driver.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, length, name, NULL);
    struct ck_signature *signature = find_or_create(program, kernel, name);
    ck_free(name);
    ck_lock();
    ck_object_remove_dependent(&program->object);
    ck_unlock();
    return signature;
}
