#include "check/report/modules.h"

#include "base/numbers.h"
#include "check/report/table.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

static struct ck_table modules;

#ifdef DLFO_EH_SEGMENT_TYPE
/* Since glibc 2.35 this needs no lock, which code that a signal interrupted might hold. */
static const struct link_map *object_at(uintptr_t address)
{
    struct dl_find_object found;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as integers */
    return _dl_find_object((void *)address, &found) == 0 ? found.dlfo_link_map : NULL;
}
#else
static const struct link_map *object_at(uintptr_t address)
{
    void *object = NULL;
    return dladdr1((void *)address, &(Dl_info){0}, &object, RTLD_DL_LINKMAP) ? object : NULL;
}
#endif

static bool is_hidden(const struct link_map *object)
{
    static const char *const names[] = {
        "libclferry-shim.so",  "libclferry-attach.so", "libclferry-boost.so", "libclferry-check.so",
        "libclferry-frees.so", "libclferry-trace.so",  "libOpenCL.so"};
    for (size_t i = 0; i < FY_COUNT(names); i++) {
        if (strncmp(basename(object->l_name), names[i], strlen(names[i])) == 0)
            return true;
    }
    return *object->l_name && object == object_at((uintptr_t)&modules);
}

/* The path is made absolute now, since the program may change its directory before a report. */
static struct ck_module *describe(const struct link_map *object)
{
    const char *name = object->l_name;
    size_t room = *name == '/' ? 0 : PATH_MAX;
    struct ck_module *module = ck_keep(sizeof *module + room + strlen(name) + 1);
    if (!module)
        return NULL;
    module->bias = object->l_addr;
    module->hidden = is_hidden(object);
    if (!*name)
        return readlink("/proc/self/exe", module->path, room) > 0 ? module : NULL;
    char *end = module->path;
    if (room && strchr(name, '/') && getcwd(end, room))
        end = stpcpy(end + strlen(end), "/");
    memcpy(end, name, strlen(name) + 1);
    return module;
}

const struct ck_module *ck_module_at(uintptr_t address)
{
    const struct link_map *object = object_at(address);
    if (!object)
        return NULL;
    uint64_t hash = ck_hash_text(object->l_addr, object->l_name);
    const struct ck_module *found = ck_table_find(&modules, hash);
    return found ? found : ck_table_add(&modules, hash, describe(object));
}
