/* A library that looks for an optional symbol as it is loaded, as Intel's runtime does. The
 * process's first realloc then comes from inside dlerror. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCKS = 256 };

/* This fills the allocator's free lists, and trips over any that is damaged. */
static void churn(void)
{
    static void *volatile blocks[BLOCKS];
    for (size_t i = 0; i < BLOCKS; i++)
        blocks[i] = malloc(i / 4 + 1);
    for (size_t i = 0; i < BLOCKS; i++)
        free(blocks[i]);
}

__attribute__((constructor)) static void look_for_symbol(void)
{
    churn();
    const char *error = dlsym(RTLD_DEFAULT, "absent_symbol") ? NULL : dlerror();
    if (!error || !strstr(error, "absent_symbol"))
        abort();
    churn();
}
