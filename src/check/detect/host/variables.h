#ifndef CK_VARIABLES_H
#define CK_VARIABLES_H

#include <stdbool.h>
#include <stdint.h>

/* Where the static variable at `address` ends, by its module's symbol table. */
bool ck_variable_at(uintptr_t address, uintptr_t *end);

#endif
