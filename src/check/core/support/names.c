#include "check/core/support/names.h"

#include "check/core/support/memory.h"

#include <uthash.h>

struct name {
    UT_hash_handle hh;
    char text[];
};

static struct name *names;

const char *ck_name(const char *text)
{
    if (!text)
        return NULL;
    struct name *name;
    HASH_FIND_STR(names, text, name);
    if (!name) {
        size_t bytes = strlen(text) + 1;
        name = ck_alloc(sizeof *name + bytes);
        memcpy(name->text, text, bytes);
        HASH_ADD_KEYPTR(hh, names, name->text, bytes - 1, name);
    }
    return name->text;
}
