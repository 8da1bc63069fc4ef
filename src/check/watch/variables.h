#ifndef CK_VARIABLES_H
#define CK_VARIABLES_H

#include <stdbool.h>
#include <stdint.h>

/* Where the static variable that holds `address` ends, by its module's symbol table. */
bool ck_variable_holding(uintptr_t address, uintptr_t *end);

#endif
