#include "shapes.h"
#include <sys/mman.h>

enum { PAGES = 16 * PAGE, LARGE = 24 << 20 };

const struct shape all_shapes[] = {
    {"heap_word", HEAP, 4},
    {"heap_odd", HEAP, 1001, 3},
    {"heap_memcpy", HEAP, 256, 16, MEMCPY},
    {"heap_syscall", HEAP, 200, 8, SYSTEM_CALL},
    {"heap_word_thread", HEAP | STORES, 4, 4, LOOP, true},
    {"heap_pages_thread", HEAP, PAGES + 100, 52, LOOP, true},
    {"heap_large", HEAP, LARGE, 16, MEMCPY},
    {"stack_word", STACK, 4, 100},
    {"stack_pages_memset", STACK, PAGES, 40, MEMSET},
    {"static_small_stdio", STATIC, 64, PAGE - 32, STDIO},
    {"static_pages_stdio", STATIC, PAGES, 0, STDIO},
    {"mmap_page", MMAP, PAGE},
    {"mmap_pages_syscall", MMAP, PAGES, 1, SYSTEM_CALL},
    {"driver_word", DRIVER, 4},
    {"driver_odd_memset", DRIVER, 1001, 3, MEMSET},
    {"driver_page_syscall", DRIVER, PAGE, PAGE, SYSTEM_CALL},
    {"driver_pages_stdio", DRIVER, PAGES, 64, STDIO},
    {"driver_pages_thread", DRIVER, PAGES, 0, LOOP, true},
    {"driver_large", DRIVER, LARGE, 0, MEMCPY},
    {NULL},
};

const struct shape *shape;
static char *stack_memory;

void choose_shape(const struct shape *chosen, char *outer_stack)
{
    shape = chosen;
    stack_memory = outer_stack;
}

char *shaped_memory(void)
{
    static _Alignas(PAGE) char static_memory[2 * PAGES];
    size_t size = shape->offset + shape->size;
    void *start = shape->kind & STACK ? stack_memory : static_memory;
    if (shape->kind & HEAP)
        start = NOT_NULL(malloc(size));
    if (shape->kind & MMAP)
        start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(start == MAP_FAILED);
    return memset((char *)start + shape->offset, FROM_HOST, shape->size);
}

void fill_from_device(cl_mem mem, size_t size)
{
    OK(clEnqueueFillBuffer(q, mem, &(char){FROM_DEVICE}, 1, 0, size, 0, NULL, NULL));
    FINISH(q);
}

cl_mem device_data(size_t size)
{
    cl_mem mem = BUFFER(CL_MEM_READ_WRITE, size, NULL);
    fill_from_device(mem, size);
    return mem;
}

/* The other side of an access: memory that OpenCL never sees, and a file with the same bytes. */
struct access {
    char *memory, *plain;
    FILE *file;
};

static struct access prepare(void *memory, int value)
{
    struct access a = {memory, memset(NOT_NULL(malloc(shape->size)), value, shape->size)};
    if (shape->access == SYSTEM_CALL || shape->access == STDIO) {
        a.file = NOT_NULL(tmpfile());
        EXPECT(pwrite(fileno(a.file), a.plain, shape->size, 0) == (ssize_t)shape->size);
    }
    return a;
}

static void discard(struct access a)
{
    if (a.file)
        fclose(a.file);
    free(a.plain);
}

static void *load_now(void *argument)
{
    const struct access *a = argument;
    size_t size = shape->size;
    switch (shape->access) {
    case LOOP:
        for (size_t at = 0; at < size; at++)
            a->plain[at] = ((volatile char *)a->memory)[at];
        break;
    case MEMCPY:
        memcpy(a->plain, a->memory, size);
        break;
    case MEMSET:
        EXPECT(memcmp(a->plain, a->memory, size) == 0);
        break;
    case SYSTEM_CALL:
        EXPECT(write(fileno(a->file), a->memory, size) == (ssize_t)size);
        break;
    case STDIO:
        EXPECT(fwrite(a->memory, 1, size, a->file) == size && fflush(a->file) == 0);
        break;
    }
    if (a->file)
        EXPECT(pread(fileno(a->file), a->plain, size, 0) == (ssize_t)size);
    return NULL;
}

static void *store_now(void *argument)
{
    const struct access *a = argument;
    size_t size = shape->size;
    switch (shape->access) {
    case LOOP:
        for (size_t at = 0; at < size; at++)
            ((volatile char *)a->memory)[at] = STORED;
        break;
    case MEMCPY:
        memcpy(a->memory, a->plain, size);
        break;
    case MEMSET:
        memset(a->memory, STORED, size);
        break;
    case SYSTEM_CALL:
        EXPECT(read(fileno(a->file), a->memory, size) == (ssize_t)size);
        break;
    case STDIO:
        EXPECT(fread(a->memory, 1, size, a->file) == size);
        break;
    }
    return NULL;
}

void perform(void *(*action)(void *), void *argument)
{
    if (shape->other_thread)
        on_thread(action, argument);
    else
        action(argument);
}

static bool all_are(const char *bytes, int value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, shape->size - 1) == 0;
}

void load(void *memory, int expected)
{
    struct access a = prepare(memory, expected);
    perform(load_now, &a);
    EXPECT(all_are(a.plain, expected));
    discard(a);
}

void store(void *memory)
{
    struct access a = prepare(memory, STORED);
    perform(store_now, &a);
    discard(a);
}

void expect_contents(cl_mem mem, size_t offset, int expected)
{
    char *contents = NOT_NULL(malloc(shape->size));
    READ(mem, contents, .offset = offset, .size = shape->size);
    EXPECT(all_are(contents, expected));
    free(contents);
}
