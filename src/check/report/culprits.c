/* Which frame of a stack is the one for the program's author to change. */
#include "base/numbers.h"
#include "check/report/globs.h"
#include "check/report/options.h"
#include "check/report/record.h"

#include <string.h>

enum { LONGEST_GLOB = 1023 };

/* clang-format off */
static const char *const foreign_modules[] = {
    "/libc.so", "/libc-2.", "/libm.so", "/libpthread", "/libstdc++.so", "/libc++.so", "/libgcc_s.",
    "/ld-linux", "linux-vdso", "/libjemalloc", "/libtcmalloc", "/libffi",
    "/libasan.so", "/libtsan.so", "/libclang_rt",
    "/libpython", "/bin/python", "/lib-dynload/", "-packages/pyopencl/", "-packages/numpy/",
    "/libjvm.so", "/liblwjgl", "/libJOCL", "/libstd-"};

static const char *const foreign_files[] = {
    "/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/clang/", "/CL/cl", "/CL/opencl",
    "/libsanitizer/", "/compiler-rt/",
    "-packages/pyopencl/", "-packages/numpy/", "-packages/pytools/", "<pyopencl", "<generated",
    "/rustc/", "library/core/src/", "library/std/src/", "library/alloc/src/",
    "/cl3-0.", "/opencl3-0.", "/ocl-core-0.", "/ocl-0.",
    "_wrap.c"};

/* How their functions begin. */
static const char *const foreign_functions[] = {
    "__interceptor_", "__asan_", "__sanitizer", "_wrap_", "SWIG_",
    "std::rt::", "std::sys", "core::fmt::", "core::ptr::", "core::ops::", "alloc::vec::",
    "java.", "jdk.", "com.sun.jna.", "org.lwjgl.", "org.jocl.", "com.jogamp.", "org.bytedeco."};
/* clang-format on */

static const char *const entry_points[] = {
#define STATUS(type, name, parameters, arguments) #name,
#define MAKES STATUS
#define OTHER STATUS
#define VOID STATUS
#include "layer/calls.def"
};

static bool contains_any(const char *text, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strstr(text, parts[i]))
            return true;
    }
    return false;
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Programs that load OpenCL themselves name their stubs clFinish, hc_clFinish or
 * clFinish_switch_fn. A longer prefix is more likely a test of that function. */
static bool is_stub(const char *function)
{
    enum { LONGEST_PREFIX = 3 };
    char buffer[CK_BARE_NAME_BYTES];
    const char *name = ck_bare_name(function, buffer);
    for (const char *end; (end = strpbrk(name, ":."));)
        name = end + 1;
    if (!strstr(name, "cl"))
        return false;
    for (size_t i = 0; i < FY_COUNT(entry_points); i++) {
        const char *found = strstr(name, entry_points[i]);
        const char *suffix = found ? found + strlen(entry_points[i]) : NULL;
        if (found &&
            (!strcmp(suffix, "_switch_fn") || (!*suffix && found - name <= LONGEST_PREFIX)))
            return true;
    }
    return false;
}

static bool is_skipped_by_option(const struct ck_place *place)
{
    for (const char *next = ck_options.skipped_frames; next && *next;) {
        char glob[LONGEST_GLOB + 1];
        struct ck_text text = CK_TEXT_IN(glob);
        next += strspn(next, ", \t\r\n");
        size_t size = strcspn(next, ",");
        while (size && strchr(" \t\r\n", next[size - 1]))
            size--;
        ck_text_add(&text, next, size);
        if (ck_function_matches(glob, place->function) || ck_path_matches(glob, place->file) ||
            ck_path_matches(glob, place->module))
            return true;
        next += size;
    }
    return false;
}

bool ck_place_is_own(const struct ck_place *place)
{
    for (size_t i = 0; i < FY_COUNT(foreign_functions); i++) {
        if (begins_with(place->function, foreign_functions[i]))
            return false;
    }
    return !contains_any(place->module, foreign_modules, FY_COUNT(foreign_modules)) &&
           !contains_any(place->file, foreign_files, FY_COUNT(foreign_files)) &&
           !is_stub(place->function) && !is_skipped_by_option(place);
}

static unsigned innermost_own(const struct ck_record_site *site)
{
    unsigned without_line = site->count;
    for (unsigned i = 0; i < site->count; i++) {
        if (!ck_place_is_own(&site->places[i]))
            continue;
        if (site->places[i].line)
            return i;
        without_line = fy_min(without_line, i);
    }
    return without_line < site->count ? without_line : 0;
}

static bool is_same_line(const struct ck_place *a, const struct ck_place *b)
{
    return a->line && a->line == b->line && !strcmp(a->file, b->file) &&
           !strcmp(a->function, b->function);
}

/* If both halves of a mistake lie within one call of a library, the mistake is the library's. Its
 * place is the function in which their stacks part. */
static void enter_library(struct ck_record_site *one, struct ck_record_site *other)
{
    unsigned i = one->culprit;
    unsigned j = other->culprit;
    while (i && j && is_same_line(&one->places[i], &other->places[j])) {
        i--;
        j--;
    }
    const struct ck_place *a = &one->places[i];
    const struct ck_place *b = &other->places[j];
    if (i < one->culprit && a->line && b->line && !is_same_line(a, b) &&
        !strcmp(a->function, b->function) && !is_skipped_by_option(a)) {
        one->culprit = i;
        other->culprit = j;
    }
}

void ck_find_culprits(struct ck_record *record)
{
    for (unsigned i = 0; i < record->site_count; i++)
        record->sites[i].culprit = innermost_own(&record->sites[i]);
    if (record->site_count >= 2 && record->sites[1].index == 1)
        enter_library(&record->sites[0], &record->sites[1]);
}
