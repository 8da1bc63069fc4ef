/* Extension functions, whose declarations differ between versions of the headers. */
#ifndef EXTENSIONS_H
#define EXTENSIONS_H

#include "scenario.h"

typedef void (*function)(void);

/* Skips the scenario if the platform lacks it. */
static inline function extension(const char *name)
{
    function found;
    *(void **)&found = clGetExtensionFunctionAddressForPlatform(this_platform(), name);
    need(found, name);
    return found;
}

/* CALL(cl_int, clFooEXT, (cl_mem, size_t))(buffer, size) */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type and a list */
#define CALL(result, name, parameters) ((result(*) parameters)extension(#name))
#define WAITS cl_uint, const cl_event *, cl_event *

#endif
