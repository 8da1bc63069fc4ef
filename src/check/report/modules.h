/* The executable and the libraries that stacks lead through. A module outlives its dlclose. */
#ifndef CK_MODULES_H
#define CK_MODULES_H

#include <stdbool.h>
#include <stdint.h>

struct ck_module {
    uintptr_t bias; /* an address in the process, less this, is an address in the file */
    bool hidden;    /* part of the checker, or the OpenCL loader */
    /* If not NULL, this is no file of code but a function of a script or of a kernel's source, and
     * addresses are lines. */
    const char *function;
    const char *source; /* in a kernel, where each line is a module: its text */
    char path[];
};

/* NULL for code in no file, such as that of a JIT compiler. */
const struct ck_module *ck_module_at(uintptr_t address);

#endif
