/* Finds the loader that the program has. We never load one. */
#include "layer/attach.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>
#include <strings.h>

/* Each port of glibc keeps dlsym under the version that it began with, and all have 2.34. */
#if defined(__x86_64__)
#define DLSYM_VERSION "GLIBC_2.2.5"
#elif defined(__aarch64__)
#define DLSYM_VERSION "GLIBC_2.17"
#else
#define DLSYM_VERSION "GLIBC_2.34"
#endif

static const char first_function[] = "clGetPlatformIDs";

static void *_Atomic chosen; /* a handle that is never closed */

fy_dlsym fy_real_dlsym(void)
{
    static void *_Atomic real;
    if (!real)
        real = dlvsym(RTLD_NEXT, "dlsym", DLSYM_VERSION);
    return FY_AS_FUNCTION(fy_dlsym, real);
}

/* By name, since a driver may export all that a loader does. Python wheels add a hash to it. */
bool fy_is_loader(const struct fy_object *object)
{
    static const char prefix[] = "libOpenCL";
    return strncasecmp(basename(object->path), prefix, sizeof prefix - 1) == 0 &&
           fy_object_contains(object,
                              (uintptr_t)fy_object_symbol(object, first_function, fy_real_dlsym()));
}

static bool find_loader(const void *hint, struct fy_object *object)
{
    uintptr_t global = (uintptr_t)fy_real_dlsym()(RTLD_NEXT, first_function);
    if (fy_object_at(global ? global : (uintptr_t)hint, object) && fy_is_loader(object))
        return true;
    for (size_t i = 0; fy_object_number(i, object); i++)
        if (fy_is_loader(object))
            return true;
    return fy_object_at(global, object);
}

bool fy_loader_choose(const void *hint)
{
    struct fy_object object;
    if (!chosen && find_loader(hint, &object)) {
        void *handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
        atomic_compare_exchange_strong(&chosen, &(void *){NULL}, handle);
    }
    return chosen;
}

/* The global scope comes first, which keeps the user's own preloaded libraries in the path. */
void *fy_loader_entry(const char *name)
{
    void *function = fy_real_dlsym()(RTLD_NEXT, name);
    return function || !chosen ? function : fy_real_dlsym()(chosen, name);
}
