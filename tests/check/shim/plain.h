/* For the test programs that do without cmocka. */
#ifndef TEST_SHIM_PLAIN_H
#define TEST_SHIM_PLAIN_H

#include "check/shim/shim.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static inline void require(bool holds, const char *text, int line)
{
    if (!holds) {
        fprintf(stderr, "FAILED at line %d: %s\n", line, text);
        _Exit(2);
    }
}

static inline const struct ck_shim *require_shim(void)
{
    const struct ck_shim *shim = dlsym(RTLD_DEFAULT, CK_SHIM_SYMBOL);
    REQUIRE(shim != NULL);
    return shim;
}

#endif
