/* Matching the names in a stack against a user's globs. The locale must be "C": in a multibyte one,
 * fnmatch allocates. */
#ifndef CK_GLOBS_H
#define CK_GLOBS_H

#include <stdbool.h>

/* An empty name matches nothing. */
bool ck_name_matches(const char *glob, const char *name);
/* The whole path, or its end from any directory on. */
bool ck_path_matches(const char *glob, const char *path);
/* A C++ function matches with or without its parameters. */
bool ck_function_matches(const char *glob, const char *function);

enum { CK_BARE_NAME_BYTES = 512 };
/* A function's name up to its parameters. */
const char *ck_bare_name(const char *function, char buffer[CK_BARE_NAME_BYTES]);

#endif
