/* dlsym, for programs that open libOpenCL themselves or ask whether it is there. */
#include "layer/attach.h"

#include <dlfcn.h>

/* Not `decided`: the real dlsym answers. */
struct answer {
    bool decided;
    void *address;
};

/* Repeats a look-up that fails, so that dlerror has something to say. */
static struct answer not_found(const struct fy_entry *entry)
{
    return (struct answer){true, fy_real_dlsym()(RTLD_NEXT, entry->name)};
}

/* Loaders, and programs that use a driver directly, begin with one of these. */
static bool opens_a_driver(const struct fy_entry *entry)
{
    return entry == &fy_entries[FY_SLOT(clGetExtensionFunctionAddress)] ||
           entry == &fy_entries[FY_SLOT(clGetPlatformIDs)];
}

/* `found` is what the caller would get without us. */
static struct answer replace(const struct fy_entry *entry, void *found,
                             const struct fy_object *caller)
{
    struct fy_object home;
    if (!fy_object_at((uintptr_t)found, &home))
        return (struct answer){0};
    if (!fy_is_loader(&home)) {
        if (opens_a_driver(entry))
            fy_rebind_to_itself(&home);
    } else if (!fy_is_loader(caller) && fy_loader_choose(found) &&
               fy_loader_entry(entry->name) == found) {
        found = FY_AS_ADDRESS(entry->exported);
    }
    dlerror();
    return (struct answer){true, found};
}

__attribute__((noinline)) static struct answer look_up(void *handle, const struct fy_entry *entry,
                                                       uintptr_t return_address)
{
    fy_dlsym real = fy_real_dlsym();
    struct fy_object caller = {.path = ""};
    fy_object_at(return_address, &caller);
    bool is_global = real(RTLD_NEXT, entry->name);
    if (handle == RTLD_NEXT) {
        /* Only the executable is sure to come before us, and so to find us. */
        return is_global || caller.path[0] ? (struct answer){0} : not_found(entry);
    }
    void *found = real(handle, entry->name);
    if (found != FY_AS_ADDRESS(entry->exported))
        return handle == RTLD_DEFAULT ? (struct answer){0} : replace(entry, found, &caller);
    if (is_global)
        return (struct answer){0};
    /* RTLD_DEFAULT also searches the dependencies of a plug-in that was loaded with RTLD_LOCAL. */
    found = handle == RTLD_DEFAULT ? fy_object_symbol(&caller, entry->name, real) : NULL;
    return found ? replace(entry, found, &caller) : not_found(entry);
}

FY_EXPORT void *dlsym(void *restrict handle, const char *restrict name)
{
    const struct fy_entry *entry = fy_entry_named(name);
    if (entry) {
        struct answer answer = look_up(handle, entry, FY_CALLER);
        if (answer.decided)
            return answer.address;
    }
    /* A tail call, since RTLD_NEXT and RTLD_DEFAULT depend on the return address. */
    return fy_real_dlsym()(handle, name);
}
