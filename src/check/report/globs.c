#include "check/report/globs.h"

#include "check/report/text.h"

#include <fnmatch.h>
#include <string.h>

bool ck_name_matches(const char *glob, const char *name)
{
    return *name && fnmatch(glob, name, 0) == 0;
}

bool ck_path_matches(const char *glob, const char *path)
{
    while (!ck_name_matches(glob, path)) {
        path = strchr(path, '/');
        if (!path++)
            return false;
    }
    return true;
}

const char *ck_bare_name(const char *function, char buffer[CK_BARE_NAME_BYTES])
{
    struct ck_text text = ck_text_in(buffer, CK_BARE_NAME_BYTES);
    ck_text_add(&text, function, strcspn(function, "("));
    return buffer;
}

bool ck_function_matches(const char *glob, const char *function)
{
    char buffer[CK_BARE_NAME_BYTES];
    return ck_name_matches(glob, function) || ck_name_matches(glob, ck_bare_name(function, buffer));
}
