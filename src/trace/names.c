/* Call sites and kernels are spelt out once, and are numbers from then on. The launcher finds the
 * lines of a site afterwards, which keeps the reading of debug information out of the trace. */
#include "trace/trace.h"

#include "check/report/backtrace.h"

struct kernel_name {
    uint32_t number;
    UT_hash_handle hh;
    char text[];
};

struct kernel {
    cl_kernel handle;
    uint32_t number;
    UT_hash_handle hh;
};

static bool *is_spelt; /* for each site */
static size_t site_room;
static struct kernel_name *names;
static struct kernel *kernels;

void tr_names_forget(void)
{
    is_spelt = NULL;
    site_room = 0;
    names = NULL;
    kernels = NULL;
}

uint32_t tr_site_number(const struct ck_stack *stack)
{
    size_t number = stack->number;
    if (number >= site_room) {
        is_spelt = ck_resize(is_spelt, 2 * number + 1);
        memset(is_spelt + site_room, 0, 2 * number + 1 - site_room);
        site_room = 2 * number + 1;
    }
    for (unsigned i = 0; !is_spelt[number] && i < stack->depth; i++) {
        const struct ck_module *module = stack->calls[i].module;
        tr_write_text(TR_FRAME, number, stack->calls[i].address, module ? module->path : "",
                      module && module->function ? module->function : "");
    }
    is_spelt[number] = true;
    return stack->number;
}

/* With the lock. Takes over `fresh`. */
static uint32_t number_of(struct kernel_name *fresh)
{
    struct kernel_name *name;
    HASH_FIND_STR(names, fresh->text, name);
    if (name) {
        ck_free(fresh);
        return name->number;
    }
    fresh->number = HASH_COUNT(names) + 1;
    HASH_ADD_STR(names, text, fresh);
    tr_write_text(TR_KERNEL, fresh->number, 0, fresh->text, "");
    return fresh->number;
}

static struct kernel *find_kernel(cl_kernel handle)
{
    struct kernel *kernel;
    HASH_FIND_PTR(kernels, &handle, kernel);
    return kernel;
}

uint32_t tr_kernel_number(cl_kernel handle)
{
    pthread_mutex_lock(&tr_lock);
    struct kernel *kernel = find_kernel(handle);
    uint32_t number = kernel ? kernel->number : 0;
    pthread_mutex_unlock(&tr_lock);
    size_t size = 0;
    if (number || tr_below.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, 0, NULL, &size))
        return number;
    struct kernel_name *name = ck_alloc(sizeof *name + size + 1);
    tr_below.clGetKernelInfo(handle, CL_KERNEL_FUNCTION_NAME, size, name->text, NULL);
    pthread_mutex_lock(&tr_lock);
    number = number_of(name);
    if (!find_kernel(handle)) {
        kernel = ck_copy(&(struct kernel){handle, number}, sizeof *kernel);
        HASH_ADD_PTR(kernels, handle, kernel);
    }
    pthread_mutex_unlock(&tr_lock);
    return number;
}

/* Whichever reference it was: the name can be asked for again. */
void tr_kernel_released(cl_kernel handle)
{
    pthread_mutex_lock(&tr_lock);
    struct kernel *kernel = find_kernel(handle);
    if (kernel)
        HASH_DEL(kernels, kernel);
    pthread_mutex_unlock(&tr_lock);
    ck_free(kernel);
}
