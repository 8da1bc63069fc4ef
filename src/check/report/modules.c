#include "check/report/modules.h"

#include "base/numbers.h"
#include "check/report/table.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

struct search {
    uintptr_t address;
    const struct ck_module *found;
};

static struct ck_table modules;

static bool holds(const struct dl_phdr_info *info, uintptr_t address)
{
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            address - info->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static bool is_hidden(const struct dl_phdr_info *info)
{
    static const char *const names[] = {"libclferry-shim.so", "libclferry-attach.so",
                                        "libclferry-boost.so", "libOpenCL.so"};
    for (size_t i = 0; i < FY_COUNT(names); i++) {
        if (strncmp(basename(info->dlpi_name), names[i], strlen(names[i])) == 0)
            return true;
    }
    return *info->dlpi_name && holds(info, (uintptr_t)&modules);
}

/* The path is made absolute now, since the program may change its directory before a report. */
static struct ck_module *describe(const struct dl_phdr_info *info)
{
    const char *name = info->dlpi_name;
    size_t room = *name == '/' ? 0 : PATH_MAX;
    struct ck_module *module = ck_keep(sizeof *module + room + strlen(name) + 1);
    if (!module)
        return NULL;
    module->bias = info->dlpi_addr;
    module->hidden = is_hidden(info);
    if (!*name)
        return readlink("/proc/self/exe", module->path, room) > 0 ? module : NULL;
    char *end = module->path;
    if (room && strchr(name, '/') && getcwd(end, room))
        end = stpcpy(end + strlen(end), "/");
    memcpy(end, name, strlen(name) + 1);
    return module;
}

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (!holds(info, search->address))
        return 0;
    uint64_t hash = ck_hash_text(info->dlpi_addr, info->dlpi_name);
    search->found = ck_table_find(&modules, hash);
    if (!search->found)
        search->found = ck_table_add(&modules, hash, describe(info));
    return 1;
}

const struct ck_module *ck_module_at(uintptr_t address)
{
    struct search search = {address};
    dl_iterate_phdr(visit, &search);
    return search.found;
}
