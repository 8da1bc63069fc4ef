#include "check/core/support/memory.h"

#include "base/numbers.h"
#include "check/core/support/allocator.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* AddressSanitizer must see our blocks to check our use of them. */
#ifdef CLFERRY_ADDRESS_SANITIZER
#define ck_allocator_take(bytes) malloc(fy_max(bytes, 1))
#define ck_allocator_give free
#define ck_allocator_capacity malloc_usable_size
#endif

static void *take(size_t bytes)
{
    static const char message[] = "clferry: the checker is out of memory\n";
    void *block = ck_allocator_take(bytes);
    if (!block) {
        syscall(SYS_write, STDERR_FILENO, message, sizeof message - 1);
        abort();
    }
    return block;
}

void *ck_alloc(size_t bytes)
{
    return memset(take(bytes), 0, bytes);
}

void *ck_resize(void *block, size_t bytes)
{
    if (!block)
        return take(bytes);
    size_t capacity = ck_allocator_capacity(block);
    if (bytes <= capacity)
        return block;
    void *larger = memcpy(take(bytes), block, capacity);
    ck_allocator_give(block);
    return larger;
}

void ck_free(void *block)
{
    if (block)
        ck_allocator_give(block);
}

void *ck_copy(const void *from, size_t bytes)
{
    void *copy = take(bytes);
    return bytes ? memcpy(copy, from, bytes) : copy;
}

char *ck_copy_text(const char *text)
{
    return ck_copy(text, strlen(text) + 1);
}
