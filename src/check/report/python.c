/* CPython's functions for walking frames need the GIL, which bindings release around OpenCL calls
 * and which we cannot take under the checker's locks or in a handler. They also allocate, which
 * can run destructors. A thread's own frames cannot change while it is here, so we follow their
 * links by the offsets of each version, and call only exported functions that just read. */
#include "check/report/python.h"

#include "base/numbers.h"
#include "check/report/table.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

/* Offsets that are the same in every version, and the bits of a string's state. */
enum { OBJECT_TYPE = 8, STRING_LENGTH = 16, STRING_STATE = 32 };
enum { KIND_SHIFT = 2, KIND_MASK = 7, COMPACT = 0x20, ASCII = 0x40 };
enum { NONE = -1, OWNED_BY_INTERPRETER = 3, REFERENCE_TAGS = 3 };
enum { INSTRUCTION_IN_3_11 = 56, BYTECODE_IN_3_11 = 184 };

/* From offsetof in each version's headers, for 64-bit builds with the GIL. */
static const struct layout {
    int first_minor, last_minor;
    int thread_frame, indirect_frame; /* the second where the first leads to a _PyCFrame */
    int previous, code, owner;        /* in a frame */
    int file, function;               /* in a code object */
    int ascii_text, other_text;       /* in a string */
    const char *line_function;
} layouts[] = {
    {8, 10, 24, NONE, 24, 32, NONE, 104, 112, 48, 72, "PyFrame_GetLineNumber"},
    {11, 11, 56, 8, 48, 32, NONE, 112, 120, 48, 72, "PyCode_Addr2Line"},
    {12, 12, 56, 0, 8, 0, 70, 112, 120, 40, 56, "PyUnstable_InterpreterFrame_GetLine"},
    {13, 13, 72, NONE, 8, 0, 70, 112, 120, 40, 56, "PyUnstable_InterpreterFrame_GetLine"},
    {14, 14, 72, NONE, 8, 0, 74, 112, 120, 40, 56, "PyUnstable_InterpreterFrame_GetLine"},
};

struct string {
    const void *units;
    size_t count, unit_bytes;
};

static struct {
    const struct layout *layout;
    const struct ck_module *module;
    const void *code_type;
    int (*is_initialized)(void);
    const char *(*own_thread)(void);
    union {
        void *symbol;
        int (*of_frame)(const void *frame);
        int (*of_offset)(const void *code, int offset);
    } line;
} python;

static struct ck_table functions;

void ck_python_open(void)
{
    const char *(*version)(void);
    *(void **)&version = dlsym(RTLD_DEFAULT, "Py_GetVersion");
    if (!version || sizeof(void *) != 8 || strncmp(version(), "3.", 2) != 0)
        return;
    long minor = strtol(version() + 2, NULL, 10);
    /* A build that traces references has larger objects, and up to 3.10 frames are objects. */
    if (minor <= 10 && dlsym(RTLD_DEFAULT, "_Py_ForgetReference"))
        return;
    for (size_t i = 0; i < FY_COUNT(layouts); i++) {
        if (layouts[i].first_minor <= minor && minor <= layouts[i].last_minor)
            python.layout = &layouts[i];
    }
    if (!python.layout)
        return;
    python.code_type = dlsym(RTLD_DEFAULT, "PyCode_Type");
    python.line.symbol = dlsym(RTLD_DEFAULT, python.layout->line_function);
    *(void **)&python.is_initialized = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
    *(void **)&python.own_thread = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
    if (python.line.symbol && python.is_initialized && python.own_thread)
        python.module = ck_module_at((uintptr_t)python.line.symbol);
}

const struct ck_module *ck_python_interpreter(void)
{
    return python.module;
}

static const char *pointer_at(const char *object, int offset)
{
    return object && offset != NONE ? *(const char *const *)(const void *)(object + offset)
                                    : object;
}

static struct string string_of(const char *object)
{
    uint32_t state = *(const uint32_t *)(const void *)(object + STRING_STATE);
    size_t count = *(const size_t *)(const void *)(object + STRING_LENGTH);
    int text = state & ASCII ? python.layout->ascii_text : python.layout->other_text;
    return (struct string){object + text, state & COMPACT ? count : 0,
                           state >> KIND_SHIFT & KIND_MASK};
}

static uint32_t character_at(struct string string, size_t index)
{
    if (string.unit_bytes == 1)
        return ((const uint8_t *)string.units)[index];
    if (string.unit_bytes == 2)
        return ((const uint16_t *)string.units)[index];
    return ((const uint32_t *)string.units)[index];
}

/* Returns the end, after a terminator. Python keeps a stray byte of a path as U+DC80 to U+DCFF. */
static char *encode(char *utf8, struct string string)
{
    for (size_t i = 0; i < string.count; i++) {
        uint32_t code = character_at(string, i);
        if (code < 0x80 || (code >= 0xDC80 && code <= 0xDCFF)) {
            *utf8++ = (char)code;
            continue;
        }
        int following = 1 + (code >= 0x800) + (code >= 0x10000);
        *utf8++ = (char)(0xFF80U >> following | code >> 6 * following);
        while (following--)
            *utf8++ = (char)(0x80 | (code >> 6 * following & 0x3F));
    }
    *utf8 = '\0';
    return utf8 + 1;
}

/* By its names, since the address of a code object is reused. */
static const struct ck_module *module_of(const char *code)
{
    struct string file = string_of(pointer_at(code, python.layout->file));
    struct string function = string_of(pointer_at(code, python.layout->function));
    uint64_t hash = ck_hash(0, file.units, file.count * file.unit_bytes);
    hash = ck_hash(hash, function.units, function.count * function.unit_bytes);
    struct ck_module *module = ck_table_find(&functions, hash);
    if (module || ck_pool_is_half_spent())
        return module;
    module = ck_keep(sizeof *module + 4 * (file.count + function.count) + 2);
    if (!module)
        return NULL;
    char *after_path = encode(module->path, file);
    encode(after_path, function);
    module->function = after_path;
    return ck_table_add(&functions, hash, module);
}

/* NULL for the interpreter's own frames, and in a build whose objects have another header. */
static const char *code_of(const char *frame)
{
    const struct layout *layout = python.layout;
    if (layout->owner != NONE && frame[layout->owner] >= OWNED_BY_INTERPRETER)
        return NULL;
    const char *code = pointer_at(frame, layout->code);
    code -= (uintptr_t)code & REFERENCE_TAGS;
    return code && pointer_at(code, OBJECT_TYPE) == python.code_type ? code : NULL;
}

static int line_of(const char *frame, const char *code)
{
    if (python.layout->first_minor != 11)
        return python.line.of_frame(frame);
    const char *instruction = pointer_at(frame, INSTRUCTION_IN_3_11);
    return python.line.of_offset(code, (int)(instruction - (code + BYTECODE_IN_3_11)));
}

unsigned ck_python_calls(struct ck_call *calls, unsigned most)
{
    if (!python.is_initialized())
        return 0;
    const struct layout *layout = python.layout;
    const char *frame = pointer_at(python.own_thread(), layout->thread_frame);
    unsigned count = 0;
    for (frame = pointer_at(frame, layout->indirect_frame); frame && count < most;
         frame = pointer_at(frame, layout->previous)) {
        const char *code = code_of(frame);
        int line = code ? line_of(frame, code) : 0;
        const struct ck_module *module = line > 0 ? module_of(code) : NULL;
        if (module)
            calls[count++] = (struct ck_call){module, (uintptr_t)line};
    }
    return count;
}
