#include "check/report/symbols.h"

#include "base/numbers.h"
#include "check/core/support/memory.h"
#include "check/report/backtrace.h"
#include "check/report/java.h"
#include "check/report/python.h"
#include "check/report/table.h"

#include <backtrace.h>
#include <dlfcn.h>
#include <libiberty/demangle.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

typedef int module_callback(struct dl_phdr_info *, size_t, void *);

struct lookup {
    struct ck_text *packed;
    struct ck_place place;
    bool answered;
};

static struct ck_table states; /* of libbacktrace, by module */
static _Atomic pthread_t reader;

/* GCC's demangler, in the form that does not allocate. Returns 0 once it has given all parts. */
int demangle(const char *name, void (*take)(const char *part, size_t size, void *data),
             void *data) __asm__("__gcclibcxx_demangle_callback");

/* The linker's --wrap sends libbacktrace's calls here, and those of the rest of the checker. */
int real_dl_iterate_phdr(module_callback *callback, void *data) __asm__("__real_dl_iterate_phdr");
int wrap_dl_iterate_phdr(module_callback *callback, void *data) __asm__("__wrap_dl_iterate_phdr");
int real_munmap(void *address, size_t size) __asm__("__real_munmap");
int wrap_munmap(void *address, size_t size) __asm__("__wrap_munmap");
void *real_malloc(size_t size) __asm__("__real_malloc");
void *wrap_malloc(size_t size) __asm__("__wrap_malloc");
void *real_realloc(void *block, size_t size) __asm__("__real_realloc");
void *wrap_realloc(void *block, size_t size) __asm__("__wrap_realloc");
void real_free(void *block) __asm__("__real_free");
void wrap_free(void *block) __asm__("__wrap_free");

/* A state would read every module that is loaded at its first use, and none that comes later.
 * Shown only "the executable", at address 0, it reads just the file that it was made for. */
int wrap_dl_iterate_phdr(module_callback *callback, void *data)
{
    if (reader != pthread_self())
        return real_dl_iterate_phdr(callback, data);
    struct dl_phdr_info only = {.dlpi_name = ""};
    return callback(&only, sizeof only, data);
}

/* The shim would announce it to the layer, whose locks a reporting thread may hold. */
int wrap_munmap(void *address, size_t size)
{
    if (reader != pthread_self())
        return real_munmap(address, size);
    return (int)syscall(SYS_munmap, address, size);
}

/* The demangler of Rust allocates for a name that is not ASCII. */
void *wrap_malloc(size_t size)
{
    return reader == pthread_self() ? ck_alloc(size) : real_malloc(size);
}

void *wrap_realloc(void *block, size_t size)
{
    return reader == pthread_self() ? ck_resize(block, size) : real_realloc(block, size);
}

void wrap_free(void *block)
{
    (reader == pthread_self() ? ck_free : real_free)(block);
}

void ck_symbols_open(void)
{
    ck_python_open();
    ck_java_open();
    dlerror();
    /* The unwinder's first run takes a lock. */
    struct ck_backtrace backtrace;
    ck_backtrace_above(__builtin_frame_address(0), &backtrace);
}

void ck_symbols_after_fork(void)
{
    if (reader)
        memset(&states, 0, sizeof states);
    reader = 0;
}

static void ignore_error(void *data, const char *message, int number)
{
    (void)data, (void)message, (void)number;
}

static struct backtrace_state *state_of(const struct ck_module *module)
{
    if (!module || module->function)
        return NULL;
    uint64_t hash = ck_hash_text(0, module->path);
    struct backtrace_state *state = ck_table_find(&states, hash);
    /* In place of a missing file, libbacktrace would read the executable. */
    if (state || access(module->path, R_OK) != 0)
        return state;
    return ck_table_add(&states, hash, backtrace_create_state(module->path, 0, ignore_error, NULL));
}

static void take_symbol(void *data, uintptr_t address, const char *name, uintptr_t begin,
                        uintptr_t size)
{
    (void)address, (void)begin, (void)size;
    *(const char **)data = name;
}

static const char *symbol_of(const struct ck_call *call)
{
    const char *name = NULL;
    struct backtrace_state *state = state_of(call->module);
    if (state)
        backtrace_syminfo(state, call->address, take_symbol, ignore_error, &name);
    return name;
}

/* GCC 12's libbacktrace puts a directory before an absolute name in the DWARF 5 of Clang. */
static const char *repaired(const char *file)
{
    const char *seam = strstr(file, "//");
    return seam && access(file, F_OK) != 0 && access(seam + 1, F_OK) == 0 ? seam + 1 : file;
}

static void take_part(const char *part, size_t size, void *text)
{
    ck_text_print(text, "%.*s", (int)size, part);
}

/* Rust comes first, since its older symbols pass for those of C++. */
static const char *demangled(const char *name)
{
    static char buffer[16 << 10];
    struct ck_text text = CK_TEXT_IN(buffer);
    if (rust_demangle_callback(name, 0, take_part, &text))
        return buffer;
    text = CK_TEXT_IN(buffer);
    return strncmp(name, "_Z", 2) == 0 && demangle(name, take_part, &text) == 0 ? buffer : name;
}

/* Called for each inlined function, and last for the one that contains them. */
static int take_line(void *data, uintptr_t address, const char *file, int line,
                     const char *function)
{
    (void)address;
    struct lookup *lookup = data;
    struct ck_place place = lookup->place;
    place.function = function ? function : place.function;
    if (file && line > 0) {
        place.file = repaired(file);
        place.line = (uint64_t)line;
    }
    if (place.function)
        place.function = demangled(place.function);
    ck_pack_place(lookup->packed, &place);
    lookup->answered = true;
    return 0;
}

static void pack_call(struct ck_text *packed, const struct ck_call *call)
{
    if (call->module && call->module->function) {
        ck_pack_place(packed,
                      &(struct ck_place){call->module->function, call->module->path,
                                         .line = call->address, .source = call->module->source});
        return;
    }
    struct lookup lookup = {packed, {symbol_of(call), .offset = call->address}};
    lookup.place.module = call->module ? call->module->path : NULL;
    struct backtrace_state *state = state_of(call->module);
    if (state)
        backtrace_pcinfo(state, call->address, take_line, ignore_error, &lookup);
    if (!lookup.answered)
        take_line(&lookup, call->address, NULL, 0, NULL);
}

static bool is_in_libc(const struct ck_call *call)
{
    return call->module && strstr(call->module->path, "/libc.so");
}

/* Without the frames that start a process or a thread. They tell nothing, and the C library's
 * separate debug file takes 60 ms to read. */
static unsigned useful_depth(const struct ck_stack *stack)
{
    unsigned depth = stack->depth;
    if (depth < 3 || !is_in_libc(&stack->calls[depth - 2]))
        return depth;
    for (depth -= 2; depth > 1 && is_in_libc(&stack->calls[depth - 1]);)
        depth--;
    return depth;
}

void ck_symbols_pack(struct ck_text *packed, const struct ck_finding *finding)
{
    reader = pthread_self();
    ck_pack_head(packed, finding);
    for (unsigned i = 0; i < CK_MAX_SITES; i++) {
        const struct ck_stack *stack = finding->sites[i].stack;
        if (!stack)
            continue;
        ck_pack_site(packed, &finding->sites[i], i);
        for (unsigned j = 0; j < useful_depth(stack); j++)
            pack_call(packed, &stack->calls[j]);
    }
    reader = 0;
}
