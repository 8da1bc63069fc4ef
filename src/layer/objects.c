#include "layer/objects.h"

#include <dlfcn.h>

struct search {
    size_t to_skip;
    uintptr_t address; /* zero: any */
    struct fy_object *found;
};

static int consider_object(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->to_skip > 0) {
        search->to_skip--;
        return 0;
    }
    struct fy_object object = {info->dlpi_name, info->dlpi_addr, UINTPTR_MAX, 0,
                               info->dlpi_phdr, info->dlpi_phnum};
    for (size_t i = 0; i < object.segment_count; i++) {
        const ElfW(Phdr) *segment = &object.segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        /* ELF lists them by rising address. */
        if (object.end == 0)
            object.begin = object.base + segment->p_vaddr;
        object.end = object.base + segment->p_vaddr + segment->p_memsz;
    }
    if (search->address && !fy_object_contains(&object, search->address))
        return 0;
    *search->found = object;
    return 1;
}

bool fy_object_number(size_t number, struct fy_object *object)
{
    return dl_iterate_phdr(consider_object, &(struct search){.to_skip = number, .found = object});
}

bool fy_object_at(uintptr_t address, struct fy_object *object)
{
    return address &&
           dl_iterate_phdr(consider_object, &(struct search){.address = address, .found = object});
}

void *fy_object_symbol(const struct fy_object *object, const char *name, fy_dlsym look_up)
{
    void *handle = object->path[0] ? dlopen(object->path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!handle)
        return NULL;
    void *symbol = look_up(handle, name);
    dlclose(handle);
    return symbol;
}

void *fy_symbol_elsewhere(const char *name, fy_dlsym look_up)
{
    /* One at a time: dlopen inside dl_iterate_phdr would take the linker's locks out of order. */
    struct fy_object object;
    for (size_t i = 0; fy_object_number(i, &object); i++) {
        if (fy_object_contains(&object, (uintptr_t)consider_object))
            continue;
        void *symbol = fy_object_symbol(&object, name, look_up);
        if (symbol)
            return symbol;
    }
    return NULL;
}
