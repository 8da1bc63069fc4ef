#include "check/support/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A sanitizer must see our blocks to check our use of them. */
#ifdef CLFERRY_SANITIZED
#define LIBC(name) __asm__(#name)
#else
#define LIBC(name) __asm__("__libc_" #name)
#endif

void *libc_calloc(size_t count, size_t bytes) LIBC(calloc);
void *libc_realloc(void *block, size_t bytes) LIBC(realloc);
void libc_free(void *block) LIBC(free);

static void *needed(void *block)
{
    if (!block) {
        dprintf(STDERR_FILENO, "clferry: the checker is out of memory\n");
        abort();
    }
    return block;
}

void *ck_alloc(size_t bytes)
{
    return needed(libc_calloc(1, bytes ? bytes : 1));
}

void *ck_resize(void *block, size_t bytes)
{
    return needed(libc_realloc(block, bytes ? bytes : 1));
}

void ck_free(void *block)
{
    libc_free(block);
}

void *ck_copy(const void *from, size_t bytes)
{
    void *copy = ck_resize(NULL, bytes);
    return bytes ? memcpy(copy, from, bytes) : copy;
}

char *ck_copy_text(const char *text)
{
    return ck_copy(text, strlen(text) + 1);
}
