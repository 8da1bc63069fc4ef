/* libbacktrace has this table too, but only after reading all of a module's debug information. */
#include "check/detect/host/variables.h"

#include "check/core/lock.h"
#include "check/core/support/bytes.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REMEMBERED = 16 };

struct search {
    uintptr_t address;
    unsigned long long unloads; /* of any module, after which an answer may be wrong */
    struct fy_span variable;
    bool in_module, found;
};

static void search_symbols(const char *file, size_t size, uintptr_t base, struct search *search)
{
    const ElfW(Ehdr) *header = (const void *)file;
    if (size < sizeof *header || memcmp(file, ELFMAG, SELFMAG) != 0 ||
        !fy_fits(header->e_shoff, header->e_shnum * sizeof(ElfW(Shdr)), size))
        return;
    const ElfW(Shdr) *sections = (const void *)(file + header->e_shoff);
    for (const ElfW(Shdr) *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || !fy_fits(table->sh_offset, table->sh_size, size))
            continue;
        const ElfW(Sym) *symbols = (const void *)(file + table->sh_offset);
        for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
            struct fy_span span = {base + symbols[i].st_value,
                                   base + symbols[i].st_value + symbols[i].st_size};
            if (ELF64_ST_TYPE(symbols[i].st_info) == STT_OBJECT && span.begin <= search->address &&
                search->address < span.end && span.end > search->variable.end) {
                search->variable = span;
                search->found = true;
            }
        }
    }
}

static void search_file(const char *path, uintptr_t base, struct search *search)
{
    struct stat facts;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    size_t size = fstat(file, &facts) == 0 ? (size_t)facts.st_size : 0;
    void *contents = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    if (contents != MAP_FAILED) {
        search_symbols(contents, size, base, search);
        syscall(SYS_munmap, contents, size); /* the shim would report it back to us */
    }
}

static int search_module(struct dl_phdr_info *module, size_t size, void *data)
{
    static struct search remembered[REMEMBERED];
    static unsigned count;
    (void)size;
    struct search *search = data;
    for (unsigned i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        search->in_module |=
            segment->p_type == PT_LOAD &&
            search->address - module->dlpi_addr - segment->p_vaddr < segment->p_memsz;
    }
    if (!search->in_module)
        return 0;
    bool known = false;
    ck_lock();
    for (const struct search *old = remembered; !known && old < remembered + REMEMBERED; old++) {
        known = old->unloads == module->dlpi_subs && old->variable.begin <= search->address &&
                search->address < old->variable.end;
        *search = known ? *old : *search;
    }
    ck_unlock();
    if (known)
        return 1;
    search_file(*module->dlpi_name ? module->dlpi_name : "/proc/self/exe", module->dlpi_addr,
                search);
    if (!search->found)
        search->variable = (struct fy_span){search->address, search->address + FY_PAGE_BYTES};
    search->unloads = module->dlpi_subs;
    ck_lock();
    remembered[count++ % REMEMBERED] = *search;
    ck_unlock();
    return 1;
}

bool ck_variable_at(uintptr_t address, uintptr_t *end)
{
    struct search search = {address};
    dl_iterate_phdr(search_module, &search);
    *end = search.variable.end;
    return search.found;
}
