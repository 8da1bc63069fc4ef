/* Public structs that begin with their own size, so that they can grow between versions.
 * `first_size` is the struct's size in its first release, which a zero size stands for. */
#ifndef FY_SIZED_STRUCT_H
#define FY_SIZED_STRUCT_H

#include <clferry/base.h>

/* The size of a struct whose last field is `field`. */
#define FY_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies the caller's struct, which may be NULL, into ours, zeroing the fields that it lacks.
 * Refuses one that sets a field unknown to this version. */
cl_int fy_struct_import(void *ours, size_t our_size, size_t first_size, const void *theirs);

/* Fills the caller's struct from ours, zeroing the fields that ours lacks. */
cl_int fy_struct_export(const void *ours, size_t our_size, size_t first_size, void *theirs);

#endif
