/* The dynamic linker binds every reference to a cl* name to us, even two kinds that it should not:
 *
 * - A driver's references to its own functions, unless it was linked with -Bsymbolic. Its dispatch
 *   table would lead back to the loader, without end.
 * - Weak references in a program that has no loader, which would take OpenCL to be present.
 *
 * Both are put right by storing what the linker would have stored without us. */
#include "layer/attach.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

struct tables {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Rela) * data, *calls;
    size_t data_count, call_count;
    size_t relative_count; /* at the start of `data`; they name no symbol */
};

static const ElfW(Phdr) * segment_of(const struct fy_object *object, unsigned type, uintptr_t at)
{
    for (size_t i = 0; i < object->segment_count; i++) {
        const ElfW(Phdr) *segment = &object->segments[i];
        if (segment->p_type == type &&
            (!at || at - (object->base + segment->p_vaddr) < segment->p_memsz))
            return segment;
    }
    return NULL;
}

static struct tables read_tables(const struct fy_object *object)
{
    struct tables tables = {0};
    const ElfW(Phdr) *segment = segment_of(object, PT_DYNAMIC, 0);
    if (!segment)
        return tables;
    bool calls_have_addends = false;
    for (const ElfW(Dyn) *item = (void *)(object->base + segment->p_vaddr); item->d_tag; item++) {
        /* glibc relocates these addresses only where the section is writable. */
        uintptr_t value = item->d_un.d_val;
        void *address = (void *)(fy_object_contains(object, value) ? value : object->base + value);
        if (item->d_tag == DT_SYMTAB)
            tables.symbols = address;
        else if (item->d_tag == DT_STRTAB)
            tables.names = address;
        else if (item->d_tag == DT_RELA)
            tables.data = address;
        else if (item->d_tag == DT_JMPREL)
            tables.calls = address;
        else if (item->d_tag == DT_RELASZ)
            tables.data_count = value / sizeof *tables.data;
        else if (item->d_tag == DT_PLTRELSZ)
            tables.call_count = value / sizeof *tables.calls;
        else if (item->d_tag == DT_RELACOUNT)
            tables.relative_count = value;
        else if (item->d_tag == DT_PLTREL)
            calls_have_addends = value == DT_RELA;
    }
    if (!tables.symbols || !tables.names)
        return (struct tables){0};
    if (!tables.data)
        tables.data_count = 0;
    if (!tables.calls || !calls_have_addends)
        tables.call_count = 0;
    return tables;
}

static void store(const struct fy_object *object, uintptr_t place, uintptr_t value)
{
    static pthread_mutex_t unprotecting = PTHREAD_MUTEX_INITIALIZER;
    const ElfW(Phdr) *segment = segment_of(object, PT_LOAD, place);
    if (!segment || !(segment->p_flags & PF_W) || *(uintptr_t *)place == value)
        return;
    /* The linker leaves the last, partial page of RELRO writable. */
    size_t page_size = getpagesize();
    uintptr_t page = place - place % page_size;
    const ElfW(Phdr) *relro = segment_of(object, PT_GNU_RELRO, place);
    bool read_only = relro && page + page_size <= object->base + relro->p_vaddr + relro->p_memsz;
    pthread_mutex_lock(&unprotecting);
    if (!read_only || mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) == 0)
        *(uintptr_t *)place = value;
    if (read_only)
        mprotect((void *)page, page_size, PROT_READ);
    pthread_mutex_unlock(&unprotecting);
}

/* Stores `target` if the name is bound to us, and would otherwise be bound to it. */
static void rebind(const struct fy_object *object, const ElfW(Rela) * relocation, const char *name,
                   uintptr_t target)
{
    const struct fy_entry *entry = fy_entry_named(name);
    if (!entry || relocation->r_addend ||
        fy_real_dlsym()(RTLD_DEFAULT, name) != FY_AS_ADDRESS(entry->exported))
        return;
    uintptr_t global = (uintptr_t)fy_real_dlsym()(RTLD_NEXT, name);
    if (!global || global == target)
        store(object, object->base + relocation->r_offset, target);
    dlerror();
}

static const ElfW(Sym) * symbol_of(const struct tables *tables, const ElfW(Rela) * relocation)
{
    uint64_t info = relocation->r_info;
    return &tables->symbols[sizeof(void *) == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info)];
}

void fy_rebind_to_itself(const struct fy_object *object)
{
    struct tables tables = read_tables(object);
    for (size_t i = tables.relative_count; i < tables.data_count + tables.call_count; i++) {
        const ElfW(Rela) *relocation =
            i < tables.data_count ? &tables.data[i] : &tables.calls[i - tables.data_count];
        const ElfW(Sym) *symbol = symbol_of(&tables, relocation);
        if (symbol->st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
            rebind(object, relocation, tables.names + symbol->st_name,
                   object->base + symbol->st_value);
    }
}

__attribute__((constructor)) static void clear_weak_references(void)
{
    struct fy_object object;
    for (size_t number = 0; fy_object_number(number, &object); number++) {
        struct tables tables = read_tables(&object);
        for (size_t i = tables.relative_count; i < tables.data_count; i++) {
            const ElfW(Sym) *symbol = symbol_of(&tables, &tables.data[i]);
            if (symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) == STB_WEAK)
                rebind(&object, &tables.data[i], tables.names + symbol->st_name, 0);
        }
    }
}
